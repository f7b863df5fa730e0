"""Downloads of approved reports. One either sends its report to the bank, or is labelled a copy."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from scans.common import trail
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.models import Action, Batch, Desk, Person, Report, Right, Route, Step, Zip
from scans.sending import sendings
from scans.sending.report_files import ReportFiles

# A browser drops the answer to a first press, so the second must get the same zip.
SECOND_PRESS_WITHIN = timedelta(minutes=1)


@dataclass
class Download:
    """Several reports in one zip."""

    reports: list[ReportFiles] = field(default_factory=list)
    left_out: list[tuple[Batch, Refused]] = field(default_factory=list)
    zip: Zip | None = None  # If it sent any of them.
    is_copy: bool = False


def sends_by_downloading(person: Person) -> bool:
    """Whether this person's downloads are for the bank. An auditor only looks."""
    return person.may(Right.REVIEW) and not Desk.current().sends_by_export


def files_for(person: Person, report: Report, as_copy: bool = False) -> ReportFiles:
    """What the person would get by downloading the report now.

    Only the one who sends a report can have it unlabelled, so that two people do not both post it.
    """
    held = sendings.latest(report.batch)
    is_held_back = (
        report.is_superseded or not report.batch.is_approved or (held and held.is_doubted)
    )
    if as_copy or is_held_back or not sends_by_downloading(person):
        is_copy = True
    elif held and report.batch.is_sent:
        is_copy = held.is_export or held.person != person or held.report != report
    else:
        is_copy = False
    return ReportFiles(report, sendings.baseline_of(report), is_copy)


def download(
    actor: Person, *, batch: Batch, version: int | None = None, as_copy: bool = False
) -> ReportFiles:
    """Return that version of the report, or else the latest, and record that the person has it."""
    with attempt(actor, Step.DOWNLOAD, Right.READ, batch=batch), transaction.atomic():
        files = files_for(actor, approved_report(lock(batch), version), as_copy)
        _hand_over(actor, files, Action.DOWNLOADED, files.name)
        return files


def download_changes(
    actor: Person, *, batch: Batch, version: int, as_copy: bool = False
) -> ReportFiles:
    """Return an amended report, and record that the person has its changed lines."""
    with attempt(actor, Step.DOWNLOAD_CHANGES, Right.READ, batch=batch), transaction.atomic():
        files = files_for(actor, approved_report(lock(batch), version), as_copy)
        if files.compared_with() is None:
            raise Refused("no_changed_lines")
        if files.baseline is None:  # The bank has nothing to change. It needs the whole report.
            files = replace(files, is_copy=True)
        _hand_over(actor, files, Action.TOOK_CHANGES, files.changes_name)
        return files


def download_unsent(actor: Person) -> Download:
    """Return every report that waits to be sent, and record that the person has them."""
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), transaction.atomic():
        batches = [batch for batch in map(lock, sendings.queue()) if not batch.is_sent]
        lately = Zip.objects.filter(person=actor, at__gt=timezone.now() - SECOND_PRESS_WITHIN)
        if not batches and (zip := lately.last()):
            return download_again(actor, zip=zip)
        return _download_together(actor, batches)


def download_together(actor: Person, *, batches: Iterable[Batch]) -> Download:
    """Return these batches' reports, and record that the person has them.

    One that was sent before comes as a copy. One that is not approved is left out, with the reason.
    """
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), transaction.atomic():
        return _download_together(actor, map(lock, sorted(batches, key=lambda batch: batch.pk)))


def _download_together(actor: Person, locked: Iterable[Batch]) -> Download:
    download = Download()
    for batch in locked:
        if not batch.is_approved:
            download.left_out.append((batch, _why_not_approved(batch)))
            continue
        files = files_for(actor, approved_report(batch))
        if batch.is_sent:
            files = replace(files, is_copy=True)
        if not files.is_copy and download.zip is None:
            download.zip = Zip.objects.create(person=actor)
        _hand_over(actor, files, Action.DOWNLOADED, files.name, download)
        download.reports.append(files)
    if not download.reports:
        raise Refused("no_report_to_download")
    download.is_copy = download.zip is None
    return download


def download_again(actor: Person, *, zip: Zip) -> Download:
    """Return the files that a zip sent. It sends nothing anew."""
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), transaction.atomic():
        download = Download(zip=zip, is_copy=actor != zip.person or not sends_by_downloading(actor))
        for sending in zip.sendings.select_related("report__batch").order_by("pk"):
            if sending.doubted_by_id:  # It may go again by itself, and must not go twice.
                download.left_out.append((sending.report.batch, Refused("left_out_not_received")))
                continue
            files = replace(ReportFiles.of(sending), is_copy=download.is_copy)
            download.reports.append(files)
            data = {"file": files.name, "in_zip": True, "sent": False}
            trail.record(actor, Action.DOWNLOADED, report=files.report, data=data)
        return download


def approved_report(batch: Batch, version: int | None = None) -> Report:
    """Return that version of the report, or else the latest. Refuse if there is none to give."""
    if batch.is_void:
        raise Refused("void_has_no_report")
    report: Report | None = Report.objects.of(batch, version)
    if report is None:
        raise Refused("no_such_report")
    return report


def _why_not_approved(batch: Batch) -> Refused:
    if batch.is_void:
        return Refused("batch_void")
    return Refused("left_out_amending") if batch.is_being_amended else Refused("left_out_draft")


def _hand_over(
    actor: Person, files: ReportFiles, action: Action, name: str, together: Download | None = None
) -> None:
    sends = not files.is_copy and not files.report.batch.is_sent
    if sends:
        sendings.record(actor, files, Route.DOWNLOAD, zip=together.zip if together else None)
    data = {"file": name, "in_zip": together is not None, "sent": sends}
    trail.record(actor, action, report=files.report, data=data)
