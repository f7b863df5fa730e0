"""The accounts that have been seen, and how much likelier that makes them and their neighbours.

A *sighting* is one cheque that bore an account's number. Several methods take `left_out`, an
array that runs parallel to their first argument. Each item is the account that the cheque being
ranked was read as, or `NO_NUMBER`. One sighting of that account is subtracted, so that a cheque is
no evidence for its own reading.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Banks issue numbers in runs, so a new account is likely to share a block with known ones.
BLOCK_SIZES = (10**6, 10**4, 10**3)
# This stands where there is no account number.
NO_NUMBER = -1


@dataclass(frozen=True)
class History:
    """The accounts that were seen, with the weights that their sightings add.

    `numbers` is sorted and holds each account once, and `counts` says how often each was seen.

    A number of which nothing is known has the weight 1. An account gains `first_time` by its first
    sighting, and `each_further_time` by each other one. It also adds to every number in its block,
    and `per_neighbour` says how much for each of the `BLOCK_SIZES`.
    """

    numbers: NDArray[np.uint32]
    counts: Integers
    first_time: float = 0
    each_further_time: float = 0
    per_neighbour: tuple[float, ...] = (0,) * len(BLOCK_SIZES)

    @classmethod
    def of(cls, sightings: NDArray[np.uint32]) -> "History":
        """Count the sightings of each account. The weights are left at 0."""
        ordered = np.sort(sightings)  # Sorting is many times faster than `np.unique`, which hashes.
        first_indexes = np.flatnonzero(np.diff(ordered, prepend=-1))
        return cls(ordered[first_indexes], np.diff(first_indexes, append=len(ordered)))

    @cached_property
    def _sightings_before(self) -> Integers:
        """For each index into `numbers`, the sightings of all the accounts before it."""
        return np.concatenate(([0], np.cumsum(self.counts)))

    @cached_property
    def total(self) -> float:
        """All that history adds to the weights of all valid numbers."""
        account_count = np.array(len(self.numbers))  # `weight_of_sightings` takes arrays.
        # Only one number in `MODULUS` passes the checksum, so only that share of a block counts.
        from_neighbours = account_count * np.dot(BLOCK_SIZES, self.per_neighbour) / MODULUS
        return float(self.weight_of_sightings(account_count, self.counts.sum()) + from_neighbours)

    def count_within(
        self, starts: Integers, size: int, left_out: Integers | int = NO_NUMBER
    ) -> tuple[Integers, Integers]:
        """Return how many accounts were seen in each range of numbers, and how often in all."""
        # Any type but uint32 would make NumPy convert all the numbers for each search.
        first, end = self.numbers.searchsorted(np.array([starts, starts + size], np.uint32))
        accounts = end - first
        sightings = self._sightings_before[end] - self._sightings_before[first]

        ranges_with_left_out = np.flatnonzero((starts <= left_out) & (left_out < starts + size))
        if len(ranges_with_left_out):
            sightings[ranges_with_left_out] -= 1
            # An account drops out if its only sighting is the one that is left out.
            was_seen_once = self.times_seen(np.asarray(left_out)[ranges_with_left_out]) == 1
            accounts[ranges_with_left_out] -= was_seen_once
        return accounts, sightings

    def times_seen(self, numbers: Integers, left_out: Integers | int = NO_NUMBER) -> Integers:
        _, sightings = self.count_within(numbers, 1, left_out)
        return sightings

    def neighbours(self, numbers: Integers, block_size: int, left_out: Integers | int) -> Integers:
        """Return how many accounts were seen in each number's block."""
        block_starts = numbers - numbers % block_size
        accounts, _ = self.count_within(block_starts, block_size, left_out)
        return accounts

    def weight_of_sightings(self, accounts: Integers, sightings: Integers) -> Floats:
        """Return the weight that so many accounts gain together by so many sightings."""
        further_sightings = sightings - accounts
        return np.asarray(accounts * self.first_time + further_sightings * self.each_further_time)

    def weights(self, numbers: Integers, left_out: Integers | int = NO_NUMBER) -> Floats:
        """Return all that history adds to the weight of each of these numbers."""
        accounts, sightings = self.count_within(numbers, 1, left_out)
        weights = self.weight_of_sightings(accounts, sightings)
        for block_size, per_neighbour in zip(BLOCK_SIZES, self.per_neighbour, strict=True):
            weights += per_neighbour * self.neighbours(numbers, block_size, left_out)
        return weights
