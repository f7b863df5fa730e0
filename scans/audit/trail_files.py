"""The audit trail as a workbook for people, and as CSV for programs."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import IO, Any

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.common import trail
from scans.common.errors import Refused
from scans.common.permissions import attempt, require
from scans.common.wording.events import describe_event
from scans.common.wording.reasons import describe_reason
from scans.lib.paging import in_pieces
from scans.lib.spreadsheet import csv_lines, timestamp, workbook
from scans.models import Action, Basis, Decision, Entry, Event, Outcome, Person, Right, Step

MOST_WORKBOOK_ROWS = 100_000  # More would not be ready before a browser gives up.
# Each of these gives a column's name, and where its value is.
EVENT_COLUMNS = {
    "person": "actor__username",
    "action": "action",
    "batch": "batch",
    "file": "batch__name",
    "version": "report__version",
    "about": "subject__username",
}
CHEQUE_COLUMNS = {"cheque": "entry__position", "reading": "entry__reading"}
DECISION_COLUMNS = ("outcome", "number", "basis", "note")
# Each column's heading in the CSV file, and in the workbook.
COLUMNS = {
    "time": _("When"),
    "event": _("Event"),
    "person": _("Who"),
    "action": _("What"),
    "batch": _("Batch"),
    "file": _("File"),
    "version": _("Version"),
    "about": _("About whom"),
    "detail": _("Detail"),
    "cheque": _("Cheque"),
    "reading": _("Read as"),
    "outcome": _("Decision"),
    "number": _("Number"),
    "basis": _("How"),
    "note": _("Note"),
}
LABELS = {
    "action": dict(Action.choices),
    "outcome": dict(Outcome.choices),
    "basis": dict(Basis.choices),
}


def download_csv(
    actor: Person, *, events: QuerySet[Event], filters: Mapping[str, str]
) -> Iterator[bytes]:
    """Return the events as CSV, and record that the person took them with these filters."""
    require(actor, Step.DOWNLOAD_TRAIL, Right.AUDIT)
    trail.record(actor, Action.TOOK_TRAIL, data=filters)
    return csv_lines(list(COLUMNS), map(_for_programs, _rows(events, filters.get("account", ""))))


def download_workbook(
    actor: Person, *, events: QuerySet[Event], filters: Mapping[str, str]
) -> IO[bytes]:
    """Return the same rows in the screens' words, in a temporary file that the caller closes."""
    with attempt(actor, Step.DOWNLOAD_TRAIL, Right.AUDIT):
        rows = list(islice(_rows(events, filters.get("account", "")), MOST_WORKBOOK_ROWS + 1))
        if len(rows) > MOST_WORKBOOK_ROWS:
            raise Refused("trail_too_long", limit=MOST_WORKBOOK_ROWS)
        trail.record(actor, Action.TOOK_TRAIL, data=filters)
        return workbook(list(map(str, COLUMNS.values())), list(map(_for_people, rows)))


def _for_programs(row: tuple[Any, ...]) -> tuple[object, ...]:
    at, *rest = row
    return timestamp(at), *rest


def _for_people(row: tuple[Any, ...]) -> list[object]:
    cells = dict(zip(COLUMNS, row, strict=True))
    # A workbook's dates have no zone.
    cells["time"] = timezone.make_naive(cells["time"]).replace(microsecond=0)
    cells["note"] = describe_reason(cells["note"] or "")
    for name, labels in LABELS.items():
        cells[name] = str(labels.get(cells[name], cells[name] or ""))
    return list(cells.values())


def _rows(events: Any, account: str) -> Iterator[tuple[Any, ...]]:
    """An event that holds several decisions has a row for each, or for each of the account's."""
    decisions = Decision.objects.all()
    if account:
        decisions = decisions.filter(entry__in=Entry.objects.with_number(account))
    events = events.with_erasure().alias(
        own=FilteredRelation("decisions", condition=Q(decisions__entry=F("entry")))
    )
    has_other_decisions = Q(Exists(Decision.objects.filter(event=OuterRef("pk"))), entry=None)
    rows = in_pieces(
        events,
        *("pk", "at", has_other_decisions, "data", "comment", "detail", "is_erased"),
        *EVENT_COLUMNS.values(),
        *CHEQUE_COLUMNS.values(),
        *(f"own__{column}" for column in DECISION_COLUMNS),
    )
    for pk, at, has_others, data, comment, detail, is_erased, *values in rows:
        about, own = values[: len(EVENT_COLUMNS)], values[len(EVENT_COLUMNS) :]
        description = describe_event(about[1], data, comment, detail, is_erased)
        event = at, pk, *about, description
        if has_others:
            columns = *CHEQUE_COLUMNS.values(), *DECISION_COLUMNS
            for _entry, *cells in in_pieces(decisions.filter(event=pk), "entry", *columns):
                yield *event, *cells
        else:
            yield *event, *own
