"""Which batches have a file to send, and the one function that stores a sending."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.decoder.report import Change
from scans.lib.bulk import insert_rows
from scans.models import (
    Action,
    Batch,
    Desk,
    Person,
    Report,
    Route,
    Sending,
    SendingState,
    SentLine,
    Zip,
)
from scans.models.sendings import (
    AWAITING_EXPORT,
    AWAITING_REPLACEMENT,
    SAID_NOT_RECEIVED,
    SendingQuerySet,
)
from scans.repeats import disagreements
from scans.sending import forgotten, holdings
from scans.sending.report_files import ReportFile

# Release 3 let a report be lost after the bank had rejected lines of it, which cannot both be true.
_ANSWERED_BUT_NOT_RECEIVED = Q(sent_count=0, rejected_count__gt=0)


def queue() -> QuerySet[Batch]:
    """The batches with a file to send.

    One waits while the fate of an earlier file is open, or a second scan contradicts its report.
    """
    unsettled = Sending.objects.filter(state__in=(*SAID_NOT_RECEIVED, *AWAITING_EXPORT))
    waiting = Q(pk__in=unsettled.values("report__batch")) | _ANSWERED_BUT_NOT_RECEIVED
    kept_back = Q(pk__in=[batch.pk for batch in forgotten.kept_back()])
    needs_paper = Q(pk__in=disagreements.unsent_batches())
    return Batch.objects.unsent().exclude(waiting | kept_back | needs_paper).order_by("pk")


def is_due(report: Report) -> bool:
    return not report.is_superseded and queue().filter(pk=report.batch_id).exists()


def standing(batch: Batch) -> SendingQuerySet:
    """The batch's sendings that the bank has, oldest first."""
    of_batch: SendingQuerySet = Sending.objects.standing().filter(report__batch=batch)
    return of_batch.for_display().order_by("pk")


def latest(batch: Batch) -> Sending | None:
    """The last file that the bank got of this batch."""
    return standing(batch).last() if batch.version else None


def was_ever_sent(batch: Batch) -> bool:
    """Whether any version left for the bank, even one that is said not to have arrived."""
    has_left = batch.version > 0 and Sending.objects.filter(report__batch=batch).exists()
    return has_left or bool(forgotten.waiting_for(batch))


def file_of(report: Report) -> ReportFile:
    """The file that this version is to go as, or else went as, or else would have gone as."""
    if report.batch.due_count and not report.is_superseded:
        return ReportFile.due(report, holdings.of(report.batch))
    # Changed lines that were recovered after a restore need not be those of their version.
    sent = standing(report.batch).exclude(person=None, baseline__isnull=False)
    held = sent.filter(report__version__lte=report.version).last()
    if held is None:
        return ReportFile(report, None, f"{report.stem}.txt")
    if held.report == report:
        return ReportFile.of(held)
    name = f"{report.stem}-amendment-changes.csv"
    return ReportFile(report, held.report, name, report.changes_from(held.report))


def check_not_restored() -> None:
    if Desk.current().is_restored:
        raise Refused("desk_restored")


def send(actor: Person, file: ReportFile, *, zip: Zip | None = None, folder: str = "") -> Sending:
    """Record that the file goes to the bank: by export if to a folder, or else by download.

    The caller holds the batch's lock, and has seen that the file is due.
    """
    check_not_restored()
    _check_has_no_returned_cheque(file)
    sending = Sending(
        report=file.report,
        baseline=file.baseline,
        file=file.name,
        sha256=file.sha256,
        route=Route.EXPORT if folder else Route.DOWNLOAD,
        person=actor,
        zip=zip,
        folder=folder,
        state=SendingState.DELIVERING if folder else SendingState.AT_BANK,
    )
    store(file.report.batch, sending, file.changes)
    data: dict[str, object] = {"file": sending.file, "sha256": sending.sha256}
    if folder:
        action, data = Action.EXPORTED, data | {"path": f"{folder}/{sending.path}"}
    else:
        action, data = download_action(file), data | {"in_zip": bool(zip), "sent": True}
    trail.record(actor, action, report=file.report, data=data)
    return sending


def _check_has_no_returned_cheque(file: ReportFile) -> None:
    returned = holdings.of(file.report.batch).returned
    if file.baseline:
        returned &= {change.position for change in file.changes}
    if returned:
        raise Refused("returned_cheque_in_file", position=min(returned))


def store(batch: Batch, sending: Sending, lines: Sequence[Change]) -> None:
    """The new file takes the place of any that was lost. The batch's lock is held."""
    lost = Sending.objects.filter(report__batch=batch, state__in=AWAITING_REPLACEMENT)
    lost.update(state=SendingState.REPLACED)
    sending.save()
    insert_rows(SentLine, ("sending_id", *Change._fields), [(sending.pk, *each) for each in lines])
    chain.add(sending.pk, "sending", "receipt")
    holdings.recount(batch)


def state_once_in_folder(sending: Sending) -> SendingState:
    is_collected = sending.is_whole_report or Desk.current().bank_collects_amended
    return SendingState.AT_BANK if is_collected else SendingState.TO_HAND_ON


def takes_a_person(sending: Sending) -> bool:
    """Whether somebody has yet to hand the file on, now or once its export is finished."""
    if sending.is_being_delivered:
        return state_once_in_folder(sending) == SendingState.TO_HAND_ON
    return sending.is_to_hand_on


def download_action(file: ReportFile) -> Action:
    return Action.TOOK_CHANGES if file.baseline else Action.DOWNLOADED
