"""A run of repeats as it stands now, with what people have decided since it was found."""

from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from scans.models import Batch, Decision, Outcome, Repeat
from scans.models.entries import are_unlike
from scans.repeats.search.runs import LONGEST_GAP

JAMMED = 2  # The most scans that one jam is taken to ruin.


class Cheque(NamedTuple):
    pk: int
    number: str  # Empty, unless it is decided, clean or sure.
    scanned: str  # What its scan alone makes likeliest, whatever was decided.
    is_keyed: bool
    is_guessed: bool  # Its number is a suggestion.
    outcome: str  # Empty, unless it is decided.
    twin: int | None  # The id of the scan for which it was set aside.

    def agrees_with(self, other: "Cheque") -> bool:
        is_named = self.twin == other.pk or other.twin == self.pk
        return is_named or (bool(self.number) and self.number == other.number)

    def was_scanned_like(self, other: "Cheque") -> bool:
        """Whether a scan speaks for their being one cheque, whatever somebody has keyed since."""
        return not {self.number, self.scanned}.isdisjoint({other.number, other.scanned} - {""})

    def differs_from(self, other: "Cheque") -> bool:
        """Whether the two numbers are further apart than a misread would explain."""
        if self.agrees_with(other) or not (self.number and other.number):
            return False
        if (self.is_keyed or other.is_keyed) and not (self.is_guessed or other.is_guessed):
            return self.number != other.number
        return are_unlike(self.number, other.number)


def _cheques(batch: Batch, first: int, last: int) -> dict[int, Cheque]:
    """By position: those of this stretch, and those beside it."""
    entries = batch.entries.filter(position__range=(first - LONGEST_GAP, last + LONGEST_GAP))
    own = ("position", "pk", "status", "reading", "is_sure", "suggestion")
    of_decision = (f"decision__{each}" for each in ("outcome", "number", "keyed", "twin"))
    cheques = {}
    for row in entries.values_list(*own, *of_decision):
        at, pk, status, reading, is_sure, suggestion, outcome, decided, is_keyed, twin = row
        outcome = "" if outcome in (None, Outcome.REOPENED) else outcome
        number = reading if status == "OK" else suggestion * is_sure
        if outcome and outcome != Outcome.SET_ASIDE:
            number = decided
        is_guessed = not is_keyed and number != reading
        scanned = reading if status == "OK" else suggestion
        cheques[at] = Cheque(pk, number, scanned, bool(is_keyed), is_guessed, outcome, twin)
    return cheques


class Comparison:
    """Each cheque in or beside a run has a twin, or is in doubt, or is plainly another cheque."""

    def __init__(self, found: Repeat) -> None:
        self.found, self.batch, self.other = found, found.batch, found.twin_batch
        self.ours = _cheques(self.batch, found.first, found.last)
        self.theirs = _cheques(self.other, found.twin_first, found.twin_last)
        # By position: that of its twin, or of the cheque that it may repeat, if there is one.
        self.twins: dict[int, int] = {}
        self.unclear: dict[int, int | None] = {}
        for _, alike in groupby(found.twins.items(), lambda pair: self._agree(*pair)):
            pairs = dict(alike)
            # Next to a cheque that is plainly another, a place proves nothing.
            if any(self.ours[at].differs_from(self.theirs[n]) for at, n in pairs.items()):
                self.unclear |= {at: (*self._same_near(at, n, n), n)[0] for at, n in pairs.items()}
            else:
                self.twins |= pairs
        self._look_inside()
        self._look_beside(found.first, -1)
        self._look_beside(found.last, 1)

    def _agree(self, at: int, there: int) -> bool:
        return self.ours[at].agrees_with(self.theirs[there])

    def _same_near(self, at: int, start: int, end: int) -> list[int]:
        near = (n for n in range(start - LONGEST_GAP, end + LONGEST_GAP) if n in self.theirs)
        return [n for n in near if self._agree(at, n) and self.theirs[n] != self.ours[at]]

    def _look_inside(self) -> None:
        """Where one scan has more cheques than the other, their places prove nothing."""
        taken = set(self.found.twins.values())
        for (before, start), (after, end) in pairwise(sorted(self.found.twins.items())):
            for at in range(before + 1, after):
                ours, same = self.ours[at], self._same_near(at, start, end)
                free = [there for there in range(start + 1, end) if there not in taken]
                # It may also be one that was fed in twice.
                alike = (n for n in (*free, start, end) if not ours.differs_from(self.theirs[n]))
                maybe = (n for n in (*same, *alike) if self.theirs[n].pk != ours.pk)
                if twin := next((there for there in same if there in free), None):
                    self.twins[at] = twin
                    taken.add(twin)
                elif (there := next(maybe, None)) or not ours.is_keyed:
                    self.unclear[at] = there

    def _look_beside(self, at: int, step: int) -> None:
        """A jam leaves a ruined scan at a run's end, which only its keyed number can pair."""
        there, is_joined = self.found.twins[at], True
        # In one file, the first scan stops where the second starts.
        restarts = self.other == self.batch and self.found.twin_last < self.found.first
        stop = self.found.first - 1 if restarts else self.other.entry_count
        while (at := at + step) in self.ours and (there := there + step) in self.theirs:
            ours, theirs = self.ours[at], self.theirs[there]
            # Just before a stop, a scan may read as any number, even a valid one.
            may_be_jammed = step > 0 and (
                (there > stop - JAMMED and not theirs.is_keyed)
                or (at > self.batch.entry_count - JAMMED and not ours.is_keyed)
            )
            is_another = ours.differs_from(theirs) and not ours.was_scanned_like(theirs)
            if there > stop or (is_another and not may_be_jammed):
                return
            is_joined &= ours.agrees_with(theirs)
            (self.twins if is_joined else self.unclear)[at] = there

    @cached_property
    def _set_aside_for(self) -> dict[int, int | None]:
        """By id: the other scans that are set aside, and those that they name, and so on."""
        # An amendment that restores a twin may yet be withdrawn, so its report counts too.
        aside = Decision.objects.in_force().filter(outcome=Outcome.SET_ASIDE).order_by("pk")
        span = (min(self.theirs), max(self.theirs))
        step = aside.filter(entry__batch=self.other, entry__position__range=span)
        named: dict[int, int | None] = {}
        while (found := dict(step.values_list("entry", "twin"))).keys() - named.keys():
            named |= found
            step = aside.filter(entry__in=step.values("twin"))
        return named

    def survivor(self, at: int) -> int | None:
        """The id of the scan that the bank gets in place of this one, unless this is the last."""
        there = self.twins.get(at) or self.unclear.get(at)
        pk = self.theirs[there].pk if there and not self.other.is_void else None
        while pk in self._set_aside_for and pk != self.ours[at].pk:
            pk = self._set_aside_for[pk]
        return None if pk == self.ours[at].pk else pk

    def is_set_aside(self, at: int) -> bool:
        return self.ours[at].outcome == Outcome.SET_ASIDE

    @cached_property
    def remaining(self) -> set[int]:
        """The positions of the repeats that the bank would get twice."""
        return {at for at in self.twins if self.survivor(at) and not self.is_set_aside(at)}

    @cached_property
    def doubts(self) -> list[int]:
        """The positions of those that the bank might get twice."""
        has_no_number = (Outcome.SET_ASIDE, Outcome.UNRESOLVED)
        return sorted(
            at
            for at, there in self.unclear.items()
            if self.ours[at].outcome not in has_no_number
            and (
                not there
                or (self.survivor(at) and self.theirs[there].outcome != Outcome.UNRESOLVED)
            )
        )

    @property
    def is_settled(self) -> bool:
        return self.batch.is_void or self.other.is_void or not (self.remaining or self.doubts)

    @property
    def is_all_set_aside(self) -> bool:
        return all(map(self.is_set_aside, self.twins))

    @property
    def span(self) -> tuple[int, int]:
        shown = [*self.twins, *self.unclear] or self.found.twins
        return min(shown), max(shown)

    def facts(self) -> dict[str, object]:
        run = self.found.with_twins(self.twins) if self.twins else self.found
        return run.facts() | ({"doubts": self.doubts} if self.doubts else {})

    def get_absolute_url(self) -> str:
        return self.found.get_absolute_url()


class Overtaken(Comparison):
    """A run whose later scans were approved first, as the earlier batch sees it.

    Their approver answered for all that was known then. Only a pair that is new is left.
    """

    def __init__(self, found: Repeat) -> None:
        super().__init__(found.turned_round())
        ever_aside = self.batch.entries.filter(decisions__outcome=Outcome.SET_ASIDE)
        for at in self.found.twins.keys() - set(ever_aside.values_list("position", flat=True)):
            self.twins.pop(at, None)
        self.unclear = {}
