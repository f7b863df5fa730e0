"""One batch: its counts, its cheques and its draft report."""

from functools import partial
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.approval import four_eyes
from scans.common.views import DeskRequest, Tab, allow, background, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Batch, Outcome, Rejection, Right
from scans.models.entries import FILTERS, UNRESOLVED
from scans.overview.forms import RowsForm
from scans.repeats.views import repeats_context
from scans.review import claims, deciding, sure, the_rest
from scans.sending.views.reports import reports_context
from scans.setup import batch_days

PAGE = 20
LONG_PAGE = 500
TABS = FILTERS | {
    "unresolved": UNRESOLVED,
    "decided": FILTERS["decided"] & ~Q(decision__outcome=Outcome.UNRESOLVED),
    "rejected": Q(pk__in=Rejection.objects.values("entry")),
}


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    if (batch := get_batch(pk, even_if_erased=True)).erased_at:
        context = {"batch": batch, **reports_context(request.user, batch)}
        return render(request, "overview/batch/erased.html", context)
    context = _context(request, batch)
    # Polls ask for these very rows, so that none moves under the pointer.
    pinned = {"row": [entry.position for entry in context["rows"]]}
    context["poll_url"] = reverse("batch_live", args=[pk], query=dict(request.GET.lists()) | pinned)
    return render(request, "overview/batch/page.html", context)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    return render(request, "overview/batch/live.html", _context(request, get_batch(pk)))


def _context(request: DeskRequest, batch: Batch) -> dict[str, Any]:
    wanted = cleaned(RowsForm, request.GET)
    shown = _choose_tab(request, batch)
    entries = batch.entries.with_people().with_steps()
    if batch.rejected_count:
        entries = entries.with_rejections()
    page = paginate(entries.filter(TABS.get(shown, Q())), "position", request.GET, PAGE)
    listed, positions = page.rows, [entry.position for entry in page.rows]
    if (pinned := wanted["row"][:PAGE]) and pinned != positions:
        listed = list(entries.filter(position__in=pinned).order_by("position"))

    parts = claims.parts_of(batch) if batch.is_in_review else []
    repeats = repeats_context(batch)
    is_to_compare = batch.is_unapproved and repeats["has_unsettled_repeats"]
    return {
        "batch": batch,
        "to_compare": repeats["repeats"][0] if is_to_compare else None,
        "accepting_is_next": not (is_to_compare or batch.paper_count),
        "shown": shown,
        "tabs": _tabs(batch, shown),
        "page": page,
        "rows": listed,
        "has_other_rows": bool(pinned and set(positions) - set(pinned)),
        "offer": sure.offer(request.user, [batch]),
        "parts": parts,
        "held_by_colleagues": the_rest.held_by_colleagues(request.user, parts),
        "days_to_move_to": partial(batch_days.days_to_move_to, batch),
        "nobody_left": batch.is_unapproved and not four_eyes.possible_approvers(batch).exists(),
        "undoable": deciding.undoable_on_many(request.user, batch),
        "reopenings": partial(the_rest.reopenings, batch),
        **reports_context(request.user, batch),
        **repeats,
    }


def _choose_tab(request: DeskRequest, batch: Batch) -> str:
    """A batch opens on its open cheques. The page's links then name the tab, and nothing else."""
    shown = request.GET.get("show", "")
    if shown not in TABS:
        shown = "open" if batch.is_in_review and not request.GET else "all"
    query = request.GET.copy()
    query["show"] = shown
    for name in RowsForm.base_fields:
        query.pop(name, None)
    request.GET = query  # type: ignore[assignment]
    return shown


def _tabs(batch: Batch, shown: str) -> list[Tab]:
    def tab(name: str, label: str, total: int, left: int | None = None) -> Tab:
        url = reverse("batch", args=[batch.pk], query={"show": name})
        return Tab(label, url, name == shown, total, left if total else None)

    has_unresolved = batch.unresolved_count or shown == "unresolved"
    rejected = tab("rejected", _("Rejected"), batch.rejected_count, batch.open_rejection_count)
    return [
        tab("all", _("All"), batch.entry_count),
        tab("open", _("Open"), batch.open_count),
        *([tab("paper", _("Need the paper"), batch.paper_count)] if shown == "paper" else []),
        tab("err", "ERR", batch.err_count, batch.open_err_count),
        tab("ill", "ILL", batch.ill_count, batch.open_ill_count),
        tab("ambiguous", _("Ambiguous"), batch.ambiguous_count, batch.open_ambiguous_count),
        tab("decided", _("Decided"), batch.resolved_count),
        *([tab("unresolved", _("Unresolved"), batch.unresolved_count)] if has_unresolved else []),
        *([rejected] if batch.rejected_count or shown == "rejected" else []),
    ]


@allow(GET=Right.READ)
def show_draft(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    page = paginate(batch.entries.select_related("decision"), "position", request.GET, LONG_PAGE)
    return render(request, "overview/batch/draft.html", {"batch": batch, "page": page})
