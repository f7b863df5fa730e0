"""Pair the scans in and beside a repeat, by their numbers as they stand now.

The search gave the pairs that agreed at the time. Keying has added numbers since, and a jam leaves
scans that only their place can pair.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

from scans.repeats.scans import Scan
from scans.repeats.search.runs import LONGEST_GAP

# So many cheques may stray into a second scan. More are taken for other paper.
FEW = 3
MOST_COMPARISONS = 2500  # Among more pairs of leftover scans, some are alike by chance.
SHORT = 6  # A repeat of up to so many cheques can be chance.
JAMMED = 2  # One jam is taken to ruin at most so many scans.


@dataclass(frozen=True)
class Side:
    scans: Mapping[int, Scan]  # They are by position, and include those around the repeat.
    size: int  # The batch has so many.


def _may_be_jammed(scan: Scan, to_come: int, others_to_come: int) -> bool:
    """Where one file stops and the other goes on, its last scans may read as any valid number."""
    return to_come < min(JAMMED, others_to_come) and not scan.is_keyed


class Pairing:
    """Each mapping goes from a position of the later scan to one of the earlier."""

    def __init__(self, found: Mapping[int, int], ours: Side, theirs: Side) -> None:
        self._found, self._size = found, ours.size
        self._ours, self._theirs = ours.scans, theirs.scans
        self._is_one_file = ours is theirs
        # In one file, the first scan stops where the second starts.
        self._restarts = self._is_one_file and max(found.values()) < min(found)
        self._their_stop = min(found) - 1 if self._restarts else theirs.size

        # These are the same cheques.
        self.twins: dict[int, int] = {}
        # These have the same account, which a customer with two cheques would explain.
        self.same_account: dict[int, int] = {}
        # These lie in the same place, but their numbers do not agree.
        self.unproven: dict[int, int] = {}
        # These lie among the repeats, and the other scan has nothing in their place.
        self.alone: list[int] = []

        self._placed = dict(found)
        self._extend_both_ends()
        for here, there in self._placed.items():
            if self._ours[here].fits(self._theirs[there]):
                self.twins[here] = there
        self._pair_by_number()
        self._pair_by_place()
        self._ask_about_strays()

    @property
    def may_hold_other_cheques(self) -> bool:
        """Whether a customer's other cheque could be among the twins, with nothing to show it."""
        if len(self.twins) <= SHORT:
            return True
        paired = min(len(self.twins), len(set(self.twins.values())))
        scans = len(self._ours) // 2 if self._is_one_file else max(self._size, len(self._theirs))
        return not self._direction and paired < scans - FEW

    @cached_property
    def _direction(self) -> int:
        """It is 1 for the same order, -1 for a bundle that was fed backwards, and 0 for neither."""
        neighbours = list(pairwise(sorted(self._found.items())))
        for direction in (1, -1):
            in_step = sum(
                next_there - there == direction * (next_here - here)
                for (here, there), (next_here, next_there) in neighbours
            )
            if 2 * in_step >= len(neighbours):
                return direction
        return 0

    def _extend_both_ends(self) -> None:
        if self._direction:
            self._extend(max(self._found), 1)
            self._extend(min(self._found), -1)

    def _extend(self, here: int, step: int) -> None:
        """Go on from one end for as long as the two scans could be of one cheque."""
        there, their_step = self._found[here], step * self._direction
        lowest = max(self._placed.values()) + 1 if self._restarts else 1
        for _ in range(LONGEST_GAP):
            here, there = here + step, there + their_step
            if not (lowest <= here <= self._size and 1 <= there <= self._their_stop):
                return
            ours, theirs = self._ours[here], self._theirs[there]
            ours_to_come, theirs_to_come = self._size - here, self._their_stop - there
            ours_may_be_jammed = step > 0 and _may_be_jammed(ours, ours_to_come, theirs_to_come)
            theirs_may_be_jammed = their_step > 0 and _may_be_jammed(
                theirs, theirs_to_come, ours_to_come
            )
            if ours.is_unlike(theirs) and not (ours_may_be_jammed or theirs_may_be_jammed):
                return
            if ours.is_shown_to_be_another(theirs):
                return
            self._placed[here] = there

    @cached_property
    def _their_stretch(self) -> range:
        """What was scanned again. That is all of their bundle, if only a few lie beyond."""
        first, last = min(self._placed.values()), max(self._placed.values())
        beyond = [
            there
            for there, scan in self._theirs.items()
            if (there < first or last < there <= self._their_stop) and not scan.is_set_aside
        ]
        if len(beyond) <= FEW:
            first, last = min([first, *beyond]), max([last, *beyond])
        return range(first, last + 1)

    @cached_property
    def _by_number(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for there, scan in self._theirs.items():
            if scan.number:
                positions[scan.number].append(there)
        return positions

    @cached_property
    def _taken(self) -> set[int]:
        """Their cheques of which we have a scan that is not ruined. A jammed one is fed again."""
        return {there for here, there in self.twins.items() if not self._ours[here].is_ruined}

    def _with_same_number(self, here: int) -> list[int]:
        matches = self._by_number.get(self._ours[here].number, [])
        if self._is_one_file:
            return [there for there in matches if there < here]
        # One that is set aside stands for a scan elsewhere, which has its own comparison.
        return [there for there in matches if not self._theirs[there].is_set_aside]

    def _awaited(self, here: int) -> list[int]:
        """Their cheques with this number that one would expect to be scanned again."""
        return [
            there
            for there in self._with_same_number(here)
            if there not in self._taken
            and (there in self._their_stretch or self._theirs[there].is_ruined)
        ]

    @cached_property
    def _left_over(self) -> tuple[list[int], list[int], list[int]]:
        """Our positions that have no twin by their place: before, among and after the repeats."""
        first, last = min(self._placed), max(self._placed)
        left = sorted(self._ours.keys() - self.twins.keys())
        first_scan_ends = max(self._placed.values()) if self._is_one_file else 0
        before = [here for here in left if first_scan_ends < here < first]
        among = [here for here in left if first <= here <= last]
        return before, among, [here for here in left if here > last]

    @cached_property
    def _strays(self) -> set[int]:
        """Those left over that are taken to belong to the repeated paper."""
        before, among, after = self._left_over
        strays = set()
        for part, most in ((before, FEW), (among, FEW + len(self.twins) // 10), (after, FEW)):
            if sum(map(self._is_other_paper, part)) <= most:
                strays.update(part)
        return strays

    def _is_other_paper(self, here: int) -> bool:
        scan = self._ours[here]
        return scan.is_firm and not scan.is_set_aside and not self._with_same_number(here)

    def _pair_by_number(self) -> None:
        # A cheque that jammed is fed again at the end, however much other paper comes first.
        likely = self._strays | ({self._size} & set(self._left_over[2]))
        for here in sorted(likely, key=lambda here: (not self._ours[here].is_ruined, here)):
            if awaited := self._awaited(here):
                expected = self.twins.get(here - 1, here)
                self.twins[here] = there = min(awaited, key=lambda there: abs(there - expected))
                if not self._ours[here].is_ruined:
                    self._taken.add(there)

    def _pair_by_place(self) -> None:
        taken = set(self.twins.values())
        for here, there in self._placed.items():
            if here not in self.twins and there not in taken:
                self._suspect(here, there)
        taken.update(self._placed.values())
        for ours, theirs in self._gaps():
            ours = [here for here in ours if here not in self._placed]
            free = [there for there in theirs if there not in taken]
            self._pair_the_likest(ours, [at for at in free if not self._theirs[at].is_set_aside])

    def _gaps(self) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
        """The positions of both scans between two twins. A shuffled bundle is one gap."""
        if not self._direction:
            firm = {here for here in self._left_over[1] if self._ours[here].is_firm}
            yield sorted((self._strays | firm) - self.twins.keys()), self._their_stretch
            return
        for (last, start), (after, end) in pairwise(sorted((self._placed | self.twins).items())):
            if after > last + 1 and abs(end - start) <= LONGEST_GAP + 1:
                yield range(last + 1, after), range(start + self._direction, end, self._direction)

    def _pair_the_likest(self, ours: Sequence[int], theirs: Sequence[int]) -> None:
        longer = max(len(ours), len(theirs))
        if len(ours) * len(theirs) > MOST_COMPARISONS:
            return

        def distance(places: tuple[int, int]) -> tuple[int, int]:
            one, other = self._ours[ours[places[0]]], self._theirs[theirs[places[1]]]
            digits = 0 if one.fits(other) else one.digits_apart(other)
            return digits, abs(places[0] - places[1])

        ours_left, theirs_left = set(ours), set(theirs)
        for at, their_at in sorted(product(range(len(ours)), range(len(theirs))), key=distance):
            here, there = ours[at], theirs[their_at]
            could_be_one = longer <= FEW or self._is_like(here, there)
            if here in ours_left and there in theirs_left and could_be_one:
                ours_left.remove(here)
                theirs_left.remove(there)
                self._suspect(here, there)

    def _is_like(self, here: int, there: int) -> bool:
        """Without an order, a scan that has no number is like no other in particular."""
        ours, theirs = self._ours[here], self._theirs[there]
        has_a_clue = self._direction or (ours.number and theirs.number)
        return bool(has_a_clue) and not ours.is_unlike(theirs)

    def _suspect(self, here: int, there: int) -> None:
        ours, theirs = self._ours[here], self._theirs[there]
        if ours.pk == theirs.pk:
            return
        has_its_place = self._direction or here in self._strays
        if ours.agrees_with(theirs) or (has_its_place and ours.fits(theirs)):
            self.twins[here] = there
        elif not (theirs.is_set_aside or ours.is_shown_to_be_another(theirs)):
            self.unproven[here] = there

    def _ask_about_strays(self) -> None:
        before, among, after = self._left_over
        near = {*before[-LONGEST_GAP:], *among, *after[:LONGEST_GAP], *after[-FEW:]}
        for here in sorted(near - self.twins.keys() - self.unproven.keys()):
            is_stray = here in self._strays
            matches = self._awaited(here) or (self._with_same_number(here) if is_stray else [])
            if matches:
                expected = self.twins.get(here - 1, here)
                self.same_account[here] = min(matches, key=lambda there: abs(there - expected))
            elif is_stray and min(self._placed) <= here <= max(self._placed):
                self.alone.append(here)
