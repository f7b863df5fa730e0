"""Closing a day, opening it again, and showing any sheet that was ever stored.

Each closing stores a *sheet*, which holds the day's figures, its branches and its open items.
"""

from datetime import date

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned
from scans.common.wording.days import describe_day, describe_moves
from scans.common.wording.punctuation import sentences
from scans.days import closing
from scans.days.forms import CloseForm, ReopenDayForm
from scans.models import Closing, Right


@allow(POST=Right.APPROVE)
def close(request: DeskRequest) -> HttpResponse:
    data = cleaned(CloseForm, request.POST)
    closing.close(request.user, **data)
    message = _("{day} is closed. Print its sheet, and keep that somewhere safe.")
    messages.success(request, message.format(day=describe_day(data["day"])))
    return redirect(_page_of(data["day"]))


@allow(POST=Right.APPROVE)
def reopen(request: DeskRequest) -> HttpResponse:
    data = cleaned(ReopenDayForm, request.POST)
    moved_batch_count = closing.reopen(request.user, **data)
    message = _("{day} is open again.").format(day=describe_day(data["day"]))
    messages.success(request, sentences([message, describe_moves(moved_batch_count)]))
    return redirect(_page_of(data["day"]))


@allow(GET=Right.READ)
def show_sheet(request: DeskRequest, closing_id: int) -> HttpResponse:
    closed = get_object_or_404(Closing.objects.for_display(), pk=closing_id)
    context = {
        "closing": closed,
        "sheet": closing.sheet_of(closed),
        # The sheet's figures link to lists, which `scope` narrows to this day.
        "scope": {"since": str(closed.day), "until": str(closed.day)},
        "day_url": _page_of(closed.day),
    }
    return render(request, "days/sheet_page.html", context)


def _page_of(day: date) -> str:
    return reverse("today", query={"to": str(day)})
