"""The one place where decisions are written, with the counters that follow from them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from scans.common import table_statistics
from scans.common.locks import check_unapproved
from scans.common.permissions import check_right
from scans.lib.bulk_insert import insert_rows
from scans.models import (
    Batch,
    Cancellation,
    Decision,
    Entry,
    Event,
    GivingUp,
    Outcome,
    Person,
    Right,
    State,
)
from scans.models.entries import COUNTERS, GIVEN_UP, EntryQuerySet, counters

# Built once, because building it anew took a quarter of every save.
_COUNTS_BY_BATCH = Entry.objects.values("batch").annotate(**counters())


class NewDecision(NamedTuple):
    """What differs between the decisions of one event."""

    entry_id: int
    number: str = ""
    basis: str = ""
    probability: float | None = None
    twin_id: int | None = None


def check_decide(person: Person, batch: Batch) -> None:
    check_right(person, Right.REVIEW)
    check_unapproved(batch)


def write(
    batch: Batch, event: Event, outcome: Outcome, new: Sequence[NewDecision], note: str = ""
) -> None:
    """Store the event's decisions, and update the cheques and the batch, whose lock is held."""
    at = connection.ops.adapt_datetimefield_value(event.at)
    shared = (event.pk, batch.version + 1, outcome.value, note, event.actor_id, at)
    columns = (*NewDecision._fields, "event_id", "version", "outcome", "note", "person_id", "at")
    rows = [(*each, *shared, batch.rules_out(each.number)) for each in new]
    insert_rows(Decision, (*columns, "unlisted"), rows)
    if len(rows) > 1:
        table_statistics.renew(len(rows))

    written = Decision.objects.filter(event=event)
    entries = Entry.objects.filter(pk__in=written.values("entry"))
    reopened = outcome == Outcome.REOPENED
    with _counting(batch, entries):
        entries.update(
            decision=Subquery(written.filter(entry=OuterRef("pk")).values("pk")),
            is_open=reopened,
            doubted=True if reopened and event.entry_id else F("doubted"),
            claimed_by=None,
            claimed_at=None,
        )
    if not reopened and event.actor:
        batch.hands.add(event.actor)


def cancel(batch: Batch, event: Event, cancelled: QuerySet[Decision]) -> None:
    """Put cheques back as they were before these decisions. The batch's lock is held."""
    rows = [(pk, event.pk) for pk in cancelled.values_list("pk", flat=True)]
    insert_rows(Cancellation, ("decision_id", "event_id"), rows)
    table_statistics.renew(len(rows))

    entries = Entry.objects.filter(pk__in=event.cancellations.values("decision__entry"))
    earlier = Decision.objects.uncancelled().filter(entry=OuterRef("pk")).order_by("-pk")
    reopening = Decision.objects.filter(pk=OuterRef("decision"), outcome=Outcome.REOPENED)
    with _counting(batch, entries):
        given_up = dict(entries.filter(GIVEN_UP).values_list("pk", "decision__giving_up__event"))
        entries.update(
            decision=Subquery(earlier.values("pk")[:1]), claimed_by=None, claimed_at=None
        )
        entries.update(is_open=Q(decision=None, flagged=True) | Exists(reopening))
        # A cheque that was looked for once more, in vain, stays given up.
        still_lost = entries.unresolved().filter(pk__in=given_up)
        for pk, decision in still_lost.values_list("pk", "decision"):
            GivingUp.objects.create(decision_id=decision, event_id=given_up[pk])


def trust_again(batch: Batch, entries: EntryQuerySet) -> None:
    """Take back the doubt about these cheques. The batch's lock is held."""
    if pks := list(entries.values_list("pk", flat=True)):
        with _counting(batch, trusted := Entry.objects.filter(pk__in=pks)):
            trusted.update(doubted=False)


@contextmanager
def _counting(batch: Batch, entries: EntryQuerySet) -> Iterator[None]:
    """Move the batch's counters by what the block does to these cheques."""
    counts = _COUNTS_BY_BATCH.filter(pk__in=entries)
    earlier = list(counts.all())
    yield
    for before, after in zip(earlier, counts.all(), strict=True):
        for name in COUNTERS:
            setattr(batch, name, getattr(batch, name) + after[name] - before[name])
    batch.state = State.REVIEW if batch.open_count else State.READY
    batch.revision += 1
    batch.save(update_fields=[*COUNTERS, "state", "revision"])
