"""What went to the bank, and what did not arrive there."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.forms.batches import ReasonForm, ReceiptForm
from scans.lib.paging import paginate
from scans.models import Desk, Right, Sending
from scans.views.common import DeskRequest, allow, cleaned
from scans.workflow import delivery, sendings

PAGE = 50


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    queue = sendings.queue()
    unsent = queue.count()
    context = {
        "page": paginate(Sending.objects.for_display(), "-pk", request.GET, PAGE),
        "queue": queue[:PAGE],
        "unsent": unsent,
        "may_send": unsent > 0 and delivery.sends_by_downloading(request.user),
        "sends_by_export": Desk.current().sends_by_export,
    }
    return render(request, "sent/page.html", context)


@allow(POST=Right.APPROVE)
def doubt_receipt(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    sending, data = _get_sending(pk, sending_id), cleaned(ReasonForm, request.POST)
    if sendings.doubt_receipt(request.user, sending=sending, **data).was_not_received:
        messages.success(request, _("The report is to be sent again."))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def settle_doubt(request: DeskRequest, pk: int, sending_id: int) -> HttpResponse:
    data = cleaned(ReceiptForm, request.POST)
    sendings.settle_doubt(request.user, sending=_get_sending(pk, sending_id), **data)
    stays, returns = _("The report counts as sent."), _("The report is to be sent again.")
    messages.success(request, stays if data["was_received"] else returns)
    return redirect("batch", pk)


def _get_sending(pk: int, sending_id: int) -> Sending:
    return get_object_or_404(Sending.objects.for_display(), pk=sending_id, report__batch=pk)
