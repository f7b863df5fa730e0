"""What the reader makes of a file."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from scans.decoder.notices import Notice
from scans.decoder.strokes import Cells


class Form(IntEnum):
    """How an entry was laid out in the file. The values are stored: never renumber them."""

    GRID = 0
    SQUEEZED = 1
    BLANK = 2
    TORN = 3
    OVERLONG = 4
    OFF_GRID = 5


@dataclass(frozen=True)
class Scan:
    """The entries of one file. Each array has one item for each entry, in file order."""

    cells: Cells
    lines: NDArray[np.int32]  # Where the entry starts, counted from 1.
    forms: NDArray[np.uint8]
    notices: list[Notice] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # The first and last few skipped lines.

    def __len__(self) -> int:
        return len(self.cells)
