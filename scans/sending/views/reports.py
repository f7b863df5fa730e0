"""Downloads, what went to the bank, and what did not arrive there."""

import io
from datetime import date, timedelta
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from scans.common.errors import Refused
from scans.common.forms import DaysForm, ReasonPressForm
from scans.common.views import (
    CSV,
    TEXT,
    DeskRequest,
    allow,
    attachment,
    background,
    cleaned,
    get_batch,
    reload_or,
    valid,
)
from scans.lib.paging import paginate
from scans.lib.spreadsheet import csv_lines
from scans.lib.working_days import span_of
from scans.models import Alert, Batch, Desk, Event, Person, Right, Sending, Zip
from scans.sending import downloads, forgotten, holdings, journal, receipts, sendings
from scans.sending.forms import FolderForm, ReceiptForm, SentFileForm
from scans.sending.report_files import ReportFile

PAGE = 50
DAYS_SHOWN = 7


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    context = {"poll_url": reverse("sent_live", query=request.GET)}
    return render(request, "sending/sent.html", context | _sent_context(request))


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    """A download loads no page, so this is how the page moves on."""
    return render(request, "sending/sent_live.html", _sent_context(request))


def _days_shown(request: DeskRequest) -> tuple[date, date]:
    form, today = valid(DaysForm(request.GET)), timezone.localdate()
    if any(form.cleaned_data.values()):
        return form.days(today)
    return today - timedelta(days=DAYS_SHOWN - 1), today


def _sent_context(request: DeskRequest) -> dict[str, Any]:
    desk, queue = Desk.current(), sendings.queue()
    first, last = _days_shown(request)
    sent = Sending.objects.filter(at__range=span_of(first, last)).for_display()
    return {
        "desk": desk,
        "first": first,
        "last": last,
        "page": paginate(sent, "-pk", request.GET, PAGE),
        "queue": queue[:PAGE],
        "unsent": queue.count(),
        "may_send": not desk.is_restored and downloads.sends_by_downloading(request.user),
        "to_hand_on": Sending.objects.to_hand_on().for_display().order_by("pk"),
        "kept_back": forgotten.kept_back(),
        "folder_without_journal": journal.missing_from(),
    }


@allow(POST=Right.REVIEW)
def hand_on(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    receipts.hand_on(request.user, sending=_get_sending(pk, sending_id))
    messages.success(request, _("It is recorded that the bank has it."))
    return reload_or(request, redirect("sent"))


@allow(POST=Right.MANAGE)
def renew_folder(request: DeskRequest) -> HttpResponse:
    journal.renew_folder(request.user, **cleaned(FolderForm, request.POST))
    messages.success(request, _("The next export writes to that folder again."))
    return reload_or(request, redirect("sent"))


@allow(POST=Right.APPROVE)
def say_not_received(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    data = cleaned(ReasonPressForm, request.POST)
    receipts.say_not_received(request.user, sending=_get_sending(pk, sending_id), **data)
    if _get_sending(pk, sending_id).was_not_received:
        messages.success(request, _("It is recorded that the bank did not receive it."))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def settle_receipt(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    data = cleaned(ReceiptForm, request.POST)
    receipts.settle_receipt(request.user, sending=_get_sending(pk, sending_id), **data)
    if data["was_received"]:
        messages.success(request, _("It is recorded that the bank has it."))
    else:
        messages.success(request, _("It is recorded that the bank did not receive it."))
    return redirect("batch", pk)


def _get_sending(pk: int, sending_id: int) -> Sending:
    return get_object_or_404(Sending.objects.for_display(), pk=sending_id, report__batch=pk)


LEFT_OUT = "left-out.csv"


def reports_zip(download: downloads.Download) -> HttpResponse:
    members = {file.path: file.content for file in download.files}
    if download.left_out:
        with translation.override(settings.LANGUAGE_CODE):
            rows = [(pk, name, str(Refused(code))) for pk, name, code in download.left_out]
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
def send_file(
    request: DeskRequest, pk: int, version: int | None = None, changes: bool = False
) -> HttpResponse:
    if sending_id := cleaned(SentFileForm, request.GET)["sending"]:
        file = downloads.download_sent(request.user, sending=_get_sending(pk, sending_id))
    else:
        file = downloads.download(
            request.user,
            batch=get_batch(pk),
            version=version,
            changes=changes,
            as_copy="copy" in request.GET,
            again="again" in request.GET,
            shown_name=request.GET.get("again", ""),
        )
    return _as_attachment(file)


def _as_attachment(file: ReportFile) -> HttpResponse:
    return attachment(file.name, file.content, CSV if file.baseline else TEXT)


@allow(POST=Right.READ)
def send_unsent(request: DeskRequest) -> HttpResponse:
    if download := downloads.download_unsent(request.user):
        return reports_zip(download)
    messages.success(request, _("Nothing is left to send. What went last is at the top."))
    return redirect("sent")


@allow(POST=Right.REVIEW)
def send_due(request: DeskRequest, pk: int) -> HttpResponse:
    """For a list, which cannot afford to work out the name of each batch's file."""
    if file := downloads.download_due(request.user, batch=get_batch(pk)):
        return _as_attachment(file)
    messages.info(request, _("That batch has nothing to send now. What went last is at the top."))
    return redirect("sent")


@allow(GET=Right.READ)
def send_zip_again(request: DeskRequest, zip_id: int) -> HttpResponse:
    return reports_zip(
        downloads.download_again(request.user, zip=get_object_or_404(Zip, pk=zip_id))
    )


def reports_context(person: Person, batch: Batch) -> dict[str, Any]:
    context = {
        "alerts": Alert.objects.open().filter(batch=batch, path=""),
        "is_kept_back": bool(forgotten.waiting_for(batch)),
    }
    if not batch.version:
        return context
    reports = list(
        batch.reports.newest_first().prefetch_related(
            Prefetch("sendings", Sending.objects.for_display().order_by("pk")),
            Prefetch("events", Event.objects.approvals(), "approvals"),
        )
    )
    own = [sending for report in reports for sending in report.sendings.all()]
    own.sort(key=lambda sending: sending.pk)
    standing = [each for each in own if not each.was_not_received]
    desk = Desk.current()
    draft = batch.version + 1  # A cheque that has been keyed again only waits for its approval.
    differing = holdings.of(batch).compare(draft).differing if batch.differing_count else []
    return context | {
        "reports": reports,
        "file": sendings.file_of(reports[0]) if batch.is_approved else None,
        "sends": not desk.is_restored and downloads.would_send(person, reports[0]),
        "standing": standing,
        "held": standing[-1] if standing else None,
        "in_question": next((each for each in own if each.is_said_not_received), None),
        "to_hand_on": [each for each in own if each.is_to_hand_on],
        "lost": [each for each in own if each.awaits_replacement],
        "forgotten_and_lost": forgotten.lost_of(batch),
        "differing": [change.position for change in differing],
        "desk": desk,
    }
