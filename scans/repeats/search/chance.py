"""Judge whether chance explains that two bundles share some accounts.

Evidence is in bits: n bits come about by chance once in 2**n tries. The rarer a shared account is,
the more bits it gives. Each position at which a repeat was looked for is one try. A repeat needs
log2 of the count of tries, plus a margin.

A *visit* is one customer's cheques that lie together in a bundle. The *new* bundle is the one that
is being searched for repeats.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.ranking.history import History
from scans.ranking.prior import Numbers
from scans.repeats.search.bundle import Bundle, Floats

MARGIN_BITS = 9
# Even where a repeat is expected, it needs as many bits as if there had been this many tries.
FEWEST_TRIES = 512
# A few cheques say little about how many customers two bundles share. So this many unshared visits
# are added to the visits that were counted.
ASSUMED_UNSHARED_VISITS = 4
# A new desk has seen few visits, so this many are added for customers who have not come yet.
ASSUMED_UNSEEN_VISITS = 100
# A customer who came at least three times is frequent. If frequent customers made more than this
# share of the new bundle's visits, the bundle has few customers, and no unseen visits are added.
LARGEST_SHARE_OF_FREQUENT = 0.4
# In a small bundle, a few second scans that were not found would pass for regular customers. So
# this many visits by strangers are added.
ASSUMED_STRANGERS = 30
# This many visits in one bundle may all be scans of one cheque.
MOST_SCANS_OF_A_CHEQUE = 3
NOT_FOUND = -1


def bits_needed(tries: float) -> float:
    """Return how much evidence a repeat needs after this many tries.

    >>> bits_needed(1), bits_needed(1024)
    (18.0, 19.0)
    """
    return math.log2(max(tries, FEWEST_TRIES)) + MARGIN_BITS


def share_elsewhere(shared_visits: int, all_visits: int) -> float:
    """Return what share of the visits outside a repeat have an account that both bundles hold.

    A high share means that the bundles have the same customers, even if those are rare at the bank.
    """
    return max(0, shared_visits) / (max(0, all_visits) + ASSUMED_UNSHARED_VISITS)


def share_of_customers_in(bundle: Bundle) -> float:
    """Return the chance that this bundle holds the account of a random visit.

    The Good-Turing estimate of that chance is the share of the bundle's visits whose account occurs
    in the bundle more than once.
    """
    visit_counts = History.of(bundle.visits).counts
    recurring_visits = visit_counts[visit_counts > 1].sum()
    return float(recurring_visits / (visit_counts.sum() + ASSUMED_STRANGERS))


class Chance:
    """How likely each of the new bundle's accounts is to turn up without having been repeated.

    An array "for each account" follows the order of `accounts.numbers`.
    """

    def __init__(self, new: Bundle, others: Sequence[Bundle]) -> None:
        self.new = new
        self.others = others
        self.accounts = History.of(new.visits)

    @cached_property
    def of_each_account(self) -> Floats:
        """For each account, the chance that any one visit is of that account.

        An account may be rare at the bank but common at one branch, or in one bundle. So the
        highest of the three estimates counts.
        """
        same_scanner = [bundle for bundle in self.others if bundle.has_same_scanner]
        at_bank = self._chances_among(self.others)
        at_branch = self._chances_among(same_scanner)
        in_bundle = (self.accounts.counts - MOST_SCANS_OF_A_CHEQUE) / max(1, len(self.new.visits))
        return np.asarray(np.max((at_bank, at_branch, in_bundle), axis=0))

    def _chances_among(self, bundles: Sequence[Bundle]) -> Floats:
        """Estimate each account's share of all visits, from these bundles and the new one."""
        no_visits = self.new.visits[:0]  # NumPy cannot concatenate an empty list.
        earlier_visits = np.concatenate([no_visits, *(bundle.visits for bundle in bundles)])
        everyone = History.of(np.concatenate((earlier_visits, self.new.visits)))
        visit_counts = everyone.counts[everyone.numbers.searchsorted(self.accounts.numbers)]
        # The visit that is being judged is subtracted. The visit that it matches always remains.
        other_visits = np.maximum(1, visit_counts - 1)
        # A second scan of a whole bundle makes every account seem to come back, so the discount is
        # also worked out without the new bundle.
        discount = max(_discount(everyone), _discount(History.of(earlier_visits)))
        all_visits = everyone.counts.sum() + self._unseen_visits
        return np.asarray((other_visits - discount) / max(1, all_visits))

    @cached_property
    def _unseen_visits(self) -> int:
        visit_counts = self.accounts.counts
        frequent_visits = visit_counts[visit_counts >= 3].sum()
        has_few_customers = frequent_visits > LARGEST_SHARE_OF_FREQUENT * visit_counts.sum()
        return 0 if has_few_customers else ASSUMED_UNSEEN_VISITS

    @cached_property
    def regularity(self) -> Floats:
        """For each account, the share of the scanner's older bundles that hold the account.

        A customer who comes every day is likelier to turn up than their share of visits suggests.
        """
        earlier = [
            bundle for bundle in self.others if bundle.has_same_scanner and not bundle.is_recent
        ]
        bundle_counts = np.zeros(len(self.accounts.numbers))
        for bundle in earlier:
            indexes = self.account_indexes(bundle.visits)
            # A bundle counts once for each account, as NumPy adds only once to a repeated index.
            bundle_counts[indexes[indexes != NOT_FOUND]] += 1
        return bundle_counts / max(1, len(earlier))

    def account_indexes(self, numbers: Numbers) -> NDArray[np.intp]:
        """Return each number's index among the new bundle's accounts, or `NOT_FOUND`."""
        if not len(self.accounts.numbers):
            return np.full(len(numbers), NOT_FOUND)
        indexes = self.accounts.numbers.searchsorted(numbers)
        is_found = self.accounts.numbers.take(indexes, mode="clip") == numbers
        return np.where(is_found, indexes, NOT_FOUND)

    def visits_shared_with(self, other: Bundle) -> int:
        """Return how many of the new bundle's visits have an account that the other has too.

        If `other` is the new bundle itself, every visit counts except each account's first.
        """
        if other is self.new:
            return int(self.accounts.counts.sum()) - len(self.accounts.counts)
        indexes = np.unique(self.account_indexes(other.numbers))
        return int(self.accounts.counts[indexes[indexes != NOT_FOUND]].sum())


def _discount(seen: History) -> float:
    """Return how much of each account's count of visits is put down to luck, by Ney's estimate.

    Where most accounts were seen only once, hardly any of them will come again soon.
    """
    seen_once = np.count_nonzero(seen.counts == 1)
    seen_twice = np.count_nonzero(seen.counts == 2)
    return float(seen_once / (seen_once + 2 * (seen_twice + 1)))
