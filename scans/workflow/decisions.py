"""The one place where decisions are written, with the counters that follow from them."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import connection
from django.db.models import F, OuterRef, Subquery

from scans.lib.bulk_insert import insert_rows
from scans.models import Batch, Decision, Entry, Event, Outcome, State
from scans.workflow import four_eyes


class NewDecision(NamedTuple):
    """What differs between the decisions of one event."""

    entry_id: int
    number: str = ""
    basis: str = ""
    probability: float | None = None


def write(
    batch: Batch, event: Event, outcome: Outcome, new: Sequence[NewDecision], note: str = ""
) -> None:
    """Store the event's decisions, and update the cheques and the batch, whose lock is held."""
    at = connection.ops.adapt_datetimefield_value(event.at)
    shared = (event.pk, batch.version + 1, outcome.value, note, event.actor_id, at)
    columns = (*NewDecision._fields, "event_id", "version", "outcome", "note", "person_id", "at")
    insert_rows(Decision, columns, [(*each, *shared) for each in new])

    written = Decision.objects.filter(event=event)
    entries = Entry.objects.filter(pk__in=written.values("entry"))
    before = list(entries.values_list("is_open", "decision"))
    were_open = sum(is_open for is_open, _ in before)
    were_decided = sum(not is_open and decision is not None for is_open, decision in before)
    reopened = outcome == Outcome.REOPENED
    entries.update(
        decision=Subquery(written.filter(entry=OuterRef("pk")).values("pk")),
        is_open=reopened,
        doubted=True if reopened and event.entry_id else F("doubted"),
        claimed_by=None,
        claimed_at=None,
    )

    batch.open_count += len(new) * reopened - were_open
    batch.decided_count += len(new) * (not reopened) - were_decided
    batch.state = State.REVIEW if batch.open_count else State.READY
    batch.revision += 1
    batch.save(update_fields=["open_count", "decided_count", "state", "revision"])
    if not reopened and event.actor:
        four_eyes.add_worker(batch, event.actor)
