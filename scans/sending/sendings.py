"""Which batches have a file to send, and the one function that stores a sending.

A *sending* is one file's trip to the bank. The file is a whole report, or only the lines that have
changed since an earlier version, which is the file's *baseline*. A batch's `version` is that of its
latest report, and is 0 until the batch has a report.

A file is *forgotten* if it was sent after the backup from which the desk was later restored.
"""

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
    SAID_NOT_RECEIVED_STATES,
    SendingQuerySet,
)
from scans.repeats import disagreements
from scans.sending import forgotten, holdings
from scans.sending.report_files import ReportFile

# A desk that was upgraded from an earlier release can have a batch whose records contradict each
# other: the bank holds none of the batch's lines, yet has rejected some of them. Such a batch is
# not sent again.
_ANSWERED_BUT_NOT_RECEIVED = Q(sent_count=0, rejected_count__gt=0)


def queue() -> QuerySet[Batch]:
    """Return the batches that have a file to send now.

    A batch is left out while nobody knows whether the bank has its earlier file, while a restore
    keeps the batch back, and while a second scan contradicts its report.
    """
    unsettled = Sending.objects.filter(state__in=(*SAID_NOT_RECEIVED_STATES, *AWAITING_EXPORT))
    waiting = Q(pk__in=unsettled.values("report__batch")) | _ANSWERED_BUT_NOT_RECEIVED
    kept_back = Q(pk__in=[batch.pk for batch in forgotten.kept_back()])
    contradicted = Q(pk__in=disagreements.batch_ids_awaiting_paper())
    return Batch.objects.unsent().exclude(waiting | kept_back | contradicted).order_by("pk")


def is_due(report: Report) -> bool:
    return not report.is_superseded and queue().filter(pk=report.batch_id).exists()


def standing(batch: Batch) -> SendingQuerySet:
    """Return the batch's sendings that the bank has, oldest first."""
    of_batch: SendingQuerySet = Sending.objects.standing().filter(report__batch=batch)
    return of_batch.for_display().order_by("pk")


def latest(batch: Batch) -> Sending | None:
    """Return the last file that the bank got of this batch."""
    return standing(batch).last() if batch.version else None


def was_ever_sent(batch: Batch) -> bool:
    """Whether any version left for the bank, even one that is said not to have arrived."""
    has_left = batch.version > 0 and Sending.objects.filter(report__batch=batch).exists()
    # A forgotten file has left too, but has no `Sending` until the desk knows the file's lines.
    return has_left or bool(forgotten.waiting_for(batch))


def file_of(report: Report) -> ReportFile:
    """Return this version's file for the bank.

    That is the file that is due, or else the one that was sent. For a version that was never sent,
    it is the file that would have gone.
    """
    if report.batch.due_count and not report.is_superseded:
        return ReportFile.due(report, holdings.of(report.batch))
    # A sending has no `person` if it was recovered from a forgotten file. If such a sending holds
    # only changed lines, it is left out, because those lines may differ from its report's lines.
    sent = standing(report.batch).exclude(person=None, baseline__isnull=False)
    last_sent = sent.filter(report__version__lte=report.version).last()
    if last_sent is None:
        return ReportFile(report, baseline=None, name=f"{report.stem}.txt")
    if last_sent.report == report:
        return ReportFile.of(last_sent)
    return ReportFile(
        report,
        baseline=last_sent.report,
        name=f"{report.stem}-amendment-changes.csv",
        changes=report.changes_from(last_sent.report),
    )


def check_not_restored() -> None:
    if Desk.current().is_restored:
        raise Refused("desk_restored")


def send(actor: Person, file: ReportFile, *, zip: Zip | None = None, folder: str = "") -> Sending:
    """Record that the file goes to the bank: by export if `folder` is given, or else by download.

    The caller holds the batch's lock, and has checked that the file is due.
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
        action = Action.EXPORTED
        data["path"] = f"{folder}/{sending.path}"
    else:
        action = download_action(file)
        data["in_zip"] = zip is not None
        data["sent"] = True  # A download that sends nothing has the same action, with False here.
    trail.record(actor, action, report=file.report, data=data)
    return sending


def _check_has_no_returned_cheque(file: ReportFile) -> None:
    """Refuse a file that has a line for a cheque that was returned to its customer."""
    returned = holdings.of(file.report.batch).returned
    if file.baseline:
        returned &= {change.position for change in file.changes}
    if returned:
        raise Refused("returned_cheque_in_file", position=min(returned))


def store(batch: Batch, sending: Sending, lines: Sequence[Change]) -> None:
    """Save the sending and its changed lines, and mark the batch's lost files as replaced.

    The caller holds the batch's lock.
    """
    lost = Sending.objects.filter(report__batch=batch, state__in=AWAITING_REPLACEMENT)
    lost.update(state=SendingState.REPLACED)
    sending.save()
    rows = [(sending.pk, *change) for change in lines]
    insert_rows(SentLine, ("sending_id", *Change._fields), rows)
    # The chain gets a link for the sending, and a link for its receipt: whether the file arrived.
    chain.add(sending.pk, "sending", "receipt")
    holdings.recount(batch)


def state_once_in_folder(sending: Sending) -> SendingState:
    """Return the state that a sending has once its file is in the export folder.

    The bank always collects a whole report, but may not collect files of changed lines. A person
    then has to *hand the file on*, which means taking it to the bank.
    """
    is_collected = sending.is_whole_report or Desk.current().bank_collects_amended
    return SendingState.AT_BANK if is_collected else SendingState.TO_HAND_ON


def needs_handing_on(sending: Sending) -> bool:
    """Whether somebody has yet to hand the file on, now or once its export is finished."""
    if sending.is_being_delivered:
        return state_once_in_folder(sending) == SendingState.TO_HAND_ON
    return sending.is_to_hand_on


def download_action(file: ReportFile) -> Action:
    """Return the action under which the trail records a download of this file."""
    return Action.TOOK_CHANGES if file.baseline else Action.DOWNLOADED
