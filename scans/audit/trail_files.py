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

# A longer workbook would not be ready before a browser gives up.
MOST_WORKBOOK_ROWS = 100_000
# The next two dicts map each column of the file to the database field that fills it.
EVENT_COLUMNS = {
    "person": "actor__username",
    "action": "action",
    "batch": "batch",
    "file": "batch__name",
    "version": "report__version",
    "about": "subject__username",
}
CHEQUE_COLUMNS = {"cheque": "entry__position", "reading": "entry__reading"}
# Each of these columns is filled by the `Decision` field of the same name.
DECISION_COLUMNS = ("outcome", "number", "basis", "note")
# The keys are the headings of the CSV file, and the values are the headings of the workbook.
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
    """Return the events as CSV, and record the download and its filters in the trail."""
    require(actor, Step.DOWNLOAD_TRAIL, Right.AUDIT)
    trail.record(actor, Action.TOOK_TRAIL, data=filters)
    rows = _rows(events, filters.get("account", ""))
    return csv_lines(list(COLUMNS), map(_for_csv, rows))


def download_workbook(
    actor: Person, *, events: QuerySet[Event], filters: Mapping[str, str]
) -> IO[bytes]:
    """Return a temporary workbook of the events, worded as on the pages. The caller closes it."""
    with attempt(actor, Step.DOWNLOAD_TRAIL, Right.AUDIT):
        all_rows = _rows(events, filters.get("account", ""))
        # One extra row is read, to find out whether there are too many.
        rows = list(islice(all_rows, MOST_WORKBOOK_ROWS + 1))
        if len(rows) > MOST_WORKBOOK_ROWS:
            raise Refused("trail_too_long", limit=MOST_WORKBOOK_ROWS)
        trail.record(actor, Action.TOOK_TRAIL, data=filters)
        headings = [str(heading) for heading in COLUMNS.values()]
        return workbook(headings, [_for_workbook(row) for row in rows])


def _for_csv(row: tuple[Any, ...]) -> tuple[object, ...]:
    time, *other_cells = row
    return timestamp(time), *other_cells


def _for_workbook(row: tuple[Any, ...]) -> list[object]:
    cells = dict(zip(COLUMNS, row, strict=True))
    # A workbook's dates have no zone.
    cells["time"] = timezone.make_naive(cells["time"]).replace(microsecond=0)
    cells["note"] = describe_reason(cells["note"] or "")
    for name, labels in LABELS.items():
        cells[name] = str(labels.get(cells[name], cells[name] or ""))
    return list(cells.values())


def _rows(events: Any, account: str) -> Iterator[tuple[Any, ...]]:
    """Yield the cells of `COLUMNS` for each event.

    An event about many cheques gets a row for each of its decisions. If `account` is given, such an
    event gets rows only for the decisions about that account number.
    """
    decisions = Decision.objects.all()
    if account:
        decisions = decisions.filter(entry__in=Entry.objects.with_number(account))
    # An event about one cheque has its `own` decision joined to it, which saves a query.
    events = events.with_erasure().alias(
        own=FilteredRelation("decisions", condition=Q(decisions__entry=F("entry")))
    )
    # An event about many cheques has decisions, but no `entry` of its own.
    is_about_many_cheques = Q(Exists(Decision.objects.filter(event=OuterRef("pk"))), entry=None)
    rows = in_pieces(
        events,
        "pk",
        "at",
        is_about_many_cheques,
        "data",
        "comment",
        "detail",
        "is_erased",
        *EVENT_COLUMNS.values(),
        *CHEQUE_COLUMNS.values(),
        *(f"own__{column}" for column in DECISION_COLUMNS),
    )
    action_index = list(EVENT_COLUMNS).index("action")
    for pk, time, is_about_many, data, comment, detail, is_erased, *values in rows:
        event_values = values[: len(EVENT_COLUMNS)]
        own_cheque_cells = values[len(EVENT_COLUMNS) :]
        description = describe_event(event_values[action_index], data, comment, detail, is_erased)
        event_cells = (time, pk, *event_values, description)
        if is_about_many:
            columns = (*CHEQUE_COLUMNS.values(), *DECISION_COLUMNS)
            for _entry, *cheque_cells in in_pieces(decisions.filter(event=pk), "entry", *columns):
                yield *event_cells, *cheque_cells
        else:
            yield *event_cells, *own_cheque_cells
