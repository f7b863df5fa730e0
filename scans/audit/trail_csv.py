"""The audit trail as CSV."""

from collections.abc import Iterator, Mapping

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from scans.common import trail
from scans.common.permissions import require
from scans.common.wording.events import describe_event
from scans.lib.spreadsheet import csv_lines, timestamp
from scans.models import Action, Entry, Event, Person, Right, Step

# The trail's CSV: each heading, and where its value is. The detail is worded between the two.
EVENT_COLUMNS = {
    "time": "at",
    "event": "pk",
    "person": "actor__username",
    "action": "action",
    "batch": "batch",
    "file": "batch__name",
    "version": "report__version",
    "about": "subject__username",
}
DECISION_COLUMNS: dict[str, str | Coalesce] = {
    "cheque": Coalesce("decisions__entry__position", "entry__position"),
    "reading": Coalesce("decisions__entry__reading", "entry__reading"),
    "outcome": "decisions__outcome",
    "number": "decisions__number",
    "basis": "decisions__basis",
    "note": "decisions__note",
}


def download_trail(
    actor: Person, *, events: QuerySet[Event], filters: Mapping[str, str]
) -> Iterator[bytes]:
    """Return the events as CSV, and record that the person took them with these filters."""
    require(actor, Step.DOWNLOAD_TRAIL, Right.AUDIT)
    trail.record(actor, Action.TOOK_TRAIL, data=filters)
    return csv_lines(
        [*EVENT_COLUMNS, "detail", *DECISION_COLUMNS],
        _trail_rows(events, filters.get("account", "")),
    )


def _trail_rows(events: QuerySet[Event], account: str) -> Iterator[tuple[object, ...]]:
    """An event that holds several decisions has a row for each, or for each of the account's."""
    if account:
        entries = Entry.objects.with_number(account)
        events = events.filter(Q(decisions=None) | Q(decisions__entry__in=entries))
    columns = (*EVENT_COLUMNS.values(), *DECISION_COLUMNS.values())
    rows = events.order_by("pk", "decisions__pk").values_list(
        "action", "data", "comment", "detail", *columns
    )
    for action, data, comment, detail, at, *rest in rows.iterator():
        cells = [timestamp(at), *rest]
        cells.insert(len(EVENT_COLUMNS), describe_event(action, data, comment, detail))
        yield tuple(cells)
