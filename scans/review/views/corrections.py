"""Correcting several cheques of an approved batch. `cheque.py` corrects a single cheque."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.models import Right
from scans.repeats.forms import RangeForm
from scans.repeats.views import get_comparison
from scans.review import corrections, declined
from scans.review.forms import DismissDeclinesForm, SeveralForm


@allow(POST=Right.REVIEW)
def correct_several(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    corrections.correct_several(request.user, batch=batch, **cleaned(SeveralForm, request.POST))
    messages.success(request, _("Those cheques now need the paper, for their correction."))
    return redirect(batch.review_url())


@allow(POST=Right.READ)
def dismiss_declines(request: DeskRequest) -> HttpResponse:
    event_id = cleaned(DismissDeclinesForm, request.POST)["event"]
    declined.dismiss(request.user, up_to_event_id=event_id)
    return redirect("home")


@allow(POST=Right.REVIEW)
def set_aside_repeats(request: DeskRequest, pk: int, repeat_id: int) -> HttpResponse:
    repeat = get_comparison(get_batch(pk), repeat_id)
    corrections.set_aside_repeats(request.user, repeat=repeat, **cleaned(RangeForm, request.POST))
    messages.success(request, _("The correction is saved. It counts once it is approved."))
    return redirect(repeat.found)
