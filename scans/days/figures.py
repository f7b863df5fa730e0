"""The figures of a working day, or of a range of them. Void batches count nowhere."""

import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from scans.evidence.paper_sum import PaperSum
from scans.lib.working_days import ONE_DAY, span_of
from scans.models import (
    Action,
    Batch,
    Decision,
    Desk,
    Entry,
    Event,
    Outcome,
    Person,
    Report,
    Scanner,
    State,
)
from scans.models.batches import (
    BANK_HOLDS_IT,
    BULKY_FIELDS,
    IS_SENT,
    BatchQuerySet,
    awaits_approval,
)
from scans.models.outcomes import ENDINGS, Ending
from scans.setup import expected

PACE_OVER = timedelta(minutes=30)
FEWEST_FOR_A_PACE = 10


_IS_COUNTED = Q(counted__isnull=False)
_SCANS_LESS_REPEATS = F("entry_count") - F("repeat_count")
_SUMS = {
    "batch_count": Count("pk"),
    "awaiting_approval": Count("pk", filter=awaits_approval()),
    "unsent_batches": Count("pk", filter=Q(state=State.APPROVED) & ~IS_SENT),
    "sent_batches": Count("pk", filter=IS_SENT),
    "uncounted_batches": Count("pk", filter=Q(counted=None)),
    "erased_batches": Count("pk", filter=Q(erased_at__isnull=False)),
    "on_paper": Sum("counted", default=0),
    "uncounted": Sum(_SCANS_LESS_REPEATS, filter=~_IS_COUNTED, default=0),
    "scanned_of_counted": Sum(_SCANS_LESS_REPEATS, filter=_IS_COUNTED, default=0),
    "received": Sum("entry_count", default=0),
    "sent": Sum("postable_count", default=0),
    "unsent": Sum(F("entry_count") - F("set_aside_count"), filter=~BANK_HOLDS_IT, default=0),
    "sent_and_amended": Sum("postable_count", filter=BANK_HOLDS_IT & ~IS_SENT, default=0),
    "repeat": Sum("repeat_count", filter=_IS_COUNTED, default=0),
    **{ending.name: Sum(ending.counter, default=0) for ending in ENDINGS.values()},
    **{name: Sum(f"{name}_count", default=0) for name in ("open", "paper", "rejected")},
}


@dataclass(frozen=True)
class Figures:
    """Of some batches. The first seven count batches, and the others cheques."""

    batch_count: int = 0
    awaiting_approval: int = 0
    unsent_batches: int = 0
    sent_batches: int = 0
    miscounted_batches: int = 0
    uncounted_batches: int = 0
    erased_batches: int = 0
    on_paper: int = 0  # As counted in the bundles.
    uncounted: int = 0  # Scanned from bundles that nobody counted.
    scanned_of_counted: int = 0  # From the bundles that were counted, less repeats.
    accounted_for: int = 0
    missing: int = 0
    received: int = 0
    sent: int = 0  # Only those that the bank can post.
    unsent: int = 0
    sent_and_amended: int = 0  # In batches whose changes the bank has yet to get.
    valid: int = 0
    invalid: int = 0
    unresolved: int = 0
    set_aside: int = 0
    open: int = 0
    paper: int = 0
    rejected: int = 0
    repeat: int = 0

    def __add__(self, other: "Figures") -> "Figures":
        names = (each.name for each in fields(self))
        return Figures(**{name: getattr(self, name) + getattr(other, name) for name in names})

    def by_ending(self) -> list[tuple[Ending, int]]:
        return [(ending, getattr(self, ending.name)) for ending in ENDINGS.values()]

    @property
    def balances(self) -> bool:
        return self.received == self.open + sum(count for _ending, count in self.by_ending())

    @property
    def paper_adds_up(self) -> bool:
        return self.on_paper == self.scanned_of_counted + self.accounted_for

    @property
    def is_unfinished(self) -> bool:
        return self.sent_batches < self.batch_count

    @property
    def has_a_fault(self) -> bool:
        """Whether any cheque has no number, was rejected, or is not as it was counted."""
        return bool(self.unresolved or self.rejected or self.miscounted_batches)


@dataclass(frozen=True)
class Branch:
    """One row of the table of scanners."""

    name: str  # It is empty for the batches that name no scanner.
    figures: Figures
    days_missing: list[date]
    excused_by: str  # Whoever said that it had no cheques, if it has no batch at all.
    came_late: bool  # It has a batch that arrived on this day, for the next one.
    # A stored sheet has none, and neither has a name that was since merged away.
    scanner: Scanner | None = None

    @property
    def has_come(self) -> bool:
        return self.figures.batch_count > 0 and not self.days_missing

    @property
    def has_nothing_to_say(self) -> bool:
        return not (self.days_missing or self.figures.is_unfinished or self.figures.has_a_fault)

    @property
    def key(self) -> int:
        """For the row's id on a page."""
        return zlib.crc32(self.name.encode())

    @property
    def scope(self) -> dict[str, str]:
        """For the links to its batches and cheques."""
        return {"scanner": self.name} if self.name else {"unnamed": "1"}

    @property
    def urgency(self) -> tuple[object, ...]:
        """The missing come first, and then the unfinished. Branch 2 comes before Branch 10."""
        in_order = re.sub(r"\d+", lambda digits: digits[0].zfill(9), self.name.casefold())
        return (
            not self.days_missing,
            not self.figures.is_unfinished,
            not self.figures.has_a_fault,
            not self.figures.batch_count,
            not self.name,
            in_order,
        )


class Uneven(NamedTuple):
    """A batch whose count is not its scans less its repeats."""

    batch: Batch
    paper: PaperSum
    explanation: str | None = None  # Its approver's.


@dataclass(frozen=True)
class Days:
    first: date
    last: date
    desk: Desk = field(default_factory=Desk.current)

    @property
    def is_range(self) -> bool:
        return self.first != self.last

    @property
    def is_today(self) -> bool:
        return self.first == self.last == timezone.localdate()

    @property
    def is_present(self) -> bool:
        return self.first == self.last == self.desk.calendar.present_day()

    @property
    def batches(self) -> BatchQuerySet:
        batches: BatchQuerySet = Batch.objects.not_void().of_days(self.first, self.last)
        return batches

    @cached_property
    def _cells(self) -> dict[tuple[int | None, date], Figures]:
        """By scanner and day. One query gives all that must balance, as of the same moment."""
        rows = self.batches.values("scanner", "day").annotate(**_SUMS).order_by("day")
        cells = {(row.pop("scanner"), row.pop("day")): Figures(**row) for row in rows}
        for batch, paper, _explanation in self.uneven:
            key = batch.scanner_id, batch.day
            cells[key] = cells.get(key, Figures()) + Figures(
                miscounted_batches=paper.differs,
                accounted_for=paper.shortfall - paper.missing,
                missing=paper.missing,
            )
        return cells

    @cached_property
    def total(self) -> Figures:
        return sum(self._cells.values(), Figures())

    @cached_property
    def by_day(self) -> dict[date, Figures]:
        days: dict[date, Figures] = {}
        for (_, day), figures in self._cells.items():
            days[day] = days.get(day, Figures()) + figures
        return days

    @cached_property
    def by_scanner(self) -> list[Branch]:
        scanners = {scanner.name: scanner for scanner in Scanner.objects.all()}
        names: dict[int | None, str] = {scanner.pk: name for name, scanner in scanners.items()}
        sums: dict[str, Figures] = defaultdict(Figures)
        for (pk, _), figures in self._cells.items():
            sums[names.get(pk, "")] += figures
        not_come = defaultdict(list)
        for file in expected.not_come(self.desk, self.first, self.last):
            not_come[file.name].append(file)

        listed = {*sums, *not_come}
        if self.is_today:
            listed |= {name for name, scanner in scanners.items() if not scanner.is_retired}
        late = {names.get(pk) for pk in self.late_batches().values_list("scanner", flat=True)}
        branches = []
        for name in listed:
            missing = sorted({file.day for file in not_come[name] if not file.excused_by})
            is_excused = not_come[name] and not missing and not sums[name].batch_count
            excused_by = str(not_come[name][0].excused_by) if is_excused else ""
            branches.append(
                Branch(name, sums[name], missing, excused_by, name in late, scanners.get(name))
            )
        return sorted(branches, key=lambda branch: branch.urgency)

    def late_batches(self) -> BatchQuerySet:
        """Those that arrived on this day, and belong to the next one."""
        if self.is_range or self.last > timezone.localdate():
            return Batch.objects.none()
        next_day = self.desk.calendar.working_day_beside(self.last, 1)
        later: BatchQuerySet = Batch.objects.not_void().of_days(self.last + ONE_DAY, next_day)
        return later.filter(uploaded_at__range=span_of(self.last, self.last))

    @cached_property
    def uneven(self) -> list[Uneven]:
        batches = self.batches.filter(_IS_COUNTED).exclude(counted=_SCANS_LESS_REPEATS)
        explanations = Report.objects.filter(batch__in=batches).count_explanations()
        listed = batches.select_related("scanner").defer(*BULKY_FIELDS).order_by("pk")
        return [Uneven(each, each.paper_sum, explanations.get(each.pk)) for each in listed]

    def amendments(self) -> QuerySet[Report]:
        """They change these days' figures, whenever they were made."""
        later = Report.objects.filter(batch__in=self.batches.filter(version__gt=1), version__gt=1)
        return later.without_content().select_related("batch", "approver").order_by("pk")

    def by_reviewer(self) -> list[tuple[Person, Counter[str]]]:
        """Each cheque counts once, for the person whose decision on it stands."""
        tallies: dict[int, Counter[str]] = defaultdict(Counter)
        decided = Entry.objects.decided().filter(batch__in=self.batches)
        for row in decided.values("decision__person").annotate(
            decided=Count("pk"),
            keyed=Count("pk", filter=Q(decision__keyed=True)),
            unresolved=Count("pk", filter=Q(decision__outcome=Outcome.UNRESOLVED)),
        ):
            tallies[row.pop("decision__person")].update(row)
        made = Decision.objects.exclude(outcome=Outcome.REOPENED).order_by("-pk")
        before = made.filter(entry=OuterRef("entry"), event__lt=OuterRef("pk"))
        sent_back = Event.objects.filter(batch__in=self.batches, action=Action.SENT_BACK)
        for [person] in sent_back.values_list(Subquery(before.values("person")[:1])):
            tallies[person]["sent_back"] += 1
        return [(each, tallies[each.pk]) for each in Person.objects.filter(pk__in=tallies)]


def time_to_decide(cheques: int) -> timedelta | None:
    """How long so many would take at the team's recent pace, if it has one."""
    now = timezone.now()
    recent = Event.objects.filter(at__range=(now - PACE_OVER, now)).values_list("action", "at")
    times = [at for action, at in recent if action == Action.DECIDED]
    if len(times) < FEWEST_FOR_A_PACE:
        return None
    return (now - min(times)) * cheques / len(times)
