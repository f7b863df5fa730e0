"""The figures of a working day, or of a range of days. Void batches are left out of every figure.

A *branch* is a row in the table of scanners, and has its scanner's name. A bundle is *counted* if
somebody has counted its paper cheques. An *ending* is an outcome that finishes work on a cheque.
A *stored sheet* holds the figures of a day as they were when the day was closed.
"""

import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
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
    ExpectedFile,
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

# The team's pace is measured over this period, up to now.
PACE_PERIOD = timedelta(minutes=30)
# With fewer decisions than this in the period, no pace is measured.
FEWEST_DECISIONS_FOR_A_PACE = 10
# Numbers in scanners' names are padded to this width, so that they sort by value.
_NUMBER_WIDTH = 9

_IS_COUNTED = Q(counted__isnull=False)
_SCANS_LESS_REPEATS = F("entry_count") - F("repeat_count")
# Each name is a field of `Figures`.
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
    "open": Sum("open_count", default=0),
    "paper": Sum("paper_count", default=0),
    "rejected": Sum("rejected_count", default=0),
}


@dataclass(frozen=True)
class Figures:
    """The sums over some batches. Stored sheets use the field names, which must not change."""

    # These fields count batches.
    batch_count: int = 0
    awaiting_approval: int = 0
    unsent_batches: int = 0
    sent_batches: int = 0
    miscounted_batches: int = 0
    uncounted_batches: int = 0
    erased_batches: int = 0

    # These fields count cheques.
    on_paper: int = 0  # This is the sum of the bundles' counts.
    uncounted: int = 0  # These were scanned from bundles that nobody counted.
    scanned_of_counted: int = 0  # These were scanned from counted bundles, and are no repeats.
    accounted_for: int = 0  # These were counted but not scanned, and somebody has said why.
    missing: int = 0  # These were counted but not scanned, and nobody has said why.
    received: int = 0  # These are all the scans, including the repeats.
    sent: int = 0  # Only a cheque that the bank can post counts as sent.
    unsent: int = 0
    sent_and_amended: int = 0  # These are in batches whose changes the bank has yet to get.
    valid: int = 0
    invalid: int = 0
    unresolved: int = 0
    set_aside: int = 0
    open: int = 0
    paper: int = 0  # These still need the paper.
    rejected: int = 0
    repeat: int = 0  # Only the repeats in counted bundles are included.

    def __add__(self, other: "Figures") -> "Figures":
        names = (figure.name for figure in fields(self))
        return Figures(**{name: getattr(self, name) + getattr(other, name) for name in names})

    def by_ending(self) -> list[tuple[Ending, int]]:
        return [(ending, getattr(self, ending.name)) for ending in ENDINGS.values()]

    @property
    def balances(self) -> bool:
        """Whether each cheque that was received is either open or counted under one ending."""
        return self.received == self.open + sum(count for _ending, count in self.by_ending())

    @property
    def paper_adds_up(self) -> bool:
        return self.on_paper == self.scanned_of_counted + self.accounted_for

    @property
    def is_unfinished(self) -> bool:
        return self.sent_batches < self.batch_count

    @property
    def has_a_fault(self) -> bool:
        """Whether any cheque is unresolved or rejected, or any count differs from its scans."""
        return bool(self.unresolved or self.rejected or self.miscounted_batches)


@dataclass(frozen=True)
class Branch:
    """One row of the table of scanners."""

    name: str  # It is empty for the batches that name no scanner.
    figures: Figures
    days_missing: list[date]  # On these days an expected file neither came nor was excused.
    # If the branch has no batch at all, this names the person who said that it had no cheques.
    excused_by: str
    came_late: bool  # One of its batches arrived on this day, but belongs to the next working day.
    # `scanner` is None in a stored sheet, and for a scanner that was later merged into another.
    scanner: Scanner | None = None

    @property
    def has_come(self) -> bool:
        return self.figures.batch_count > 0 and not self.days_missing

    @property
    def needs_no_attention(self) -> bool:
        return not (self.days_missing or self.figures.is_unfinished or self.figures.has_a_fault)

    @property
    def key(self) -> int:
        """A number that stands for the name in the row's HTML id."""
        return zlib.crc32(self.name.encode())

    @property
    def scope(self) -> dict[str, str]:
        """The query parameters that narrow a list of batches or cheques to this branch."""
        return {"scanner": self.name} if self.name else {"unnamed": "1"}

    @property
    def sort_key(self) -> tuple[object, ...]:
        """A key that puts missing branches first, then unfinished ones, then those with a fault.

        Among the rest, branches with batches come first. Ties are sorted by name, with "Branch 2"
        before "Branch 10" and the unnamed branch last.
        """
        padded_name = re.sub(
            r"\d+", lambda digits: digits[0].zfill(_NUMBER_WIDTH), self.name.casefold()
        )
        # False sorts before True, so each item is false for the branches that come first.
        return (
            not self.days_missing,
            not self.figures.is_unfinished,
            not self.figures.has_a_fault,
            self.figures.batch_count == 0,
            self.name == "",
            padded_name,
        )


class Uneven(NamedTuple):
    """A batch whose count differs from the number of its scans without repeats."""

    batch: Batch
    paper: PaperSum
    explanation: str | None = None  # This is what its approver said about the difference.


@dataclass(frozen=True)
class Days:
    """One day or a range of days, with the figures of their batches."""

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
    def is_present_working_day(self) -> bool:
        """Whether this is the present working day. On a day off, that day differs from today."""
        return self.first == self.last == self.desk.calendar.present_day()

    @property
    def batches(self) -> BatchQuerySet:
        batches: BatchQuerySet = Batch.objects.not_void().of_days(self.first, self.last)
        return batches

    @cached_property
    def _by_scanner_and_day(self) -> dict[tuple[int | None, date], Figures]:
        """The figures for each scanner's id and day.

        The figures that must balance come from one query, so that they describe the same moment.
        """
        figures: dict[tuple[int | None, date], Figures] = {}
        for row in self.batches.values("scanner", "day").annotate(**_SUMS).order_by("day"):
            scanner_id = row.pop("scanner")
            day = row.pop("day")
            figures[scanner_id, day] = Figures(**row)
        for batch, paper, _explanation in self.uneven:
            paper_figures = Figures(
                miscounted_batches=1 if paper.differs else 0,
                accounted_for=paper.shortfall - paper.missing,
                missing=paper.missing,
            )
            key = (batch.scanner_id, batch.day)
            figures[key] = figures.get(key, Figures()) + paper_figures
        return figures

    @cached_property
    def total(self) -> Figures:
        return sum(self._by_scanner_and_day.values(), Figures())

    @cached_property
    def by_day(self) -> dict[date, Figures]:
        days: dict[date, Figures] = {}
        for (_scanner_id, day), figures in self._by_scanner_and_day.items():
            days[day] = days.get(day, Figures()) + figures
        return days

    @cached_property
    def by_scanner(self) -> list[Branch]:
        """A row for each scanner that has a batch or was expected, the most urgent first.

        Today's table also lists each scanner in use that is expected, or has a batch of any day.
        So a scanner with a mistyped name drops out once its batches have got the right name.
        """
        scanners = {scanner.name: scanner for scanner in Scanner.objects.all()}
        names: dict[int | None, str] = {scanner.pk: name for name, scanner in scanners.items()}
        sums: dict[str, Figures] = defaultdict(Figures)
        for (scanner_id, _day), figures in self._by_scanner_and_day.items():
            sums[names.get(scanner_id, "")] += figures
        not_arrived = defaultdict(list)
        for file in expected.not_arrived(self.desk, self.first, self.last):
            not_arrived[file.name].append(file)

        listed_names = {*sums, *not_arrived}
        if self.is_today:
            has_a_batch = Exists(Batch.objects.filter(scanner=OuterRef("pk")))
            in_use = Scanner.objects.in_use().filter(Q(is_expected=True) | has_a_batch)
            listed_names.update(in_use.values_list("name", flat=True))
        late_scanner_ids = self.late_batches().values_list("scanner", flat=True)
        late_names = {names.get(scanner_id, "") for scanner_id in late_scanner_ids}
        branches = [
            _branch(name, sums[name], not_arrived[name], name in late_names, scanners.get(name))
            for name in listed_names
        ]
        return sorted(branches, key=lambda branch: branch.sort_key)

    def late_batches(self) -> BatchQuerySet:
        """Return the batches that arrived on this day, but belong to the next working day."""
        if self.is_range or self.last > timezone.localdate():
            return Batch.objects.none()
        next_day = self.desk.calendar.next_working_day(self.last)
        later: BatchQuerySet = Batch.objects.not_void().of_days(self.last + ONE_DAY, next_day)
        return later.filter(uploaded_at__range=span_of(self.last, self.last))

    @cached_property
    def uneven(self) -> list[Uneven]:
        """The counted batches whose count differs from the number of scans without repeats."""
        batches = self.batches.filter(_IS_COUNTED).exclude(counted=_SCANS_LESS_REPEATS)
        explanations = Report.objects.filter(batch__in=batches).count_explanations()
        listed = batches.select_related("scanner").defer(*BULKY_FIELDS).order_by("pk")
        return [Uneven(batch, batch.paper_sum, explanations.get(batch.pk)) for batch in listed]

    def amendments(self) -> QuerySet[Report]:
        """Return the reports that corrected these days' batches, even on a later day."""
        # Version 1 is a batch's first report, so each later version is a correction.
        corrected_batches = self.batches.filter(version__gt=1)
        corrections = Report.objects.filter(batch__in=corrected_batches, version__gt=1)
        return corrections.without_content().select_related("batch", "approver").order_by("pk")

    def by_reviewer(self) -> list[tuple[Person, Counter[str]]]:
        """Return each person with a tally of their decisions, and of those that were sent back.

        Each decided cheque counts once, for the person whose decision on it stands.
        """
        tallies: dict[int, Counter[str]] = defaultdict(Counter)
        decided = Entry.objects.decided().filter(batch__in=self.batches)
        rows = decided.values("decision__person").annotate(
            decided=Count("pk"),
            keyed=Count("pk", filter=Q(decision__keyed=True)),
            unresolved=Count("pk", filter=Q(decision__outcome=Outcome.UNRESOLVED)),
        )
        for row in rows:
            person_id = row.pop("decision__person")
            tallies[person_id].update(row)

        # Sending a cheque back counts against whoever had last decided it.
        newest_first = Decision.objects.exclude(outcome=Outcome.REOPENED).order_by("-pk")
        earlier = newest_first.filter(entry=OuterRef("entry"), event__lt=OuterRef("pk"))
        last_decided_by = Subquery(earlier.values("person")[:1])
        sent_back = Event.objects.filter(batch__in=self.batches, action=Action.SENT_BACK)
        for [decider_id] in sent_back.values_list(last_decided_by):
            tallies[decider_id]["sent_back"] += 1
        return [(person, tallies[person.pk]) for person in Person.objects.filter(pk__in=tallies)]


def _branch(
    name: str,
    figures: Figures,
    files_not_come: list[ExpectedFile],
    came_late: bool,
    scanner: Scanner | None,
) -> Branch:
    days_missing = sorted({file.day for file in files_not_come if not file.excused_by})
    excused_by = ""
    if files_not_come and not days_missing and figures.batch_count == 0:
        excused_by = str(files_not_come[0].excused_by)
    return Branch(name, figures, days_missing, excused_by, came_late, scanner)


def time_to_decide(cheques: int) -> timedelta | None:
    """Return how long this many cheques would take at the team's recent pace, if that is known."""
    now = timezone.now()
    recent = Event.objects.filter(at__range=(now - PACE_PERIOD, now)).values_list("action", "at")
    times = [time for action, time in recent if action == Action.DECIDED]
    if len(times) < FEWEST_DECISIONS_FOR_A_PACE:
        return None
    elapsed = now - min(times)
    return elapsed * cheques / len(times)
