"""Recording what the bank rejected, and taking it off the list."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned, get_entry, reload_or, showing_refusal
from scans.models import Right
from scans.sending import rejection_lists, rejections
from scans.sending.forms import RejectForm, RejectionForm, RejectionListForm, WithdrawRejectionForm

PAGE = "sending/rejections/page.html"


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def record_list(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, PAGE, {"form": RejectionListForm()})
    if (form := RejectionListForm(request.POST, request.FILES)).is_valid():
        file, text = form.cleaned_data["file"], form.cleaned_data["text"]
        content = file.read(rejection_lists.LARGEST_MIB * 2**20 + 1) if file else text.encode()
        with showing_refusal(form):
            results, sent_to_paper = rejection_lists.record_list(request.user, content=content)
            context = {
                "new": [each for each in results if not each.refusal],
                "reopened": sent_to_paper,
                "known": [each for each in results if each.was_known],
                "unmatched": [each for each in results if each.refusal and not each.was_known],
            }
            shown = form if context["unmatched"] else RejectionListForm()
            return render(request, PAGE, {"form": shown, "is_done": True, **context})
    return render(request, PAGE, {"form": form}, status=422)


@allow(POST=Right.REVIEW)
def reject(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    rejections.reject(request.user, entry=entry, **cleaned(RejectForm, request.POST))
    messages.success(request, _("The cheque is now on the list of unresolved ones."))
    return redirect(entry)


@allow(POST=Right.REVIEW)
def return_to_customer(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    rejections.return_to_customer(request.user, entry=entry, **cleaned(RejectionForm, request.POST))
    messages.success(request, _("{cheque} is recorded as returned.").format(cheque=entry))
    return reload_or(request, redirect(entry))


@allow(POST=Right.REVIEW)
def withdraw(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    rejections.withdraw(request.user, entry=entry, **cleaned(WithdrawRejectionForm, request.POST))
    messages.success(request, _("The rejection is withdrawn."))
    return redirect(entry)
