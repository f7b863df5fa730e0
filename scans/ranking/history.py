"""The accounts that have been seen, and how much likelier that makes them and their neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Banks issue numbers in runs, so new accounts are expected in blocks of these sizes that have some.
BLOCKS = (10**6, 10**4, 10**3)
NOBODY = -1


@dataclass(frozen=True)
class History:
    """The weights are relative to that of a number of which nothing is known."""

    numbers: NDArray[np.uint32]  # Sorted, each once.
    counts: Integers
    first_time: float = 0  # The weight of having been seen,
    each_further_time: float = 0  # and of each further time.
    # For each size in `BLOCKS`: what each account that was seen adds to every number of its block.
    per_neighbour: tuple[float, ...] = (0,) * len(BLOCKS)

    @classmethod
    def of(cls, sightings: NDArray[np.uint32]) -> "History":
        ordered = np.sort(sightings)  # Many times faster than `np.unique`, which hashes.
        firsts = np.flatnonzero(np.diff(ordered, prepend=-1))
        return cls(ordered[firsts], np.diff(firsts, append=len(ordered)))

    @cached_property
    def _sightings_before(self) -> Integers:
        return np.concatenate(([0], np.cumsum(self.counts)))

    @cached_property
    def total(self) -> float:
        """All that history adds to the weights of all valid numbers."""
        accounts = np.array(len(self.numbers))
        neighbours = accounts * np.dot(BLOCKS, self.per_neighbour) / MODULUS
        return float(self.own_weights(accounts, self.counts.sum()) + neighbours)

    def within(
        self, starts: Integers, size: int, without: Integers | int = NOBODY
    ) -> tuple[Integers, Integers]:
        """How many accounts were seen in each range of numbers, and how often in all.

        One sighting of the number `without` is left out: a reading is no evidence for itself.
        """
        # Any other type would make NumPy convert all the numbers for each search.
        first, end = self.numbers.searchsorted(np.array([starts, starts + size], np.uint32))
        accounts, sightings = (
            end - first,
            self._sightings_before[end] - self._sightings_before[first],
        )
        inside = np.flatnonzero((starts <= without) & (without < starts + size))
        if len(inside):
            sightings[inside] -= 1
            accounts[inside] -= self.times_seen(np.asarray(without)[inside]) == 1
        return accounts, sightings

    def times_seen(self, numbers: Integers, without: Integers | int = NOBODY) -> Integers:
        return self.within(numbers, 1, without)[1]

    def own_weights(self, accounts: Integers, sightings: Integers) -> Floats:
        """What having been seen adds, summed over some accounts."""
        further = sightings - accounts
        return np.asarray(accounts * self.first_time + further * self.each_further_time)

    def weights(self, numbers: Integers, without: Integers | int = NOBODY) -> Floats:
        """All that history adds to the weight of each of these numbers."""
        weights = self.own_weights(*self.within(numbers, 1, without))
        for size, weight in zip(BLOCKS, self.per_neighbour, strict=True):
            weights += weight * self.within(numbers - numbers % size, size, without)[0]
        return weights
