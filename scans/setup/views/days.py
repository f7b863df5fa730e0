"""The views that set the working day, excuse a branch, and move a batch to another day.

To *excuse* a branch is to say that it had no cheques on a day, so that no file is expected from it.
"""

from typing import Any

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from scans.common.errors import BadInput
from scans.common.views import (
    DeskRequest,
    allow,
    cleaned,
    errors_of,
    get_batch,
    referring_url_of,
    reload_or,
)
from scans.common.wording.days import describe_day, describe_moves
from scans.common.wording.punctuation import sentences
from scans.models import Desk, Right
from scans.setup import batch_days, expected, rules, scanners
from scans.setup.forms import HOLIDAY, WORKED, DayRanges, MoveForm, NoChequesForm, WorkingDayForm


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit_working_day(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        return _save_working_day(request)
    desk = Desk.current()
    # The desk stores its working days as one string, with a character for each weekday worked.
    initial = model_to_dict(desk) | {"working_days": list(desk.working_days)}
    context = {
        "form": WorkingDayForm(initial=initial),
        "days": DayRanges.of(desk),  # type: ignore[attr-defined]
        "shown": rules.working_day_of(desk),  # The form posts these values back as its revision.
    }
    return render(request, "setup/working_day.html", context)


def _save_working_day(request: DeskRequest) -> HttpResponse:
    data = cleaned(WorkingDayForm, request.POST)
    formset: Any = DayRanges(request.POST)
    if not formset.is_valid():
        errors = [*formset.non_form_errors(), *map(errors_of, formset)]
        raise BadInput("invalid", message=sentences(errors))
    moved_count = rules.set_working_day(
        request.user, holidays=formset.ranges(HOLIDAY), extra_days=formset.ranges(WORKED), **data
    )
    confirmation = sentences([_("The working day is saved."), describe_moves(moved_count)])
    messages.success(request, confirmation)

    desk = Desk.current()
    now = timezone.localtime()
    if desk.calendar.has_passed_cut_off(now):
        message = _("That cut-off has passed for today, so new files belong to {day}.")
        messages.info(request, message.format(day=describe_day(batch_days.day_for(desk, now))))
    return redirect("settings")


@allow(POST=Right.APPROVE)
def excuse(request: DeskRequest, scanner_id: int) -> HttpResponse:
    data = cleaned(NoChequesForm, request.POST)
    scanner = scanners.find(scanner_id)
    expected.excuse(request.user, scanner=scanner, **data)
    if data["no_cheques"]:
        message = _("{scanner} had no cheques on {day}. You can take that back on the day's page.")
        messages.success(request, message.format(scanner=scanner, day=describe_day(data["day"])))
    return reload_or(request, redirect(referring_url_of(request)))


@allow(POST=Right.APPROVE)
def move_batch(request: DeskRequest, pk: int) -> HttpResponse:
    data = cleaned(MoveForm, request.POST)
    batch_days.move(request.user, batch=get_batch(pk), **data)
    message = _("The batch now belongs to {day}.")
    messages.success(request, message.format(day=describe_day(data["day"])))
    return redirect("batch", pk)
