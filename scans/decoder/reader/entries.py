"""The entries that were found, on their way to becoming a `Scan`. Lines count from 0 here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.grid import Reading
from scans.decoder.reader.grouping import Group
from scans.decoder.strokes import Cells


class SlowEntry(NamedTuple):
    """An entry that the slow path read."""

    group: Group
    reading: Reading


class Entries(NamedTuple):
    """All entries of a file. Each array has one item for each entry, in file order."""

    first_lines: NDArray[np.int32]
    last_lines: NDArray[np.int32]
    forms: NDArray[np.uint8]
    cells: Cells

    def index_of(self, entry: SlowEntry) -> int:
        # Given a Python int, NumPy would first convert the whole array to 64 bits.
        return int(self.first_lines.searchsorted(np.int32(entry.group.first_line)))
