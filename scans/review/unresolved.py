"""Cheques that were left without a number: reopening them, and giving up on one."""

from django.db import transaction
from django.db.models import F, Sum

from scans.approval import amendments
from scans.common import decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Shown, require_unchanged
from scans.common.wording import reasons
from scans.models import Action, Batch, Entry, GivingUp, Outcome, Person, Right, Step
from scans.models.entries import GIVEN_UP


def count() -> int:
    """How many cheques are on the list."""
    listed = Sum(F("unresolved_count") - F("given_up_count"), default=0)
    total: int = Batch.objects.with_unresolved().aggregate(total=listed)["total"]
    return total


def reopen(actor: Person, *, batch: Batch, shown: Shown = None) -> int:
    """Put the batch's unresolved cheques back in the queue, and return how many.

    An approved batch gets an amendment. Those that were given up on stay as they are.
    """
    with attempt(actor, Step.REOPEN_UNRESOLVED, Right.REVIEW, batch=batch), transaction.atomic():
        batch = _lock_unless_void(batch)
        if not batch.reopenable_count:
            raise Refused("nothing_unresolved")
        require_unchanged(shown, version=batch.version, approved=batch.is_approved)
        if batch.is_approved:
            if not actor.may(Right.APPROVE):
                raise Refused("batch_approved")
            amendments.open_amendment(actor, batch, reasons.TO_FIND_NUMBERS)
        listed = batch.entries.unresolved().order_by("position").values_list("pk", flat=True)
        new = [NewDecision(pk) for pk in listed]
        data = {"cheques": len(new)}
        event = trail.record(actor, Action.REOPENED_UNRESOLVED, batch=batch, data=data)
        decisions.write(batch, event, Outcome.REOPENED, new)
        return len(new)


def give_up(actor: Person, *, entry: Entry, last_decision_id: int, note: str) -> None:
    """Take a cheque that will never be found off the list. It stays unresolved in its report."""
    with attempt(actor, Step.GIVE_UP, Right.APPROVE, entry=entry), transaction.atomic():
        note = require_reason(note, "no_reason_for_giving_up")
        batch = _lock_unless_void(entry.batch)
        if not batch.entries.unresolved().filter(pk=entry.pk, decision=last_decision_id).exists():
            raise Refused("no_longer_listed")
        event = trail.record(actor, Action.GAVE_UP, entry=entry, comment=note)
        GivingUp.objects.create(decision_id=last_decision_id, event=event)
        Batch.objects.filter(pk=batch.pk).update(given_up_count=F("given_up_count") + 1)


def put_back(actor: Person, *, entry: Entry) -> None:
    """Put a cheque that was given up on back on the list."""
    with attempt(actor, Step.PUT_BACK, Right.APPROVE, entry=entry), transaction.atomic():
        batch = _lock_unless_void(entry.batch)
        if not (now := batch.entries.filter(GIVEN_UP, pk=entry.pk).first()):
            raise Refused("not_given_up")
        trail.record(actor, Action.PUT_BACK, entry=entry)
        GivingUp.objects.filter(decision=now.decision_id).delete()
        Batch.objects.filter(pk=batch.pk).update(given_up_count=F("given_up_count") - 1)


def _lock_unless_void(batch: Batch) -> Batch:
    batch = lock(batch)
    if batch.is_void:
        raise Refused("batch_void")
    return batch
