"""One batch: its counts, its cheques, its draft report and its pull list."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.decoder.ranking import plausible, rank
from scans.decoder.strokes import as_array, doubtful_places
from scans.forms.batches import ChangeDetailsForm, RowsForm, StepForm
from scans.forms.review import EventChoiceForm
from scans.lib.paging import paginate
from scans.models import Action, Batch, Entry, Outcome, Right
from scans.models.entries import COUNTERS, FILTERS, UNRESOLVED
from scans.views.batch_context import repeats_context, reports_context
from scans.views.common import (
    DeskRequest,
    Tab,
    allow,
    background,
    cleaned,
    get_batch,
    has_paper,
    reload_or,
    tell_of_merge,
)
from scans.workflow import allowed, approval, four_eyes, in_bulk, review

PAGE = 20
LONG_PAGE = 500
LONGEST_PULL_LIST = 10_000
TABS = FILTERS | {
    "paper": COUNTERS["paper_count"],
    "unresolved": UNRESOLVED,
    "decided": FILTERS["decided"] & ~Q(decision__outcome=Outcome.UNRESOLVED),
}


@dataclass(frozen=True)
class Slip:
    """What was typed into a row and not saved."""

    typed: str = ""
    error: str = ""
    last_decision_id: int = 0


@dataclass(frozen=True)
class Row:
    """A cheque in the batch's table, and what its row offers."""

    entry: Entry
    may: allowed.OnBatch
    slip: Slip | None = None
    has_focus: bool = False

    @property
    def has_number_box(self) -> bool:
        # After a conflict it is decided, but what was typed must stay.
        return self.slip is not None or allowed.OnEntry(self.may, self.entry).review

    @property
    def last_decision_id(self) -> int:
        """A decision that stands is replaced only by the button that overrules it."""
        is_conflict = self.slip and self.entry.current_decision
        return (
            self.slip.last_decision_id if self.slip and is_conflict else self.entry.last_decision_id
        )

    @property
    def return_url(self) -> str:
        return self.entry.url_in_batch(typed_in=self.entry.position)

    @property
    def has_reopen_button(self) -> bool:
        # A clean cheque is seldom reopened, except in an amendment. Its own page always offers it.
        is_likely = self.entry.decision_id is not None or self.may.batch.is_being_amended
        return is_likely and allowed.OnEntry(self.may, self.entry).reopen


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    context = _context(request, get_batch(pk))
    # Polls ask for these very rows, so that none moves under the pointer.
    pinned = {"row": [row.entry.position for row in context["rows"]]}
    context["poll_url"] = reverse("batch_live", args=[pk], query=dict(request.GET.lists()) | pinned)
    return render(request, "batch/page.html", context)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    return render(request, "batch/live.html", _context(request, get_batch(pk)))


def _context(request: DeskRequest, batch: Batch) -> dict[str, Any]:
    wanted = cleaned(RowsForm, request.GET)
    shown = _choose_tab(request, batch)
    entries = batch.entries.with_people()
    page = paginate(entries.filter(TABS.get(shown, Q())), "position", request.GET, PAGE)
    listed, positions = page.rows, [entry.position for entry in page.rows]
    if (pinned := wanted["row"][:PAGE]) and pinned != positions:
        listed = list(entries.filter(position__in=pinned).order_by("position"))

    may = allowed.OnBatch(request.user, batch)
    slips = (
        {wanted["typed_in"]: Slip(**request.session.pop("slip", {}))} if wanted["typed_in"] else {}
    )
    return {
        "batch": batch,
        "may": may,
        "shown": shown,
        "tabs": _tabs(batch, shown),
        "page": page,
        "rows": [
            Row(entry, may, slips.get(entry.position), entry.position in slips) for entry in listed
        ],
        "has_other_rows": bool(pinned and set(positions) - set(pinned)),
        "paper": has_paper(request),
        "four_eyes_cost": four_eyes.cost_of_deciding(request.user, batch),
        "nobody_left": batch.is_unapproved and not four_eyes.possible_approvers(batch).exists(),
        "undoable": in_bulk.last_undoable(request.user, batch),
        "reopenings": partial(in_bulk.reopenings, batch),
        **reports_context(request.user, batch),
        **repeats_context(batch),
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
    return [
        tab("all", _("All"), batch.entry_count),
        tab("open", _("Open"), batch.open_count),
        *([tab("paper", _("Need the paper"), batch.paper_count)] if shown == "paper" else []),
        tab("err", "ERR", batch.err_count, batch.open_err_count),
        tab("ill", "ILL", batch.ill_count, batch.open_ill_count),
        tab("ambiguous", _("Ambiguous"), batch.ambiguous_count, batch.open_ambiguous_count),
        tab("decided", _("Decided"), batch.resolved_count),
        *([tab("unresolved", _("Unresolved"), batch.unresolved_count)] if has_unresolved else []),
    ]


@allow(GET=Right.READ)
def show_draft(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    page = paginate(batch.entries.select_related("decision"), "position", request.GET, LONG_PAGE)
    return render(request, "draft/page.html", {"batch": batch, "page": page})


@allow(GET=Right.READ)
def show_pull_list(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    entries = batch.entries.filter(TABS["paper"]).with_people()
    page = paginate(entries, "position", request.GET, LONGEST_PULL_LIST)
    cells = as_array(b"".join(entry.cells for entry in page.rows))
    rankings = rank(cells, batch.fault_rates, batch.prior)
    rows = [
        (entry, doubtful_places(entry.reading, plausible(entry.ranking or ranked)))
        for entry, ranked in zip(page.rows, rankings, strict=True)
    ]
    return render(request, "pull_list/page.html", {"batch": batch, "page": page, "rows": rows})


@allow(POST=Right.REVIEW)
def change_details(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    data = cleaned(ChangeDetailsForm, request.POST)
    merged = approval.change_details(request.user, batch=batch, **data)
    messages.success(request, _("The details are saved."))
    tell_of_merge(request, merged.kept)
    return reload_or(request, redirect(batch))


@allow(POST=Right.REVIEW)
def leave_the_rest(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    count = in_bulk.leave_the_rest(request.user, batch=batch, **cleaned(StepForm, request.POST))
    messages.success(request, _("Cheques left as scanned: {count:,}.").format(count=count))
    return redirect(batch)


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    event = get_object_or_404(batch.events, pk=cleaned(EventChoiceForm, request.POST)["event"])
    count = review.undo(request.user, event=event)
    if event.action == Action.SET_ASIDE_REPEATS:
        messages.success(request, _("Undone. Cheques restored: {count:,}.").format(count=count))
        return redirect("repeat", pk, event.data["repeat"])
    messages.success(request, _("Undone. Cheques open again: {count:,}.").format(count=count))
    return redirect("bulk_accept" if event.action == Action.ACCEPTED_IN_BULK else "batch", pk)
