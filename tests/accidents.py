"""What can happen to a cheque's scan, beyond the faults of single strokes."""

import numpy as np

from scans.decoder.checksum import is_valid
from scans.decoder.strokes import GLYPHS, cells_of

ROWS = (1, 2 | 4 | 8, 16 | 32 | 64)


def cut(cells, random):
    """All rows, or one of them, stop short."""
    lost = random.choice([127, 127, *ROWS])
    cells[random.integers(2, 9) :] &= np.uint8(127 ^ lost)


def fold(cells, random):
    """A few digits lose one row, or the strokes on one side."""
    start = random.integers(9)
    cells[start : start + random.integers(1, 5)] &= np.uint8(
        127 ^ random.choice([*ROWS, 2 | 16, 8 | 64])
    )


def blot(cells, random):
    """One or two digits become any strokes, or all."""
    start = random.integers(9)
    part = cells[start : start + random.integers(1, 3)]
    part[:] = random.integers(128, size=len(part)) if random.random() < 0.5 else 127


def stamp(cells, random):
    """A few digits gain strokes."""
    start = random.integers(8)
    part = cells[start : start + random.integers(2, 5)]
    gained = random.random((len(part), 7)) < random.choice([0.25, 0.5])
    part |= np.packbits(gained, axis=1, bitorder="little")[:, 0]


def substitute(cells, random):
    """One digit comes out as any other."""
    at = random.integers(9)
    cells[at] = random.choice([glyph for glyph in GLYPHS if glyph != cells[at]])


def swap(cells, random):
    """Two neighbours change places."""
    at = random.integers(8)
    cells[at : at + 2] = cells[at : at + 2][::-1].copy()


def slip(cells, random):
    """The paper slips, so that a digit is read twice and the last is lost."""
    at = random.integers(8)
    cells[at + 1 :] = cells[at:-1].copy()


def garble(cells, random):
    """Any nine digits come out."""
    cells[:] = random.choice(list(GLYPHS), 9)


def crumple(cells, random):
    """Every digit loses its lower strokes, so that none can be read."""
    cells &= np.uint8(127 ^ (32 | 64))
    cells |= np.uint8(16 | 8)


def misread_as_valid(account, random):
    """The cells of a valid number that differs from this one in two digits."""
    while True:
        digits = list(f"{account:09}")
        for at in random.choice(9, 2, replace=False):
            digits[at] = str((int(digits[at]) + random.integers(1, 10)) % 10)
        if is_valid(number := "".join(digits)):
            return np.frombuffer(cells_of(number), np.uint8)


ODDITIES = {
    "has one other digit": substitute,
    "has two digits swapped": swap,
    "slips": slip,
    "is garbled": garble,
}
ACCIDENTS = {"cut": cut, "folded": fold, "blotted": blot, "stamped": stamp}


def befall(cells, accident, random, share=0.05):
    for at in np.flatnonzero(random.random(len(cells)) < share):
        accident(cells[at], random)
    return cells
