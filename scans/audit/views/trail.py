"""The audit trail, the check of a seal, and evidence packs."""

from collections import defaultdict
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from scans.audit import packs, seals, trail_files
from scans.audit.forms import TrailForm
from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import job_lock
from scans.common.views import (
    DeskRequest,
    allow,
    get_batch,
    streamed_csv,
    valid,
)
from scans.lib.paging import paginate
from scans.models import Decision, Entry, Event, Report, Right

EVENTS_PER_PAGE = 50
MOST_DECISIONS = 2000  # One page lists at most this many decisions under its events.
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@allow(GET=Right.AUDIT)
def show(request: DeskRequest) -> HttpResponse:
    form = TrailForm(request.GET)
    events = form.events().with_erasure().select_related("actor", "subject", "batch", "entry")
    page = paginate(events, "-pk", request.GET, EVENTS_PER_PAGE)
    account = form.cleaned_data.get("account")
    if account:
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
    """Check a typed seal's *stretch*, which is the last links of the chain before that seal."""
    typed = request.GET.get("seal", "")
    context: dict[str, Any] = {"typed": typed, "seal": chain.present_seal()}
    try:
        if typed:
            # An erasure that is under way would look like a change to the record.
            with job_lock("erase", if_busy=Refused("check_under_way")):
                context["stretch"] = seals.check_stretch(typed)
    except Refused as refusal:
        context["fault"] = refusal
    return render(request, "audit/seal.html", context)


def _decisions_to_show(events: list[Event], account: str | None) -> dict[int, list[Decision]]:
    """Return the decisions to list under each event, by the event's id.

    With an `account`, only the decisions on that account's cheques are listed. Without an account,
    decisions are listed only under the events that are about a single cheque.
    """
    if account:
        found = Decision.objects.filter(
            event__in=events, entry__in=Entry.objects.with_number(account)
        )
    else:
        about_one_cheque = [event for event in events if event.entry_id]
        found = Decision.objects.filter(event__in=about_one_cheque)
    decisions = defaultdict(list)
    for decision in found.select_related("entry").order_by("pk")[:MOST_DECISIONS]:
        decisions[decision.event_id].append(decision)
    return decisions


@allow(GET=Right.AUDIT)
def send_csv(request: DeskRequest) -> StreamingHttpResponse:
    lines = trail_files.download_csv(request.user, **_events_and_filters(request))
    name = f"audit-trail-{timezone.localdate()}.csv"
    return streamed_csv(name, lines)


@allow(GET=Right.AUDIT)
def send_workbook(request: DeskRequest) -> FileResponse:
    file = trail_files.download_workbook(request.user, **_events_and_filters(request))
    name = f"audit-trail-{timezone.localdate()}.xlsx"
    return FileResponse(file, as_attachment=True, filename=name, content_type=XLSX)


def _events_and_filters(request: DeskRequest) -> dict[str, Any]:
    form = valid(TrailForm(request.GET))
    filters = {name: str(value) for name, value in form.cleaned_data.items() if value}
    return {"events": form.events(), "filters": filters}


@allow(GET=Right.READ)
def send_evidence(request: DeskRequest, pk: int, version: int | None = None) -> FileResponse:
    name, pack = packs.download_evidence(request.user, batch=get_batch(pk), version=version)
    return FileResponse(pack, as_attachment=True, filename=name)
