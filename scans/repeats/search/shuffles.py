"""Find repeats in any order, as when a bundle was fed backwards, or dropped.

The search looks for a *stretch* of one bundle whose accounts are nearly all in the other. Each
shared account earns bits, and earns more if the other bundle was unlikely to hold it by chance. A
*miss* is an account that the other bundle lacks, and costs bits. The cheques of the best stretch
are then paired by their numbers.

*Bits* measure evidence, as `chance.py` explains. A *visit* is a group of one customer's cheques
that lie together. *Ours* and *here* refer to the new bundle, and *theirs* and *there* to the other.
"""

import math
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.repeats.search.bundle import UNKNOWN, Bundle, Floats, Mask, Pairs
from scans.repeats.search.chance import (
    Chance,
    bits_needed,
    share_elsewhere,
    share_of_customers_in,
)

# A miss costs this many times what the rarest shared account earns.
MISS_WEIGHT = 2
# Even a true second scan has only this share of the first scan's numbers. So a shared account
# proves nothing if the chance of sharing it by coincidence is higher than this share.
SHARED_BY_A_RESCAN = 0.9
FEWEST_SHARED_VISITS = 2
# Each comparison looks for a stretch twice: among the later scans, and among the earlier.
TRIES_PER_BUNDLE = 2
NO_PAIRS = np.empty((0, 2), np.int32)
NO_STRETCH = range(0)


class _Side(NamedTuple):
    """One bundle's cheques, compared with the other bundle. Each array is by cheque."""

    begins_visit: Mask
    is_shared: Mask
    chances: Floats  # Each is the chance that the other bundle has the account by coincidence.
    # An account's evidence is divided equally among its visits.
    visits_of_account: NDArray[np.intp] | int = 1

    @property
    def begins_shared_visit(self) -> Mask:
        return np.asarray(self.begins_visit & self.is_shared)


def find_shuffle(chance: Chance, other: Bundle) -> Pairs:
    """Pair the cheques, if some stretch of either bundle is nearly all in the other."""
    # Known second scans are blanked. Otherwise a cheque that was scanned twice could be paired with
    # two different cheques of its customer.
    new = chance.new.without(chance.new.second_scans)
    if other is chance.new:
        return _shuffle_within(chance, new)
    return _shuffle_between(chance, new, other.without(other.second_scans))


def _shuffle_between(chance: Chance, new: Bundle, other: Bundle) -> Pairs:
    is_in_other = np.isin(new.numbers, other.numbers)
    if np.count_nonzero(is_in_other & new.begins_visit) < FEWEST_SHARED_VISITS:
        return NO_PAIRS
    is_in_new = np.isin(other.numbers, new.numbers[is_in_other])
    recent_bundles = [bundle for bundle in chance.others if bundle.is_recent]
    tries = TRIES_PER_BUNDLE * len(recent_bundles)
    our_stretch = _best_stretch(_side(chance, new, is_in_other, other), tries)
    their_stretch = _best_stretch(_side(chance, other, is_in_new, new), tries)
    if our_stretch == NO_STRETCH and their_stretch == NO_STRETCH:
        return NO_PAIRS

    all_ours = range(len(new.numbers))
    all_theirs = range(len(other.numbers))
    if our_stretch == all_ours or their_stretch == all_theirs:
        return _pair_by_number(new, all_ours, other, all_theirs)
    # If only one bundle has a stretch, its twins may lie anywhere in the other bundle. An empty
    # stretch is therefore replaced by its whole bundle.
    return _pair_by_number(new, our_stretch or all_ours, other, their_stretch or all_theirs)


def _side(chance: Chance, bundle: Bundle, is_shared: Mask, other: Bundle) -> _Side:
    """Describe the cheques of `bundle` in comparison with `other`. Either may be the new one."""
    # The chance that the other bundle has an account by coincidence is the highest of three
    # estimates.
    other_visits = int(np.count_nonzero(other.begins_visit))
    by_frequency = _chance_among_visits(chance.of_each_account, other_visits)
    account_chances = np.maximum(chance.regularity, by_frequency)
    account_chances = np.maximum(account_chances, share_of_customers_in(other))
    chances = _for_each_cheque(chance, bundle, account_chances)

    _, account_of_cheque = np.unique(bundle.numbers, return_inverse=True)
    visits_by_account = np.bincount(account_of_cheque, weights=bundle.begins_visit).astype(np.intp)
    visits_of_account = np.maximum(1, visits_by_account[account_of_cheque])
    return _Side(bundle.begins_visit, is_shared, chances, visits_of_account)


def _chance_among_visits(chances_per_visit: Floats, visits: Floats | int) -> Floats:
    """Return the chance that an account turns up at least once in so many visits."""
    return np.asarray(-np.expm1(-chances_per_visit * np.maximum(1, visits)))


def _for_each_cheque(chance: Chance, bundle: Bundle, account_chances: Floats) -> Floats:
    """Return, for each cheque of the bundle, its account's value in `account_chances`."""
    # A number that the new bundle lacks has the index -1, and so gets the chance 1 appended here.
    chances = np.append(account_chances, 1)
    return np.asarray(chances[chance.account_indexes(bundle.numbers)])


def _shuffle_within(chance: Chance, new: Bundle) -> Pairs:
    """Pair a stretch whose accounts all came earlier in the bundle, or all come again later."""
    no_account_recurs = len(chance.accounts.numbers) == len(chance.new.visits)
    if no_account_recurs:
        return NO_PAIRS
    visit_starts = np.flatnonzero(new.begins_visit)
    visits_so_far = np.cumsum(new.begins_visit, dtype=float)
    chances_per_visit = _for_each_cheque(chance, new, chance.of_each_account)

    came_before = _all_but_first_visits(new, visit_starts)
    chances_before = _chance_among_visits(chances_per_visit, visits_so_far)
    looking_back = _Side(new.begins_visit, came_before, chances_before)
    if second_scan := _best_stretch(looking_back, TRIES_PER_BUNDLE):
        return _pair_by_number(new, second_scan, new, range(second_scan.start))

    comes_again = _all_but_first_visits(new, visit_starts[::-1])
    chances_after = _chance_among_visits(chances_per_visit, len(visit_starts) - visits_so_far)
    looking_ahead = _Side(new.begins_visit, comes_again, chances_after)
    first_scan = _best_stretch(looking_ahead, TRIES_PER_BUNDLE)
    return _pair_by_number(new, range(first_scan.stop, len(new.numbers)), new, first_scan)


def _all_but_first_visits(bundle: Bundle, visit_starts: NDArray[np.intp]) -> Mask:
    """Mark the visits, except each account's first one in the order of `visit_starts`."""
    _, first_visits = np.unique(bundle.numbers[visit_starts], return_index=True)
    marks = bundle.begins_visit.copy()
    marks[visit_starts[first_visits]] = False
    return marks


def _best_stretch(side: _Side, tries: int) -> range:
    """Return the stretch with the most evidence, or an empty one if chance explains even that."""
    if np.count_nonzero(side.begins_shared_visit) < FEWEST_SHARED_VISITS:
        return NO_STRETCH
    size = len(side.begins_visit)
    # A stretch could start or stop at any of `size` places, so each edge costs log2(size) bits. An
    # edge at either end of the bundle is free.
    edge_costs = np.full(size + 1, np.log2(size))
    edge_costs[[0, -1]] = 0

    # A stretch's evidence is the running total at its stop, less the running total at its start.
    # So the best start for any stop is the earlier place whose total plus edge cost is lowest.
    running_totals = np.concatenate(([0], np.cumsum(_bits_by_cheque(side, least_chance=0))))
    start_costs = running_totals + edge_costs
    cheapest_starts = np.minimum.accumulate(start_costs)
    stop = int(np.argmax(running_totals - edge_costs - cheapest_starts))
    start = int(np.argmin(start_costs[: stop + 1]))

    # Shared accounts outside a stretch weaken its evidence. So the whole bundle is tried too, as it
    # may pass where the best stretch fails.
    for stretch in (range(start, stop), range(size)):
        cost_of_edges = edge_costs[stretch.start] + edge_costs[stretch.stop]
        if _evidence_of(stretch, side) - cost_of_edges >= bits_needed(tries):
            return stretch
    return NO_STRETCH


def _evidence_of(stretch: range, side: _Side) -> float:
    """Return a stretch's bits, allowing for the customers that the bundles share outside it."""
    inside = slice(stretch.start, stretch.stop)
    is_shared_visit = side.begins_shared_visit
    if np.count_nonzero(is_shared_visit[inside]) < FEWEST_SHARED_VISITS:
        return 0
    shared_visits_outside = is_shared_visit.sum() - is_shared_visit[inside].sum()
    visits_outside = side.begins_visit.sum() - side.begins_visit[inside].sum()
    least_chance = share_elsewhere(shared_visits_outside, visits_outside)
    return float(_bits_by_cheque(side, least_chance)[inside].sum())


def _bits_by_cheque(side: _Side, least_chance: float) -> Floats:
    """Return the bits that each cheque earns or costs. Only a visit's first cheque has any.

    No account's chance of being shared by coincidence is taken to be below `least_chance`.
    """
    chances = np.maximum(side.chances, least_chance)
    bits_if_shared = np.log2(SHARED_BY_A_RESCAN / chances)
    chance_of_rarest = min(chances[side.begins_shared_visit].min(), SHARED_BY_A_RESCAN)
    bits_of_rarest = math.log2(SHARED_BY_A_RESCAN / chance_of_rarest)
    bits_of_a_miss = math.log2((1 - chance_of_rarest) / (1 - SHARED_BY_A_RESCAN))
    # `bits_of_a_miss` is the higher cost where most accounts would be shared by chance. A miss then
    # says more than any shared account does.
    miss_cost = max(MISS_WEIGHT * bits_of_rarest, bits_of_a_miss)
    bits = np.where(side.is_shared, bits_if_shared, -miss_cost)
    return np.asarray(bits * side.begins_visit / side.visits_of_account)


def _pair_by_number(new: Bundle, ours: range, other: Bundle, theirs: range) -> Pairs:
    """Pair each cheque in our stretch with an unpaired cheque of the same number in their stretch.

    One customer's cheques cannot be told apart, so they are paired in order.
    """
    free_twins: dict[int, deque[int]] = defaultdict(deque)
    for there in theirs:
        free_twins[other.numbers.data[there]].append(there)
    free_twins.pop(UNKNOWN, None)
    pairs = []
    for here in ours:
        if twins := free_twins.get(new.numbers.data[here]):
            pairs.append((here, twins.popleft()))
    return np.array(pairs, np.int32).reshape(-1, 2)
