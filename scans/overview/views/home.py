"""The Batches page: this person's open items, the upload form, and the list of all batches."""

import re
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django_htmx.http import trigger_client_event

from scans.approval import four_eyes
from scans.common.views import DeskRequest, Tab, allow, background, errors_of, valid
from scans.intake.forms import UploadForm
from scans.intake.views import upload_each
from scans.lib.paging import paginate
from scans.models import Batch, Closing, Person, Right, Scanner, State
from scans.models.batches import BULKY_FIELDS, BatchQuerySet
from scans.open_items import kinds
from scans.open_items.finding import open_items
from scans.open_items.to_do import ToDo
from scans.overview.forms import SHOWN_STATES, STAGES, BatchFilterForm
from scans.review import declined

PAGE_SIZE = 25


@allow(GET=Right.READ, POST=Right.REVIEW)
def show(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "overview/home/page.html", _page_context(request, UploadForm()))
    return _upload(request)


def _upload(request: DeskRequest) -> HttpResponse:
    """Take the uploaded files, and show what became of each."""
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
    context = _page_context(request, form) | outcome
    return render(request, "overview/home/page.html", context, status=status)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    return render(request, "overview/home/live.html", _live_context(request))


def _page_context(request: DeskRequest, form: UploadForm) -> dict[str, Any]:
    context = _live_context(request)
    return context | {
        "form": form,
        "declined": declined.unseen_by(request.user),
        "four_eyes_warning": four_eyes.warning_for_uploading(request.user),
        "newest_batch": _newest_batch_id(),
        "tabs": _tabs(context["filters"]),
        "poll_url": reverse("home_live", query=request.GET),
    }


def _newest_batch_id() -> int:
    """Return 0 if there is no batch yet."""
    newest_first = Batch.objects.imported().order_by("-pk")
    newest_id: int | None = newest_first.values_list("pk", flat=True).first()
    return newest_id or 0


def _tabs(filters: BatchFilterForm) -> list[Tab]:
    selected_state = filters.cleaned_data["state"]
    name = filters.cleaned_data["name"]

    def url(state: str) -> str:
        query = filters.query | {"state": state, "name": name}
        return reverse("home", query={key: value for key, value in query.items() if value})

    states: list[tuple[str, object]] = [("", _("All")), *SHOWN_STATES]
    if selected_state in STAGES:
        states.append((selected_state, STAGES[selected_state]))
    return [Tab(label, url(state), state == selected_state) for state, label in states]


def _listed_batches(filters: BatchFilterForm) -> BatchQuerySet:
    wanted = filters.cleaned_data
    batches = filters.batches()
    batches_by_filter = {
        "": batches,
        "live": batches.not_void(),
        State.REVIEW: batches.to_review(),
        State.READY: batches.awaiting_approval(),
        "unfinished": batches.unfinished(),
        "unsent": batches.unsent(),
        "sent": batches.sent(),
    }
    batches = batches_by_filter.get(wanted["state"], batches.filter(state=wanted["state"]))
    for word in wanted["name"].split():
        # `icontains` will not do, as on SQLite it ignores the case of ASCII letters only.
        word_regex = re.escape(word)
        batches = batches.filter(
            Q(name__iregex=word_regex)
            | Q(scanner__in=Scanner.objects.filter(names__name__iregex=word_regex))
            | Q(uploader__in=Person.objects.filter(username__iregex=word_regex))
        )
    batches = batches.with_count_rule().select_related("uploader", "scanner")
    unused_fields = set(BULKY_FIELDS) - {"notices"}
    return batches.defer(*unused_fields)


def _live_context(request: DeskRequest) -> dict[str, Any]:
    """Return the context for the parts of the page that polling renews."""
    filters = valid(BatchFilterForm(request.GET))
    items = open_items()
    return {
        "to_do": ToDo(request.user, items),
        "return_url": reverse("home"),
        "can_close_today": _can_close_today(request.user),
        "filters": filters,
        "wanted": filters.cleaned_data,
        "page": paginate(_listed_batches(filters), "-pk", request.GET, PAGE_SIZE),
        "with_repeats": {item.batch for item in items if item.kind == kinds.REPEATS},
        "kept_back": {item.batch for item in items if item.kind == kinds.KEPT_BACK},
    }


def _can_close_today(person: Person) -> bool:
    """Whether the person may close days, and today is still open and has a batch."""
    if not person.may(Right.APPROVE):
        return False
    todays_batches: BatchQuerySet = Batch.objects.not_void().filter(day=timezone.localdate())
    return todays_batches.exclude(day__in=Closing.objects.closed_days()).exists()
