"""A bundle of cheques, as the search for repeats sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import Cells, characters_of
from scans.ranking.prior import Numbers

# In place of the number of a blank or torn scan.
UNKNOWN = 10**9
# A number tells nothing if it stood this near before. Misreads may part one customer's cheques.
JUST_BEFORE = 3


@dataclass(frozen=True)
class Bundle:
    numbers: Numbers  # Each cheque's likeliest, which most misreads leave as it is.
    load_cells: Callable[[], Cells]  # Called only if the numbers look like a repeat.

    @cached_property
    def cells(self) -> Cells:
        return self.load_cells()

    @cached_property
    def reads_clean(self) -> NDArray[np.bool_]:
        return np.asarray(statuses_of(characters_of(self.cells)) == Status.OK)

    @cached_property
    def visits(self) -> Numbers:
        """The numbers in rising order. A customer's cheques that lie together count once."""
        is_first = np.concatenate(([True], self.numbers[1:] != self.numbers[:-1]))
        return np.sort(self.numbers[is_first])
