"""One batch: its counts, its entries, its draft report and its pull list."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from scans.decoder.ranking import plausible, rank
from scans.decoder.strokes import as_array, doubtful_places
from scans.forms import DetailsForm, EventChoiceForm, ReasonForm
from scans.lib.paging import paginate
from scans.models import Action, Batch, Desk, Right
from scans.models.entries import FILTERS
from scans.views.common import (
    DeskRequest,
    allow,
    background,
    bar_warning,
    cleaned,
    get_batch,
    has_paper,
    reload_or,
)
from scans.workflow import approval, in_bulk, review

PAGE = 20
LONG_PAGE = 500


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    return render(request, "batch.html", _context(request, get_batch(pk)))


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    return render(request, "batch.html#live", _context(request, get_batch(pk)))


def _context(request: DeskRequest, batch: Batch) -> dict[str, Any]:
    shown = request.GET.get("show", "")
    entries = batch.entries.with_people()
    if shown in FILTERS:
        entries = entries.filter(FILTERS[shown])
    return {
        "batch": batch,
        "shown": shown if shown in FILTERS else "all",
        "tabs": [
            ("all", "All", batch.entry_count),
            ("open", "Open", batch.open_count),
            ("err", "ERR", batch.err_count),
            ("ill", "ILL", batch.ill_count),
            ("ambiguous", "Ambiguous", batch.ambiguous_count),
            ("decided", "Decided", batch.decided_count),
        ],
        "page": paginate(entries, "position", request.GET, PAGE),
        "editable": batch.is_unapproved and request.user.may(Right.REVIEW),
        "paper": has_paper(request),
        **bar_warning(request.user, batch),
        "nobody_left": batch.is_unapproved and not batch.possible_approvers().exists(),
        "sure_sheet": Desk.current().sure_sheet,
        "left_the_rest": in_bulk.last_undoable(request.user, batch, Action.LEFT_THE_REST),
        "can_withdraw": approval.can_withdraw_amendment(batch),
        "reports": batch.report_history(),
        "has_left": batch.has_left(),
    }


@allow(GET=Right.READ)
def show_draft(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    page = paginate(batch.entries.select_related("decision"), "position", request.GET, LONG_PAGE)
    return render(request, "draft.html", {"batch": batch, "page": page})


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
    return render(request, "pull_list.html", {"batch": batch, "page": page, "rows": rows})


@allow(POST=Right.REVIEW)
def change_details(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    approval.change_details(request.user, batch=batch, **cleaned(DetailsForm, request.POST))
    messages.success(request, "The details are saved.")
    return reload_or(request, redirect(batch))


@allow(POST=Right.REVIEW)
def leave_the_rest(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    count = in_bulk.leave_the_rest(request.user, batch=batch, **cleaned(ReasonForm, request.POST))
    messages.success(request, f"Entries left as scanned: {count:,}.")
    return redirect(batch)


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    event = get_object_or_404(batch.events, pk=cleaned(EventChoiceForm, request.POST)["event"])
    count = review.undo(request.user, event=event)
    messages.success(request, f"Undone. Entries open again: {count:,}.")
    return redirect("sheet", pk) if event.action == Action.ACCEPTED_SHEET else redirect(batch)
