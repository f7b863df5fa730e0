"""The scans from which a scanner's fault rates are learnt.

For some of the scans the true number is known, because it was keyed from the paper.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import PLACE_VALUES
from scans.decoder.strokes import LENGTH, Cells, has_strokes
from scans.ranking.history import NO_NUMBER, Integers

# Learning looks at no more than this many of a batch's cheques.
SAMPLE = 2000
# A scanner is judged by this many of its latest batches.
EARLIER_BATCHES = 10
# About this many cheques are sampled from those batches in all.
EARLIER_SAMPLE = 4000


class Scans(NamedTuple):
    cells: Cells
    keyed: Integers  # This holds each cheque's keyed number, or `NO_NUMBER` if none was keyed.

    @classmethod
    def of(cls, cells: Cells, keyed: Sequence[int] | None = None) -> "Scans":
        """Return all but the blank and torn scans, which say nothing of the strokes."""
        numbers = np.full(len(cells), NO_NUMBER) if keyed is None else np.array(keyed, np.int64)
        keep = has_strokes(cells)
        return cls(cells[keep], numbers[keep])

    @classmethod
    def sample_of(cls, cells: Cells, size: int = SAMPLE) -> "Scans":
        return cls.of(cells[:: step_for(len(cells), size)])

    @classmethod
    def of_latest(cls, batches: Sequence[Cells]) -> "Scans":
        """Return a sample of the last few of these batches."""
        latest = batches[-EARLIER_BATCHES:]
        samples = (cls.sample_of(cells, EARLIER_SAMPLE // len(latest)).cells for cells in latest)
        # `NO_SCANS` is included because NumPy cannot concatenate an empty list.
        return cls.of(np.concatenate([NO_SCANS.cells, *samples]))

    def possible_digits(self) -> NDArray[np.bool_]:
        """Return, by cheque, place and digit, whether the cheque may bear that digit there.

        A place is one of the nine positions in a number. If the number was keyed from the paper,
        only the keyed digit is possible in each place. Otherwise every digit is possible.
        """
        keyed_digits = self.keyed[:, None] // PLACE_VALUES % 10
        is_the_keyed_digit = keyed_digits[..., None] == np.arange(10)
        was_not_keyed = self.keyed == NO_NUMBER
        return np.asarray(is_the_keyed_digit | was_not_keyed[:, None, None])


NO_SCANS = Scans.of(np.empty((0, LENGTH), np.uint8))


def step_for(count: int, size: int) -> int:
    """Return the step that spreads a sample of at most `size` evenly over `count` cheques."""
    return max(1, math.ceil(count / size))
