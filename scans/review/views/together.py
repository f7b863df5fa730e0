"""Deciding many cheques of a batch in one step."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.common.forms import StepForm
from scans.common.permissions import why_not
from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Action, Batch, Right
from scans.review import deciding, in_bulk
from scans.review.forms import BulkAcceptForm, EventChoiceForm

PAGE = 20


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def accept_sure(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    if request.method == "POST":
        return _accept(request, batch)
    sure = batch.entries.free_for(request.user).sure()
    is_on = not why_not(in_bulk.check_accept_in_bulk, request.user, batch)
    context = {
        "batch": batch,
        "entries": paginate(sure, "position", request.GET, PAGE).rows if is_on else [],
        "accepted": in_bulk.last_undoable(request.user, batch).get(Action.ACCEPTED_IN_BULK),
    }
    return render(request, "review/sure.html", context)


@allow(POST=Right.REVIEW)
def doubt(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    in_bulk.doubt(request.user, batch=get_batch(pk), positions=[position])
    return HttpResponse(status=204)


def _accept(request: DeskRequest, batch: Batch) -> HttpResponse:
    data = cleaned(BulkAcceptForm, request.POST)
    # With scripts, each was sent as it was unticked.
    if unticked := set(data["offered"]) - set(data["accept"]):
        in_bulk.doubt(request.user, batch=batch, positions=unticked)
    count = in_bulk.accept_suggestions(request.user, batch=batch, positions=data["accept"])
    messages.success(request, _("Suggestions accepted: {count}.").format(count=count))
    if still_open := batch.entries.filter(is_open=True, position__in=unticked).count():
        message = _("Unticked, and so left for review one by one: {count}.")
        messages.info(request, message.format(count=still_open))
    if missed := len(set(data["accept"])) + len(unticked) - count - still_open:
        warning = _("Left alone, as someone had got to them first: {count}.")
        messages.warning(request, warning.format(count=missed))
    return redirect(reverse("bulk_accept", args=[batch.pk], query={"from": data["last"] + 1}))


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
    count = deciding.undo(request.user, event=event)
    if event.action == Action.SET_ASIDE_REPEATS:
        messages.success(request, _("Undone. Cheques restored: {count:,}.").format(count=count))
        return redirect("repeat", pk, event.data["repeat"])
    messages.success(request, _("Undone. Cheques open again: {count:,}.").format(count=count))
    return redirect("bulk_accept" if event.action == Action.ACCEPTED_IN_BULK else "batch", pk)
