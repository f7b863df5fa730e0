"""The scanner as a noisy channel, and how to learn its fault rates from one unlabelled batch."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, WEIGHTS
from scans.decoder.strokes import ALL_STROKES, GLYPHS, LENGTH, STROKES, Cells, has_strokes

Floats = NDArray[np.float64]

SAMPLE = 2000
ROUNDS = 5
# The defaults weigh as much as this many sightings of a stroke or, for wiping, of a digit.
DEFAULTS_WEIGHT = 400
# One stroke's rate is pulled this hard toward the rate of all seven.
POOLING_WEIGHT = 250
# While learning, a cheque may really bear an invalid number, so that a few teach nothing false.
INVALID_ODDS = 1e-5

_BITS = np.array([stroke.bit for stroke in STROKES])
_SEEN = (np.arange(ALL_STROKES + 1)[:, None] & _BITS) != 0  # By cell and stroke.
_TRUE = _SEEN[list(GLYPHS)]  # By digit and stroke.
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

    def likelihoods(self, cells: Cells) -> Floats:
        """By entry, place and digit: the chance that this digit is scanned as it was."""
        return np.asarray(_table(self)[cells & ALL_STROKES])


@lru_cache(maxsize=64)
def _table(rates: Rates) -> Floats:
    present = np.where(_TRUE, 1 - np.array(rates.lost), rates.gained)
    table = np.where(_SEEN[:, None], present, 1 - present).prod(axis=2) * (1 - rates.wiped)
    table[0] += rates.wiped
    return np.asarray(table)


def completions(likelihoods: Floats, invalid_odds: float = 0) -> Floats:
    """By place, entry and remainder so far: the summed likelihood of all valid endings."""
    sums = np.empty((LENGTH + 1, len(likelihoods), MODULUS))
    sums[LENGTH] = [1] + [invalid_odds] * (MODULUS - 1)
    for place in reversed(range(LENGTH)):
        following = sums[place + 1][:, AFTER[place]]
        sums[place] = np.einsum("nrd,nd->nr", following, likelihoods[:, place])
    return sums


def learn_rates(cells: Cells) -> Rates:
    """Expectation-maximisation, on an evenly spread sample of a large batch."""
    sample = cells[:: -(-len(cells) // SAMPLE)]
    sample = sample[has_strokes(sample)]
    rates = defaults = Rates()
    for _ in range(ROUNDS):
        counts = _expected_digits(sample, rates)
        wiped = counts[0] * rates.wiped / _table(rates)[0]
        counts[0] -= wiped
        seen, unseen = counts.T @ _SEEN, counts.T @ ~_SEEN  # By digit and stroke.
        rates = Rates(
            lost=_shrink(unseen * _TRUE, seen * _TRUE, defaults.lost[0]),
            gained=_shrink(seen * ~_TRUE, unseen * ~_TRUE, defaults.gained[0]),
            wiped=float(_pull(wiped.sum(), sample.size, defaults.wiped, DEFAULTS_WEIGHT)),
        )
    return rates


def _expected_digits(cells: Cells, rates: Rates) -> Floats:
    """By cell and digit: how often that cell is expected to stand for that digit."""
    likelihoods = rates.likelihoods(cells)
    endings = completions(likelihoods, INVALID_ODDS)
    beginnings = np.zeros((len(cells), MODULUS))
    beginnings[:, 0] = 1 / endings[0][:, 0]
    counts = np.zeros((ALL_STROKES + 1, 10))
    for place in range(LENGTH):
        around = np.einsum("nr,nrd->nd", beginnings, endings[place + 1][:, AFTER[place]])
        np.add.at(counts, cells[:, place] & ALL_STROKES, around * likelihoods[:, place])
        beginnings = np.einsum("nrd,nd->nr", beginnings[:, BEFORE[place]], likelihoods[:, place])
    return counts


def _shrink(faults: Floats, successes: Floats, default: float) -> tuple[float, ...]:
    faults, chances = faults.sum(axis=0), (faults + successes).sum(axis=0)
    pooled = _pull(faults.sum(), chances.sum(), default, DEFAULTS_WEIGHT)
    return tuple(_pull(faults, chances, pooled, POOLING_WEIGHT).tolist())


def _pull(
    faults: Floats | float, chances: Floats | float, toward: Floats | float, weight: int
) -> Floats:
    return np.asarray((faults + toward * weight) / (chances + weight))
