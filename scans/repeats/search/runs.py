"""Find repeats whose cheques are in the same order.

A *run* grows in both directions from a *seed*, which is a pair of cheques that `seeds` found. Each
pair of equal account numbers earns evidence, and a rarer account earns more. Each *gap*, where
cheques have to be skipped to reach the next pair, costs evidence. Evidence is measured in *bits*:
n bits come about by chance once in 2**n tries. The run is a repeat if it earns more than chance
would explain.

*Here* and *ours* refer to the new bundle, and *there* and *theirs* to the other bundle. One
customer's cheques that lie together are one *visit*.
"""

import math
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from scans.repeats.search.bundle import UNKNOWN, Bundle, Pairs
from scans.repeats.search.chance import Chance, bits_needed, share_elsewhere

# A pair holds an index in the new bundle, and then one in the other.
Pair = tuple[int, int]
# A gap holds how many cheques are skipped in the new bundle, and then how many in the other.
Gap = tuple[int, int]

LONGEST_GAP = 20
NO_GAP = (0, 0)
ONE_MISREAD = (1, 1)
# The costs are in bits. A shift means that one scan has cheques which the other lacks.
MISREAD_COST = 2
SHIFT_COST = 5
COST_OF_DOUBLING_A_SHIFT = 3
# A run stops growing when its gaps have cost this much more than its pairs have earned.
GREATEST_DEBT = 36


def _gap_cost(skipped_here: int, skipped_there: int) -> float:
    """Return a gap's cost. What both bundles skip counts as misread, and the rest as a shift.

    >>> _gap_cost(0, 0), _gap_cost(1, 1), _gap_cost(0, 1), _gap_cost(4, 0)
    (0, 2, 5.0, 11.0)
    """
    cost_of_misreads = MISREAD_COST * min(skipped_here, skipped_there)
    if shift := abs(skipped_here - skipped_there):
        return cost_of_misreads + SHIFT_COST + COST_OF_DOUBLING_A_SHIFT * math.log2(shift)
    return cost_of_misreads


_GAPS_CHEAPEST_FIRST = sorted(
    product(range(LONGEST_GAP + 1), repeat=2), key=lambda gap: _gap_cost(*gap)
)


class Runs:
    """The runs in which the new bundle repeats one other bundle, which may be itself."""

    def __init__(self, chance: Chance, other: Bundle) -> None:
        self.chance = chance
        self.new = chance.new
        self.other = other
        self.is_one_file = other is chance.new
        # One item is read much faster from a memoryview than from an array.
        self.ours = self.new.numbers.data
        self.theirs = other.numbers.data
        self.found: list[Pairs] = []
        self._paired_here: set[int] = set()
        self._tried_pairs: set[Pair] = set()
        self._kept_pairs: set[Pair] = set()
        self._rarities: dict[int, float] = {}

    def follow(self, here: int, there: int) -> None:
        """Grow a run from this seed. Keep the run if it pairs a further cheque and beats chance.

        Runs may overlap, as the other bundle may itself hold some cheques twice.
        """
        # The seed is inside a run if its cheque and the cheque before are both paired already.
        is_inside_a_run = self._paired_here.issuperset((here - 1, here))
        if is_inside_a_run or (here, there) in self._tried_pairs:
            return
        before = self._walk(here, there, step=-1)
        after = self._walk(here, there, step=1)
        pairs = [*reversed(before), (here, there), *after]
        self._tried_pairs.update(pairs)

        adds_a_cheque = not self._paired_here.issuperset(index for index, _ in pairs)
        if adds_a_cheque and self._beats_chance(pairs):
            self._paired_here.update(index for index, _ in pairs)
            self._kept_pairs.update(pairs)
            self.found.append(np.array(pairs, np.int32))

    def _walk(self, here: int, there: int, step: int) -> list[Pair]:
        """Return the pairs beyond this pair. `step` is 1 to walk forwards, and -1 for backwards.

        The last pairs are dropped if they do not earn back the cost of their gaps.
        """
        pairs: list[Pair] = []
        balance = 0.0
        pairs_paid_for = 0
        while balance > -GREATEST_DEBT:
            gap = self._next_gap(here, there, step)
            if gap is None:
                break
            skipped_here, skipped_there = gap
            previous_number = self.ours[here]
            here += step * (skipped_here + 1)
            there += step * (skipped_there + 1)
            pairs.append((here, there))
            balance -= _gap_cost(skipped_here, skipped_there)
            begins_a_visit = self.ours[here] != previous_number
            if begins_a_visit:
                balance += self._rarity(self.ours[here])
            # A run may end only where its gaps are paid for, and only after a narrow gap. A lone
            # pair after a wider gap is too often another cheque of the same customer.
            is_gap_narrow = gap in (NO_GAP, ONE_MISREAD)
            if balance >= 0 and is_gap_narrow:
                balance = 0
                pairs_paid_for = len(pairs)
        return pairs[:pairs_paid_for]

    def _next_gap(self, here: int, there: int, step: int) -> Gap | None:
        """Return the cheapest gap after which two cheques can be paired, if there is one."""
        # In one file, cheques are scanned again after the scanner jams, and `here - there` is about
        # how many. A gap that is wide compared with that distance would join the runs of two jams.
        widest = max(2, (here - there) // 4) if self.is_one_file else LONGEST_GAP
        for skipped_here, skipped_there in _GAPS_CHEAPEST_FIRST:
            if max(skipped_here, skipped_there) > widest:
                continue
            next_here = here + step * (skipped_here + 1)
            next_there = there + step * (skipped_there + 1)
            if self._can_pair(next_here, next_there):
                return skipped_here, skipped_there
        return None

    def _can_pair(self, here: int, there: int) -> bool:
        """Whether both cheques exist and bear the same number, and no run has this pair yet.

        Two cheques of one visit cannot be paired.
        """
        # In one file, the cheque at `there` is the earlier scan, so it has to come before `here`.
        their_end = here if self.is_one_file else len(self.theirs)
        if not (0 <= here < len(self.ours) and 0 <= there < their_end):
            return False
        if self.ours[here] != self.theirs[there] or self.ours[here] == UNKNOWN:
            return False
        return (here, there) not in self._kept_pairs and not self._are_of_one_visit(here, there)

    def _are_of_one_visit(self, here: int, there: int) -> bool:
        return self.is_one_file and self._visit_of_cheque[here] == self._visit_of_cheque[there]

    @cached_property
    def _visit_of_cheque(self) -> NDArray[np.intp]:
        return np.cumsum(self.new.begins_visit)

    def _rarity(self, number: int) -> float:
        """Return the bits that a pair with this number earns."""
        if number not in self._rarities:
            index = self.chance.accounts.numbers.searchsorted(np.uint32(number))
            self._rarities[number] = -math.log2(self.chance.of_each_account[index])
        return self._rarities[number]

    def _beats_chance(self, pairs: list[Pair]) -> bool:
        numbers = [self.ours[here] for here, _ in pairs]
        visit_count = 1 + sum(1 for previous, number in pairwise(numbers) if number != previous)
        if visit_count == 1:
            return False  # One customer's cheques that lie together are never a repeat.
        evidence = self._peak_evidence(pairs, self._most_bits_for_a_visit(visit_count))
        return evidence >= bits_needed(self._tries(pairs[0], pairs[-1]))

    def _peak_evidence(self, pairs: list[Pair], most_for_a_visit: float) -> float:
        """Add up the run's bits from its start, and return the highest running total."""
        first_here, _ = pairs[0]
        evidence = min(most_for_a_visit, self._rarity(self.ours[first_here]))
        peak = 0.0
        # A succession is one account followed by another. Two accounts that take turns would go on
        # agreeing, so each succession counts only once.
        successions = set()
        for (previous_here, previous_there), (here, there) in pairwise(pairs):
            evidence -= _gap_cost(here - previous_here - 1, there - previous_there - 1)
            previous_number = self.ours[previous_here]
            number = self.ours[here]
            if number != previous_number and (previous_number, number) not in successions:
                successions.add((previous_number, number))
                evidence += min(most_for_a_visit, self._rarity(number))
            peak = max(peak, evidence)
        return peak

    def _most_bits_for_a_visit(self, visits_in_run: int) -> float:
        """Return the cap on what one visit earns.

        If the bundles share many customers outside the run, a shared account is no surprise. The
        only evidence is then that the account lies at this very place in the other bundle.
        """
        share = share_elsewhere(
            self._shared_visits - visits_in_run, len(self.new.visits) - visits_in_run
        )
        their_visits = np.count_nonzero(self.other.begins_visit)
        return math.log2(their_visits / share) if share else math.inf

    @cached_property
    def _shared_visits(self) -> int:
        return self.chance.visits_shared_with(self.other)

    def _tries(self, first: Pair, last: Pair) -> float:
        """Count the places where a repeat is at least as likely as it is at this run's place.

        Scanning is usually resumed a little before where it stopped. So a run needs least evidence
        where the end of one scan meets the start of the other.
        """
        first_here, first_there = first
        last_here, last_there = last
        if self.is_one_file:
            cheques_between = max(0, first_here - last_there - 1)
            return len(self.ours) * (1 + cheques_between) ** 2
        # Each factor is 1 where the run touches that end of its bundle, and grows with distance.
        if_theirs_came_first = (1 + first_here) * (len(self.theirs) - last_there)
        if_ours_came_first = (1 + first_there) * (len(self.ours) - last_here)
        # Two bundles are adjacent if their scanner made no other file between them.
        bundles_tried = 1 if self.other.is_adjacent else len(self.chance.others)
        return bundles_tried * min(if_theirs_came_first, if_ours_came_first) ** 2
