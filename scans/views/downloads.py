"""Files that leave the desk. Their names are ours, never a user's text."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import FileResponse, HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from scans.decoder import simulator
from scans.models import Batch, Right
from scans.views.common import DeskRequest, allow, get_batch
from scans.workflow import audit, delivery

TEXT = "text/plain; charset=us-ascii"
CSV = "text/csv; charset=utf-8"


def attachment_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    return HttpResponse(content, content_type, headers=attachment_headers(name))


def reports_zip(files: dict[str, bytes]) -> HttpResponse:
    archive = io.BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as reports:
        for name, content in files.items():
            reports.writestr(name, content)
    name = f"reports-{timezone.localtime():%Y-%m-%d-%H%M%S}.zip"
    return attachment(name, archive.getvalue(), "application/zip")


@allow(GET=Right.READ)
def send_report(request: DeskRequest, pk: int, version: int | None = None) -> HttpResponse:
    report = delivery.download(request.user, batch=get_batch(pk), version=version)
    return attachment(report.file_name, bytes(report.content), TEXT)


@allow(GET=Right.READ)
def send_changes(request: DeskRequest, pk: int, version: int) -> HttpResponse:
    report = delivery.download_changes(request.user, batch=get_batch(pk), version=version)
    return attachment(report.changes_file_name, delivery.changes_csv(report), CSV)


@allow(GET=Right.READ)
def send_evidence(request: DeskRequest, pk: int, version: int | None = None) -> FileResponse:
    report = audit.download_evidence(request.user, batch=get_batch(pk), version=version)
    name = f"{report.stem}-evidence.zip"
    return FileResponse(audit.evidence_pack(report), as_attachment=True, filename=name)


@allow(POST=Right.READ)
def send_unsent(request: DeskRequest) -> HttpResponse:
    batches = Batch.objects.unsent()
    return reports_zip(delivery.download_together(request.user, batches=batches, only_unsent=True))


@allow(GET=Right.READ)
def send_sample(request: DeskRequest) -> HttpResponse:
    return attachment("sample.txt", simulator.simulate(40, seed=3), TEXT)
