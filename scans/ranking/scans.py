"""Scans to learn from, some of which were also keyed from the paper."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import PLACE_VALUES
from scans.decoder.strokes import LENGTH, Cells, has_strokes
from scans.ranking.history import NOBODY, Integers

SAMPLE = 2000
# A scanner is judged by so many of its latest batches, and by about so many cheques of them.
EARLIER_BATCHES = 10
EARLIER_SAMPLE = 4000


class Scans(NamedTuple):
    cells: Cells
    keyed: Integers  # The number on the paper, or `NOBODY`.

    @classmethod
    def of(cls, cells: Cells, keyed: Sequence[int] | None = None) -> "Scans":
        """Blank and torn scans are left out, as they say nothing of the strokes."""
        numbers = np.full(len(cells), NOBODY) if keyed is None else np.array(keyed, np.int64)
        return cls(cells[has_strokes(cells)], numbers[has_strokes(cells)])

    @classmethod
    def sample_of(cls, cells: Cells, size: int = SAMPLE) -> "Scans":
        return cls.of(cells[:: step_for(len(cells), size)])

    @classmethod
    def of_latest(cls, batches: Sequence[Cells]) -> "Scans":
        """A sample of the last of these batches."""
        latest = batches[-EARLIER_BATCHES:]
        samples = (cls.sample_of(each, EARLIER_SAMPLE // len(latest)).cells for each in latest)
        return cls.of(np.concatenate([NO_SCANS.cells, *samples]))

    def possible_digits(self) -> NDArray[np.bool_]:
        """By scan, place and digit: all, unless the paper was read."""
        on_paper = (self.keyed[:, None] // PLACE_VALUES % 10)[..., None] == np.arange(10)
        return np.asarray(on_paper | (self.keyed == NOBODY)[:, None, None])


NO_SCANS = Scans.of(np.empty((0, LENGTH), np.uint8))


def step_for(count: int, size: int) -> int:
    """The step that spreads a sample of at most this size evenly over so many cheques."""
    return max(1, -(-count // size))
