"""The entries that the reader has found, from which it builds a `Scan`. Lines count from 0 here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.grid import Reading
from scans.decoder.reader.grouping import Group
from scans.decoder.strokes import Cells


class SlowEntry(NamedTuple):
    """An irregular entry, which the fast path left to be read on its own."""

    group: Group
    reading: Reading


class Entries(NamedTuple):
    """All entries of a file. Each array has one item for each entry, in file order."""

    first_lines: NDArray[np.int32]
    last_lines: NDArray[np.int32]
    forms: NDArray[np.uint8]  # Each is a `scan.Form`, which says how the entry was laid out.
    cells: Cells

    def index_of(self, entry: SlowEntry) -> int:
        # Given a Python int, NumPy would first convert the whole array to 64 bits.
        return int(self.first_lines.searchsorted(np.int32(entry.group.first_line)))
