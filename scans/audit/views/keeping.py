"""The period for which batches are kept, and the holds that keep a batch for longer."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from scans.audit import keeping
from scans.common.forms import ReasonPressForm, RevisionForm
from scans.common.revisions import check_revision
from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Desk, Right
from scans.setup import rules
from scans.setup.forms import KeepingForm, PeriodForm

HOLDS_PER_PAGE = 100


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit_period(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        return _save_period(request)
    desk = Desk.current()
    form = KeepingForm(initial={"keep_days": desk.keep_days})
    return render(request, "audit/erasing.html", {"desk": desk, "form": form})


def _save_period(request: DeskRequest) -> HttpResponse:
    """Save the period, or redirect to the page on which a new period has to be confirmed.

    An empty period keeps batches for ever, and is saved without confirmation.
    """
    data = cleaned(KeepingForm, request.POST)
    keep_days = data["keep_days"]
    present_days = Desk.current().keep_days
    is_new_period = keep_days is not None and keep_days != present_days
    needs_confirmation = is_new_period and "confirmed" not in request.POST
    if not needs_confirmation:
        rules.set_keeping(request.user, **data)
        messages.success(request, _("The period is saved."))
        return redirect("settings")
    rules.check_keep_days(keep_days)
    check_revision(data["revision"], keep_days=present_days)
    return redirect(reverse("confirm_period", query={"keep_days": keep_days}))


@allow(GET=Right.MANAGE)
def confirm_period(request: DeskRequest) -> HttpResponse:
    keep_days = cleaned(PeriodForm, request.GET)["keep_days"]
    if keep_days is None:
        return redirect("settings")
    rules.check_keep_days(keep_days)
    context = {
        "desk": Desk.current(),
        "keep_days": keep_days,
        "first_day_kept": timezone.localdate() - timedelta(days=keep_days),
        "due_count": keeping.count_due(keep_days),
    }
    return render(request, "audit/period.html", context)


@allow(GET=Right.READ)
def list_holds(request: DeskRequest) -> HttpResponse:
    holds = keeping.holds().select_related("actor", "batch")
    page = paginate(holds, "-pk", request.GET, HOLDS_PER_PAGE)
    return render(request, "audit/holds.html", {"page": page})


@allow(POST=Right.APPROVE)
def hold(request: DeskRequest, pk: int) -> HttpResponse:
    keeping.hold(request.user, batch=get_batch(pk), **cleaned(ReasonPressForm, request.POST))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def end_hold(request: DeskRequest, pk: int) -> HttpResponse:
    keeping.end_hold(request.user, batch=get_batch(pk), **cleaned(RevisionForm, request.POST))
    messages.success(request, _("The hold is ended."))
    return redirect("batch", pk)
