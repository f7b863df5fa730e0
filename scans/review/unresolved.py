"""Cheques that were left without a number: reopening them, and giving up on one.

*Giving up* on such a cheque takes it off the list of unresolved cheques.
"""

from django.db.models import Q

from scans.approval import amendments
from scans.common import chain, counters, decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock, lock_with_batch
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.common.wording import reasons
from scans.models import Action, Batch, Entry, GivingUp, Outcome, Person, Right, Step
from scans.review import corrections


def check_reopen_unresolved(person: Person, batch: Batch) -> None:
    check_right(person, Right.REVIEW)
    _check_not_void(batch)
    if batch.reopenable_count == 0:
        raise Refused("nothing_unresolved")
    was_ever_approved = batch.version > 0
    if was_ever_approved:
        corrections.check_batch_can_be_corrected(person, batch)


def reopen(actor: Person, *, batch: Batch, revision: Revision = None) -> int:
    """Put the batch's unresolved cheques back in the queue, and return how many.

    In an approved batch, this step opens a correction. If somebody has given up on a cheque, that
    cheque is not reopened.
    """
    with attempt(actor, Step.REOPEN_UNRESOLVED, batch=batch), chain.atomic():
        batch = lock(batch)
        if done := carried_out(revision, actor, Action.REOPENED_UNRESOLVED, batch=batch):
            return done.decisions.count()
        check_revision(revision, version=batch.version, approved=batch.is_approved)
        check_reopen_unresolved(actor, batch)
        amendments.open_if_approved(actor, batch, reasons.TO_FIND_NUMBERS)
        entry_ids = batch.entries.unresolved().order_by("position").values_list("pk", flat=True)
        reopenings = [NewDecision(pk) for pk in entry_ids]
        data = {"cheques": len(reopenings)}
        event = trail.record(actor, Action.REOPENED_UNRESOLVED, batch=batch, data=data)
        decisions.write_many(batch, event, Outcome.REOPENED, reopenings)
        return len(reopenings)


def check_give_up(person: Person, entry: Entry) -> None:
    check_right(person, Right.APPROVE)
    _check_not_void(entry.batch)
    if not entry.is_unresolved or entry.is_given_up:
        raise Refused("no_longer_listed")


def give_up(
    actor: Person, *, entry: Entry, last_decision_id: int, note: str, revision: Revision = None
) -> None:
    """Stop listing a cheque that will never be found. It stays unresolved in its report."""
    with attempt(actor, Step.GIVE_UP, entry=entry), chain.atomic():
        note = require_reason(note, "no_reason_for_giving_up")
        entry = lock_with_batch(entry)
        if carried_out(revision, actor, Action.GAVE_UP, entry=entry, comment=note):
            return
        check_give_up(actor, entry)
        if entry.last_decision_id != last_decision_id:
            raise Refused("no_longer_listed")
        event = trail.record(actor, Action.GAVE_UP, entry=entry, comment=note)
        with counters.updated_for(entry.batch, Q(pk=entry.pk)):
            GivingUp.objects.create(decision_id=last_decision_id, event=event)


def check_put_back(person: Person, entry: Entry) -> None:
    check_right(person, Right.APPROVE)
    _check_not_void(entry.batch)
    if not entry.is_given_up:
        raise Refused("not_given_up")


def put_back(actor: Person, *, entry: Entry, revision: Revision = None) -> None:
    """Undo `give_up`, so that the cheque is listed as unresolved again."""
    with attempt(actor, Step.PUT_BACK, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        if carried_out(revision, actor, Action.PUT_BACK, entry=entry):
            return
        check_put_back(actor, entry)
        trail.record(actor, Action.PUT_BACK, entry=entry)
        with counters.updated_for(entry.batch, Q(pk=entry.pk)):
            GivingUp.objects.filter(decision=entry.decision_id).delete()


def _check_not_void(batch: Batch) -> None:
    if batch.is_void:
        raise Refused("batch_void")
