"""Deciding many cheques of a batch in one step."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.forms import ReasonRevisionForm
from scans.common.views import DeskRequest, allow, cleaned, get_batch, next_url_of
from scans.common.wording.punctuation import listed
from scans.lib.paging import paginate
from scans.models import Action, Batch, Entry, Right, State
from scans.review import deciding, sure, the_rest
from scans.review.forms import AcceptForm, ReviewChoiceForm, StepChoiceForm

PAGE_SIZE = 100


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def accept_sure(request: DeskRequest) -> HttpResponse:
    """List or accept the sure cheques of one batch, or of all batches with only sure ones left."""
    if request.method == "POST":
        return _accept(request)
    batch_id = cleaned(ReviewChoiceForm, request.GET)["batch"]
    batch = get_batch(batch_id) if batch_id else None
    if batch:
        batches = Batch.objects.filter(state=State.REVIEW, pk=batch_id)
        order = "position"
    else:
        batches = Batch.objects.with_only_sure_left()
        order = "pk"
    cheques = Entry.objects.filter(batch__in=batches).sure().for_lists()
    context = {
        "batch": batch,
        "offer": sure.offer(request.user, batches),
        "page": paginate(cheques, order, request.GET, PAGE_SIZE),
    }
    return render(request, "review/sure.html", context)


def _accept(request: DeskRequest) -> HttpResponse:
    # This form's revision maps each batch's id to the count of sure cheques that the page showed.
    shown_counts = cleaned(AcceptForm, request.POST)["revision"]
    count = sure.accept(request.user, counts=shown_counts)
    if count > 0:
        messages.success(request, _("Sure cheques accepted: {count:,}.").format(count=count))
    elif Batch.objects.filter(pk__in=shown_counts, state=State.REVIEW).exists():
        message = _("Nothing was accepted. All that is left there now needs the paper.")
        messages.info(request, message)
    else:
        messages.info(request, _("Those sure cheques are no longer waiting to be accepted."))
    return redirect(next_url_of(request))


@allow(POST=Right.REVIEW)
def leave_the_rest(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    count = the_rest.leave_the_rest(
        request.user, batch=batch, **cleaned(ReasonRevisionForm, request.POST)
    )
    messages.success(request, _("Cheques left as scanned: {count:,}.").format(count=count))
    changed_batch = get_batch(pk)
    if names := the_rest.holders(request.user, changed_batch):
        message = _("The others are still to do, in the hands of {names}.")
        messages.warning(request, message.format(names=listed(names)))
    return redirect(batch)


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    event_id = cleaned(StepChoiceForm, request.POST)["event"]
    event = get_object_or_404(batch.events, pk=event_id)
    count = deciding.undo(request.user, event=event)
    if event.action == Action.SET_ASIDE_REPEATS:
        messages.success(request, _("Undone. Cheques restored: {count:,}.").format(count=count))
        return redirect("repeat", pk, event.data["repeat"])
    messages.success(request, _("Undone. Cheques open again: {count:,}.").format(count=count))
    return redirect(batch)
