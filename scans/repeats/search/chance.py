"""Whether chance explains that two bundles share some accounts.

Evidence is in bits: n bits come about by chance once in 2**n tries. Each shared account gives the
bits of its rarity. A repeat needs the bits for all the places that were tried, and a margin.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.ranking.history import History
from scans.ranking.prior import Numbers
from scans.repeats.search.bundle import Bits, Bundle

MARGIN = 9
# Even where a repeat is expected, it needs as much as if so many places had been tried.
FEWEST_TRIES = 512
# A few cheques say little of how many customers two bundles share, so this many others are added.
UNSHARED_BEFOREHAND = 4
# A new desk has seen few visits. If few of its customers come a third time, there are many more.
VISITS_BEFOREHAND = 100
MOST_FREQUENT_SHARE = 0.4
# In a small bundle, a few second scans that were not found would pass for regular customers.
STRANGERS_BEFOREHAND = 30
# So many visits in one bundle may all be scans of one cheque.
MOST_SCANS = 3


def bits_needed(tries: float) -> float:
    """
    >>> bits_needed(1), bits_needed(1024)
    (18.0, 19.0)
    """
    return math.log2(max(tries, FEWEST_TRIES)) + MARGIN


def share_elsewhere(shared: int, visits: int) -> float:
    """Of the visits outside a repeat, the share whose account is in the other bundle too.

    Where it is high, the two bundles have the same customers, however rare those are at the bank.
    """
    return max(0, shared) / (max(0, visits) + UNSHARED_BEFOREHAND)


def share_of_customers_in(bundle: Bundle) -> float:
    """The chance that any visit's account is in this bundle, by Good's estimate."""
    times = History.of(bundle.visits).counts
    return float(times[times > 1].sum() / (times.sum() + STRANGERS_BEFOREHAND))


class Chance:
    def __init__(self, new: Bundle, others: Sequence[Bundle]) -> None:
        self.new, self.others = new, others
        self.accounts = History.of(new.visits)

    @cached_property
    def of_each_account(self) -> Bits:
        """The chance that some visit is of this account, for each of the new bundle's accounts.

        An account may be rare at the bank but common at one branch, or in one bundle.
        """
        of_scanner = [each for each in self.others if each.has_same_scanner]
        in_bundle = (self.accounts.counts - MOST_SCANS) / max(1, len(self.new.visits))
        chances = (self._chances_among(self.others), self._chances_among(of_scanner), in_bundle)
        return np.asarray(np.max(chances, axis=0))

    def _chances_among(self, bundles: Sequence[Bundle]) -> Bits:
        earlier = np.concatenate([self.new.visits[:0], *(each.visits for each in bundles)])
        everyone = History.of(np.concatenate((earlier, self.new.visits)))
        times = everyone.counts[everyone.numbers.searchsorted(self.accounts.numbers)]
        # The visit that is being judged is no evidence for itself, but it does have a twin.
        other_times = np.maximum(1, times - 1)
        # A second scan of a whole bundle makes every account seem to come back.
        discount = max(_discount(everyone), _discount(History.of(earlier)))
        visits = everyone.counts.sum() + self._unseen_visits
        return np.asarray((other_times - discount) / max(1, visits))

    @cached_property
    def _unseen_visits(self) -> int:
        times = self.accounts.counts
        has_few_customers = times[times > 2].sum() > MOST_FREQUENT_SHARE * times.sum()
        return 0 if has_few_customers else VISITS_BEFOREHAND

    @cached_property
    def regularity(self) -> Bits:
        """For each account, the share of the scanner's bundles of earlier days that have it.

        A regular customer comes every day, which is more often than any number of visits shows.
        """
        earlier = [each for each in self.others if each.has_same_scanner and not each.is_recent]
        times = np.zeros(len(self.accounts.numbers))
        for bundle in earlier:
            places = self.place_of(bundle.visits)
            times[places[places >= 0]] += 1
        return times / max(1, len(earlier))

    def place_of(self, numbers: Numbers) -> NDArray[np.intp]:
        """Each number's index among the new bundle's accounts, or -1."""
        if not len(self.accounts.numbers):
            return np.full(len(numbers), -1)
        places = self.accounts.numbers.searchsorted(numbers)
        is_found = self.accounts.numbers.take(places, mode="clip") == numbers
        return np.where(is_found, places, -1)

    def visits_shared_with(self, other: Bundle) -> int:
        """How many of the new bundle's visits have an account that came in the other before."""
        if other is self.new:
            return int(self.accounts.counts.sum()) - len(self.accounts.counts)
        places = np.unique(self.place_of(other.numbers))
        return int(self.accounts.counts[places[places >= 0]].sum())


def _discount(seen: History) -> float:
    """How much of an account's sightings is luck, by Ney's estimate.

    Where most accounts were seen only once, hardly any of them will come again soon.
    """
    once, twice = (np.count_nonzero(seen.counts == times) for times in (1, 2))
    return float(once / (once + 2 * (twice + 1)))
