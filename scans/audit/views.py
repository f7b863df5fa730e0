"""The audit trail, and evidence packs."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.db.models import Prefetch, prefetch_related_objects
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from scans.audit import keeping, packs, seals, trail_files
from scans.audit.forms import TrailForm
from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.forms import ReasonPressForm, RevisionForm
from scans.common.views import (
    CSV,
    DeskRequest,
    allow,
    attachment_headers,
    cleaned,
    get_batch,
    valid,
)
from scans.lib.paging import paginate
from scans.models import Decision, Entry, Event, Report, Right

PAGE = 50
MOST_DECISIONS = 2000
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@allow(GET=Right.AUDIT)
def show(request: DeskRequest) -> HttpResponse:
    form = TrailForm(request.GET)
    events = form.events().select_related("actor", "subject", "batch", "entry")
    page = paginate(events, "-pk", request.GET, PAGE)
    if account := form.cleaned_data.get("account"):
        trail.record_search(request.user, account)
    prefetch_related_objects(page.rows, Prefetch("report", Report.objects.without_content()))
    decisions = _decisions_to_show(page.rows, account)
    rows = [(event, decisions[event.pk]) for event in page.rows]
    filters = {name: request.GET[name] for name in form.fields if name in request.GET}
    context = {
        "form": form,
        "page": page,
        "rows": rows,
        "filters": filters,
        "seal": chain.present_seal(),
        "zone": timezone.get_current_timezone_name(),
    }
    return render(request, "audit/trail.html", context)


@allow(GET=Right.AUDIT)
def check_seal(request: DeskRequest) -> HttpResponse:
    typed = request.GET.get("seal", "")
    context: dict[str, Any] = {"typed": typed, "seal": chain.present_seal()}
    try:
        if typed:
            context["sealed_at"] = seals.check_up_to(typed)
            context["is_unchanged"] = True
    except Refused as fault:
        context["fault"] = fault
    return render(request, "audit/seal.html", context)


def _decisions_to_show(events: list[Event], account: str | None) -> dict[int, list[Decision]]:
    """By event. Of a step on many cheques, only those of the account that was asked for."""
    if account:
        found = Decision.objects.filter(
            event__in=events, entry__in=Entry.objects.with_number(account)
        )
    else:
        found = Decision.objects.filter(event__in=[event for event in events if event.entry_id])
    decisions = defaultdict(list)
    for decision in found.select_related("entry").order_by("pk")[:MOST_DECISIONS]:
        decisions[decision.event_id].append(decision)
    return decisions


@allow(GET=Right.AUDIT)
def send_csv(request: DeskRequest) -> StreamingHttpResponse:
    lines = trail_files.download_csv(request.user, **_wanted(request))
    name = f"audit-trail-{timezone.localdate()}.csv"
    return StreamingHttpResponse(lines, CSV, headers=attachment_headers(name))


@allow(GET=Right.AUDIT)
def send_workbook(request: DeskRequest) -> FileResponse:
    file = trail_files.download_workbook(request.user, **_wanted(request))
    name = f"audit-trail-{timezone.localdate()}.xlsx"
    return FileResponse(file, as_attachment=True, filename=name, content_type=XLSX)


def _wanted(request: DeskRequest) -> dict[str, Any]:
    form = valid(TrailForm(request.GET))
    filters = {name: str(value) for name, value in form.cleaned_data.items() if value}
    return {"events": form.events(), "filters": filters}


@allow(GET=Right.READ)
def send_evidence(request: DeskRequest, pk: int, version: int | None = None) -> FileResponse:
    report = packs.download_evidence(request.user, batch=get_batch(pk), version=version)
    name = f"{report.stem}-evidence.zip"
    return FileResponse(packs.evidence_pack(report), as_attachment=True, filename=name)


@allow(POST=Right.APPROVE)
def hold(request: DeskRequest, pk: int) -> HttpResponse:
    keeping.hold(request.user, batch=get_batch(pk), **cleaned(ReasonPressForm, request.POST))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def end_hold(request: DeskRequest, pk: int) -> HttpResponse:
    keeping.end_hold(request.user, batch=get_batch(pk), **cleaned(RevisionForm, request.POST))
    messages.success(request, _("The hold is ended."))
    return redirect("batch", pk)
