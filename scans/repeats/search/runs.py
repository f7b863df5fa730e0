"""Repeats in the same order: follow a seed in both directions, and weigh the run."""

import math
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from scans.repeats.search.bundle import UNKNOWN, Bundle, Pairs
from scans.repeats.search.chance import Chance, bits_needed, share_elsewhere

Pair = tuple[int, int]

LONGEST_GAP = 20
# The costs are in bits. A shift means that one scan has cheques which the other lacks.
MISREAD_COST = 2
SHIFT_COST = 5
COST_OF_DOUBLING_A_SHIFT = 3
# A walk ends when its gaps have cost so much more than its pairs have gained.
GREATEST_DEBT = 36


def _gap_cost(skipped_here: int, skipped_there: int) -> float:
    """
    >>> _gap_cost(0, 0), _gap_cost(1, 1), _gap_cost(0, 1), _gap_cost(4, 0)
    (0, 2, 5.0, 11.0)
    """
    misreads = MISREAD_COST * min(skipped_here, skipped_there)
    if shift := abs(skipped_here - skipped_there):
        return misreads + SHIFT_COST + COST_OF_DOUBLING_A_SHIFT * math.log2(shift)
    return misreads


_GAPS = sorted(product(range(LONGEST_GAP + 1), repeat=2), key=lambda gap: _gap_cost(*gap))


class Runs:
    """The runs in which the new bundle repeats one other, which may be itself."""

    def __init__(self, chance: Chance, other: Bundle) -> None:
        self.chance, self.new, self.other = chance, chance.new, other
        self.ours, self.theirs = self.new.numbers.data, other.numbers.data
        self.found: list[Pairs] = []
        self.paired: set[int] = set()
        self._tried: set[Pair] = set()
        self._kept: set[Pair] = set()
        self._rarities: dict[int, float] = {}

    def follow(self, here: int, there: int) -> None:
        """Keep the run through these two places, if it is one and pairs any new cheque.

        Runs may overlap, as the other bundle may itself hold some cheques twice.
        """
        if self.paired.issuperset((here - 1, here)) or (here, there) in self._tried:
            return
        pairs = [*reversed(self._walk(here, there, -1)), (here, there), *self._walk(here, there, 1)]
        self._tried.update(pairs)
        if not self.paired.issuperset(at for at, _ in pairs) and self._beats_chance(pairs):
            self.paired.update(at for at, _ in pairs)
            self._kept.update(pairs)
            self.found.append(np.array(pairs, np.int32))

    def _walk(self, here: int, there: int, step: int) -> list[Pair]:
        """Go on over gaps, and then drop the last pairs if they do not pay for theirs."""
        pairs: list[Pair] = []
        balance, paid_for = 0.0, 0
        while balance > -GREATEST_DEBT and (gap := self._next_gap(here, there, step)):
            last_number = self.ours[here]
            here += step * (gap[0] + 1)
            there += step * (gap[1] + 1)
            pairs.append((here, there))
            balance -= _gap_cost(*gap)
            if self.ours[here] != last_number:
                balance += self._rarity(self.ours[here])
            # After a wider gap, one pair alone is too often another cheque of the same customer.
            if balance >= 0 and gap in ((0, 0), (1, 1)):
                balance, paid_for = 0, len(pairs)
        return pairs[:paid_for]

    def _next_gap(self, here: int, there: int, step: int) -> Pair | None:
        """How many cheques of each bundle lie before the next two that agree."""
        # In one file, a gap that is wide for its run would join the runs of two jams.
        widest = max(2, (here - there) // 4) if self.other is self.new else LONGEST_GAP
        for skipped_here, skipped_there in _GAPS:
            if max(skipped_here, skipped_there) > widest:
                continue
            if self._agree(here + step * (skipped_here + 1), there + step * (skipped_there + 1)):
                return skipped_here, skipped_there
        return None

    def _agree(self, here: int, there: int) -> bool:
        end = here if self.other is self.new else len(self.theirs)
        if not (0 <= here < len(self.ours) and 0 <= there < end):
            return False
        if self.ours[here] != self.theirs[there] or self.ours[here] == UNKNOWN:
            return False
        return (here, there) not in self._kept and not self._lie_together(here, there)

    def _lie_together(self, here: int, there: int) -> bool:
        """Whether the two are of one visit in one file."""
        return self.other is self.new and self._visit_of[here] == self._visit_of[there]

    @cached_property
    def _visit_of(self) -> NDArray[np.intp]:
        return np.cumsum(self.new.begins_visit)

    def _rarity(self, number: int) -> float:
        if number not in self._rarities:
            place = self.chance.accounts.numbers.searchsorted(np.uint32(number))
            self._rarities[number] = -math.log2(self.chance.of_each_account[place])
        return self._rarities[number]

    def _beats_chance(self, pairs: list[Pair]) -> bool:
        numbers = [self.ours[at] for at, _ in pairs]
        visits = [numbers[0], *(number for last, number in pairwise(numbers) if number != last)]
        if len(visits) == 1:
            return False  # One customer's cheques that lie together are never a repeat.
        most = self._most_bits_for_a_visit(len(visits))
        evidence, best = min(most, self._rarity(numbers[0])), 0.0
        # Two accounts that take turns would go on agreeing, so each succession counts only once.
        successions = set()
        for (last_here, last_there), (here, there) in pairwise(pairs):
            evidence -= _gap_cost(here - last_here - 1, there - last_there - 1)
            last, number = self.ours[last_here], self.ours[here]
            if number != last and (last, number) not in successions:
                successions.add((last, number))
                evidence += min(most, self._rarity(number))
            best = max(best, evidence)
        return best >= bits_needed(self._tries(pairs[0], pairs[-1]))

    def _most_bits_for_a_visit(self, visits_in_run: int) -> float:
        """As many as if the customers of both bundles came in any order."""
        share = share_elsewhere(
            self._shared_visits - visits_in_run, len(self.new.visits) - visits_in_run
        )
        visits_there = np.count_nonzero(self.other.begins_visit)
        return math.log2(visits_there / share) if share else math.inf

    @cached_property
    def _shared_visits(self) -> int:
        return self.chance.visits_shared_with(self.other)

    def _tries(self, first: Pair, last: Pair) -> float:
        """How many places are as likely a place for a repeat as this one.

        Scanning is resumed a little before where it stopped, so there are few such places.
        """
        if self.other is self.new:
            between = max(0, first[0] - last[1] - 1)
            return len(self.ours) * (1 + between) ** 2
        if_theirs_came_first = (1 + first[0]) * (len(self.theirs) - last[1])
        if_ours_came_first = (1 + first[1]) * (len(self.ours) - last[0])
        bundles = 1 if self.other.is_adjacent else len(self.chance.others)
        return bundles * min(if_theirs_came_first, if_ours_came_first) ** 2
