"""Model how a scanner damages digits, and learn its fault rates from its scans.

The true numbers are mostly unknown, so the rates are learnt by expectation-maximisation. Each round
counts the faults that the scans probably hold under the current rates, and makes new rates of those
counts. The checksum is what tells which digits were probably misread. A small batch shows few
faults, so each rate is *pulled* toward a usual rate, as if the usual rate had been observed too.
In this module, a *weight* says how many observations the usual rate counts as.

A *place* is one of a number's nine positions, and a *cell* holds the strokes that were seen there.
A *burst* is damage that covers several places, such as a stamp or a fold. The *state* of a place is
either the usual scanning or one kind of burst.

In the `einsum` subscripts, n is the cheque, p the place, s the state, d the digit and r the
checksum's remainder.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, WEIGHTS
from scans.decoder.strokes import ALL_STROKES, LENGTH, STROKES, Cells
from scans.ranking.bursts import (
    BURST_GOES_ON,
    BURST_KINDS,
    BURST_TABLES,
    CELL_HAS_STROKE,
    DIGIT_HAS_STROKE,
    chances_of_bursts,
    stroke_table,
)
from scans.ranking.scans import NO_SCANS, Scans

Floats = NDArray[np.float64]

ROUNDS = 8
ROUNDS_WITH_EARLIER_SCANS = 2
# The usual rates count as this many observed strokes. The usual rate of wiping counts as this many
# observed digits.
USUAL_RATES_WEIGHT = 400
# One stroke's rate is pulled with this weight toward what all seven strokes together suggest.
POOLING_WEIGHT = 250
# `POOLING_WEIGHT` and `BURSTS_WEIGHT` are multiplied by a *strength*. The strength starts at 1, and
# grows by 1 for each group of this many earlier scans from the scanner.
EARLIER_SCANS_PER_WEIGHT = 500
# This is the usual chance that a burst of one kind begins at a place.
DEFAULT_BURST_RATE = 1e-5
# The usual burst rates count as this many observed places.
BURSTS_WEIGHT = 300
# Learning starts above the default rate, because a rate near 0 takes many rounds to grow.
STARTING_BURST_RATE = 2e-3
# A batch shows few bursts, and light bursts are mistaken for single faults. So each kind's learnt
# rate is multiplied by this factor.
BURST_SAFETY_FACTOR = 4
# For the same reason, the rates of all kinds are summed, and each kind gains this share of the sum.
SHARE_OF_ALL_BURSTS = 0.3
HIGHEST_BURST_RATE = 0.1
# These are the odds that a cheque really bears an invalid number. Learning allows for such cheques,
# so that a few of them do not distort the rates.
INVALID_ODDS = 1e-5

OTHER_DIGITS = 9  # A digit can be mistaken for any of the other nine.
_BLANK_CELL = 0

# `REMAINDER_AFTER` gives the checksum's remainder after a digit is added, and `REMAINDER_BEFORE`
# undoes that step. The axes of both tables are the place, the remainder and the digit.
_CHECKSUM_TERMS = np.array(WEIGHTS)[:, None, None] * np.arange(10)
REMAINDER_AFTER = (np.arange(MODULUS)[:, None] + _CHECKSUM_TERMS) % MODULUS
REMAINDER_BEFORE = (np.arange(MODULUS)[:, None] - _CHECKSUM_TERMS) % MODULUS


@dataclass(frozen=True)
class Rates:
    """The chances of a scanner's faults. A batch stores them under these names.

    For each of the `STROKES`, `lost` has the chance that the scanner misses the stroke, and
    `gained` has the chance that the scanner adds it. `wiped` is the chance that a whole digit is
    left blank. `bursts` has the chance that each kind of burst begins at a place.

    `one_digit` is the chance that a scan differs from a valid number in one whole digit.
    `any_number` is the chance that a scan has nothing to do with the number. Both are chances for a
    whole cheque, and `other_causes` learns them.
    """

    lost: tuple[float, ...] = (0.008,) * len(STROKES)
    gained: tuple[float, ...] = (0.002,) * len(STROKES)
    wiped: float = 1e-4
    bursts: tuple[float, ...] = (0,) * len(BURST_KINDS)
    one_digit: float = 0
    any_number: float = 0

    def likelihoods(self, cells: Cells) -> Floats:
        """Return, by cheque, place and digit, the chance that the digit is scanned as was seen."""
        state_chances, likelihoods_in_state = _states(cells, self)
        return np.asarray(np.einsum("nps,npsd->npd", state_chances, likelihoods_in_state))

    def widen(self, likelihoods: Floats) -> Floats:
        """Return the likelihoods with an allowance for one whole digit that differs."""
        of_another_digit = (likelihoods.sum(axis=2, keepdims=True) - likelihoods) / OTHER_DIGITS
        return np.asarray(likelihoods + self.one_digit / LENGTH * of_another_digit)


class FaultCounts(NamedTuple):
    """The faults that a scanner is estimated to have made in some scans.

    `lost`, `gained` and `wiped` each hold the faults, and then the opportunities for those faults.
    `lost` and `gained` are by stroke. `bursts` says how many places lay under each kind of burst.
    """

    lost: Floats
    gained: Floats
    wiped: Floats
    bursts: Floats


@lru_cache(maxsize=64)
def _usual_table(rates: Rates) -> Floats:
    """Return, by cell and digit, the chance of that cell where there is no burst."""
    table = stroke_table(np.array(rates.lost), np.array(rates.gained)) * (1 - rates.wiped)
    table[_BLANK_CELL] += rates.wiped
    return table


def _states(cells: Cells, rates: Rates) -> tuple[Floats, Floats]:
    """Return each state's chance, and each digit's likelihood in that state.

    Both arrays are by cheque, place and state, and the likelihoods are also by digit. The first
    state is the usual scanning, which is the only state if the scanner has no bursts.
    """
    usual_table = _usual_table(rates)
    strokes = cells & ALL_STROKES
    if not any(rates.bursts):
        return np.ones((*cells.shape, 1)), usual_table[strokes][:, :, None]
    tables = np.concatenate((usual_table[:, None], BURST_TABLES), axis=1)
    return chances_of_bursts(cells, usual_table, rates.bursts), tables[strokes]


def likelihoods_of_endings(likelihoods: Floats, invalid_odds: float = 0) -> Floats:
    """Return, by place, cheque and remainder so far, the summed likelihood of all valid endings.

    An *ending* is the digits from that place on. So place 0 and remainder 0 give each cheque's
    total over all valid numbers. An ending that fails the checksum is weighted by `invalid_odds`.
    """
    # The loop is nearly three times as fast with the cheques on the last axis.
    by_place = np.ascontiguousarray(likelihoods.transpose(1, 2, 0))
    sums = np.empty((LENGTH + 1, MODULUS, len(likelihoods)))
    sums[LENGTH, 0] = 1  # After the last place, only the remainder 0 is valid.
    sums[LENGTH, 1:] = invalid_odds
    for place in reversed(range(LENGTH)):
        after_each_digit = REMAINDER_AFTER[place]
        sums[place] = np.einsum("rdn,dn->rn", sums[place + 1][after_each_digit], by_place[place])
    return sums.transpose(0, 2, 1)


def learn_rates(cells: Cells, earlier: Scans = NO_SCANS) -> Rates:
    """Learn a batch's rates, pulled toward the rates of the scanner's `earlier` scans."""
    sample = Scans.sample_of(cells)
    defaults = Rates(bursts=(DEFAULT_BURST_RATE,) * len(BURST_KINDS))
    rates = Rates(bursts=(STARTING_BURST_RATE,) * len(BURST_KINDS))
    for _ in range(ROUNDS):
        rates = _improved(rates, sample, defaults)
    if len(earlier.cells):
        usual = _improved(rates, earlier, defaults)
        strength = 1 + len(earlier.cells) / EARLIER_SCANS_PER_WEIGHT
        for _ in range(ROUNDS_WITH_EARLIER_SCANS):
            rates = _improved(rates, sample, usual, strength)
    return _with_cautious_bursts(rates)


def _with_cautious_bursts(rates: Rates) -> Rates:
    from_all_kinds = SHARE_OF_ALL_BURSTS * sum(rates.bursts)
    raised = (BURST_SAFETY_FACTOR * rate + from_all_kinds for rate in rates.bursts)
    return replace(rates, bursts=tuple(min(HIGHEST_BURST_RATE, rate) for rate in raised))


def _improved(rates: Rates, scans: Scans, usual: Rates, strength: float = 1) -> Rates:
    """Return the rates after one round of learning, pulled toward the `usual` rates."""
    counts = count_faults(scans, rates)
    wiped_digits, all_digits = counts.wiped
    # Each burst ends once, so there are as many bursts as places at which a burst ends.
    chance_that_a_burst_ends = 1 - BURST_GOES_ON
    burst_counts = counts.bursts * chance_that_a_burst_ends
    burst_rates = _pulled_rate(
        burst_counts, scans.cells.size, np.array(usual.bursts), strength * BURSTS_WEIGHT
    )
    return Rates(
        lost=_stroke_rates(counts.lost, np.array(usual.lost), strength),
        gained=_stroke_rates(counts.gained, np.array(usual.gained), strength),
        wiped=float(_pulled_rate(wiped_digits, all_digits, usual.wiped, USUAL_RATES_WEIGHT)),
        bursts=tuple(burst_rates.tolist()),
    )


def count_faults(scans: Scans, rates: Rates) -> FaultCounts:
    """Return the faults that are to be expected in these scans, if the scanner has these rates."""
    by_cell_and_digit, places_under_bursts = _expected_digits_and_bursts(scans, rates)

    # A blank cell was either wiped whole or lost its strokes one by one. The wiped cells are taken
    # out, so that their strokes do not count as lost.
    wiped = by_cell_and_digit[_BLANK_CELL] * rates.wiped / _usual_table(rates)[_BLANK_CELL]
    by_cell_and_digit[_BLANK_CELL] -= wiped

    # These three arrays are by true digit and stroke.
    seen = by_cell_and_digit.T @ CELL_HAS_STROKE
    unseen = by_cell_and_digit.T @ ~CELL_HAS_STROKE
    scanned = seen + unseen
    return FaultCounts(
        lost=np.stack((unseen * DIGIT_HAS_STROKE, scanned * DIGIT_HAS_STROKE)).sum(axis=1),
        gained=np.stack((seen * ~DIGIT_HAS_STROKE, scanned * ~DIGIT_HAS_STROKE)).sum(axis=1),
        wiped=np.array([wiped.sum(), scans.cells.size]),
        bursts=places_under_bursts,
    )


def _expected_digits_and_bursts(scans: Scans, rates: Rates) -> tuple[Floats, Floats]:
    """Return how often each cell stands for each digit, and how many places each burst covers.

    The first array counts only the places that lie under no burst. This is the forward-backward
    algorithm over the checksum's remainders. A digit's probability is its own likelihood, times the
    likelihood of all the beginnings and endings with which the digit makes a valid number.
    """
    cells = scans.cells
    state_chances, likelihoods_in_state = _states(cells, rates)
    is_possible = scans.possible_digits()[:, :, None]
    # The axes are the cheque, the place, the state and the digit.
    joint = state_chances[..., None] * likelihoods_in_state * is_possible
    likelihoods = np.einsum("npsd->npd", joint)

    endings = likelihoods_of_endings(likelihoods, INVALID_ODDS)
    # Dividing by each cheque's total at the start turns all the products below into probabilities.
    beginnings = np.zeros((len(cells), MODULUS))
    total_of_each_cheque = endings[0][:, 0]
    beginnings[:, 0] = 1 / total_of_each_cheque

    by_cell_and_digit = np.zeros((ALL_STROKES + 1, 10))
    burst_kind_count = joint.shape[2] - 1  # Every state but the first is a kind of burst.
    places_under_bursts = np.zeros(burst_kind_count)
    for place in range(LENGTH):
        after = REMAINDER_AFTER[place]
        before = REMAINDER_BEFORE[place]
        of_other_places = np.einsum("nr,nrd->nd", beginnings, endings[place + 1][:, after])
        # The axes are the cheque, the state and the digit. State 0 is the usual scanning.
        probabilities = of_other_places[:, None] * joint[:, place]
        np.add.at(by_cell_and_digit, cells[:, place] & ALL_STROKES, probabilities[:, 0])
        places_under_bursts += probabilities[:, 1:].sum(axis=(0, 2))
        beginnings = np.einsum("nrd,nd->nr", beginnings[:, before], likelihoods[:, place])
    return by_cell_and_digit, places_under_bursts


def _stroke_rates(counts: Floats, usual: Floats, strength: float) -> tuple[float, ...]:
    """Return each stroke's rate, pulled toward a multiple of its usual rate.

    The multiple says how many times as often as usual all the strokes together have failed.
    """
    faults, opportunities = counts
    pseudo_faults = USUAL_RATES_WEIGHT * usual.mean()
    usual_faults = opportunities @ usual
    times_the_usual = (faults.sum() + pseudo_faults) / (usual_faults + pseudo_faults)
    rates = _pulled_rate(faults, opportunities, times_the_usual * usual, strength * POOLING_WEIGHT)
    return tuple(rates.tolist())


def _pulled_rate(
    faults: Floats | float, opportunities: Floats | float, toward: Floats | float, weight: float
) -> Floats:
    """Return the rate of faults, as if `weight` more opportunities had shown the rate `toward`."""
    return np.asarray((faults + toward * weight) / (opportunities + weight))
