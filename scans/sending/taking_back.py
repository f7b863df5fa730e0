"""Removing a lost file from the export folder, before its lines are sent again.

A file is *lost* if the bank did not receive it. To *take it back* is to remove it from the folder,
so that the bank cannot collect it later. The file is first renamed to a hidden name, and is deleted
only once the removal is recorded. If the process is killed in between, the hidden file shows that
the bank did not collect it.

The folder's *journal* is a file that records what was written to the folder and taken back. Unlike
the database, the journal is not affected when the desk is restored from a backup.
"""

from scans.common import chain, trail
from scans.common.errors import Problem
from scans.common.locks import lock
from scans.intake import alerts
from scans.models import Action, ForgottenFile, Person, Sending, SendingState
from scans.sending import receipts
from scans.sending.journal import Journal, key_of


def take_back(actor: Person, sending: Sending, journal: Journal) -> None:
    """Remove the file from the folder, or record that the bank has collected it after all.

    The folder is checked even if the sending is not marked `TO_TAKE_BACK`, because the server that
    recorded the loss may have been unable to see the folder.
    """
    path = journal.folder / sending.path
    hidden = path.with_name(f".{path.name}.back")
    # After a restore, the file may already be taken back, or a later file may have its name.
    was_done_before = journal.has_taken_back(sending) or _was_sent_again(sending)
    is_in_folder = not was_done_before and path.exists()
    has_work = sending.is_to_take_back or is_in_folder or hidden.exists()
    if not has_work:
        return

    if not was_done_before:
        try:
            path.replace(hidden)
        except FileNotFoundError:
            # Either the bank has collected the file, or a killed export has already hidden it, or
            # the network share is gone. `check_still_there` refuses if the share is gone.
            journal.check_still_there()
    is_taken_back = hidden.exists()
    if is_taken_back:
        journal.append({"taken_back": key_of(sending.at, sending.file)})

    with chain.atomic():
        lock(sending.report.batch)
        sending = Sending.objects.for_display().get(pk=sending.pk)
        if is_taken_back:
            trail.record(actor, Action.TOOK_BACK, report=sending.report, data={"path": str(path)})
        if sending.is_to_take_back:
            was_collected = not is_taken_back and not was_done_before
            _settle(actor, sending, was_collected)
    hidden.unlink(missing_ok=True)


def _was_sent_again(sending: Sending) -> bool:
    """Whether a later file has the same name. Files that a restore has forgotten count too."""
    later = Sending.objects.standing().filter(report__batch=sending.report.batch, pk__gt=sending.pk)
    if later.filter(file=sending.file).exists():
        return True
    return ForgottenFile.objects.waiting().filter(file=sending.file).exists()


def _settle(actor: Person, sending: Sending, was_collected: bool) -> None:
    """Record whether the bank has the file in the end."""
    batch = sending.report.batch
    # The bank can use a file of changed lines only if it has the whole report.
    bank_has_a_whole_report = batch.sent_count > 0
    can_bank_use_it = sending.is_whole_report or bank_has_a_whole_report
    if was_collected and can_bank_use_it:
        event = receipts.affirm(actor, sending)
        problem = Problem("collected_after_all", file=sending.file)
        alerts.add(("collected", event.pk), problem, batch=batch)
    else:
        sending.state = SendingState.NOT_RECEIVED
        sending.save(update_fields=["state"])
