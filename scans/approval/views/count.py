"""A bundle's count: changing it, and accounting for the cheques that were never scanned."""

from django.contrib import messages
from django.db.models import Case, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.approval import details, shortfalls
from scans.approval.forms import ChangeDetailsForm, ShortfallForm
from scans.common.views import DeskRequest, allow, cleaned, get_batch, reload_or
from scans.models import Batch, Right
from scans.models.batches import BULKY_FIELDS
from scans.repeats import finding, twins

BATCHES_OFFERED = 200
NEIGHBOURS_SHOWN = 20


@allow(POST=Right.REVIEW)
def change_details(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    data = cleaned(ChangeDetailsForm, request.POST)
    details.change_details(request.user, batch=batch, **data)
    messages.success(request, _("The details are saved."))
    return reload_or(request, redirect(batch))


@allow(GET=Right.READ, POST=Right.REVIEW)
def work(request: DeskRequest, pk: int) -> HttpResponse:
    """Show a bundle's count against its scans, or take an answer about its missing cheques."""
    batch = get_batch(pk)
    if request.method == "POST":
        data = cleaned(ShortfallForm, request.POST)
        shortfalls.account_for(request.user, batch=batch, **data)
        message = _("Cheques accounted for: {count:,}.").format(count=data["cheques"])
        messages.success(request, message)
        return redirect("count", pk)

    paper = batch.paper_sum
    answers = batch.shortfall_answers.select_related("event__actor", "found_in")
    context = {
        "batch": batch,
        "paper": paper,
        "to_compare": twins.unsettled(batch)[:1] if batch.is_unapproved else [],
        "counted_before_in": shortfalls.counted_before_in(batch),
        "answers": answers.order_by("pk"),
        "other_batches": _likeliest_first(batch),
        "neighbours": finding.equal_neighbours(batch)[:NEIGHBOURS_SHOWN] if paper.extra else [],
    }
    return render(request, "approval/count.html", context)


def _likeliest_first(batch: Batch) -> QuerySet[Batch]:
    """Return the batches that may hold this batch's missing cheques.

    First come the earlier batches that this batch repeats, then the batches from the same scanner,
    and then the others.
    """
    # `batches_to_name` includes an earlier batch only if this batch repeats some of its cheques.
    rank = Case(When(pk__lt=batch.pk, then=0), When(scanner=batch.scanner_id, then=1), default=2)
    others = shortfalls.batches_to_name(batch).select_related("scanner").defer(*BULKY_FIELDS)
    return others.order_by(rank, "-pk")[:BATCHES_OFFERED]


@allow(POST=Right.REVIEW)
def withdraw_answer(request: DeskRequest, pk: int, event_id: int) -> HttpResponse:
    shortfalls.withdraw_answer(request.user, batch=get_batch(pk), event_id=event_id)
    messages.success(request, _("Those cheques are missing again."))
    return redirect("count", pk)
