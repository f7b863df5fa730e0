"""Files that leave the desk. Their names are ours, never a user's text."""

import io
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone, translation
from django.utils.http import content_disposition_header

from scans.decoder import simulator
from scans.lib.spreadsheet import csv_lines
from scans.models import Right, Zip
from scans.views.common import DeskRequest, allow, get_batch
from scans.workflow import audit, delivery

TEXT = "text/plain; charset=us-ascii"
CSV = "text/csv; charset=utf-8"
LEFT_OUT = "left-out.csv"


def attachment_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    return HttpResponse(content, content_type, headers=attachment_headers(name))


def reports_zip(download: delivery.Download) -> HttpResponse:
    members = {path: data for files in download.reports for path, data in files.by_path().items()}
    if download.left_out:
        with translation.override(settings.LANGUAGE_CODE):
            rows = [(batch.pk, batch.name, str(why)) for batch, why in download.left_out]
        members[LEFT_OUT] = b"".join(csv_lines(("batch", "file", "why"), rows))
    made = timezone.localtime(download.zip.at if download.zip else None)
    archive = io.BytesIO()
    with ZipFile(archive, "w") as reports:
        for path, data in members.items():
            # With the time of the sending, so that the same zip again has the same bytes.
            reports.writestr(ZipInfo(path, made.timetuple()[:6]), data, ZIP_DEFLATED)
    labels = "-copy" * download.is_copy + "-incomplete" * bool(download.left_out)
    name = f"reports-{made:%Y-%m-%d-%H%M%S}{labels}.zip"
    response = attachment(name, archive.getvalue(), "application/zip")
    if download.zip:
        response["Content-Location"] = download.zip.get_absolute_url()
    return response


@allow(GET=Right.READ)
def send_report(request: DeskRequest, pk: int, version: int | None = None) -> HttpResponse:
    files = delivery.download(
        request.user, batch=get_batch(pk), version=version, as_copy="copy" in request.GET
    )
    return attachment(files.name, files.content, TEXT)


@allow(GET=Right.READ)
def send_changes(request: DeskRequest, pk: int, version: int) -> HttpResponse:
    files = delivery.download_changes(
        request.user, batch=get_batch(pk), version=version, as_copy="copy" in request.GET
    )
    return attachment(files.changes_name, files.changes_csv(), CSV)


@allow(GET=Right.READ)
def send_evidence(request: DeskRequest, pk: int, version: int | None = None) -> FileResponse:
    report = audit.download_evidence(request.user, batch=get_batch(pk), version=version)
    name = f"{report.stem}-evidence.zip"
    return FileResponse(audit.evidence_pack(report), as_attachment=True, filename=name)


@allow(POST=Right.READ)
def send_unsent(request: DeskRequest) -> HttpResponse:
    return reports_zip(delivery.download_unsent(request.user))


@allow(GET=Right.READ)
def send_zip_again(request: DeskRequest, zip_id: int) -> HttpResponse:
    return reports_zip(delivery.download_again(request.user, zip=get_object_or_404(Zip, pk=zip_id)))


@allow(GET=Right.READ)
def send_sample(request: DeskRequest) -> HttpResponse:
    return attachment("sample.txt", simulator.simulate(40, seed=3), TEXT)
