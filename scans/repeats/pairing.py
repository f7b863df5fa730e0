"""Pair the scans in and beside a repeat, by their account numbers as they are now.

*Our* scans are the later ones, at positions called `here`. *Their* scans are the earlier ones, at
positions called `there`. Two scans lie in the same *place* if the order of the pairs around them
puts them side by side. A *ruined* scan is too damaged to give a number. A scan is *firm* if its
number was decided, read clean or is sure.

The search for repeats stored the pairs whose numbers agreed at that time. Keying has added numbers
since, and a paper jam leaves scans that can be paired only by place. So pairing takes these steps:

1. The search's pairs are extended at both ends. The pairs whose scans fit each other are twins.
2. Our leftover scans are *strays* if they are likely to belong to the repeated paper. A stray
   becomes the twin of a cheque with its number that has not been scanned again yet.
3. Scans that are still left over are paired by their place between the twins.
4. What remains near the repeat is noted, for a person to look at.

*Other paper* means cheques that were not scanned the first time. A cheque of theirs is *awaited* if
its second scan is expected, but has not been found yet.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from scans.repeats.scans import Scan
from scans.repeats.search.runs import LONGEST_GAP

# Up to this many other cheques may slip into the repeated paper, and still count as part of it.
MOST_STRAYS = 3
# Between the repeat's first and last pair, one more stray is allowed per this many twins.
TWINS_PER_STRAY = 10
# If a gap has more possible pairs than this, some would be alike by chance, so none is paired.
MOST_COMPARISONS = 2500
# Up to this many cheques can have the same numbers as earlier cheques by chance.
LONGEST_BY_CHANCE = 6
# A jam that ends a file may spoil up to this many of its last scans.
MOST_RUINED_BY_A_JAM = 2

# A direction says how the position in the other batch changes when our position goes up by one.
SAME_ORDER = 1
BACKWARDS = -1
SHUFFLED = 0


@dataclass(frozen=True)
class Side:
    """One batch's scans in and around a repeat."""

    scans: Mapping[int, Scan]  # The keys are positions.
    size: int  # This is the number of cheques in the whole batch.


class _Leftovers(NamedTuple):
    """Our positions that got no twin in step 1. They lie before, among or after the repeats."""

    before: list[int]
    among: list[int]
    after: list[int]


def _may_be_jammed(scan: Scan, scans_after_it: int, scans_after_the_other: int) -> bool:
    """Whether the scan is among the last of a file that stops where the other file goes on.

    A jam may have made such a scan read as any valid number. A keyed scan does not count.
    """
    is_at_the_end = scans_after_it < MOST_RUINED_BY_A_JAM
    other_goes_on = scans_after_it < scans_after_the_other
    return is_at_the_end and other_goes_on and not scan.is_keyed


class Pairing:
    """The pairs of one repeat. Each mapping goes from our position to that of the earlier scan.

    - `twins` are the same cheques.
    - `same_account` have the same number, which a customer with two cheques would explain.
    - `unproven` lie in the same place, but their numbers do not agree.
    - `alone` lists our scans that lie among the repeats, with nothing of theirs in that place.
    """

    def __init__(self, found: Mapping[int, int], ours: Side, theirs: Side) -> None:
        self._found = found
        self._ours = ours.scans
        self._theirs = theirs.scans
        self._our_last = ours.size
        self._is_one_file = ours is theirs
        our_first_paired = min(found.keys())
        their_last_paired = max(found.values())
        # If scanning was restarted within one file, their scans end just before our first pair.
        self._was_restarted = self._is_one_file and their_last_paired < our_first_paired
        self._their_last = our_first_paired - 1 if self._was_restarted else theirs.size

        self.twins: dict[int, int] = {}
        self.same_account: dict[int, int] = {}
        self.unproven: dict[int, int] = {}
        self.alone: list[int] = []

        # These pairs lie in the same place, whether or not their numbers agree.
        self._placed = dict(found)
        self._extend_both_ends()
        for here, there in self._placed.items():
            if self._ours[here].fits(self._theirs[there]):
                self.twins[here] = there
        self._pair_by_number()
        self._pair_by_place()
        self._note_the_rest()

    @property
    def may_hold_other_cheques(self) -> bool:
        """Whether some twins could really be two different cheques of one customer."""
        if len(self.twins) <= LONGEST_BY_CHANCE:
            return True
        if not self._is_shuffled:
            return False
        # A shuffled repeat is certain only if it pairs nearly the whole bundle.
        paired_cheques = len(set(self.twins.values()))
        if self._is_one_file:
            bundle_size = len(self._ours) // 2  # The file is taken to hold the bundle twice.
        else:
            bundle_size = max(self._our_last, len(self._theirs))
        return paired_cheques < bundle_size - MOST_STRAYS

    @cached_property
    def _direction(self) -> int:
        """The direction that at least half of the neighbouring pairs keep to, or `SHUFFLED`."""
        neighbours = list(pairwise(sorted(self._found.items())))
        for direction in (SAME_ORDER, BACKWARDS):
            in_step_count = sum(
                1
                for (here, there), (next_here, next_there) in neighbours
                if next_there - there == direction * (next_here - here)
            )
            if 2 * in_step_count >= len(neighbours):
                return direction
        return SHUFFLED

    @property
    def _is_shuffled(self) -> bool:
        return self._direction == SHUFFLED

    def _extend_both_ends(self) -> None:
        if not self._is_shuffled:
            self._extend(max(self._found), step=1)
            self._extend(min(self._found), step=-1)

    def _extend(self, here: int, step: int) -> None:
        """Place more pairs beyond one end, for as long as the two scans could be of one cheque.

        `here` is our position at that end. `step` is 1 to go forwards, and -1 to go backwards.
        """
        there = self._found[here]
        their_step = step * self._direction
        their_last_placed = max(self._placed.values())
        # After a restart, both sides are in one file, and our scans can only come after theirs.
        our_first = their_last_placed + 1 if self._was_restarted else 1
        for _ in range(LONGEST_GAP):
            here += step
            there += their_step
            if not (our_first <= here <= self._our_last and 1 <= there <= self._their_last):
                return
            ours = self._ours[here]
            theirs = self._theirs[there]
            after_ours = self._our_last - here
            after_theirs = self._their_last - there
            # A jam is considered only in a file that is being followed towards its end.
            is_our_jam = step > 0 and _may_be_jammed(ours, after_ours, after_theirs)
            is_their_jam = their_step > 0 and _may_be_jammed(theirs, after_theirs, after_ours)
            if ours.is_unlike(theirs) and not (is_our_jam or is_their_jam):
                return
            if ours.is_proved_different_from(theirs):
                return
            self._placed[here] = there

    @cached_property
    def _their_stretch(self) -> range:
        """Their positions that were scanned again.

        If only a few of their cheques lie outside the repeat, those are taken to belong to it.
        """
        first = min(self._placed.values())
        last = max(self._placed.values())
        outside = [
            there
            for there, scan in self._theirs.items()
            if (there < first or last < there <= self._their_last) and not scan.is_set_aside
        ]
        if len(outside) <= MOST_STRAYS:
            first = min([first, *outside])
            last = max([last, *outside])
        return range(first, last + 1)

    @cached_property
    def _their_positions_by_number(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for there, scan in self._theirs.items():
            if scan.number:
                positions[scan.number].append(there)
        return positions

    @cached_property
    def _taken(self) -> set[int]:
        """Their positions for which we already have a scan.

        A ruined scan of ours does not count, because a cheque that jammed is fed again.
        """
        return {there for here, there in self.twins.items() if not self._ours[here].is_ruined}

    def _with_same_number(self, here: int) -> list[int]:
        """Return their positions that bear the number of our scan."""
        matches = self._their_positions_by_number.get(self._ours[here].number, [])
        if self._is_one_file:
            return [there for there in matches if there < here]
        # Skip their scans that are set aside. The bank gets another scan in place of each, and that
        # other scan is compared with ours separately.
        return [there for there in matches if not self._theirs[there].is_set_aside]

    def _awaited(self, here: int) -> list[int]:
        """Return the positions of their awaited cheques that bear the number of our scan."""
        return [
            there
            for there in self._with_same_number(here)
            if there not in self._taken
            and (there in self._their_stretch or self._theirs[there].is_ruined)
        ]

    def _nearest(self, here: int, candidates: list[int]) -> int:
        """Return the candidate that is nearest to the twin of our previous scan.

        If our previous scan has no twin, return the candidate that is nearest to `here`.
        """
        expected = self.twins.get(here - 1, here)
        return min(candidates, key=lambda there: abs(there - expected))

    @cached_property
    def _leftovers(self) -> _Leftovers:
        first = min(self._placed)
        last = max(self._placed)
        unpaired = sorted(self._ours.keys() - self.twins.keys())
        # Within one file, every scan up to their last placed one is theirs, not a leftover of ours.
        end_of_theirs = max(self._placed.values()) if self._is_one_file else 0
        return _Leftovers(
            before=[here for here in unpaired if end_of_theirs < here < first],
            among=[here for here in unpaired if first <= here <= last],
            after=[here for here in unpaired if here > last],
        )

    @cached_property
    def _strays(self) -> set[int]:
        """The leftovers that are taken to belong to the repeated paper.

        The leftovers before, among and after the repeats are judged as three groups. A whole group
        belongs to the repeated paper, unless the group holds much other paper.
        """
        before, among, after = self._leftovers
        most_among = MOST_STRAYS + len(self.twins) // TWINS_PER_STRAY
        strays = set()
        for positions, most_other_paper in (
            (before, MOST_STRAYS),
            (among, most_among),
            (after, MOST_STRAYS),
        ):
            other_paper = [here for here in positions if self._is_other_paper(here)]
            if len(other_paper) <= most_other_paper:
                strays.update(positions)
        return strays

    def _is_other_paper(self, here: int) -> bool:
        scan = self._ours[here]
        return scan.is_firm and not scan.is_set_aside and not self._with_same_number(here)

    def _pair_by_number(self) -> None:
        """Make each stray the twin of an awaited cheque that bears its number."""
        candidates = set(self._strays)
        # Our last scan is tried even if it is no stray, as a jammed cheque is fed again at the end.
        if self._our_last in self._leftovers.after:
            candidates.add(self._our_last)
        # Ruined scans are paired first. A ruined scan does not take up its twin, which can still be
        # paired with the scan that was made when the cheque was fed again.
        ruined = {here for here in candidates if self._ours[here].is_ruined}
        for here in sorted(ruined) + sorted(candidates - ruined):
            if awaited := self._awaited(here):
                self._make_twins(here, self._nearest(here, awaited))

    def _make_twins(self, here: int, there: int) -> None:
        self.twins[here] = there
        if not self._ours[here].is_ruined:
            self._taken.add(there)

    def _pair_by_place(self) -> None:
        """Pair the scans that lie in the same place, though their numbers have not paired them."""
        their_paired = set(self.twins.values())
        for here, there in self._placed.items():
            if here not in self.twins and there not in their_paired:
                self._add_pair(here, there)
        their_paired.update(self._placed.values())
        for our_gap, their_gap in self._gaps():
            ours = [here for here in our_gap if here not in self._placed]
            theirs = [
                there
                for there in their_gap
                if there not in their_paired and not self._theirs[there].is_set_aside
            ]
            self._pair_the_most_alike(ours, theirs)

    def _gaps(self) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
        """Yield our and their positions in each gap between two neighbouring pairs.

        A shuffled bundle is one gap.
        """
        if self._is_shuffled:
            firm = {here for here in self._leftovers.among if self._ours[here].is_firm}
            unpaired = (self._strays | firm) - self.twins.keys()
            yield sorted(unpaired), self._their_stretch
            return
        pairs = sorted((self._placed | self.twins).items())
        for (here, there), (next_here, next_there) in pairwise(pairs):
            skipped_here = next_here - here - 1
            skipped_there = abs(next_there - there) - 1
            if skipped_here > 0 and skipped_there <= LONGEST_GAP:
                our_gap = range(here + 1, next_here)
                their_gap = range(there + self._direction, next_there, self._direction)
                yield our_gap, their_gap

    def _pair_the_most_alike(self, ours: Sequence[int], theirs: Sequence[int]) -> None:
        """Pair the scans of one gap: the closest numbers first, and then the closest places."""
        if len(ours) * len(theirs) > MOST_COMPARISONS:
            return
        # In a short gap, the place alone is reason enough to pair two scans.
        is_short_gap = max(len(ours), len(theirs)) <= MOST_STRAYS

        def distance(indexes: tuple[int, int]) -> tuple[int, int]:
            our_index, their_index = indexes
            our_scan = self._ours[ours[our_index]]
            their_scan = self._theirs[theirs[their_index]]
            digits_apart = 0 if our_scan.fits(their_scan) else our_scan.digits_apart(their_scan)
            return digits_apart, abs(our_index - their_index)

        ours_left = set(ours)
        theirs_left = set(theirs)
        all_pairs = product(range(len(ours)), range(len(theirs)))
        for our_index, their_index in sorted(all_pairs, key=distance):
            here = ours[our_index]
            there = theirs[their_index]
            could_be_one_cheque = is_short_gap or self._are_alike(here, there)
            if here in ours_left and there in theirs_left and could_be_one_cheque:
                ours_left.remove(here)
                theirs_left.remove(there)
                self._add_pair(here, there)

    def _are_alike(self, here: int, there: int) -> bool:
        ours = self._ours[here]
        theirs = self._theirs[there]
        # In a shuffled bundle, nothing links a scan without a number to any particular other one.
        if self._is_shuffled and not (ours.number and theirs.number):
            return False
        return not ours.is_unlike(theirs)

    def _add_pair(self, here: int, there: int) -> None:
        """Note two scans in one place as twins or as unproven, unless they cannot be one cheque."""
        ours = self._ours[here]
        theirs = self._theirs[there]
        if ours.pk == theirs.pk:
            return
        place_is_evidence = not self._is_shuffled or here in self._strays
        if ours.agrees_with(theirs) or (place_is_evidence and ours.fits(theirs)):
            self._make_twins(here, there)
        elif not (theirs.is_set_aside or ours.is_proved_different_from(theirs)):
            self.unproven[here] = there

    def _note_the_rest(self) -> None:
        """Note the unpaired scans near the repeat that share an account, or that lie alone."""
        before, among, after = self._leftovers
        # The file's last few scans count as near, because a jammed cheque is fed again there.
        near = {*before[-LONGEST_GAP:], *among, *after[:LONGEST_GAP], *after[-MOST_STRAYS:]}
        for here in sorted(near - self.twins.keys() - self.unproven.keys()):
            is_stray = here in self._strays
            matches = self._awaited(here)
            if is_stray and not matches:
                matches = self._with_same_number(here)
            if matches:
                self.same_account[here] = self._nearest(here, matches)
            elif is_stray and min(self._placed) <= here <= max(self._placed):
                self.alone.append(here)
