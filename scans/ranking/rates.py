"""The scanner as a noisy channel, and how to learn its fault rates from its scans."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, WEIGHTS
from scans.decoder.strokes import ALL_STROKES, LENGTH, STROKES, Cells
from scans.ranking.bursts import (
    BURST_TABLES,
    GOES_ON,
    KINDS,
    SEEN,
    TRUE,
    chances_of_bursts,
    stroke_table,
)
from scans.ranking.scans import NO_SCANS, Scans

Floats = NDArray[np.float64]

ROUNDS = 8
# The defaults weigh as much as this many sightings of a stroke or, for wiping, of a digit.
DEFAULTS_WEIGHT = 400
# One stroke's rate is pulled this hard toward the rate of all seven.
POOLING_WEIGHT = 250
# Each so many earlier scans add as much again to that pull, and to the pull on bursts.
EARLIER_PER_WEIGHT = 500
# The chance that a burst of one kind begins at a place, and the number of places that it weighs.
USUAL_BURSTS = 1e-5
BURSTS_WEIGHT = 300
# Learning starts from more, as it is slow to leave a rate near 0.
FIRST_BURSTS = 2e-3
# A batch shows few bursts, and its light ones pass for single faults. So each kind is reckoned with
# at this many times its own rate, and at this share of all kinds' together.
CAUTION = 4
OTHER_KINDS = 0.3
MOST_BURSTS = 0.1
# While learning, a cheque may really bear an invalid number, so that a few teach nothing false.
INVALID_ODDS = 1e-5

# By place, remainder and digit: the remainder after, and before, adding that digit.
_STEPS = np.array(WEIGHTS)[:, None, None] * np.arange(10)
AFTER = (np.arange(MODULUS)[:, None] + _STEPS) % MODULUS
BEFORE = (np.arange(MODULUS)[:, None] - _STEPS) % MODULUS


@dataclass(frozen=True)
class Rates:
    """Chances for each stroke, in the order of `STROKES`, and that a whole digit is wiped."""

    lost: tuple[float, ...] = (0.008,) * len(STROKES)
    gained: tuple[float, ...] = (0.002,) * len(STROKES)
    wiped: float = 1e-4
    bursts: tuple[float, ...] = (0,) * len(KINDS)  # That one of each kind begins at a place.
    # Causes that support no suggestion, by cheque: one whole digit differs from a valid number's,
    # or the scan has nothing to do with the number.
    one_digit: float = 0
    any_number: float = 0

    def likelihoods(self, cells: Cells) -> Floats:
        """By entry, place and digit: the chance that this digit is scanned as it was."""
        return np.asarray(np.einsum("npc,npcd->npd", *_causes(cells, self)))

    def widen(self, likelihoods: Floats) -> Floats:
        """The same, allowing for a whole digit that differs."""
        others = (likelihoods.sum(axis=2, keepdims=True) - likelihoods) / 9
        return np.asarray(likelihoods + self.one_digit / LENGTH * others)


class Counts(NamedTuple):
    """What a scanner is reckoned to have done to some cheques."""

    lost: Floats  # By stroke: how often it was lost, and how often a digit had it.
    gained: Floats  # By stroke: how often it was gained, and how often a digit lacked it.
    wiped: Floats  # How many digits were wiped, and how many there were.
    bursts: Floats  # By kind: how many places lay under one.


@lru_cache(maxsize=64)
def _table(rates: Rates) -> Floats:
    table = stroke_table(np.array(rates.lost), np.array(rates.gained)) * (1 - rates.wiped)
    table[0] += rates.wiped
    return table


def _causes(cells: Cells, rates: Rates) -> tuple[Floats, Floats]:
    """By entry, place and cause: its chance, and each digit's likelihood if it is the cause.

    The first cause is the usual scanning.
    """
    usual, strokes = _table(rates), cells & ALL_STROKES
    if not any(rates.bursts):
        return np.ones((*cells.shape, 1)), usual[strokes][:, :, None]
    tables = np.concatenate((usual[:, None], BURST_TABLES), axis=1)
    return chances_of_bursts(cells, usual, rates.bursts), tables[strokes]


def completions(likelihoods: Floats, invalid_odds: float = 0) -> Floats:
    """By place, entry and remainder so far: the summed likelihood of all valid endings."""
    # It is nearly three times as fast with the entries on the last axis.
    by_place = np.ascontiguousarray(likelihoods.transpose(1, 2, 0))
    sums = np.empty((LENGTH + 1, MODULUS, len(likelihoods)))
    sums[LENGTH, 0], sums[LENGTH, 1:] = 1, invalid_odds
    for place in reversed(range(LENGTH)):
        sums[place] = np.einsum("rdn,dn->rn", sums[place + 1][AFTER[place]], by_place[place])
    return sums.transpose(0, 2, 1)


def learn_rates(cells: Cells, earlier: Scans = NO_SCANS) -> Rates:
    """The rates of a batch, which lean toward those of the scanner's `earlier` scans."""
    own, defaults = Scans.sample_of(cells), Rates(bursts=(USUAL_BURSTS,) * len(KINDS))
    rates = Rates(bursts=(FIRST_BURSTS,) * len(KINDS))
    for _ in range(ROUNDS):
        rates = _improved(rates, own, defaults)
    if len(earlier.cells):
        usual = _improved(rates, earlier, defaults)
        for _ in range(ROUNDS // 4):
            rates = _improved(rates, own, usual, 1 + len(earlier.cells) / EARLIER_PER_WEIGHT)
    others = OTHER_KINDS * sum(rates.bursts)
    cautious = (min(MOST_BURSTS, CAUTION * own + others) for own in rates.bursts)
    return replace(rates, bursts=tuple(cautious))


def _improved(rates: Rates, scans: Scans, usual: Rates, weight: float = 1) -> Rates:
    """One round of expectation-maximisation, with a pull toward the `usual` rates."""
    counts = count_faults(scans, rates)
    starts = counts.bursts * (1 - GOES_ON)
    bursts = _pull(starts, scans.cells.size, np.array(usual.bursts), weight * BURSTS_WEIGHT)
    return Rates(
        lost=_shrink(counts.lost, np.array(usual.lost), weight),
        gained=_shrink(counts.gained, np.array(usual.gained), weight),
        wiped=float(_pull(counts.wiped[0], counts.wiped[1], usual.wiped, DEFAULTS_WEIGHT)),
        bursts=tuple(bursts.tolist()),
    )


def count_faults(scans: Scans, rates: Rates) -> Counts:
    """The faults that are to be expected in these scans, if the scanner has these rates."""
    cells = scans.cells
    chances, if_so = _causes(cells, rates)
    by_cause = chances[..., None] * if_so * scans.possible_digits()[:, :, None]
    likelihoods = np.einsum("npcd->npd", by_cause)
    endings = completions(likelihoods, INVALID_ODDS)
    beginnings = np.zeros((len(cells), MODULUS))
    beginnings[:, 0] = 1 / endings[0][:, 0]
    digits = np.zeros((ALL_STROKES + 1, 10))  # How often each cell stands for each digit.
    bursts = np.zeros(by_cause.shape[2] - 1)
    for place in range(LENGTH):
        around = np.einsum("nr,nrd->nd", beginnings, endings[place + 1][:, AFTER[place]])
        expected = around[:, None] * by_cause[:, place]
        np.add.at(digits, cells[:, place] & ALL_STROKES, expected[:, 0])
        bursts += expected[:, 1:].sum(axis=(0, 2))
        beginnings = np.einsum("nrd,nd->nr", beginnings[:, BEFORE[place]], likelihoods[:, place])

    wiped = digits[0] * rates.wiped / _table(rates)[0]
    digits[0] -= wiped
    seen, unseen = digits.T @ SEEN, digits.T @ ~SEEN  # By digit and stroke.
    return Counts(
        lost=np.stack((unseen * TRUE, (seen + unseen) * TRUE)).sum(axis=1),
        gained=np.stack((seen * ~TRUE, (seen + unseen) * ~TRUE)).sum(axis=1),
        wiped=np.array([wiped.sum(), cells.size]),
        bursts=bursts,
    )


def _shrink(counts: Floats, usual: Floats, weight: float) -> tuple[float, ...]:
    faults, chances = counts
    expected = DEFAULTS_WEIGHT * usual.mean()
    times_the_usual = (faults.sum() + expected) / (chances @ usual + expected)
    return tuple(_pull(faults, chances, times_the_usual * usual, weight * POOLING_WEIGHT).tolist())


def _pull(
    faults: Floats | float, chances: Floats | float, toward: Floats | float, weight: float
) -> Floats:
    return np.asarray((faults + toward * weight) / (chances + weight))
