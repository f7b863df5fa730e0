"""One batch: its counts, its cheques and its draft report."""

from functools import partial
from typing import Any, NamedTuple

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from scans.approval import amendments, four_eyes
from scans.common.permissions import why_not
from scans.common.views import DeskRequest, Tab, allow, background, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Batch, Person, Rejection, Right
from scans.models import cheque_filters as filters
from scans.overview.batch_steps import steps_of
from scans.overview.forms import RowsForm
from scans.repeats.views import repeats_context
from scans.review import claims, deciding, sure, the_rest
from scans.review.corrections import check_batch_can_be_corrected
from scans.sending.views.reports import reports_context
from scans.setup import batch_days

PAGE_SIZE = 20
DRAFT_PAGE_SIZE = 500


class Filter(NamedTuple):
    """One tab of a batch's cheques. `counter` names the batch's field that counts them."""

    label: object
    cheques: Q
    counter: str
    is_always_offered: bool = False


FILTERS = {
    "paper": Filter(_("Need the paper"), filters.NEEDS_THE_PAPER, "paper_count"),
    "sure": Filter(_("Sure"), filters.SURE, "sure_count"),
    "decided": Filter(_("Done"), filters.DECIDED & ~filters.UNRESOLVED, "resolved_count"),
    "unresolved": Filter(_("Unresolved"), filters.UNRESOLVED, "unresolved_count"),
    "rejected": Filter(
        _("Rejected"), Q(pk__in=Rejection.objects.values("entry")), "rejected_count"
    ),
    "all": Filter(_("All"), Q(), "entry_count", is_always_offered=True),
    "err": Filter("ERR", filters.FILTERS["err"], "err_count", is_always_offered=True),
    "ill": Filter("ILL", filters.FILTERS["ill"], "ill_count", is_always_offered=True),
    "ambiguous": Filter(
        _("Ambiguous"), filters.FILTERS["ambiguous"], "ambiguous_count", is_always_offered=True
    ),
}
MEANINGS = {
    "sure": _("These were misread, but their suggestions are so likely that they need no paper."),
    "decided": _("A person has done these. Cheques that were read without a fault need nobody."),
    "err": _("ERR: the digits fail the checksum."),
    "ill": _("ILL: a digit is illegible."),
    "ambiguous": _("More than one number is likely for each of these."),
}


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk, even_if_erased=True)
    if batch.erased_at:
        context = {"batch": batch, **reports_context(request.user, batch)}
        return render(request, "overview/batch/erased.html", context)
    context = _context(request, batch)
    # The page *pins* its rows: each poll asks for the same rows, so that no row moves while
    # somebody is about to click it.
    pinned = {"row": [entry.position for entry in context["rows"]]}
    poll_query = dict(request.GET.lists()) | pinned
    context["poll_url"] = reverse("batch_live", args=[pk], query=poll_query)
    return render(request, "overview/batch/page.html", context)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    return render(request, "overview/batch/live.html", _context(request, get_batch(pk)))


def _context(request: DeskRequest, batch: Batch) -> dict[str, Any]:
    # A poll gets the rows that its page has pinned, even if the tab now holds other rows.
    pinned_positions = cleaned(RowsForm, request.GET)["row"][:PAGE_SIZE]
    shown_tab = _choose_tab(request, batch)
    _rewrite_query_for_links(request, shown_tab)
    entries = batch.entries.with_people().with_history()
    if batch.rejected_count:
        entries = entries.with_rejections()
    page = paginate(entries.filter(FILTERS[shown_tab].cheques), "position", request.GET, PAGE_SIZE)
    present_positions = [entry.position for entry in page.rows]
    rows = page.rows
    has_other_rows = False
    if pinned_positions and pinned_positions != present_positions:
        rows = list(entries.filter(position__in=pinned_positions).order_by("position"))
        has_other_rows = any(position not in pinned_positions for position in present_positions)

    parts = claims.parts_of(batch) if batch.is_in_review else []
    about_repeats = repeats_context(batch)
    has_repeat_to_compare = batch.is_unapproved and about_repeats["has_unsettled_repeats"]
    has_a_report = batch.version > 0
    return {
        "batch": batch,
        "to_compare": about_repeats["repeats"][0] if has_repeat_to_compare else None,
        "accepting_is_next": not has_repeat_to_compare and batch.paper_count == 0,
        "steps": steps_of(batch, may_count=request.user.may(Right.REVIEW)),
        "may_correct": has_a_report and _may_correct(request.user, batch),
        "changes_nothing": batch.open_count == 0 and amendments.changes_nothing(batch),
        "shown": shown_tab,
        "meaning": MEANINGS.get(shown_tab),
        "tabs": _tabs(batch, shown_tab),
        "page": page,
        "rows": rows,
        "has_other_rows": has_other_rows,
        "offer": sure.offer(request.user, [batch]),
        "parts": parts,
        "held_by_colleagues": the_rest.held_by_colleagues(request.user, parts),
        # A `partial` runs its queries only if the template uses the value.
        "days_to_move_to": partial(batch_days.days_to_move_to, batch),
        "nobody_left": batch.is_unapproved and not four_eyes.possible_approvers(batch).exists(),
        "undoable": deciding.undoable_on_many(request.user, batch),
        "reopenings": partial(the_rest.reopenings, batch),
        **reports_context(request.user, batch),
        **about_repeats,
    }


def _may_correct(person: Person, batch: Batch) -> bool:
    refusal = why_not(check_batch_can_be_corrected, person, batch)
    return refusal is None


def _choose_tab(request: DeskRequest, batch: Batch) -> str:
    """Return the tab that was asked for. A URL with no query opens the tab with the next work."""
    asked_for = request.GET.get("show", "")
    if asked_for in FILTERS:
        return asked_for
    if request.GET:
        return "all"  # A link to one cheque's row names no tab.
    return _tab_with_next_work(batch)


def _rewrite_query_for_links(request: DeskRequest, tab: str) -> None:
    """Add the tab to `request.GET` and remove the pinned rows, as links are built from it."""
    query = request.GET.copy()
    query["show"] = tab
    for name in RowsForm.base_fields:
        query.pop(name, None)
    request.GET = query  # type: ignore[assignment]


def _tab_with_next_work(batch: Batch) -> str:
    if batch.is_void:
        return "all"
    if batch.paper_count:
        return "paper"
    if batch.sure_count:
        return "sure"
    if batch.open_rejection_count:
        return "rejected"
    if batch.is_unapproved and batch.resolved_count:
        return "decided"
    if batch.reopenable_count:
        return "unresolved"
    return "all"


def _tabs(batch: Batch, shown_tab: str) -> list[Tab]:
    tabs = []
    for name, tab_filter in FILTERS.items():
        count = getattr(batch, tab_filter.counter)
        is_current = name == shown_tab
        if count > 0 or tab_filter.is_always_offered or is_current:
            url = reverse("batch", args=[batch.pk], query={"show": name})
            tabs.append(Tab(tab_filter.label, url, is_current, count))
    return tabs


@allow(GET=Right.READ)
def show_draft(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    entries = batch.entries.select_related("decision")
    page = paginate(entries, "position", request.GET, DRAFT_PAGE_SIZE)
    return render(request, "overview/batch/draft.html", {"batch": batch, "page": page})
