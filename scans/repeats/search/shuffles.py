"""Repeats in any order, as when a bundle was fed backwards, or dropped."""

import math
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.repeats.search.bundle import UNKNOWN, Bits, Bundle, Marks, Pairs
from scans.repeats.search.chance import (
    Chance,
    bits_needed,
    share_elsewhere,
    share_of_customers_in,
)

# A cheque that the other bundle lacks cancels so many of the rarest that it has.
MISS_WEIGHT = 2
# Even a second scan shares only so many numbers, so an account that is likelier proves nothing.
SHARED_BY_A_RESCAN = 0.9
NO_PAIRS = np.empty((0, 2), np.int32)


class _Side(NamedTuple):
    """One bundle's cheques, as the other bundle sees them."""

    is_visit: Marks
    is_shared: Marks
    chances: Bits  # Each is the chance that the other bundle holds that cheque's account anyway.
    times: NDArray[np.intp] | int = 1  # An account's evidence is shared among so many visits.


def find_shuffle(chance: Chance, other: Bundle) -> Pairs:
    """Pair the cheques, if some stretch of either bundle is nearly all in the other."""
    # A second scan would let one cheque stand for two of its customer's, once in each bundle.
    new = chance.new.without(chance.new.second_scans)
    if other is chance.new:
        return _within(chance, new)
    other = other.without(other.second_scans)
    is_there = np.isin(new.numbers, other.numbers)
    if np.count_nonzero(is_there & new.begins_visit) < 2:
        return NO_PAIRS
    is_here = np.isin(other.numbers, new.numbers[is_there])
    tries = 2 * sum(each.is_recent for each in chance.others)
    ours = _best_stretch(_side(chance, new, is_there, other), tries)
    theirs = _best_stretch(_side(chance, other, is_here, new), tries)
    if not (ours or theirs):
        return NO_PAIRS
    all_ours, all_theirs = range(len(new.numbers)), range(len(other.numbers))
    if ours == all_ours or theirs == all_theirs:
        return _pair(new, all_ours, other, all_theirs)
    return _pair(new, ours or all_ours, other, theirs or all_theirs)


def _side(chance: Chance, bundle: Bundle, is_shared: Marks, other: Bundle) -> _Side:
    visits = np.count_nonzero(other.begins_visit)
    of_accounts = np.maximum(chance.regularity, _among(chance.of_each_account, int(visits)))
    of_accounts = np.maximum(of_accounts, share_of_customers_in(other))
    chances = _for_each_cheque(chance, bundle, of_accounts)
    _, account = np.unique(bundle.numbers, return_inverse=True)
    times = np.bincount(account, bundle.begins_visit).astype(np.intp)[account]
    return _Side(bundle.begins_visit, is_shared, chances, np.maximum(1, times))


def _among(chances: Bits, visits: Bits | int) -> Bits:
    """The chance that an account is among so many visits."""
    return np.asarray(-np.expm1(-chances * np.maximum(1, visits)))


def _for_each_cheque(chance: Chance, bundle: Bundle, of_accounts: Bits) -> Bits:
    # A number that the new bundle lacks takes the last place, and so is no evidence.
    return np.asarray(np.append(of_accounts, 1)[chance.place_of(bundle.numbers)])


def _within(chance: Chance, new: Bundle) -> Pairs:
    """A stretch whose accounts all came earlier in the bundle, or all come again later."""
    places = np.flatnonzero(new.begins_visit)
    visits, size = new.numbers[places], len(new.numbers)
    if len(chance.accounts.numbers) == len(chance.new.visits):
        return NO_PAIRS
    came_before, comes_again = new.begins_visit.copy(), new.begins_visit.copy()
    came_before[places[np.unique(visits, return_index=True)[1]]] = False
    comes_again[places[::-1][np.unique(visits[::-1], return_index=True)[1]]] = False
    visits_before = np.cumsum(new.begins_visit, dtype=float)

    chances = _for_each_cheque(chance, new, chance.of_each_account)
    second = _Side(new.begins_visit, came_before, _among(chances, visits_before))
    if ours := _best_stretch(second, tries=2):
        return _pair(new, ours, new, range(ours.start))
    visits_after = len(visits) - visits_before
    first = _Side(new.begins_visit, comes_again, _among(chances, visits_after))
    theirs = _best_stretch(first, tries=2)
    return _pair(new, range(theirs.stop, size), new, theirs)


def _best_stretch(side: _Side, tries: int) -> range:
    """The stretch with the most evidence, or an empty one if chance explains even that."""
    size = len(side.is_visit)
    if np.count_nonzero(side.is_visit & side.is_shared) < 2:
        return range(0)
    # A stretch that starts or ends inside its bundle could have done so at any other place.
    edge_costs = np.full(size + 1, np.log2(size))
    edge_costs[[0, -1]] = 0
    totals = np.concatenate(([0], np.cumsum(_evidence(side, 0))))
    lowest = np.minimum.accumulate(totals + edge_costs)
    stop = int(np.argmax(totals - edge_costs - lowest))
    start = int(np.argmin((totals + edge_costs)[: stop + 1]))

    for stretch in range(start, stop), range(size):
        edges = edge_costs[stretch.start] + edge_costs[stretch.stop]
        if _evidence_of(stretch, side) - edges >= bits_needed(tries):
            return stretch
    return range(0)


def _evidence_of(stretch: range, side: _Side) -> float:
    inside, shared = slice(stretch.start, stretch.stop), side.is_visit & side.is_shared
    if np.count_nonzero(shared[inside]) < 2:
        return 0
    elsewhere = share_elsewhere(
        shared.sum() - shared[inside].sum(), side.is_visit.sum() - side.is_visit[inside].sum()
    )
    return float(_evidence(side, elsewhere)[inside].sum())


def _evidence(side: _Side, least_chance: float) -> Bits:
    chances = np.maximum(side.chances, least_chance)
    bits = np.log2(SHARED_BY_A_RESCAN / chances)
    rarest = min(chances[side.is_visit & side.is_shared].min(), SHARED_BY_A_RESCAN)
    # Where chance alone would share most accounts, a miss says more than any shared one does.
    miss_cost = max(
        MISS_WEIGHT * math.log2(SHARED_BY_A_RESCAN / rarest),
        math.log2((1 - rarest) / (1 - SHARED_BY_A_RESCAN)),
    )
    return np.asarray(np.where(side.is_shared, bits, -miss_cost) * side.is_visit / side.times)


def _pair(new: Bundle, ours: range, other: Bundle, theirs: range) -> Pairs:
    """Give each cheque a twin of its own. One customer's cheques cannot be told apart."""
    free: dict[int, deque[int]] = defaultdict(deque)
    for there in theirs:
        free[other.numbers.data[there]].append(there)
    free.pop(UNKNOWN, None)
    pairs = []
    for here in ours:
        if twins := free.get(new.numbers.data[here]):
            pairs.append((here, twins.popleft()))
    return np.array(pairs, np.int32).reshape(-1, 2)
