"""What people say of a file that was sent: that the bank has it, or that it never arrived.

A `Sending` is one such file. It is either a *whole report*, or only the lines that a correction has
changed. A file is *lost* once it is settled that the bank did not receive it. Its lines are then
*due*, which means that they have to be sent. A sending's *receipt* says whether the file arrived,
and is sealed in the hash chain after each change of state here.
"""

from pathlib import Path

from scans.common import chain, trail
from scans.common.errors import Forbidden, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out
from scans.models import Action, Batch, Event, Person, Rejection, Right, Sending, SendingState, Step
from scans.sending import holdings, journal, recovering, sendings


def check_hand_on(person: Person, sending: Sending) -> None:
    check_right(person, Right.REVIEW)
    if sending.said_not_received_by:
        raise Refused("already_doubted", person=sending.said_not_received_by.username)
    if sending.is_being_delivered:
        raise Refused("export_under_way")


def hand_on(actor: Person, *, sending: Sending) -> None:
    """Record that a person has given the bank a file that the bank's system does not collect."""
    with attempt(actor, Step.SETTLE_RECEIPT, batch=sending.report.batch), chain.atomic():
        sending = _locked(sending)
        check_hand_on(actor, sending)
        if sending.is_to_hand_on:
            _change_state(actor, sending, SendingState.AT_BANK, Action.HANDED_ON)


def check_say_not_received(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    files_not_lost = sendings.standing(sending.report.batch)
    # Refuse if somebody has already said of this file that it was not received. Refuse too if
    # another file of the batch is in question, as only one file can be in question at a time.
    disputed = files_not_lost.said_not_received().first() or sending
    if disputed.said_not_received_by:
        raise Refused("already_doubted", person=disputed.said_not_received_by.username)
    if files_not_lost.awaiting_export().exists():
        raise Refused("export_under_way")
    _check_not_answered(sending)


def _check_not_answered(sending: Sending) -> None:
    """Refuse if the bank has rejected a line of the file, and so must have received the file."""
    if rejection := Rejection.objects.filter(sending__in=_lost_with(sending)).first():
        raise Refused("file_answered", file=rejection.sending.file)


def _lost_with(lost: Sending) -> list[Sending]:
    """Return this file, and the later files that are lost together with it.

    A file of changed lines is useless without its whole report, so it is lost with that report.
    """
    files = [lost]
    if lost.is_whole_report:
        for later in sendings.standing(lost.report.batch).filter(pk__gt=lost.pk):
            if later.is_whole_report:
                break
            files.append(later)
    return files


def say_not_received(
    actor: Person, *, sending: Sending, reason: str, revision: Revision = None
) -> None:
    """Record that the bank did not receive this file.

    Under four eyes, the file's lines are due again only once a second person has confirmed this.
    """
    batch = sending.report.batch
    ids_in_folder = _ids_in_folder(batch)
    with attempt(actor, Step.SAY_NOT_RECEIVED, batch=batch), chain.atomic():
        sending = _locked(sending)
        reason = require_reason(reason, "no_reason_for_not_received")
        needs_confirming = sending.report.batch.is_under_four_eyes
        action = Action.SAID_NOT_RECEIVED if needs_confirming else Action.NOT_RECEIVED
        if carried_out(
            revision, actor, action, report=sending.report, data__file=sending.file, comment=reason
        ):
            return
        check_say_not_received(actor, sending)
        sending.why_not_received = reason
        sending.said_not_received_by = actor
        if not needs_confirming:
            _count_as_lost(actor, sending, ids_in_folder)
        elif sending.pk in ids_in_folder:
            _change_state(actor, sending, SendingState.SAID_NOT_RECEIVED_IN_FOLDER, action)
        else:
            _change_state(actor, sending, SendingState.SAID_NOT_RECEIVED, action)


def check_say_received(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    if sending.state == SendingState.REPLACED:
        raise Refused("already_sent_again", file=sending.file)
    if not sending.said_not_received_by:
        raise Refused("not_doubted")
    bank_has_a_whole_report = sending.report.batch.sent_count > 0
    if not sending.is_whole_report and not bank_has_a_whole_report:
        raise Refused("report_not_at_bank")


def check_confirm_not_received(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    if not sending.is_said_not_received:
        raise Refused("already_confirmed" if sending.was_not_received else "not_doubted")
    if person == sending.said_not_received_by:
        raise Forbidden("own_doubt")
    _check_not_answered(sending)


def settle_receipt(
    actor: Person, *, sending: Sending, was_received: bool, revision: Revision = None
) -> None:
    """Confirm that the bank did not receive the file, or say that the bank has it after all.

    Once the file's lines have been sent again, nobody can say any more that the bank has the file.
    """
    batch = sending.report.batch
    ids_in_folder = _ids_in_folder(batch)
    action = Action.RECEIPT_AFFIRMED if was_received else Action.NOT_RECEIVED
    with attempt(actor, Step.SETTLE_RECEIPT, batch=batch), chain.atomic():
        sending = _locked(sending)
        if carried_out(revision, actor, action, report=sending.report, data__file=sending.file):
            return
        if was_received:
            check_say_received(actor, sending)
            affirm(actor, sending)
        else:
            check_confirm_not_received(actor, sending)
            sending.confirmed_by = actor
            _count_as_lost(actor, sending, ids_in_folder)


def affirm(actor: Person, sending: Sending) -> Event:
    """Record that the bank has the file after all. The caller holds the batch's lock."""
    sending.why_not_received = ""
    sending.said_not_received_by = None
    sending.confirmed_by = None
    event = _change_state(actor, sending, SendingState.AT_BANK, Action.RECEIPT_AFFIRMED)
    holdings.recount(sending.report.batch)
    recovering.recover(actor, sending.report.batch)
    return event


def _ids_in_folder(batch: Batch) -> set[int]:
    """Return the ids of the batch's sendings whose file this server can see in the export folder.

    Call this function before the transaction begins, because a network share can hang.
    """
    exported = Sending.objects.filter(report__batch=batch).exclude(folder="")
    return {
        sending.pk
        for sending in exported
        if journal.can_see_file(Path(sending.folder), sending.path)
    }


def _count_as_lost(actor: Person, lost: Sending, ids_in_folder: set[int]) -> None:
    """Record that the bank lacks this file and those lost with it, so their lines are due again.

    A file that may still be in the export folder is marked for `taking_back.py` to remove.
    """
    for sending in _lost_with(lost):
        sending.why_not_received = lost.why_not_received
        sending.said_not_received_by = lost.said_not_received_by
        sending.confirmed_by = lost.confirmed_by
        was_seen_in_folder = sending.state == SendingState.SAID_NOT_RECEIVED_IN_FOLDER
        if sending.pk in ids_in_folder or was_seen_in_folder:
            _change_state(actor, sending, SendingState.TO_TAKE_BACK, Action.NOT_RECEIVED)
        else:
            _change_state(actor, sending, SendingState.NOT_RECEIVED, Action.NOT_RECEIVED)
    holdings.recount(lost.report.batch)
    recovering.recover(actor, lost.report.batch)


def _locked(sending: Sending) -> Sending:
    """Lock the sending's batch, and return a fresh copy of the sending."""
    lock(sending.report.batch)
    fresh: Sending = Sending.objects.for_display().get(pk=sending.pk)
    return fresh


def _change_state(actor: Person, sending: Sending, state: SendingState, action: Action) -> Event:
    """Save the sending in its new state, and record the event."""
    sending.state = state
    sending.save()
    chain.add(sending.pk, "receipt")
    data = {"version": sending.report.version, "route": sending.route, "file": sending.file}
    return trail.record(
        actor, action, report=sending.report, data=data, comment=sending.why_not_received
    )
