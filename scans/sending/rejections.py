"""Cheques that the bank would not post. Each is sent again, or is returned to its customer.

A *line* is a cheque's line in a file that was sent, and a *sending* is the record of that file. A
file is *forgotten* if it was sent after the backup from which the desk was restored. Its batch is
*kept back* until the desk learns the file's lines, or an administrator *vouches* for them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from scans.common import chain, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock_with_batch, unerased
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Entry, Event, Person, Rejection, Right, Sending, Step
from scans.sending import forgotten, holdings, rejected_numbers
from scans.sending.holdings import Holdings, SentAs


class Checker:
    """Checks whether lines of one batch can be rejected, without a query for each line."""

    def __init__(self, held: Holdings, positions: Iterable[int] | None = None) -> None:
        """Load the rejections of the cheques at these `positions`, or else of the whole batch."""
        self.held = held
        self.is_kept_back = bool(forgotten.waiting_for(held.batch))
        if positions is None:
            known = Rejection.objects.filter(sending__report__batch=held.batch)
        else:
            entries = held.batch.entries.filter(position__in=positions)
            known = Rejection.objects.filter(entry__in=entries)
        self.rejections: dict[int, list[Rejection]] = defaultdict(list)
        rejection: Any
        for rejection in known.with_state().annotate(position=F("entry__position")):
            self.rejections[rejection.position].append(rejection)

    def check(self, position: int, sent: SentAs | None) -> SentAs:
        """Return `sent`, or refuse if that line cannot be rejected."""
        if self.is_kept_back:
            raise Refused("batch_kept_back")
        if sent is None:
            raise Refused("line_not_sent")
        if not sent.line.isdigit():  # The line ends in ERR or ILL.
            raise Refused("line_has_no_account")
        if any(_is_about(rejection, sent) for rejection in self.rejections[position]):
            raise Refused("already_rejected")
        return sent

    def may_be_outdated(self, sent: SentAs, is_file_named: bool) -> bool:
        """Whether a forgotten file may have sent the cheque again since the bank rejected it.

        After a restore, a person may enter such an old rejection a second time. Recording it could
        get the cheque posted twice. `is_file_named` says whether the rejection names the file that
        it is about.
        """
        files_since = [file for file in self.held.files if file.pk >= sent.sending.pk]
        if any(file.vouched_by_id for file in files_since):
            return True
        is_in_forgotten_changes = sent.sending.was_forgotten and not sent.sending.is_whole_report
        return is_in_forgotten_changes and not is_file_named

    def check_is_not_outdated(self, sent: SentAs, is_file_named: bool) -> None:
        if self.may_be_outdated(sent, is_file_named):
            raise Refused("rejection_may_be_outdated")


class Recorder:
    """Collects rejections of some cheques of one batch, which `recording` then stores."""

    def __init__(self, batch: Batch, positions: Collection[int]) -> None:
        entries = batch.entries.filter(position__in=positions).with_history()
        self.entries = {entry.position: entry for entry in entries}
        self.checker = Checker(holdings.of(batch), positions)
        self.recorded: list[Rejection] = []
        # This counts the cheques that need the paper because these rejections name their account.
        # They are all in *new* batches, which have never been approved.
        self.sent_to_paper = 0

    def check(self, position: int, file: Sending | None = None) -> SentAs:
        """Return the cheque's line, or refuse if that line cannot be rejected.

        The line is taken from `file`. Without `file`, it is the cheque's last line that was sent.
        """
        entry = self.entries.get(position)
        sent = self.checker.held.sent_as(entry, file) if entry else None
        return self.checker.check(position, sent)

    def record(self, actor: Person, position: int, sent: SentAs, reason: str, **data: str) -> None:
        """Collect a rejection of this line. `data` goes into its event."""
        entry = self.entries[position]
        event = Event(
            actor=actor,
            action=Action.REJECTED,
            batch_id=entry.batch_id,
            entry=entry,
            report=sent.sending.report,
            data={"file": sent.sending.file, **data},
            comment=require_reason(reason, "no_reason_for_rejection"),
        )
        rejection = Rejection(entry=entry, sending=sent.sending, number=sent.line, event=event)
        self.recorded.append(rejection)
        self.checker.rejections[position].append(rejection)


def _is_about(rejection: Rejection, sent: SentAs) -> bool:
    """Whether the rejection is of this very line."""
    if rejection.sending_id == sent.sending.pk:
        return True
    # After a restore, the desk may hold two sendings for a line that the bank got once. So a
    # rejection of the same account counts too, if it is still open or its cheque was returned.
    if rejection.number != sent.line:
        return False
    return rejection.is_open or bool(rejection.returned_id)


@contextmanager
def recording(actor: Person, batch: Batch, positions: Collection[int]) -> Iterator[Recorder]:
    """Yield a `Recorder` in a transaction. After the block, store and follow up its rejections."""
    with chain.atomic():
        locked_by_id = rejected_numbers.lock_with_new_batches(batch)
        batch = unerased(locked_by_id[batch.pk])
        recorder = Recorder(batch, positions)
        yield recorder
        if recorder.recorded:
            trail.record_all([rejection.event for rejection in recorder.recorded])
            Rejection.objects.bulk_create(recorder.recorded)
            holdings.recount(batch)
            recorder.sent_to_paper = rejected_numbers.follow_up(
                actor, recorder.recorded, locked_by_id
            )


class Rejectable(NamedTuple):
    line: str
    sending: Sending
    may_be_outdated: bool


def rejectable(entry: Entry) -> Rejectable:
    """Return the cheque's last line that was sent, or refuse if that cannot be rejected."""
    recorder = Recorder(entry.batch, [entry.position])
    sent = recorder.check(entry.position)
    may_be_outdated = recorder.checker.may_be_outdated(sent, is_file_named=False)
    return Rejectable(sent.line, sent.sending, may_be_outdated)


def reject(
    actor: Person,
    *,
    entry: Entry,
    reason: str,
    is_still_unposted: bool = False,
    revision: Revision = None,
) -> None:
    """Record that the bank rejected this cheque's last line that was sent.

    With `is_still_unposted`, the person confirms a rejection that may be outdated.
    """
    with (
        attempt(actor, Step.RECORD_REJECTION, Right.REVIEW, entry=entry),
        recording(actor, entry.batch, [entry.position]) as recorder,
    ):
        if carried_out(revision, actor, Action.REJECTED, entry=entry, comment=reason.strip()):
            return
        sent = recorder.check(entry.position)
        check_revision(revision, sent_in=sent.sending.file)
        if not is_still_unposted:
            recorder.checker.check_is_not_outdated(sent, is_file_named=False)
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
    """Record that the cheque went back to its customer, which ends its rejection for good.

    The report stays as it is, because the bank has posted nothing for the cheque.
    """
    with attempt(actor, Step.END_REJECTION, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        if carried_out(revision, actor, Action.RETURNED, entry=entry):
            return
        found = _get_rejection(entry, rejection)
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
        entry = lock_with_batch(entry)
        reason = require_reason(reason, "no_reason_for_withdrawing")
        if carried_out(revision, actor, Action.REJECTION_WITHDRAWN, entry=entry, comment=reason):
            return
        found = _get_rejection(entry, rejection)
        check_withdraw_rejection(actor, found)
        delete_mistaken(actor, entry.batch, Rejection.objects.filter(pk=found.pk), reason)


def delete_mistaken(
    actor: Person, batch: Batch, mistaken: QuerySet[Rejection], reason: str, **data: str
) -> None:
    """Delete these rejections of one batch, and record that each was withdrawn.

    The caller holds the batch's lock. `data` goes into each event.
    """
    rows = list(mistaken.order_by("pk").values_list("pk", "entry", "event"))
    Rejection.objects.filter(pk__in=[pk for pk, _entry_id, _event_id in rows]).delete()
    holdings.recount(batch)
    rejected_numbers.drop_outdated_alerts()
    events = [
        Event(
            actor=actor,
            action=Action.REJECTION_WITHDRAWN,
            batch=batch,
            entry_id=entry_id,
            data={**data, "rejection": event_id},
            comment=reason,
        )
        for _pk, entry_id, event_id in rows
    ]
    trail.record_all(events)


def _get_rejection(entry: Entry, pk: int) -> Rejection:
    found: Rejection | None = entry.rejections.filter(pk=pk).first()
    if found is None:
        raise Refused("no_longer_listed")
    return found


def rejection_presented_again(entry: Entry, number: str) -> Rejection | None:
    """Return the rejection whose line would go to the bank again if this number were keyed."""
    if entry.batch.open_rejection_count == 0:
        return None
    approved_line = entry.line_in(entry.batch.version)
    if approved_line != number:
        return None
    rejection: Rejection | None = entry.rejections.open().filter(number=number).last()
    return rejection
