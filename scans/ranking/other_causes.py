"""Learn how often a scan is wrong for a cause other than lost or gained strokes.

There are two *other causes*. One whole digit may differ, on the paper or in the scanner. Or the
scan may be of any number at all. Neither cause supports a suggestion, so both only lower the
chances of all suggestions.

The arrays here keep three *causes* in this order: faults of strokes, one digit, and any number.
A scan's *total* is its likelihood, summed over all numbers that the cheque might bear. A scan
*reads clean* if it is neither ERR nor ILL.
"""

from dataclasses import replace

import numpy as np

from scans.decoder.checksum import are_valid
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import Cells, characters_of
from scans.ranking.candidates import Block
from scans.ranking.history import NO_NUMBER, Floats
from scans.ranking.prior import Prior
from scans.ranking.rates import OTHER_DIGITS, Rates
from scans.ranking.scans import Scans

# At an unknown scanner, each of the two other causes is assumed to have this rate.
DEFAULT_RATE = 1e-4
# The default rate weighs as much as the evidence of this many cheques.
DEFAULT_WEIGHT = 300
# Earlier batches count as at most this many cheques, so that a change in the scanner already shows
# in the first batch after the change.
EARLIER_WEIGHT = 1000
# Learning starts above the default rate, because a rate near 0 takes many rounds to grow.
STARTING_RATE = 0.01
ROUNDS = 50  # Learning takes this many rounds of expectation-maximisation.
# This rate of one differing digit is tried, to see how much it adds to a scan's total.
TRIAL_RATE = 0.05
# The search at the trial rate ignores what adds less than this share of the total.
TRIAL_PRECISION = 0.01


def with_other_causes(rates: Rates, prior: Prior | None, own: Scans, earlier: Scans) -> Rates:
    """Return the rates with `one_digit` and `any_number` learnt from a batch's `own` scans.

    Rates are first learnt from the scanner's `earlier` scans. The batch's rates then lean toward
    those earlier rates.
    """
    shares = _shares_with(DEFAULT_RATE)
    weight = DEFAULT_WEIGHT
    if len(earlier.cells):
        likelihoods = _likelihoods_by_cause(earlier, rates, prior)
        shares = _fit_shares(likelihoods, len(earlier.cells), weight * shares)
        weight += min(len(earlier.cells), EARLIER_WEIGHT)
    likelihoods = _likelihoods_by_cause(own, rates, prior)
    _, one_digit, any_number = _fit_shares(likelihoods, len(own.cells), weight * shares)
    return replace(rates, one_digit=float(one_digit), any_number=float(any_number))


def _shares_with(rate: float) -> Floats:
    """Return the shares of the three causes, if both other causes have this rate."""
    return np.array([1 - 2 * rate, rate, rate])


def _likelihoods_by_cause(scans: Scans, rates: Rates, prior: Prior | None) -> Floats:
    """Return a row of three likelihoods for each scan that was keyed or does not read clean."""
    is_unclean = statuses_of(characters_of(scans.cells)) != Status.OK
    is_keyed = scans.keyed != NO_NUMBER
    of_unkeyed = _likelihoods_of_unkeyed(scans.cells[is_unclean & ~is_keyed], rates, prior)
    of_keyed = _likelihoods_of_keyed(Scans(scans.cells[is_keyed], scans.keyed[is_keyed]), rates)
    return np.concatenate((of_unkeyed, of_keyed))


def _likelihoods_of_unkeyed(cells: Cells, rates: Rates, prior: Prior | None) -> Floats:
    """Return each cause's likelihood, summed over all numbers that the cheque might bear."""
    # With the rate `any_number` at 1, `any_number_totals` is that cause's plain likelihood.
    block = Block(cells, replace(rates, any_number=1), prior)
    # `Block.search` takes a floor for each scan, and skips known numbers that score below it.
    _, by_strokes = block.search(block.unweighted_totals)
    # The total grows almost linearly with the rate `one_digit`, so one trial rate gives the slope.
    # The slope is that cause's likelihood.
    trial_block = Block(cells, replace(rates, one_digit=TRIAL_RATE), prior)
    _, trial_totals = trial_block.search(TRIAL_PRECISION * by_strokes)
    by_one_digit = np.maximum(trial_totals - by_strokes, 0) / TRIAL_RATE
    return np.column_stack((by_strokes, by_one_digit, block.any_number_totals))


def _likelihoods_of_keyed(scans: Scans, rates: Rates) -> Floats:
    """Return each cause's likelihood, given the number that was keyed from the paper."""
    likelihoods = rates.likelihoods(scans.cells)
    # These two arrays are by cheque and place.
    of_keyed_digit = likelihoods[scans.possible_digits()].reshape(scans.cells.shape)
    of_another_digit = (likelihoods.sum(axis=2) - of_keyed_digit) / OTHER_DIGITS

    by_strokes = of_keyed_digit.prod(axis=1)
    by_one_digit = by_strokes * (of_another_digit / of_keyed_digit).mean(axis=1)
    by_any_number = likelihoods.mean(axis=2).prod(axis=1)
    by_cause = np.column_stack((by_strokes, by_one_digit, by_any_number))
    # If the paper bears an invalid number, the cause is taken to be one differing digit.
    only_one_digit = [0, 1, 0]
    return np.where(are_valid(scans.keyed)[:, None], by_cause, only_one_digit)


def _fit_shares(likelihoods: Floats, cheque_count: int, pseudo_counts: Floats) -> Floats:
    """Return the causes' shares that best explain the scans, by expectation-maximisation.

    `pseudo_counts` holds the imaginary cheques that are added to each cause's count, as a prior.
    """
    # A cheque without a row of likelihoods reads clean, so its strokes explain it.
    clean_count = cheque_count - len(likelihoods)
    fixed_counts = pseudo_counts + np.array([clean_count, 0, 0])
    shares = _shares_with(STARTING_RATE)
    for _ in range(ROUNDS):
        chance_of_each_scan = likelihoods @ shares
        scans_explained = shares * ((1 / chance_of_each_scan) @ likelihoods)
        counts = fixed_counts + scans_explained
        shares = counts / counts.sum()
    return shares
