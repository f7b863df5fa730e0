"""The views that reopen unresolved cheques, give up on a cheque, or undo the giving up."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from scans.common.forms import PressForm, RevisionForm
from scans.common.views import DeskRequest, allow, cleaned, get_batch, get_entry, reload_or
from scans.models import Right
from scans.review import unresolved
from scans.review.forms import GiveUpForm


@allow(POST=Right.REVIEW)
def reopen(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    count = unresolved.reopen(request.user, batch=batch, **cleaned(RevisionForm, request.POST))
    messages.success(request, _("Cheques open again: {count:,}.").format(count=count))
    return redirect(batch)


@allow(POST=Right.APPROVE)
def give_up(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    unresolved.give_up(request.user, entry=entry, **cleaned(GiveUpForm, request.POST))
    message = _("{cheque} is now under “Given up”. It still counts as unresolved.")
    messages.success(request, message.format(cheque=entry))
    return reload_or(request, redirect("unresolved"))


@allow(POST=Right.APPROVE)
def put_back(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    unresolved.put_back(request.user, entry=entry, **cleaned(PressForm, request.POST))
    messages.success(request, _("{cheque} is back on the list.").format(cheque=entry))
    return reload_or(request, redirect("unresolved"))
