"""The ways in which a scanner may have read a number, for finding a cheque by its true number."""

from functools import cache

import numpy as np

from scans.decoder.strokes import ALL_STROKES, LENGTH, STROKES, Cells, characters_of
from scans.ranking.rates import Floats, Rates, completions

# Worse than any scanner in use, so that the search casts its net wide.
POOR_SCANNER = Rates((0.02,) * len(STROKES), (0.01,) * len(STROKES), wiped=0.005)
CHARACTERS = "0123456789?"
# A blot can turn any digit into any other.
ANY_DIGIT = 2e-4
KEPT = 3000
# A scanner seldom reads more digits than this as other digits.
MOST_MISREAD = 3


@cache
def _chances() -> Floats:
    """By true digit and character: the chance that the one is read as the other."""
    cells = np.arange(ALL_STROKES + 1, dtype=np.uint8)[None]
    likelihoods, read_as = POOR_SCANNER.likelihoods(cells)[0], characters_of(cells)[0]
    by_character = [likelihoods[read_as == ord(each)].sum(axis=0) for each in CHARACTERS]
    return np.asarray(np.transpose(by_character) + ANY_DIGIT)


def misreadings_of(number: str, kept: int = KEPT) -> list[str]:
    """The likeliest readings of a cheque that bears this number, other than the number itself.

    >>> {"805390?08", "885390388"} <= set(misreadings_of("805390308"))
    True
    """
    readings, chances = np.array([""]), np.ones(1)
    for digit in number:
        chances = np.outer(chances, _chances()[int(digit)]).ravel()
        best = np.argsort(-chances)[:kept]
        beginnings, characters = np.divmod(best, len(CHARACTERS))
        readings = np.char.add(readings[beginnings], np.array(list(CHARACTERS))[characters])
        chances = chances[best]
    return [reading for reading in readings.tolist() if reading != number]


def could_be_misread(number: str, reading: str) -> bool:
    pairs = zip(number, reading, strict=False)
    return sum(read not in ("?", digit) for digit, read in pairs) <= MOST_MISREAD


def odds_of(number: str, cells: Cells) -> Floats:
    """For each scan: how well this number explains it, against all valid numbers together."""
    likelihoods = POOR_SCANNER.likelihoods(cells)
    own = likelihoods[:, np.arange(LENGTH), [int(digit) for digit in number]].prod(axis=1)
    return np.asarray(own / completions(likelihoods)[0][:, 0])
