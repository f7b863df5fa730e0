"""What can happen to a cheque's scan, beyond the faults of single strokes.

Each accident changes one scan's nine cells in place. A cell has a bit for each of its strokes.
"""

import numpy as np

from scans.decoder.checksum import is_valid
from scans.decoder.strokes import ALL_STROKES, GLYPHS, STROKES, cells_of

TOP, UPPER_LEFT, MIDDLE, UPPER_RIGHT, LOWER_LEFT, BOTTOM, LOWER_RIGHT = (
    stroke.bit for stroke in STROKES
)
ROWS = (TOP, UPPER_LEFT | MIDDLE | UPPER_RIGHT, LOWER_LEFT | BOTTOM | LOWER_RIGHT)
SIDES = (UPPER_LEFT | LOWER_LEFT, UPPER_RIGHT | LOWER_RIGHT)


def _remove_strokes(cells, strokes):
    cells &= np.uint8(ALL_STROKES ^ strokes)


def cut(cells, random):
    """All rows, or one of them, stop short."""
    lost = random.choice([ALL_STROKES, ALL_STROKES, *ROWS])
    start = random.integers(2, 9)
    _remove_strokes(cells[start:], lost)


def fold(cells, random):
    """A few digits lose one row, or the strokes on one side."""
    start = random.integers(9)
    part = cells[start : start + random.integers(1, 5)]
    _remove_strokes(part, random.choice([*ROWS, *SIDES]))


def blot(cells, random):
    """One or two digits become any strokes, or all."""
    start = random.integers(9)
    part = cells[start : start + random.integers(1, 3)]
    if random.random() < 0.5:
        part[:] = random.integers(ALL_STROKES + 1, size=len(part))
    else:
        part[:] = ALL_STROKES


def stamp(cells, random):
    """A few digits gain strokes."""
    start = random.integers(8)
    part = cells[start : start + random.integers(2, 5)]
    is_gained = random.random((len(part), len(STROKES))) < random.choice([0.25, 0.5])
    part |= np.packbits(is_gained, axis=1, bitorder="little")[:, 0]


def substitute(cells, random):
    """One digit comes out as any other."""
    place = random.integers(9)
    cells[place] = random.choice([glyph for glyph in GLYPHS if glyph != cells[place]])


def swap(cells, random):
    """Two neighbours change places."""
    place = random.integers(8)
    cells[place], cells[place + 1] = cells[place + 1], cells[place]


def slip(cells, random):
    """The paper slips, so that a digit is read twice and the last is lost."""
    place = random.integers(8)
    cells[place + 1 :] = cells[place:-1].copy()


def garble(cells, random):
    """Any nine digits come out."""
    cells[:] = random.choice(list(GLYPHS), 9)


def crumple(cells, random):
    """Every digit loses its lower strokes, so that none can be read."""
    _remove_strokes(cells, BOTTOM | LOWER_RIGHT)
    cells |= np.uint8(LOWER_LEFT | UPPER_RIGHT)


def misread_as_valid(account, random):
    """Return the cells of a valid number that differs from this one in two digits."""
    while True:
        digits = list(f"{account:09}")
        for place in random.choice(9, 2, replace=False):
            digits[place] = str((int(digits[place]) + random.integers(1, 10)) % 10)
        number = "".join(digits)
        if is_valid(number):
            return np.frombuffer(cells_of(number), np.uint8)


ODDITIES = {
    "has one other digit": substitute,
    "has two digits swapped": swap,
    "slips": slip,
    "is garbled": garble,
}
ACCIDENTS = {"cut": cut, "folded": fold, "blotted": blot, "stamped": stamp}


def apply_accident(cells, accident, random, share=0.05):
    """Let the accident happen to this share of the scans, in place, and return them all."""
    for index in np.flatnonzero(random.random(len(cells)) < share):
        accident(cells[index], random)
    return cells
