"""One batch: its counts, its cheques, its draft report and its pull list."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.decoder.ranking import plausible, rank
from scans.decoder.strokes import as_array, doubtful_places
from scans.forms.batches import DetailsForm, ReasonForm
from scans.forms.review import EventChoiceForm
from scans.lib.paging import paginate
from scans.models import Action, Batch, Entry, Right
from scans.models.entries import FILTERS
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
)
from scans.workflow import allowed, approval, four_eyes, in_bulk, review

PAGE = 20
LONG_PAGE = 500


@dataclass(frozen=True)
class Row:
    """A cheque in the batch's table, and what its row offers."""

    entry: Entry
    may: allowed.OnBatch
    error: Exception | None = None

    @property
    def has_number_box(self) -> bool:
        # After a conflict it is decided, but what was typed must stay.
        return self.error is not None or allowed.OnEntry(self.may, self.entry).review

    @property
    def has_reopen_button(self) -> bool:
        # A clean cheque is seldom reopened, except in an amendment. Its own page always offers it.
        is_likely = self.entry.decision_id is not None or self.may.batch.is_being_amended
        return is_likely and allowed.OnEntry(self.may, self.entry).reopen


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    context = _context(request, get_batch(pk))
    context["poll_url"] = reverse("batch_live", args=[pk], query=request.GET)
    return render(request, "batch/page.html", context)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    return render(request, "batch/live.html", _context(request, get_batch(pk)))


def _context(request: DeskRequest, batch: Batch) -> dict[str, Any]:
    entries = batch.entries.with_people()
    if (shown := request.GET.get("show", "")) in FILTERS:
        entries = entries.filter(FILTERS[shown])
    else:
        shown = "all"
    may = allowed.OnBatch(request.user, batch)
    page = paginate(entries, "position", request.GET, PAGE)
    return {
        "batch": batch,
        "may": may,
        "shown": shown,
        "tabs": _tabs(batch, shown),
        "page": page,
        "rows": [Row(entry, may) for entry in page.rows],
        "paper": has_paper(request),
        "four_eyes_cost": four_eyes.cost_of_deciding(request.user, batch),
        "nobody_left": batch.is_unapproved and not four_eyes.possible_approvers(batch).exists(),
        "left_the_rest": in_bulk.last_undoable(request.user, batch, Action.LEFT_THE_REST),
        **reports_context(request.user, batch),
        **repeats_context(batch),
    }


def _tabs(batch: Batch, shown: str) -> list[Tab]:
    return [
        Tab(label, reverse("batch", args=[batch.pk], query={"show": name}), name == shown, count)
        for name, label, count in (
            ("all", _("All"), batch.entry_count),
            ("open", _("Open"), batch.open_count),
            ("err", "ERR", batch.err_count),
            ("ill", "ILL", batch.ill_count),
            ("ambiguous", _("Ambiguous"), batch.ambiguous_count),
            ("decided", _("Decided"), batch.decided_count),
        )
    ]


@allow(GET=Right.READ)
def show_draft(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    page = paginate(batch.entries.select_related("decision"), "position", request.GET, LONG_PAGE)
    return render(request, "draft/page.html", {"batch": batch, "page": page})


@allow(GET=Right.READ)
def show_pull_list(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    entries = batch.entries.filter(is_open=True).with_people()
    page = paginate(entries, "position", request.GET, LONG_PAGE)
    cells = as_array(b"".join(entry.cells for entry in page.rows))
    rankings = rank(cells, batch.fault_rates, batch.prior)
    rows = [
        (entry, doubtful_places(entry.reading, plausible(ranked)))
        for entry, ranked in zip(page.rows, rankings, strict=True)
    ]
    return render(request, "pull_list/page.html", {"batch": batch, "page": page, "rows": rows})


@allow(POST=Right.REVIEW)
def change_details(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    approval.change_details(request.user, batch=batch, **cleaned(DetailsForm, request.POST))
    messages.success(request, _("The details are saved."))
    return reload_or(request, redirect(batch))


@allow(POST=Right.REVIEW)
def leave_the_rest(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    count = in_bulk.leave_the_rest(request.user, batch=batch, **cleaned(ReasonForm, request.POST))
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
