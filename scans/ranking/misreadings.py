"""The ways in which a scanner may have read a number, for finding a cheque by its true number."""

from functools import cache

import numpy as np

from scans.decoder.strokes import ALL_STROKES, LENGTH, STROKES, Cells, characters_of
from scans.ranking.rates import Floats, Rates, likelihoods_of_endings

# These rates are worse than those of any scanner in use, so that a search misses little.
POOR_SCANNER = Rates(lost=(0.02,) * len(STROKES), gained=(0.01,) * len(STROKES), wiped=0.005)
CHARACTERS = "0123456789?"
# A blot can turn any digit into any other, so every misreading has at least this chance.
BLOT_CHANCE = 2e-4
# By default, only this many of a number's likeliest readings are kept.
MOST_MISREADINGS = 3000
# A scanner seldom mistakes more than this many of a number's digits for other digits.
MOST_MISREAD_DIGITS = 3


@cache
def _reading_chances() -> Floats:
    """Return the chance that each true digit (row) is read as each character (column)."""
    # A cell is the set of strokes at one digit's place. All possible cells are laid out as the scan
    # of a single cheque, so `[None]` adds the axis of cheques and `[0]` removes that axis again.
    every_cell = np.arange(ALL_STROKES + 1, dtype=np.uint8)[None]
    by_cell_and_digit = POOR_SCANNER.likelihoods(every_cell)[0]
    read_as = characters_of(every_cell)[0]
    by_character_and_digit = [
        by_cell_and_digit[read_as == ord(character)].sum(axis=0) for character in CHARACTERS
    ]
    return np.asarray(np.transpose(by_character_and_digit) + BLOT_CHANCE)


def misreadings_of(number: str, kept: int = MOST_MISREADINGS) -> list[str]:
    """Return the likeliest wrong readings of a cheque that bears this number.

    >>> {"805390?08", "885390388"} <= set(misreadings_of("805390308"))
    True
    """
    characters = np.array(list(CHARACTERS))
    readings = np.array([""])
    chances = np.ones(1)
    for digit in number:
        # Each reading so far is extended by each character, and the likeliest are kept.
        extended_chances = np.outer(chances, _reading_chances()[int(digit)]).ravel()
        likeliest_first = np.argsort(-extended_chances)
        best = likeliest_first[:kept]
        reading_indexes, character_indexes = np.divmod(best, len(CHARACTERS))
        readings = np.char.add(readings[reading_indexes], characters[character_indexes])
        chances = extended_chances[best]
    return [reading for reading in readings.tolist() if reading != number]


def could_be_misread(number: str, reading: str) -> bool:
    """Whether a scanner could give this reading of the number. Unreadable digits do not count."""
    pairs = zip(number, reading, strict=False)
    misread_digits = [digit for digit, read in pairs if read not in ("?", digit)]
    return len(misread_digits) <= MOST_MISREAD_DIGITS


def odds_of(number: str, cells: Cells) -> Floats:
    """Return how well this number explains each scan, relative to all valid numbers together."""
    likelihoods = POOR_SCANNER.likelihoods(cells)
    digits = [int(digit) for digit in number]
    of_this_number = likelihoods[:, np.arange(LENGTH), digits].prod(axis=1)
    # The endings that start at place 0, with a checksum remainder of 0, are all the valid numbers.
    of_all_valid_numbers = likelihoods_of_endings(likelihoods)[0][:, 0]
    return np.asarray(of_this_number / of_all_valid_numbers)
