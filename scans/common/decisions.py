"""The one place where decisions are written.

A decision is never changed. A cheque points to its present decision. `cancel` stores a
cancellation, and points the cheque back to its previous decision. Each write also updates the
batch's counters, so the caller must hold the batch's lock.

A decision's `version` is that of the batch's next report, which is the first to include it.
"""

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
    """The fields that differ between the decisions of one event."""

    entry_id: int
    number: str = ""
    basis: str = ""
    probability: float | None = None
    twin_id: int | None = None


def check_decide(person: Person, batch: Batch) -> None:
    """Refuse unless this person may decide cheques in this batch now."""
    check_right(person, Right.REVIEW)
    check_unapproved(batch)


def check_not_returned(batch: Batch, entry_ids: Iterable[int]) -> None:
    """Refuse if any of these cheques went back to its customer, who may pay it in again."""
    if batch.rejected_count == 0:  # Only a cheque that the bank rejected can be returned.
        return
    returned = Rejection.objects.returned().filter(sending__report__batch=batch)
    returned_ids = set(returned.values_list("entry", flat=True))
    if not returned_ids.isdisjoint(entry_ids):
        raise Refused("cheque_returned")


def write_one(entry: Entry, event: Event, outcome: Outcome, **facts: Any) -> Decision:
    """Store a decision on one cheque. The caller must lock the batch before it loads `entry`."""
    batch = entry.batch
    check_not_returned(batch, [entry.pk])
    assert event.actor
    decision: Decision = Decision.objects.create(
        entry=entry,
        event=event,
        person=event.actor,
        at=event.at,
        version=batch.version + 1,
        outcome=outcome,
        unlisted=batch.rules_out(facts.get("number", "")),
        **facts,
    )
    entry.decision = decision
    entry.is_open = decision.is_reopening
    if decision.is_reopening:
        entry.is_sure = False
    if _tests_the_suggestion(entry, event, decision):
        _count_agreement(entry, decision.number)
    with _changing(batch, Q(pk=entry.pk)):
        entry.save(update_fields=("decision", "is_open", "is_sure", "paper_agrees"))
    if not decision.is_reopening:
        batch.worked_on_by.add(decision.person)
    return decision


def _tests_the_suggestion(entry: Entry, event: Event, decision: Decision) -> bool:
    """Whether this decision shows if the first suggestion matches the number on the paper."""
    if entry.is_spot_check:
        return event.data.get("spot_check") in ("agreed", "missed")
    return bool(decision.keyed)


def _count_agreement(entry: Entry, number: str) -> None:
    """Note on the cheque and in its batch's totals whether the keyed number is the suggestion.

    Each cheque counts once, by the number that was last keyed for it.
    """
    if entry.confidence is None:
        return
    is_first_keying = entry.paper_agrees is None
    old_agreed = 1 if entry.paper_agrees else 0
    entry.paper_agrees = number == entry.suggestion
    new_agreed = 1 if entry.paper_agrees else 0
    increments = {
        "keyed": 1 if is_first_keying else 0,
        "agreed": new_agreed - old_agreed,
        "expected": entry.confidence if is_first_keying else 0.0,
    }

    group = {"band": band_of(entry.confidence), "of_spot_checks": entry.is_spot_check}
    new_totals = {name: F(name) + increment for name, increment in increments.items()}
    agreements = entry.batch.agreements
    rows_updated = agreements.filter(**group).update(**new_totals)
    if rows_updated == 0:
        agreements.create(**group, **increments)


def write_many(
    batch: Batch, event: Event, outcome: Outcome, new: Sequence[NewDecision], note: str = ""
) -> None:
    """Store decisions with one outcome on many cheques, and update the cheques and their batch."""
    check_not_returned(batch, (decision.entry_id for decision in new))
    _insert_decisions(batch, event, outcome, new, note)

    written = Decision.objects.filter(event=event)
    decided = Q(pk__in=written.values("entry"))
    is_reopening = outcome == Outcome.REOPENED
    with _changing(batch, decided):
        Entry.objects.filter(decided).update(
            decision=Subquery(written.filter(entry=OuterRef("pk")).values("pk")),
            is_open=is_reopening,
        )
    if not is_reopening and event.actor:
        batch.worked_on_by.add(event.actor)


def _insert_decisions(
    batch: Batch, event: Event, outcome: Outcome, new: Sequence[NewDecision], note: str
) -> None:
    shared = {
        "event_id": event.pk,
        "version": batch.version + 1,
        "outcome": outcome.value,
        "note": note,
        "person_id": event.actor_id,
        "at": connection.ops.adapt_datetimefield_value(event.at),
    }
    shared_values = tuple(shared.values())
    columns = (*NewDecision._fields, *shared.keys(), "unlisted")
    rows = [(*decision, *shared_values, batch.rules_out(decision.number)) for decision in new]
    insert_rows(Decision, columns, rows)
    table_statistics.renew(len(rows))


def end_sureness(batch: Batch) -> None:
    """Mark all the batch's cheques as not sure."""
    # Only open cheques count as sure, so only they can change the counters here.
    with _changing(batch, Q(OPEN, batch=batch)):
        batch.entries.filter(is_sure=True).update(is_sure=False)


def cancel(batch: Batch, event: Event, cancelled: QuerySet[Decision]) -> None:
    """Put cheques back as they were before these decisions."""
    rows = [(pk, event.pk) for pk in cancelled.values_list("pk", flat=True)]
    insert_rows(Cancellation, ("decision_id", "event_id"), rows)
    table_statistics.renew(len(rows))

    affected = Q(pk__in=event.cancellations.values("decision__entry"))
    entries = Entry.objects.filter(affected)
    newest_first = Decision.objects.uncancelled().filter(entry=OuterRef("pk")).order_by("-pk")
    reopening = Decision.objects.filter(pk=OuterRef("decision"), outcome=Outcome.REOPENED)
    flagged_and_undecided = Q(decision=None, flagged=True)
    with _changing(batch, affected):
        given_up = entries.filter(GIVEN_UP)
        giving_up_events = dict(given_up.values_list("pk", "decision__giving_up__event"))
        entries.update(decision=Subquery(newest_first.values("pk")[:1]))
        entries.update(is_open=flagged_and_undecided | Exists(reopening))
        # If somebody had given up on finding a cheque's number, that still applies as long as the
        # cheque's previous decision leaves it unresolved too.
        still_unresolved = entries.unresolved().filter(pk__in=giving_up_events)
        for entry_id, decision_id in still_unresolved.values_list("pk", "decision"):
            GivingUp.objects.create(decision_id=decision_id, event_id=giving_up_events[entry_id])


def _changing(batch: Batch, cheques: Q) -> AbstractContextManager[None]:
    """Wrap a block that changes these cheques, so that the batch's counters follow it.

    The revision goes up too, so that nobody approves the batch without having seen the change.
    """
    return counters.updated_for(batch, cheques, revision=batch.revision + 1)
