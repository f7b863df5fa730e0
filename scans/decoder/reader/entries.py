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
    """One item in each array for each entry, in file order."""

    firsts: NDArray[np.int32]
    lasts: NDArray[np.int32]
    forms: NDArray[np.uint8]
    cells: Cells

    def index_of(self, entry: SlowEntry) -> int:
        return int(self.firsts.searchsorted(np.int32(entry.group.first)))
