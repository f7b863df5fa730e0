"""Downloads of approved reports. One either sends its file to the bank, or is labelled a copy."""

from collections.abc import Iterable
from typing import NamedTuple

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.models import Batch, Desk, Person, Report, Right, Sending, Step, Zip
from scans.sending import sendings
from scans.sending.report_files import ReportFile


class LeftOut(NamedTuple):
    batch: int
    name: str
    code: str  # Of the refusal that says why.


class Download(NamedTuple):
    """Several files in one zip."""

    files: list[ReportFile]
    left_out: list[LeftOut]
    zip: Zip | None  # If it sent any of them.

    @property
    def is_copy(self) -> bool:
        return bool(self.files) and all(file.is_copy for file in self.files)


def sends_by_downloading(person: Person) -> bool:
    """Whether this person's downloads are for the bank. An auditor only looks."""
    return person.may(Right.REVIEW) and not Desk.current().sends_by_export


def would_send(person: Person, report: Report) -> bool:
    return sends_by_downloading(person) and sendings.is_due(report)


def download(
    actor: Person,
    *,
    batch: Batch,
    version: int | None = None,
    changes: bool = False,
    as_copy: bool = False,
    again: bool = False,
    shown_name: str = "",
) -> ReportFile:
    """Return a version's report or its changed lines. If that file is due, this sends it.

    After that, only its sender gets it unlabelled, by asking for it `again`. The button that sends
    it always does, with the `shown_name`, so that a second press gets the same file and no other.
    """
    step = Step.DOWNLOAD_CHANGES if changes else Step.DOWNLOAD
    with attempt(actor, step, Right.READ, batch=batch), chain.atomic():
        report = approved_report(lock(batch), version)
        file = sendings.file_of(report)
        if changes and not file.baseline:
            if not (earlier := Report.objects.of(batch, report.version - 1)):
                raise Refused("no_changed_lines")
            file = file.copy_of_changes(earlier)
        elif not changes and file.baseline:
            file = file.copy_of_report()
        elif not as_copy and would_send(actor, report):
            sendings.send(actor, file)
            return file
        elif as_copy or not (again and _has_sent(actor, file, shown_name)):
            file = file.copy()
        _record(actor, file, in_zip=False)
        return file


def download_due(actor: Person, *, batch: Batch) -> ReportFile | None:
    """Send the batch's file, if one is due. It never gives a copy."""
    with attempt(actor, Step.DOWNLOAD, Right.REVIEW, batch=batch), chain.atomic():
        report = approved_report(lock(batch))
        if not would_send(actor, report):
            return None
        file = sendings.file_of(report)
        sendings.send(actor, file)
        return file


def _has_sent(person: Person, file: ReportFile, shown_name: str = "") -> bool:
    """Whether the person sent these very bytes by download, and nobody says that they are lost."""
    if not person.may(Right.REVIEW) or shown_name not in ("", file.name):
        return False
    own = Sending.objects.filter(
        report=file.report, person=person, folder="", said_not_received_by=None
    )
    return own.filter(file=file.name, sha256=file.sha256).exists()


def download_sent(actor: Person, *, sending: Sending) -> ReportFile:
    """Return a file that was sent. It sends nothing anew."""
    batch = sending.report.batch
    with attempt(actor, Step.DOWNLOAD, Right.READ, batch=batch), chain.atomic():
        lock(batch)
        return _sent_again(actor, sending, in_zip=False)


def _sent_again(actor: Person, sending: Sending, in_zip: bool) -> ReportFile:
    file = ReportFile.of(sending)
    if not _has_sent(actor, file):
        file = file.copy()
    _record(actor, file, in_zip)
    return file


def download_unsent(actor: Person) -> Download | None:
    """Send every file that is due, if there is any."""
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), chain.atomic():
        due = [batch for batch in map(lock, sendings.queue()) if not batch.is_sent]
        return _download_together(actor, [(batch, None) for batch in due]) if due else None


def download_together(actor: Person, *, chosen: Iterable[tuple[Batch, int | None]]) -> Download:
    """Send what is due of these batches, each in a version or else its latest.

    One that was sent before comes as a copy. One that is not approved is left out, with the reason.
    """
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), chain.atomic():
        in_order = sorted(chosen, key=lambda each: each[0].pk)
        locked = [(each if each.erased_at else lock(each), version) for each, version in in_order]
        return _download_together(actor, locked)


def _download_together(actor: Person, locked: list[tuple[Batch, int | None]]) -> Download:
    left_out, reports = [], []
    for batch, version in locked:
        if code := _why_left_out(batch, version):
            left_out.append(LeftOut(batch.pk, batch.name, code))
        else:
            reports.append(approved_report(batch))
    if not reports:
        raise Refused("no_report_to_download")
    files, zip = [], None
    for report in reports:
        file = sendings.file_of(report)
        if would_send(actor, report):
            zip = zip or Zip.objects.create(person=actor, left_out=left_out)
            sendings.send(actor, file, zip=zip)
        else:
            file = file.copy()
            _record(actor, file, in_zip=True)
        files.append(file)
    return Download(files, left_out, zip)


def download_again(actor: Person, *, zip: Zip) -> Download:
    """Return the files that a zip sent. It sends nothing anew."""
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), chain.atomic():
        download = Download([], [LeftOut(*each) for each in zip.left_out], zip)
        for sending in zip.sendings.select_related("report__batch").order_by("pk"):
            batch = sending.report.batch
            # One that is said not to be received may go again by itself, and must not go twice.
            if batch.erased_at or sending.said_not_received_by_id:
                code = "batch_erased" if batch.erased_at else "left_out_not_received"
                download.left_out.append(LeftOut(batch.pk, batch.name, code))
                continue
            download.files.append(_sent_again(actor, sending, in_zip=True))
        return download


def approved_report(batch: Batch, version: int | None = None) -> Report:
    """Return that version of the report, or else the latest. Refuse if there is none to give."""
    if batch.is_void:
        raise Refused("void_has_no_report")
    report: Report | None = Report.objects.of(batch, version)
    if report is None:
        raise Refused("no_such_report")
    return report


def _why_left_out(batch: Batch, version: int | None) -> str:
    if batch.is_void or batch.erased_at:
        return "batch_void" if batch.is_void else "batch_erased"
    if not batch.is_approved:
        return "left_out_amending" if batch.is_being_amended else "left_out_draft"
    return "" if version in (None, batch.version) else "left_out_superseded"


def _record(actor: Person, file: ReportFile, in_zip: bool) -> None:
    data = {"file": file.name, "in_zip": in_zip, "sent": False}
    trail.record(actor, sendings.download_action(file), report=file.report, data=data)
