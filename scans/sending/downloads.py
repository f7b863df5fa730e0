"""Downloads of approved reports.

A file is *due* if it holds approved lines that are to go to the bank now. A download of such a file
counts as sending it. Any other download is labelled as a copy, unless the person who sent a file
asks for that same file again.
"""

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
    """A batch that was chosen for a zip, but is not in it."""

    batch: int
    name: str
    code: str  # This is the code of the refusal that says why the batch is left out.


class Download(NamedTuple):
    """Several files in one zip."""

    files: list[ReportFile]
    left_out: list[LeftOut]
    zip: Zip | None  # This is the stored record, or None if the download sent none of the files.

    @property
    def is_copy(self) -> bool:
        return bool(self.files) and all(file.is_copy for file in self.files)


def sends_by_downloading(person: Person) -> bool:
    """Whether this person's downloads are for the bank. An auditor only looks."""
    return person.may(Right.REVIEW) and not Desk.current().sends_by_export


def would_send(person: Person, report: Report) -> bool:
    """Whether the person's download of this report would count as sending it."""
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

    A file that was already sent is labelled as a copy, unless its sender passes `again`. The button
    that sends a file always passes `again`, and the file's name as `shown_name`. So a second press
    gets the same file and no other.
    """
    step = Step.DOWNLOAD_CHANGES if changes else Step.DOWNLOAD
    with attempt(actor, step, Right.READ, batch=batch), chain.atomic():
        report = approved_report(lock(batch), version)
        file = sendings.file_of(report)
        is_whole_report = file.baseline is None
        # The bank's file is either a whole report or only changed lines. A person who asks for the
        # other kind always gets a copy.
        if changes and is_whole_report:
            earlier = Report.objects.of(batch, report.version - 1)
            if earlier is None:
                raise Refused("no_changed_lines")
            file = file.copy_of_changes(earlier)
        elif not changes and not is_whole_report:
            file = file.copy_of_report()
        elif as_copy:
            file = file.copy()
        elif would_send(actor, report):
            sendings.send(actor, file)
            return file
        else:
            is_sender_asking_again = again and _has_sent(actor, file, shown_name)
            if not is_sender_asking_again:
                file = file.copy()
        _record_download(actor, file, in_zip=False)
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
    """Whether the person sent exactly this file by download, and nobody doubts that it arrived."""
    if not person.may(Right.REVIEW):
        return False
    if shown_name and shown_name != file.name:
        return False
    # Only an export has a folder.
    own_downloads = Sending.objects.filter(
        report=file.report, person=person, folder="", said_not_received_by=None
    )
    return own_downloads.filter(file=file.name, sha256=file.sha256).exists()


def download_sent(actor: Person, *, sending: Sending) -> ReportFile:
    """Return a file that was sent. Nothing is sent again."""
    batch = sending.report.batch
    with attempt(actor, Step.DOWNLOAD, Right.READ, batch=batch), chain.atomic():
        lock(batch)
        return _hand_out_again(actor, sending, in_zip=False)


def _hand_out_again(actor: Person, sending: Sending, in_zip: bool) -> ReportFile:
    """Return the file of an earlier sending. Anyone but its sender gets it as a copy."""
    file = ReportFile.of(sending)
    if not _has_sent(actor, file):
        file = file.copy()
    _record_download(actor, file, in_zip)
    return file


def download_unsent(actor: Person) -> Download | None:
    """Send every file that is due, if there is any."""
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), chain.atomic():
        locked = [lock(batch) for batch in sendings.queue()]
        # A colleague may have sent some of the batches while this step waited for their locks.
        due = [batch for batch in locked if not batch.is_sent]
        if not due:
            return None
        return _download_together(actor, [(batch, None) for batch in due])


def download_together(actor: Person, *, chosen: Iterable[tuple[Batch, int | None]]) -> Download:
    """Return the files of these batches as one zip, and send each file that is due.

    `chosen` pairs each batch with a version, or with None for its latest version. A file that was
    sent before comes as a copy. A batch that is not approved is left out, with the reason.
    """
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), chain.atomic():
        locked = []
        # Locking in the order of the ids avoids deadlocks.
        for batch, version in sorted(chosen, key=lambda choice: choice[0].pk):
            # `lock` refuses an erased batch, but such a batch must only be left out of the zip.
            if not batch.erased_at:
                batch = lock(batch)
            locked.append((batch, version))
        return _download_together(actor, locked)


def _download_together(actor: Person, locked: list[tuple[Batch, int | None]]) -> Download:
    left_out = []
    reports = []
    for batch, version in locked:
        if code := _why_left_out(batch, version):
            left_out.append(LeftOut(batch.pk, batch.name, code))
        else:
            reports.append(approved_report(batch))
    if not reports:
        raise Refused("no_report_to_download")

    files = []
    zip: Zip | None = None
    for report in reports:
        file = sendings.file_of(report)
        if would_send(actor, report):
            if zip is None:
                zip = Zip.objects.create(person=actor, left_out=left_out)
            sendings.send(actor, file, zip=zip)
        else:
            file = file.copy()
            _record_download(actor, file, in_zip=True)
        files.append(file)
    return Download(files, left_out, zip)


def download_again(actor: Person, *, zip: Zip) -> Download:
    """Return the files that were sent in this zip. Nothing is sent again."""
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), chain.atomic():
        files = []
        left_out = [LeftOut(*stored) for stored in zip.left_out]
        for sending in zip.sendings.select_related("report__batch").order_by("pk"):
            batch = sending.report.batch
            if batch.erased_at:
                left_out.append(LeftOut(batch.pk, batch.name, "batch_erased"))
            elif sending.said_not_received_by_id:
                # This file's lines may be sent again in a new file, and must not go twice.
                left_out.append(LeftOut(batch.pk, batch.name, "left_out_not_received"))
            else:
                files.append(_hand_out_again(actor, sending, in_zip=True))
        return Download(files, left_out, zip)


def approved_report(batch: Batch, version: int | None = None) -> Report:
    """Return that version of the report, or else the latest. Refuse if there is none to give."""
    if batch.is_void:
        raise Refused("void_has_no_report")
    report: Report | None = Report.objects.of(batch, version)
    if report is None:
        raise Refused("no_such_report")
    return report


def _why_left_out(batch: Batch, version: int | None) -> str:
    """Return the code of the refusal that keeps this version out of a zip, or "" if none does."""
    if batch.is_void:
        return "batch_void"
    if batch.erased_at:
        return "batch_erased"
    if not batch.is_approved:
        return "left_out_amending" if batch.is_being_amended else "left_out_draft"
    if version is not None and version != batch.version:
        return "left_out_superseded"
    return ""


def _record_download(actor: Person, file: ReportFile, in_zip: bool) -> None:
    """Record a download that sent nothing."""
    data = {"file": file.name, "in_zip": in_zip, "sent": False}
    trail.record(actor, sendings.download_action(file), report=file.report, data=data)
