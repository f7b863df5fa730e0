"""Accounting for cheques that were counted in a bundle, and never scanned with it."""

from django.db.models import F, Q, QuerySet, Sum

from scans.approval import four_eyes
from scans.common import chain, trail
from scans.common.errors import Forbidden, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import (
    Action,
    Batch,
    Entry,
    Person,
    Right,
    ShortfallAnswer,
    State,
    Step,
    Whereabouts,
)


def check_account_for(person: Person, batch: Batch) -> None:
    check_right(person, Right.REVIEW)
    if batch.is_void:
        raise Refused("batch_void")
    if not batch.paper_sum.missing:
        raise Refused("nothing_missing")


def check_write_off(person: Person, batch: Batch) -> None:
    """A lower recount and giving up both end the search, so they take a second person.

    Until the batch is approved, a recount simply changes its count.
    """
    check_account_for(person, batch)
    if not batch.version:
        raise Refused("not_approved")
    check_right(person, Right.APPROVE)
    if four_eyes.blocks_approval_by(person, batch):
        raise Forbidden("four_eyes_on_the_count")


def batches_to_name(batch: Batch) -> QuerySet[Batch]:
    """The later batches, and any earlier one that it repeats, as its count may include those."""
    repeated = _repeats_set_aside(batch).values("decision__twin__batch")
    others = Batch.objects.not_void().filter(Q(pk__gt=batch.pk) | Q(pk__in=repeated))
    return others.exclude(pk=batch.pk).filter(entry_count__gt=F("set_aside_count"))


def _repeats_set_aside(batch: Batch) -> QuerySet[Entry]:
    return batch.entries.decided().filter(decision__twin__isnull=False)


def _room_in(named: Batch, batch: Batch) -> int:
    """How many more of the batch's cheques the named one could hold."""
    claimed = named.arrivals.exclude(batch__state=State.VOID)
    if named.pk < batch.pk:
        held = _repeats_set_aside(batch).filter(decision__twin__batch=named).count()
        claimed = claimed.filter(batch=batch)
    else:
        held = named.entry_count - named.set_aside_count
        claimed = claimed.filter(batch__lt=named.pk)
    return max(0, held - int(claimed.aggregate(cheques=Sum("cheques", default=0))["cheques"]))


def counted_before_in(batch: Batch) -> Batch | None:
    """The earlier batch whose cheques, if they were counted again here, are the whole shortfall."""
    missing = batch.paper_sum.missing
    earlier = batches_to_name(batch).filter(pk__lt=batch.pk).order_by("pk")
    return next((each for each in earlier if missing and _room_in(each, batch) == missing), None)


def account_for(
    actor: Person,
    *,
    batch: Batch,
    whereabouts: str,
    cheques: int,
    found_in: Batch | None = None,
    reason: str = "",
    revision: Revision = None,
) -> None:
    """Take so many of the bundle's missing cheques off the unresolved list."""
    is_in_a_batch = whereabouts == Whereabouts.OTHER_BATCH
    found_in = found_in if is_in_a_batch else None
    data = {"whereabouts": whereabouts, "cheques": cheques, "found_in": found_in and found_in.pk}
    reason = reason.strip()
    with attempt(actor, Step.ACCOUNT_FOR, Right.REVIEW, batch=batch), chain.atomic():
        batch = lock(batch)
        if carried_out(revision, actor, Action.ACCOUNTED_FOR, batch=batch, data=data):
            return
        missing = batch.paper_sum.missing
        check_revision(revision, missing=missing)
        check = check_account_for if is_in_a_batch else check_write_off
        check(actor, batch)
        if not 0 < cheques <= missing:
            raise Refused("not_so_many_missing", missing=missing)
        if is_in_a_batch:
            _check_could_hold(found_in, batch, cheques)
        if whereabouts == Whereabouts.GIVEN_UP:
            require_reason(reason, "no_reason_for_giving_up")
        event = trail.record(actor, Action.ACCOUNTED_FOR, batch=batch, data=data, comment=reason)
        batch.shortfall_answers.create(
            event=event, cheques=cheques, whereabouts=whereabouts, found_in=found_in
        )
        _count_as_work(actor, batch)


def _check_could_hold(named: Batch | None, batch: Batch, cheques: int) -> None:
    if named is None or not batches_to_name(batch).contains(named):
        raise Refused("no_later_batch")
    room = _room_in(named, batch)
    if cheques > room:
        raise Refused("batch_too_small", batch=named.pk, room=room)


def _count_as_work(actor: Person, batch: Batch) -> None:
    """Before the first approval, an answer changes what the approver is asked."""
    if not batch.version:
        batch.worked_on_by.add(actor)
        batch.save_revision()


def check_withdraw_answer(person: Person, answer: ShortfallAnswer) -> None:
    check_right(person, Right.REVIEW)
    if answer.batch.is_void:
        raise Refused("batch_void")


def withdraw_answer(actor: Person, *, batch: Batch, event_id: int) -> None:
    """Put the cheques back on the list. An answer that is gone has been withdrawn already."""
    with attempt(actor, Step.ACCOUNT_FOR, Right.REVIEW, batch=batch), chain.atomic():
        batch = lock(batch)
        if answer := batch.shortfall_answers.filter(event=event_id).first():
            check_withdraw_answer(actor, answer)
            data = {"event": answer.event_id, "cheques": answer.cheques}
            trail.record(actor, Action.ANSWER_WITHDRAWN, batch=batch, data=data)
            answer.delete()
            _count_as_work(actor, batch)
