"""What the bank holds, what is due, and the one function that records a sending."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.models import Action, Batch, Desk, Person, Receipt, Report, Route, Sending, Zip
from scans.sending.report_files import ReportFile


def queue() -> QuerySet[Batch]:
    """The batches with a file to send. One waits while the fate of an earlier file is open."""
    unsettled = Sending.objects.filter(
        Q(receipt=Receipt.DOUBTED) | Q(finished=False), report__batch=OuterRef("pk")
    )
    return Batch.objects.unsent().exclude(Exists(unsettled)).order_by("pk")


def is_due(report: Report) -> bool:
    return not report.is_superseded and queue().filter(pk=report.batch_id).exists()


def standing(batch: Batch) -> QuerySet[Sending]:
    """The batch's sendings that the bank has, oldest first."""
    return Sending.objects.standing().filter(report__batch=batch).for_display().order_by("pk")


def latest(batch: Batch) -> Sending | None:
    """The sending that gave the bank what it holds of this batch."""
    return standing(batch).last() if batch.version else None


def was_ever_sent(batch: Batch) -> bool:
    """Whether any version left for the bank, even one that is said not to have arrived."""
    return batch.version > 0 and Sending.objects.filter(report__batch=batch).exists()


def file_of(report: Report) -> ReportFile:
    """The file that this version went as, or else would go as."""
    held = standing(report.batch).filter(report__version__lte=report.version).last()
    if held and held.report == report:
        return ReportFile(report, held.baseline, held.file)
    return ReportFile.due(report, held)


def check_not_restored() -> None:
    if Desk.current().is_restored:
        raise Refused("desk_restored")


def send(actor: Person, file: ReportFile, *, zip: Zip | None = None, folder: str = "") -> Sending:
    """Record that the file goes to the bank: by export if to a folder, or else by download.

    The caller holds the batch's lock, and has seen that the file is due.
    """
    check_not_restored()
    is_collected = not file.baseline or Desk.current().bank_collects_amended
    sending: Sending = Sending.objects.create(
        report=file.report,
        baseline=file.baseline,
        file=file.name,
        sha256=file.sha256,
        route=Route.EXPORT if folder else Route.DOWNLOAD,
        person=actor,
        zip=zip,
        folder=folder,
        finished=not folder,
        handed_on=not folder or is_collected,
    )
    chain.add(sending.pk, "sending", "receipt")
    update_queue(file.report.batch)
    data: dict[str, object] = {"file": sending.file, "sha256": sending.sha256}
    if folder:
        action, data = Action.EXPORTED, data | {"path": f"{folder}/{sending.path}"}
    else:
        action, data = download_action(file), data | {"in_zip": bool(zip), "sent": True}
    trail.record(actor, action, report=file.report, data=data)
    return sending


def download_action(file: ReportFile) -> Action:
    return Action.TOOK_CHANGES if file.baseline else Action.DOWNLOADED


def update_queue(batch: Batch) -> None:
    """Work out which version the bank holds. One with the very same lines need not be sent."""
    held = latest(batch)
    alike = batch.reports.filter(sha256=held.report.sha256 if held else "")
    is_current = alike.filter(version=batch.version).exists()
    batch.fetched_version = batch.version if is_current else held.report.version if held else 0
    batch.save(update_fields=["fetched_version"])
