"""Taking a file that was not received out of the export folder, before its lines go again.

The file is first given a hidden name, which shows after a kill that the bank did not take it.
"""

from scans.common import chain, trail
from scans.common.errors import Problem
from scans.common.locks import lock
from scans.intake import alerts
from scans.models import Action, ForgottenFile, Person, Sending, SendingState
from scans.sending import receipts
from scans.sending.journal import Journal, key_of


def take_back(actor: Person, sending: Sending, journal: Journal) -> None:
    """It also looks for a file that the server which recorded the loss could not see."""
    path = journal.folder / sending.path
    hidden = path.with_name(f".{path.name}.back")
    # After a restore, the journal may know that this was done, and the name may be a later file's.
    is_done = journal.has_taken_back(sending) or _was_sent_again(sending)
    is_there = not is_done and path.exists()
    if not (sending.is_to_take_back or is_there or hidden.exists()):
        return
    if not is_done:
        try:
            path.replace(hidden)
        except FileNotFoundError:
            journal.check_still_there()
    if was_taken := hidden.exists():
        journal.append({"taken_back": key_of(sending.at, sending.file)})
    with chain.atomic():
        lock(sending.report.batch)
        sending = Sending.objects.for_display().get(pk=sending.pk)
        if was_taken:
            trail.record(actor, Action.TOOK_BACK, report=sending.report, data={"path": str(path)})
        if sending.is_to_take_back:
            _finish(actor, sending, was_collected=not (was_taken or is_done))
    hidden.unlink(missing_ok=True)


def _was_sent_again(sending: Sending) -> bool:
    later = Sending.objects.standing().filter(report__batch=sending.report.batch, pk__gt=sending.pk)
    forgotten = ForgottenFile.objects.waiting()
    return any(each.filter(file=sending.file).exists() for each in (later, forgotten))


def _finish(actor: Person, sending: Sending, was_collected: bool) -> None:
    batch = sending.report.batch
    is_of_use = sending.is_whole_report or batch.sent_count > 0
    if was_collected and is_of_use:
        event = receipts.affirm(actor, sending)
        late = Problem("collected_after_all", file=sending.file)
        alerts.add(("collected", event.pk), late, batch=batch)
    else:
        sending.state = SendingState.NOT_RECEIVED
        sending.save(update_fields=["state"])
