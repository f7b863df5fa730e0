"""What the reader makes of a file."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from scans.decoder.notices import Notice
from scans.decoder.strokes import Cells


class Form(IntEnum):
    """How an entry was laid out in the file. The values are stored: never renumber them."""

    GRID = 0  # The digits stand in nine cells of three columns each.
    SQUEEZED = 1  # Some digits lack their empty columns, but can be told apart in only one way.
    BLANK = 2  # The scan has no strokes at all.
    TORN = 3  # A row is missing or cut short.
    OVERLONG = 4  # The strokes are too far apart for nine cells.
    OFF_GRID = 5  # The digits have shifted out of their cells, and cannot be read.


@dataclass(frozen=True)
class Scan:
    """The entries of one file. Each array has one item for each entry, in file order."""

    cells: Cells
    lines: NDArray[np.int32]  # This holds each entry's first line, counted from 1.
    forms: NDArray[np.uint8]
    notices: list[Notice] = field(default_factory=list)
    # A remark is a line of other text, such as a title. Only the first and last few are kept.
    remarks: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.cells)
