"""A bundle of cheques, as the search for repeats sees it.

One customer's cheques that lie together are one *visit*. The search weighs visits and not cheques,
because a customer's second cheque is no surprise after the first.

The *new* bundle is the bundle that is searched for repeats. A *twin* is a repeat's earlier scan.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.ranking.prior import Numbers

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
# Each row holds a repeated cheque's index in the new bundle, and its twin's in the twin's bundle.
Pairs = NDArray[np.int32]

# This stands for the account number of a blank or torn scan. No real number has ten digits.
UNKNOWN = 10**9


@dataclass(frozen=True, eq=False)
class Bundle:
    """A bundle's numbers, and how the bundle relates to the new one."""

    numbers: Numbers  # Each is a cheque's likeliest number, which most misreads do not change.
    is_recent: bool = False  # The two bundles are at most one working day apart.
    has_same_scanner: bool = False
    is_adjacent: bool = False  # The scanner made no other file between the two.
    second_scans: Collection[int] = ()  # The cheques at these indexes are known to be repeats.

    def without(self, indexes: Collection[int]) -> "Bundle":
        """Return the same bundle, as if those scans were blank."""
        if not indexes:
            return self
        numbers = self.numbers.copy()
        numbers[list(indexes)] = UNKNOWN
        return replace(self, numbers=numbers)

    @cached_property
    def begins_visit(self) -> Mask:
        """For each cheque, whether it is the first of a visit."""
        differs_from_previous = np.concatenate(([True], self.numbers[1:] != self.numbers[:-1]))
        return np.asarray(differs_from_previous & (self.numbers != UNKNOWN))

    @cached_property
    def visits(self) -> Numbers:
        """The account of each visit.

        Second scans are left out, because they would make their accounts look common.
        """
        is_counted = self.begins_visit.copy()
        is_counted[list(self.second_scans)] = False
        return self.numbers[is_counted]
