"""The list of batches, and the team's overview."""

import re
from typing import Any

from django.db.models import Count, Min, Q, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django_htmx.http import trigger_client_event

from scans.approval import four_eyes
from scans.common.views import DeskRequest, Tab, allow, background, errors_of, valid
from scans.intake.forms import UploadForm
from scans.intake.views import upload_each
from scans.lib.paging import paginate
from scans.lib.working_days import ONE_DAY
from scans.models import Alert, Batch, Desk, Identity, Person, Right, Scanner, Sending, State
from scans.models.batches import (
    BULKY_FIELDS,
    UNAPPROVED,
    BatchQuerySet,
    awaits_approval,
    lacks_count,
)
from scans.overview.forms import SHOWN_STATES, STAGES, BatchFilterForm
from scans.repeats import twins
from scans.review import claims, sure, unresolved
from scans.sending.views.reports import queue_context

PAGE = 25
ALERTS_NAMED = 3
COUNTED = ("state", "open_count", "paper_count", "sure_doubt")


@allow(GET=Right.READ, POST=Right.REVIEW)
def show(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "overview/home/page.html", _page(request, UploadForm()))

    form = UploadForm(request.POST, request.FILES)
    results = list(upload_each(request.user, form.cleaned_data)) if form.is_valid() else []
    if len(results) == 1 and results[0].batch and not request.htmx:
        return redirect(results[0].batch)
    refused = [result for result in results if result.refusal]
    outcome = {
        "results": results,
        "is_several": len(results) > 1,
        "refused": len(refused),
        "duplicates": [result.duplicate for result in results if result.duplicate],
        "taken": len(results) - len(refused),
        "error": errors_of(form),
    }
    status = 200 if outcome["taken"] else 422
    if request.htmx:
        response = render(request, "intake/results.html", outcome, status=status)
        return trigger_client_event(response, "changed")
    return render(request, "overview/home/page.html", _page(request, form) | outcome, status=status)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    return render(request, "overview/home/live.html", _overview(request))


def _page(request: DeskRequest, form: UploadForm) -> dict[str, Any]:
    context = _overview(request)
    return context | {
        "form": form,
        "newest_batch": Batch.objects.imported()
        .order_by("-pk")
        .values_list("pk", flat=True)
        .first()
        or 0,
        "tabs": _tabs(context["filters"]),
        "poll_url": reverse("home_live", query=request.GET),
    }


def _tabs(filters: BatchFilterForm) -> list[Tab]:
    shown, name = filters.cleaned_data["state"], filters.cleaned_data["name"]

    def url(state: str) -> str:
        query = filters.query | {"state": state, "name": name}
        return reverse("home", query={key: value for key, value in query.items() if value})

    states = [("", _("All")), *SHOWN_STATES, *([(shown, STAGES[shown])] if shown in STAGES else [])]
    return [Tab(label, url(state), state == shown) for state, label in states]


def _listed(filters: BatchFilterForm) -> BatchQuerySet:
    wanted, batches = filters.cleaned_data, filters.batches()
    stages = {
        "": batches,
        "live": batches.not_void(),
        State.REVIEW: batches.to_review(),
        State.READY: batches.awaiting_approval(),
        "unfinished": batches.unfinished(),
        "unsent": batches.unsent(),
        "sent": batches.sent(),
    }
    batches = stages.get(wanted["state"], batches.filter(state=wanted["state"]))
    for word in wanted["name"].split():
        # Not `icontains`, for which SQLite knows only the capitals of ASCII.
        part = re.escape(word)
        batches = batches.filter(
            Q(name__iregex=part)
            | Q(scanner__in=Scanner.objects.filter(names__name__iregex=part))
            | Q(uploader__in=Person.objects.filter(username__iregex=part))
        )
    shown = batches.with_count_rule().select_related("uploader", "scanner")
    return shown.defer(*set(BULKY_FIELDS) - {"notices"})


def _overview(request: DeskRequest) -> dict[str, Any]:
    filters = valid(BatchFilterForm(request.GET))
    yesterday = Desk.current().calendar.present_day() - ONE_DAY
    waiting = Batch.objects.filter(state__in=UNAPPROVED)
    totals = waiting.aggregate(
        paper=Sum("paper_count", default=0),
        with_paper=Count("pk", filter=Q(paper_count__gt=0)),
        ready=Count("pk", filter=awaits_approval()),
        uncounted=Count("pk", filter=lacks_count()),
        oldest=Min("pk"),
    )
    oldest = waiting.filter(pk=totals["oldest"]).first()
    return {
        "filters": filters,
        "wanted": filters.cleaned_data,
        "earlier_count": Batch.objects.unfinished().of_days(None, yesterday).count(),
        "earlier_scope": {"until": str(yesterday)},
        **unresolved.counts(),
        "page": paginate(_listed(filters), "-pk", request.GET, PAGE),
        "with_repeats": twins.to_compare().keys(),
        "totals": totals,
        "oldest": oldest,
        "oldest_age": timesince(oldest.uploaded_at, depth=1) if oldest else "",
        "offer": sure.offer(request.user, waiting.with_only_sure_left().only(*COUNTED)),
        "four_eyes_cost": four_eyes.cost_of_uploading(request.user),
        "to_approve": list(four_eyes.awaiting(request.user)[:2]),
        **queue_context(request.user),
        "alerts": Alert.objects.open().order_by("-pk")[:ALERTS_NAMED],
        "alert_count": Alert.objects.open().count(),
        "doubted": Sending.objects.doubted().for_display(),
        "people_waiting": Identity.objects.waiting().count,
        "parts": claims.current_parts(),
    }
