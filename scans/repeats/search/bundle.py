"""A bundle of cheques, as the search for repeats sees it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.ranking.prior import Numbers

Marks = NDArray[np.bool_]
Bits = NDArray[np.float64]
# A row for each repeated cheque: its index in the new bundle, and its twin's in the other.
Pairs = NDArray[np.int32]

# This stands for the number of a blank or torn scan.
UNKNOWN = 10**9


@dataclass(frozen=True, eq=False)
class Bundle:
    """The marks say how it stands to the new bundle."""

    numbers: Numbers  # Each cheque has its likeliest, which most misreads leave as it is.
    is_recent: bool = False  # It is of the same working day, or of the one beside it.
    has_same_scanner: bool = False
    is_adjacent: bool = False  # The scanner made no other file between the two.
    second_scans: Collection[int] = ()  # These indexes are known to be repeats.

    def without(self, indexes: Collection[int]) -> "Bundle":
        """The same bundle, as if those scans were blank."""
        if not indexes:
            return self
        numbers = self.numbers.copy()
        numbers[list(indexes)] = UNKNOWN
        return replace(self, numbers=numbers)

    @cached_property
    def begins_visit(self) -> Marks:
        """One customer's cheques that lie together are one visit."""
        is_another = np.concatenate(([True], self.numbers[1:] != self.numbers[:-1]))
        return np.asarray(is_another & (self.numbers != UNKNOWN))

    @cached_property
    def visits(self) -> Numbers:
        """Second scans are left out, or they would make their accounts look common."""
        is_counted = self.begins_visit.copy()
        is_counted[list(self.second_scans)] = False
        return self.numbers[is_counted]
