"""Accounting for cheques that were counted in a bundle, and never scanned with it.

These missing cheques are the batch's *shortfall*. An *answer* says what became of some of them:
they are in another batch, a recount was lower, or the search is given up. A lower recount and
giving up both *write the cheques off*. A repeat's *twin* is the other scan of the same cheque.
"""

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
    """Refuse unless the person may write cheques off, by a lower recount or by giving up.

    Both answers end the search, so the four-eyes rule applies to them. The batch must have been
    approved, because until then a recount simply changes the batch's count.
    """
    check_account_for(person, batch)
    was_never_approved = batch.version == 0
    if was_never_approved:
        raise Refused("not_approved")
    check_right(person, Right.APPROVE)
    if four_eyes.blocks_approval_by(person, batch):
        raise Forbidden("four_eyes_on_the_count")


def batches_to_name(batch: Batch) -> QuerySet[Batch]:
    """Return the batches that an answer may name as holding this batch's missing cheques.

    Any later batch may be named. An earlier batch may be named if this batch repeats some of its
    cheques, because this batch's count may have included those repeats.
    """
    twin_batches = _repeats_set_aside(batch).values("decision__twin__batch")
    others = Batch.objects.not_void().filter(Q(pk__gt=batch.pk) | Q(pk__in=twin_batches))
    has_cheques_not_set_aside = Q(entry_count__gt=F("set_aside_count"))
    return others.exclude(pk=batch.pk).filter(has_cheques_not_set_aside)


def _repeats_set_aside(batch: Batch) -> QuerySet[Entry]:
    return batch.entries.decided().filter(decision__twin__isnull=False)


def _room_in(named: Batch, batch: Batch) -> int:
    """Return how many more of the batch's missing cheques the named batch could hold."""
    # A batch's `arrivals` are the answers that name it as holding missing cheques.
    answers = named.arrivals.exclude(batch__state=State.VOID)
    is_earlier_batch = named.pk < batch.pk
    if is_earlier_batch:
        # An earlier batch can hold only the cheques that `batch` repeats.
        capacity = _repeats_set_aside(batch).filter(decision__twin__batch=named).count()
        answers = answers.filter(batch=batch)
    else:
        # A later batch's cheques are shared among the answers of all the batches before it.
        capacity = named.entry_count - named.set_aside_count
        answers = answers.filter(batch__lt=named.pk)
    already_claimed = int(answers.aggregate(cheques=Sum("cheques", default=0))["cheques"])
    return max(0, capacity - already_claimed)


def counted_before_in(batch: Batch) -> Batch | None:
    """Return an earlier batch whose cheques, counted again here, explain the whole shortfall."""
    missing = batch.paper_sum.missing
    if not missing:
        return None
    for earlier in batches_to_name(batch).filter(pk__lt=batch.pk).order_by("pk"):
        if _room_in(earlier, batch) == missing:
            return earlier
    return None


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
    """Say what became of some missing cheques, which takes them off the unresolved list."""
    is_in_another_batch = whereabouts == Whereabouts.OTHER_BATCH
    if not is_in_another_batch:
        found_in = None
    data = {
        "whereabouts": whereabouts,
        "cheques": cheques,
        "found_in": found_in.pk if found_in else None,
    }
    reason = reason.strip()
    with attempt(actor, Step.ACCOUNT_FOR, Right.REVIEW, batch=batch), chain.atomic():
        batch = lock(batch)
        if carried_out(revision, actor, Action.ACCOUNTED_FOR, batch=batch, data=data):
            return
        missing = batch.paper_sum.missing
        check_revision(revision, missing=missing)
        if is_in_another_batch:
            check_account_for(actor, batch)
        else:
            check_write_off(actor, batch)
        if not 0 < cheques <= missing:
            raise Refused("not_so_many_missing", missing=missing)
        if is_in_another_batch:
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
    """Record the person as having worked on the batch, if the batch has never been approved.

    Until the first approval, an answer changes what the approver is asked.
    """
    was_never_approved = batch.version == 0
    if was_never_approved:
        batch.worked_on_by.add(actor)
        batch.save_revision()


def check_withdraw_answer(person: Person, answer: ShortfallAnswer) -> None:
    check_right(person, Right.REVIEW)
    if answer.batch.is_void:
        raise Refused("batch_void")


def withdraw_answer(actor: Person, *, batch: Batch, event_id: int) -> None:
    """Put the answer's cheques back on the unresolved list. Do nothing if the answer is gone."""
    with attempt(actor, Step.ACCOUNT_FOR, Right.REVIEW, batch=batch), chain.atomic():
        batch = lock(batch)
        if answer := batch.shortfall_answers.filter(event=event_id).first():
            check_withdraw_answer(actor, answer)
            data = {"event": answer.event_id, "cheques": answer.cheques}
            trail.record(actor, Action.ANSWER_WITHDRAWN, batch=batch, data=data)
            answer.delete()
            _count_as_work(actor, batch)
