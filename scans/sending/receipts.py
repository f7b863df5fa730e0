"""What people say of a file that was sent: that the bank has it, or that it never arrived."""

from pathlib import Path

from scans.common import chain, trail
from scans.common.errors import Forbidden, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.models import Action, Batch, Event, Person, Receipt, Right, Sending, Step
from scans.sending import journal, sendings


def check_hand_on(person: Person, sending: Sending) -> None:
    check_right(person, Right.REVIEW)
    if sending.doubted_by:
        raise Refused("already_doubted", person=sending.doubted_by.username)
    if not sending.finished:
        raise Refused("export_under_way")


def hand_on(actor: Person, *, sending: Sending) -> None:
    """Record that the bank has a file which its system does not collect."""
    batch = sending.report.batch
    with attempt(actor, Step.SETTLE_DOUBT, batch=batch), chain.atomic():
        lock(batch)
        check_hand_on(actor, sending := Sending.objects.for_display().get(pk=sending.pk))
        if not sending.handed_on:
            sending.handed_on = True
            sending.save()
            _record(actor, Action.HANDED_ON, sending)


def check_doubt_receipt(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    of_batch = sendings.standing(sending.report.batch)
    doubted = of_batch.exclude(doubted_by=None).first() or sending
    if doubted.doubted_by:
        raise Refused("already_doubted", person=doubted.doubted_by.username)
    if of_batch.filter(finished=False).exists():
        raise Refused("export_under_way")


def doubt_receipt(actor: Person, *, sending: Sending, reason: str) -> Sending:
    """Record that the bank did not receive this file. The batch's later files rest on it.

    Under four eyes, its report returns to the queue only once a second person has confirmed that.
    """
    batch, places = sending.report.batch, _places(sending)
    with attempt(actor, Step.DOUBT_RECEIPT, batch=batch), chain.atomic():
        batch, sending = lock(batch), Sending.objects.for_display().get(pk=sending.pk)
        if (sending.doubted_by, sending.doubt) == (actor, reason.strip()):
            return sending
        check_doubt_receipt(actor, sending)
        sending.doubt = require_reason(reason, "no_reason_for_not_received")
        sending.doubted_by = actor
        if batch.is_under_four_eyes:
            sending.receipt, sending.doubted_in_folder = Receipt.DOUBTED, bool(places[sending.pk])
            sending.save()
            _record(actor, Action.RECEIPT_DOUBTED, sending)
        else:
            _return_to_queue(actor, batch, sending, places)
        return Sending.objects.for_display().get(pk=sending.pk)


def check_drop_doubt(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    if not sending.is_doubted:
        raise Refused("not_doubted")


def check_confirm_doubt(person: Person, sending: Sending) -> None:
    check_drop_doubt(person, sending)
    if person == sending.doubted_by:
        raise Forbidden("own_doubt")


def settle_doubt(actor: Person, *, sending: Sending, was_received: bool) -> None:
    """Confirm that the bank did not receive the sending, or say that it has it after all."""
    batch, places = sending.report.batch, _places(sending)
    action = Action.RECEIPT_AFFIRMED if was_received else Action.NOT_RECEIVED
    with attempt(actor, Step.SETTLE_DOUBT, batch=batch), chain.atomic():
        batch, sending = lock(batch), Sending.objects.for_display().get(pk=sending.pk)
        if not sending.is_doubted and trail.just_did(actor, action, report=sending.report):
            return
        if was_received:
            check_drop_doubt(actor, sending)
            affirm(actor, batch, sending)
        else:
            check_confirm_doubt(actor, sending)
            sending.confirmed_by = actor
            _return_to_queue(actor, batch, sending, places)


def affirm(actor: Person, batch: Batch, sending: Sending) -> Event:
    """The bank has it after all. The batch's lock is held."""
    sending.doubt, sending.doubted_by, sending.confirmed_by = "", None, None
    sending.receipt, sending.doubted_in_folder, sending.handed_on = Receipt.ASSUMED, False, True
    sending.save()
    sendings.update_queue(batch)
    return _record(actor, Action.RECEIPT_AFFIRMED, sending)


def _places(sending: Sending) -> dict[int, bool | None]:
    """Whether each of the batch's files lies in the export folder, as far as this server can see.

    It is asked before the transaction, as a share can hang.
    """
    return {
        each.pk: journal.holds(Path(each.folder), each.path) if each.is_export else False
        for each in Sending.objects.filter(report__batch=sending.report.batch_id)
    }


def _return_to_queue(
    actor: Person, batch: Batch, lost: Sending, places: dict[int, bool | None]
) -> None:
    for sending in (*sendings.standing(batch).filter(pk__gt=lost.pk), lost):
        sending.receipt, sending.handed_on = Receipt.NOT_RECEIVED, True
        sending.doubt, sending.doubted_by = lost.doubt, lost.doubted_by
        sending.confirmed_by = lost.confirmed_by
        place = places.get(sending.pk) if sending.is_export else False
        sending.doubted_in_folder |= bool(place)
        sending.finished = place is False and not sending.doubted_in_folder
        sending.save()
        _record(actor, Action.NOT_RECEIVED, sending)
    sendings.update_queue(batch)


def _record(actor: Person, action: Action, sending: Sending) -> Event:
    chain.add(sending.pk, "receipt")
    data = {"version": sending.report.version, "route": sending.route, "file": sending.file}
    return trail.record(actor, action, report=sending.report, data=data, comment=sending.doubt)
