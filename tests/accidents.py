"""What can happen to a cheque's scan, beyond the faults of single strokes."""

import numpy as np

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


ACCIDENTS = {"cut": cut, "folded": fold, "blotted": blot, "stamped": stamp}


def befall(cells, accident, random, share=0.05):
    for at in np.flatnonzero(random.random(len(cells)) < share):
        accident(cells[at], random)
    return cells
