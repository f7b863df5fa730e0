"""Cheques that the bank would not post. Each is sent again, or is returned to its customer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from scans.common import chain, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock_with_batch, unerased
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Entry, Person, Rejection, Right, Sending, Step
from scans.sending import forgotten, holdings, rejected_numbers
from scans.sending.holdings import SentAs


class Recorder:
    """Records rejections of some cheques of one batch, in the same few queries for each."""

    def __init__(self, batch: Batch, positions: Iterable[int]) -> None:
        entries = batch.entries.filter(position__in=positions).with_steps().with_rejections()
        self.entries = {entry.position: entry for entry in entries}
        self.held, self.is_kept_back = holdings.of(batch), bool(forgotten.waiting_for(batch))
        self.recorded: list[Rejection] = []
        self.sent_to_paper = 0  # Cheques of new batches, for the same accounts.

    def check(self, position: int, file: Sending | None = None) -> SentAs:
        """Return the line that can be rejected: that file's, or else the last that was sent."""
        if self.is_kept_back:
            raise Refused("batch_kept_back")
        entry = self.entries.get(position)
        if not entry or not (sent := self.held.sent_as(entry, file)):
            raise Refused("line_not_sent")
        if not sent.line.isdigit():
            raise Refused("line_has_no_account")
        just_now = [each for each in self.recorded if each.entry == entry]
        if any(_is_about(each, sent) for each in (*entry.rejections.all(), *just_now)):
            raise Refused("already_rejected")
        return sent

    def may_be_outdated(self, sent: SentAs, is_file_named: bool) -> bool:
        """Whether a forgotten file may have answered a rejection that is now entered again."""
        if any(file.vouched_by_id and file.pk >= sent.sending.pk for file in self.held.files):
            return True
        is_recovered = sent.sending.was_forgotten and not sent.sending.is_whole_report
        return is_recovered and not is_file_named

    def record(self, actor: Person, position: int, sent: SentAs, reason: str) -> None:
        entry, reason = self.entries[position], require_reason(reason, "no_reason_for_rejection")
        event = trail.record(
            actor,
            Action.REJECTED,
            entry=entry,
            report=sent.sending.report,
            data={"file": sent.sending.file},
            comment=reason,
        )
        rejection = Rejection(entry=entry, sending=sent.sending, number=sent.line, event=event)
        rejection.save()
        self.recorded.append(rejection)


def _is_about(rejection: Rejection, sent: SentAs) -> bool:
    """After a restore, the desk may hold two sendings for one line of the bank's."""
    if rejection.sending_id == sent.sending.pk:
        return True
    return rejection.number == sent.line and (rejection.is_open or bool(rejection.returned_id))


@contextmanager
def recording(actor: Person, batch: Batch, positions: Iterable[int]) -> Iterator[Recorder]:
    """One transaction, at whose end all that follows from its rejections is done once."""
    with chain.atomic():
        locked = rejected_numbers.lock_with_new_batches(batch)
        batch = unerased(locked[batch.pk])
        recorder = Recorder(batch, positions)
        yield recorder
        if recorder.recorded:
            holdings.recount(batch)
            recorder.sent_to_paper = rejected_numbers.follow_up(actor, recorder.recorded, locked)


class Rejectable(NamedTuple):
    line: str
    sending: Sending
    may_be_outdated: bool


def rejectable(entry: Entry) -> Rejectable:
    """The line that the bank was last sent for this cheque, unless that cannot be rejected."""
    recorder = Recorder(entry.batch, [entry.position])
    sent = recorder.check(entry.position)
    return Rejectable(*sent, recorder.may_be_outdated(sent, is_file_named=False))


def reject(
    actor: Person,
    *,
    entry: Entry,
    reason: str,
    is_still_unposted: bool = False,
    revision: Revision = None,
) -> None:
    """Record that the bank rejected the number that it was last sent for this cheque."""
    with (
        attempt(actor, Step.RECORD_REJECTION, Right.REVIEW, entry=entry),
        recording(actor, entry.batch, [entry.position]) as recorder,
    ):
        if carried_out(revision, actor, Action.REJECTED, entry=entry, comment=reason.strip()):
            return
        sent = recorder.check(entry.position)
        check_revision(revision, sent_in=sent.sending.file)
        if recorder.may_be_outdated(sent, is_file_named=False) and not is_still_unposted:
            raise Refused("rejection_may_be_outdated")
        recorder.record(actor, entry.position, sent, reason)


def check_return(person: Person, rejection: Rejection) -> None:
    check_right(person, Right.REVIEW)
    if not rejection.is_open:
        raise Refused("no_longer_listed")
    if rejection.is_being_corrected:
        raise Refused("being_corrected")


def return_to_customer(
    actor: Person, *, entry: Entry, rejection: int, revision: Revision = None
) -> None:
    """Take the cheque off the list for good. No report changes, as the bank has posted nothing."""
    with attempt(actor, Step.END_REJECTION, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        if carried_out(revision, actor, Action.RETURNED, entry=entry):
            return
        found = _find(entry, rejection)
        check_return(actor, found)
        if forgotten.waiting_for(entry.batch):
            raise Refused("batch_kept_back")
        found.returned = trail.record(actor, Action.RETURNED, entry=entry)
        found.save()
        holdings.recount(entry.batch)


def check_withdraw_rejection(person: Person, rejection: Rejection) -> None:
    check_right(person, Right.REVIEW)
    if rejection.returned_id:
        raise Refused("cheque_returned")
    if not rejection.is_open:
        raise Refused("no_longer_listed")


def withdraw(
    actor: Person, *, entry: Entry, rejection: int, reason: str, revision: Revision = None
) -> None:
    """Take back a rejection that was recorded by mistake. The trail keeps both steps."""
    with attempt(actor, Step.END_REJECTION, entry=entry), chain.atomic():
        entry, reason = lock_with_batch(entry), require_reason(reason, "no_reason_for_withdrawing")
        if carried_out(revision, actor, Action.REJECTION_WITHDRAWN, entry=entry, comment=reason):
            return
        found = _find(entry, rejection)
        check_withdraw_rejection(actor, found)
        found.delete()
        holdings.recount(entry.batch)
        rejected_numbers.drop_outdated_alerts()
        trail.record(actor, Action.REJECTION_WITHDRAWN, entry=entry, comment=reason)


def _find(entry: Entry, pk: int) -> Rejection:
    found: Rejection | None = entry.rejections.filter(pk=pk).first()
    if found is None:
        raise Refused("no_longer_listed")
    return found


def answered_by_keying(entry: Entry, number: str) -> Rejection | None:
    """The rejection whose line goes to the bank again, if this number is keyed and approved."""
    if not entry.batch.open_rejection_count or entry.line_in(entry.batch.version) != number:
        return None
    rejection: Rejection | None = entry.rejections.open().filter(number=number).last()
    return rejection
