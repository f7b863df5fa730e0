"""The views that download reports, list the sent files, and record whether a file arrived.

A `Sending` is the record of one sent file. Its *receipt* says whether the bank got that file. To
*hand on* a file is to take it to the bank, whose system does not collect that file.
"""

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

PAGE_SIZE = 50
DAYS_SHOWN = 7
LEFT_OUT_FILE = "left-out.csv"


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    context = {"poll_url": reverse("sent_live", query=request.GET)}
    return render(request, "sending/sent.html", context | _sent_context(request))


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    """Render the page's live part. A download loads no page, so only polling shows its result."""
    return render(request, "sending/sent_live.html", _sent_context(request))


def _days_shown(request: DeskRequest) -> tuple[date, date]:
    """Return the first and the last day to list. By default, they span the past week."""
    form = valid(DaysForm(request.GET))
    today = timezone.localdate()
    is_any_day_given = any(form.cleaned_data.values())
    if is_any_day_given:
        return form.days(today)
    days_before_today = DAYS_SHOWN - 1
    return today - timedelta(days=days_before_today), today


def _sent_context(request: DeskRequest) -> dict[str, Any]:
    desk = Desk.current()
    queue = sendings.queue()
    first, last = _days_shown(request)
    sent = Sending.objects.filter(at__range=span_of(first, last)).for_display()
    return {
        "desk": desk,
        "first": first,
        "last": last,
        "page": paginate(sent, "-pk", request.GET, PAGE_SIZE),
        "queue": queue[:PAGE_SIZE],
        "unsent": queue.count(),
        "may_send": not desk.is_restored and downloads.sends_by_downloading(request.user),
        "to_hand_on": Sending.objects.to_hand_on().for_display().order_by("pk"),
        "kept_back": forgotten.kept_back(),
        "folder_without_journal": journal.folder_without_journal(),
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


def reports_zip(download: downloads.Download) -> HttpResponse:
    """Return the download as a zip, with a list of the batches that were left out, if any."""
    members = {file.path: file.content for file in download.files}
    if download.left_out:
        members[LEFT_OUT_FILE] = _left_out_csv(download.left_out)
    # The zip bears the time of its sending, so that a second download has the same bytes.
    made_at = timezone.localtime(download.zip.at if download.zip else None)
    date_and_time = made_at.timetuple()[:6]
    archive = io.BytesIO()
    with ZipFile(archive, "w") as zip_file:
        for path, content in members.items():
            zip_file.writestr(ZipInfo(path, date_and_time), content, ZIP_DEFLATED)

    stem = f"reports-{made_at:%Y-%m-%d-%H%M%S}"
    if download.is_copy:
        stem += "-copy"
    if download.left_out:
        stem += "-incomplete"
    return attachment(f"{stem}.zip", archive.getvalue(), "application/zip")


def _left_out_csv(left_out: list[downloads.LeftOut]) -> bytes:
    with translation.override(settings.LANGUAGE_CODE):
        rows = [(batch_id, name, str(Refused(code))) for batch_id, name, code in left_out]
    return b"".join(csv_lines(("batch", "file", "why"), rows))


@allow(GET=Right.READ)
def send_file(
    request: DeskRequest, pk: int, version: int | None = None, changes: bool = False
) -> HttpResponse:
    """Download a report or its changed lines. If the file is due, the download sends it."""
    sending_id = cleaned(SentFileForm, request.GET)["sending"]
    if sending_id:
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
    is_whole_report = file.baseline is None
    return attachment(file.name, file.content, TEXT if is_whole_report else CSV)


@allow(POST=Right.READ)
def send_unsent(request: DeskRequest) -> HttpResponse:
    if download := downloads.download_unsent(request.user):
        return reports_zip(download)
    messages.success(request, _("Nothing is left to send. What went last is at the top."))
    return redirect("sent")


@allow(POST=Right.REVIEW)
def send_due(request: DeskRequest, pk: int) -> HttpResponse:
    """Send whichever file of the batch is due.

    Pages that list batches post here, as working out the name of each batch's file is too slow.
    """
    batch = get_batch(pk)
    if file := downloads.download_due(request.user, batch=batch):
        return _as_attachment(file)
    if batch.is_being_amended:
        messages.info(request, _("Nothing was sent, because this batch is being corrected."))
        return redirect(batch)
    messages.info(request, _("That batch has nothing to send now. What went last is at the top."))
    return redirect("sent")


@allow(GET=Right.READ)
def send_zip_again(request: DeskRequest, zip_id: int) -> HttpResponse:
    zip = get_object_or_404(Zip, pk=zip_id)
    return reports_zip(downloads.download_again(request.user, zip=zip))


def reports_context(person: Person, batch: Batch) -> dict[str, Any]:
    """Return what a batch's pages show about its reports, and about the files sent to the bank."""
    context = {
        "alerts": Alert.objects.open().filter(batch=batch, path=""),
        "is_kept_back": bool(forgotten.waiting_for(batch)),
    }
    was_never_approved = batch.version == 0
    if was_never_approved:
        return context
    reports = list(
        batch.reports.newest_first().prefetch_related(
            Prefetch("sendings", Sending.objects.for_display().order_by("pk")),
            Prefetch("events", Event.objects.approvals(), "approvals"),
        )
    )
    sent = [sending for report in reports for sending in report.sendings.all()]
    sent.sort(key=lambda sending: sending.pk)
    # A file stands until it is settled that the bank did not receive it.
    standing = [sending for sending in sent if not sending.was_not_received]
    desk = Desk.current()
    differing = _differing_positions(batch)
    return context | {
        "reports": reports,
        "file": sendings.file_of(reports[0]) if batch.is_approved else None,
        "sends": not desk.is_restored and downloads.would_send(person, reports[0]),
        "standing": standing,
        "held": standing[-1] if standing else None,  # This is the last file that the bank has.
        "in_question": next((sending for sending in sent if sending.is_said_not_received), None),
        "to_hand_on": [sending for sending in sent if sending.is_to_hand_on],
        # A lost file did not reach the bank. A forgotten file is one that a restore removed from
        # the desk's record.
        "lost": [sending for sending in sent if sending.awaits_replacement],
        "forgotten_and_lost": forgotten.not_received_files(batch),
        "differing": differing,
        "desk": desk,
    }


def _differing_positions(batch: Batch) -> list[int]:
    """Return the positions of the cheques to decide again, as a restore lost their decisions."""
    if not batch.differing_count:
        return []
    # The draft is the next version, which is not yet approved. Comparing the draft leaves out the
    # cheques that have been keyed again, and now need only approval.
    draft_version = batch.version + 1
    return [change.position for change in holdings.of(batch).compare(draft_version).differing]
