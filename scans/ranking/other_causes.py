"""Learn how often a scan has a cause that no strokes explain.

One whole digit may differ, on the paper or in the scanner, or the scan may be of any number at all.
Neither supports a suggestion, so each only takes chance away from all of them.
"""

from dataclasses import replace

import numpy as np

from scans.decoder.checksum import are_valid
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import characters_of
from scans.ranking.candidates import Block
from scans.ranking.history import NOBODY, Floats
from scans.ranking.prior import Prior
from scans.ranking.rates import Rates
from scans.ranking.scans import Scans

# The rate of each cause at a scanner of which nothing is known, and how many cheques that weighs.
USUAL = 1e-4
USUAL_WEIGHT = 300
# How many cheques the earlier batches weigh. It is few, so that a change shows in its first batch.
EARLIER_WEIGHT = 1000
# Learning starts from more, as it is slow to leave a rate near 0.
FIRST = 0.01
ROUNDS = 50
PROBE = 0.05
PRECISION = 0.01


def with_other_causes(rates: Rates, prior: Prior | None, own: Scans, earlier: Scans) -> Rates:
    shares, weight = np.array([1 - 2 * USUAL, USUAL, USUAL]), USUAL_WEIGHT
    if len(earlier.cells):
        shares = _fit(_by_cause(earlier, rates, prior), len(earlier.cells), weight * shares)
        weight += min(len(earlier.cells), EARLIER_WEIGHT)
    shares = _fit(_by_cause(own, rates, prior), len(own.cells), weight * shares)
    return replace(rates, one_digit=float(shares[1]), any_number=float(shares[2]))


def _by_cause(scans: Scans, rates: Rates, prior: Prior | None) -> Floats:
    """For each scan that does not read clean: its likelihood by strokes, and by the two causes."""
    unclean = statuses_of(characters_of(scans.cells)) != Status.OK
    is_keyed = scans.keyed != NOBODY
    cells = scans.cells[unclean & ~is_keyed]
    plain = Block(cells, replace(rates, any_number=1), prior)
    strokes = plain.search(plain.endings[0][:, 0])[1]
    # The total grows almost evenly with the rate, so one other rate shows by how much.
    both = Block(cells, replace(rates, one_digit=PROBE), prior).search(PRECISION * strokes)[1]
    unknown = np.column_stack((strokes, np.maximum(both - strokes, 0) / PROBE, plain.of_any_number))
    return np.concatenate(
        (unknown, _by_cause_on_paper(Scans(*(a[is_keyed] for a in scans)), rates))
    )


def _by_cause_on_paper(scans: Scans, rates: Rates) -> Floats:
    likelihoods = rates.likelihoods(scans.cells)
    own = likelihoods[scans.possible_digits()].reshape(scans.cells.shape)
    others = (likelihoods.sum(axis=2) - own) / 9
    by_strokes = own.prod(axis=1)
    causes = by_strokes, by_strokes * (others / own).mean(axis=1), likelihoods.mean(axis=2).prod(1)
    # An invalid number on the paper is one digit away from a valid one.
    return np.where(are_valid(scans.keyed)[:, None], np.column_stack(causes), [0, 1, 0])


def _fit(likelihoods: Floats, cheques: int, beforehand: Floats) -> Floats:
    """Expectation-maximisation. The cheques that have no row read clean."""
    beforehand = beforehand + np.array([cheques - len(likelihoods), 0, 0])
    shares = np.array([1 - 2 * FIRST, FIRST, FIRST])
    for _ in range(ROUNDS):
        explained = beforehand + shares * ((1 / (likelihoods @ shares)) @ likelihoods)
        shares = explained / explained.sum()
    return shares
