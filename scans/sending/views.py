"""Downloads, what went to the bank, and what did not arrive there."""

import io
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from scans.common.forms import ReasonForm
from scans.common.views import CSV, TEXT, DeskRequest, allow, attachment, cleaned, get_batch
from scans.lib.paging import paginate
from scans.lib.spreadsheet import csv_lines
from scans.models import Alert, Batch, Desk, Event, Person, Right, Sending, Zip
from scans.sending import downloads, sendings
from scans.sending.forms import ReceiptForm

PAGE = 50


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    queue = sendings.queue()
    unsent = queue.count()
    context = {
        "page": paginate(Sending.objects.for_display(), "-pk", request.GET, PAGE),
        "queue": queue[:PAGE],
        "unsent": unsent,
        "may_send": unsent > 0 and downloads.sends_by_downloading(request.user),
        "sends_by_export": Desk.current().sends_by_export,
    }
    return render(request, "sending/sent.html", context)


@allow(POST=Right.APPROVE)
def doubt_receipt(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    sending, data = _get_sending(pk, sending_id), cleaned(ReasonForm, request.POST)
    if sendings.doubt_receipt(request.user, sending=sending, **data).was_not_received:
        messages.success(request, _("The report is to be sent again."))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def settle_doubt(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    data = cleaned(ReceiptForm, request.POST)
    sendings.settle_doubt(request.user, sending=_get_sending(pk, sending_id), **data)
    stays, returns = _("The report counts as sent."), _("The report is to be sent again.")
    messages.success(request, stays if data["was_received"] else returns)
    return redirect("batch", pk)


def _get_sending(pk: int, sending_id: int) -> Sending:
    return get_object_or_404(Sending.objects.for_display(), pk=sending_id, report__batch=pk)


LEFT_OUT = "left-out.csv"


def reports_zip(download: downloads.Download) -> HttpResponse:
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
    return attachment(name, archive.getvalue(), "application/zip")


@allow(GET=Right.READ)
def send_report(request: DeskRequest, pk: int, version: int | None = None) -> HttpResponse:
    files = downloads.download(
        request.user, batch=get_batch(pk), version=version, as_copy="copy" in request.GET
    )
    return attachment(files.name, files.content, TEXT)


@allow(GET=Right.READ)
def send_changes(request: DeskRequest, pk: int, version: int) -> HttpResponse:
    files = downloads.download_changes(
        request.user, batch=get_batch(pk), version=version, as_copy="copy" in request.GET
    )
    return attachment(files.changes_name, files.changes_csv(), CSV)


@allow(POST=Right.READ)
def send_unsent(request: DeskRequest) -> HttpResponse:
    return reports_zip(downloads.download_unsent(request.user))


@allow(GET=Right.READ)
def send_zip_again(request: DeskRequest, zip_id: int) -> HttpResponse:
    return reports_zip(
        downloads.download_again(request.user, zip=get_object_or_404(Zip, pk=zip_id))
    )


def reports_context(person: Person, batch: Batch) -> dict[str, Any]:
    if not batch.version:
        return {}
    reports = list(
        batch.reports.newest_first().prefetch_related(
            Prefetch("sendings", Sending.objects.for_display().order_by("pk")),
            Prefetch("events", Event.objects.approvals(), "approvals"),
        )
    )
    held = sendings.latest(batch)
    return {
        "reports": reports,
        "files": downloads.files_for(person, reports[0]) if batch.is_approved else None,
        "held": held,
        "alerts": Alert.objects.open().filter(batch=batch, path=""),
        "sends_by_export": Desk.current().sends_by_export,
    }
