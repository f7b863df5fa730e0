"""The one place where decisions are written."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from scans.common import counters, table_statistics
from scans.common.errors import Refused
from scans.common.locks import check_unapproved
from scans.common.permissions import check_right
from scans.lib.bulk import insert_rows
from scans.models import (
    Batch,
    Cancellation,
    Decision,
    Entry,
    Event,
    GivingUp,
    Outcome,
    Person,
    Rejection,
    Right,
)
from scans.models.agreements import band_of
from scans.models.cheque_filters import GIVEN_UP, OPEN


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


def check_not_returned(batch: Batch, entry_ids: Iterable[int]) -> None:
    """A returned cheque's customer has the paper, and may pay it in again."""
    if not batch.rejected_count:
        return
    returned = Rejection.objects.returned().filter(sending__report__batch=batch)
    if not set(returned.values_list("entry", flat=True)).isdisjoint(entry_ids):
        raise Refused("cheque_returned")


def write_one(entry: Entry, event: Event, outcome: Outcome, **facts: Any) -> Decision:
    """Store a step on one cheque, which was read after its batch was locked."""
    batch = entry.batch
    check_not_returned(batch, [entry.pk])
    facts |= {"person": event.actor, "at": event.at}
    decision: Decision = Decision.objects.create(
        entry=entry,
        event=event,
        version=batch.version + 1,
        outcome=outcome,
        unlisted=batch.rules_out(facts.get("number", "")),
        **facts,
    )
    entry.decision, entry.is_open = decision, decision.is_reopening
    entry.is_sure &= not decision.is_reopening
    is_a_finding = event.data.get("spot_check") in ("agreed", "missed")
    if is_a_finding if entry.is_spot_check else decision.keyed:
        _compare_with_paper(entry, decision.number)
    with _changing(batch, Q(pk=entry.pk)):
        entry.save(update_fields=("decision", "is_open", "is_sure", "paper_agrees"))
    if not decision.is_reopening:
        batch.worked_on_by.add(decision.person)
    return decision


def _compare_with_paper(entry: Entry, number: str) -> None:
    """Each cheque counts once, by the number that was last keyed for it."""
    if entry.confidence is None:
        return
    before, entry.paper_agrees = entry.paper_agrees, number == entry.suggestion
    is_new = int(before is None)
    moves = {
        "keyed": is_new,
        "agreed": entry.paper_agrees - bool(before),
        "expected": entry.confidence * is_new,
    }
    kind = {"band": band_of(entry.confidence), "of_spot_checks": entry.is_spot_check}
    agreements = entry.batch.agreements
    if not agreements.filter(**kind).update(**{name: F(name) + by for name, by in moves.items()}):
        agreements.create(**kind, **moves)


def write(
    batch: Batch, event: Event, outcome: Outcome, new: Sequence[NewDecision], note: str = ""
) -> None:
    """Store a step on many cheques, and update them and the batch, whose lock is held."""
    check_not_returned(batch, (each.entry_id for each in new))
    at = connection.ops.adapt_datetimefield_value(event.at)
    shared = (event.pk, batch.version + 1, outcome.value, note, event.actor_id, at)
    columns = (*NewDecision._fields, "event_id", "version", "outcome", "note", "person_id", "at")
    rows = [(*each, *shared, batch.rules_out(each.number)) for each in new]
    insert_rows(Decision, (*columns, "unlisted"), rows)
    table_statistics.renew(len(rows))

    written = Decision.objects.filter(event=event)
    decided = Q(pk__in=written.values("entry"))
    reopened = outcome == Outcome.REOPENED
    with _changing(batch, decided):
        Entry.objects.filter(decided).update(
            decision=Subquery(written.filter(entry=OuterRef("pk")).values("pk")),
            is_open=reopened,
        )
    if not reopened and event.actor:
        batch.worked_on_by.add(event.actor)


def end_sureness(batch: Batch) -> None:
    """Let none of the batch's cheques count as sure any more. Its lock is held."""
    with _changing(batch, Q(OPEN, batch=batch)):
        batch.entries.filter(is_sure=True).update(is_sure=False)


def cancel(batch: Batch, event: Event, cancelled: QuerySet[Decision]) -> None:
    """Put cheques back as they were before these decisions. The batch's lock is held."""
    rows = [(pk, event.pk) for pk in cancelled.values_list("pk", flat=True)]
    insert_rows(Cancellation, ("decision_id", "event_id"), rows)
    table_statistics.renew(len(rows))

    affected = Q(pk__in=event.cancellations.values("decision__entry"))
    entries = Entry.objects.filter(affected)
    earlier = Decision.objects.uncancelled().filter(entry=OuterRef("pk")).order_by("-pk")
    reopening = Decision.objects.filter(pk=OuterRef("decision"), outcome=Outcome.REOPENED)
    with _changing(batch, affected):
        given_up = dict(entries.filter(GIVEN_UP).values_list("pk", "decision__giving_up__event"))
        entries.update(decision=Subquery(earlier.values("pk")[:1]))
        entries.update(is_open=Q(decision=None, flagged=True) | Exists(reopening))
        # A cheque that was looked for once more, in vain, stays given up.
        still_lost = entries.unresolved().filter(pk__in=given_up)
        for pk, decision in still_lost.values_list("pk", "decision"):
            GivingUp.objects.create(decision_id=decision, event_id=given_up[pk])


def _changing(batch: Batch, cheques: Q) -> AbstractContextManager[None]:
    """A block that changes these cheques makes a revision, which an approver must have seen."""
    return counters.following(batch, cheques, revision=batch.revision + 1)
