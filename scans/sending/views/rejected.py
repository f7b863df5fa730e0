"""Recording that the bank rejected a cheque, returning the cheque, and withdrawing a rejection."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned, get_entry, reload_or
from scans.models import Right
from scans.sending import rejections
from scans.sending.forms import ChosenRejectionForm, RejectForm, WithdrawRejectionForm


@allow(POST=Right.REVIEW)
def reject(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    rejections.reject(request.user, entry=entry, **cleaned(RejectForm, request.POST))
    messages.success(request, _("The cheque is now on the list of unresolved ones."))
    return redirect(entry)


@allow(POST=Right.REVIEW)
def return_to_customer(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    rejections.return_to_customer(
        request.user, entry=entry, **cleaned(ChosenRejectionForm, request.POST)
    )
    messages.success(request, _("{cheque} is recorded as returned.").format(cheque=entry))
    return reload_or(request, redirect(entry))


@allow(POST=Right.REVIEW)
def withdraw(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    rejections.withdraw(request.user, entry=entry, **cleaned(WithdrawRejectionForm, request.POST))
    messages.success(request, _("The rejection is withdrawn."))
    return redirect(entry)
