"""The page of a working day, or of a range of days."""

from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Max, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from scans.common import chain
from scans.common.forms import DaysForm
from scans.common.views import DeskRequest, Tab, allow, background, valid
from scans.days import closing, since_closing
from scans.days.figures import Days, time_to_decide
from scans.days.sheets import Sheet, items_of
from scans.lib.working_days import ONE_DAY
from scans.models import Batch, Closing, Desk, Person, Right
from scans.open_items.to_do import ToDo
from scans.setup import batch_days

MOST_STEPS_LISTED = 100  # A closed day's page lists the steps that were taken since the closing.


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    form = DaysForm(request.GET)
    if not form.is_valid():
        return render(request, "days/page.html", {"form": form}, status=422)
    days = chosen_days(form)
    context: dict[str, Any] = _context(request.user, days) | {
        "form": DaysForm(initial={"since": days.first, "until": days.last}),
        "tabs": _tabs(days),
        "dates": _dates(days.first, days.last),
    }
    poll_query = request.GET.dict() | {"on": _page_version(context["closing"])}
    context["poll_url"] = reverse("today_live", query=poll_query)
    return render(request, "days/page.html", context)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    days = chosen_days(valid(DaysForm(request.GET)))
    context = _context(request.user, days)
    current_version = _page_version(context["closing"])
    shown_version = request.GET.get("on", current_version)
    if shown_version != current_version:
        return HttpResponseClientRefresh()
    return render(request, "days/live.html", context)


def _page_version(day_closing: Closing | None) -> str:
    """Return a text that changes whenever an open page has to be loaded anew.

    A new date changes the page's form and links, and a closing changes every part of the page.
    """
    closing_id = day_closing.pk if day_closing else "open"
    return f"{timezone.localdate()} {closing_id}"


def chosen_days(form: DaysForm) -> Days:
    """Return the days that the form names, or else the present working day."""
    desk = Desk.current()
    first, last = form.days(desk.calendar.present_day())
    return Days(first, last, desk)


def _dates(first: date, last: date) -> dict[str, str]:
    return {"from": str(first), "to": str(last)}


def _context(person: Person, days: Days) -> dict[str, Any]:
    closings = Closing.objects.filter(day__range=(days.first, days.last))
    day_closing = None if days.is_range else closing.closing_of(days.first)
    context = {
        "days": days,
        "is_range": days.is_range,
        "is_present_working_day": days.is_present_working_day,
        "is_today": days.is_today,
        "is_to_come": days.first > timezone.localdate(),
        "now": timezone.now(),
        "return_url": reverse("today", query=_dates(days.first, days.last)),
        "scope": {"since": str(days.first), "until": str(days.last)},
        "closing": day_closing,
        "closed_days": closings.closed_days(),
        "reopened": closings.exclude(reopening=None).for_display(),
    }
    if days.is_present_working_day:
        context |= _present_day_context(days)
    if day_closing:
        return context | _closed_day_context(days, day_closing)
    sheet = Sheet.of(days)
    return context | {
        "sheet": sheet,
        "to_do": ToDo(person, sheet.items),
        "seal": chain.present_seal(),
    }


def _closed_day_context(days: Days, day_closing: Closing) -> dict[str, Any]:
    sheet = closing.sheet_of(day_closing)
    steps = since_closing.steps(day_closing, days)
    return {
        "sheet": sheet,
        "still_open": len(items_of(day_closing.day)),
        "changed_figures": since_closing.changed_figures(sheet.total, days.total),
        "steps": steps[:MOST_STEPS_LISTED],
        "steps_not_listed": max(0, steps.count() - MOST_STEPS_LISTED),
    }


def _present_day_context(days: Days) -> dict[str, Any]:
    """Return the context that only the present working day's page needs."""
    now = timezone.localtime()
    calendar = days.desk.calendar
    later_batches = Batch.objects.not_void().filter(day__gt=days.last)
    context: dict[str, Any] = {
        "next_day": batch_days.day_for(days.desk, now),  # A file that arrives now gets this day.
        "day_after": calendar.next_working_day(days.last),
        "later_count": later_batches.count(),
        "later_scope": {"since": str(days.last + ONE_DAY)},
    }
    if cut_off := calendar.cut_off_of(days.first):
        context |= _cut_off_context(days, timezone.make_aware(cut_off), now)
    return context


def _cut_off_context(days: Days, cut_off: datetime, now: datetime) -> dict[str, Any]:
    """Return the cut-off, and when the keying will be done at the team's recent pace."""
    context: dict[str, Any] = {"cut_off": cut_off, "has_passed": cut_off < now}
    # Review hands out the cheques of earlier days first, so keying those takes time too.
    to_review = Batch.objects.to_review().filter(day__lte=days.last)
    count_to_key = to_review.aggregate(cheques=Sum("paper_count", default=0))["cheques"]
    if cut_off <= now or count_to_key == 0:
        return context
    if time_needed := time_to_decide(count_to_key):
        done_at = now + max(time_needed, timedelta(minutes=1))
        context |= {"done_at": done_at, "is_too_slow": done_at > cut_off}
    return context


def _tabs(days: Days) -> list[Tab]:
    today = timezone.localdate()
    day_before = _day_before(days.desk)
    if day_before == today - ONE_DAY:
        day_before_label = _("Yesterday")
    else:
        day_before_label = dateformat.format(day_before, "l")  # This is the weekday's name.
    start_of_month = today.replace(day=1)
    end_of_last_month = start_of_month - ONE_DAY
    ranges = {
        day_before_label: (day_before, day_before),
        _("This month"): (start_of_month, today),
        _("Last month"): (end_of_last_month.replace(day=1), end_of_last_month),
    }
    shown = (days.first, days.last)
    tabs = [Tab(_("Today"), reverse("today"), days.is_present_working_day)]
    for label, dates in ranges.items():
        is_current = dates == shown and not days.is_present_working_day
        tabs.append(Tab(label, reverse("today", query=_dates(*dates)), is_current))
    return tabs


def _day_before(desk: Desk) -> date:
    """Return the last day before today that is a working day or has a batch."""
    today = timezone.localdate()
    last_working_day = desk.calendar.previous_working_day(today)
    batches = Batch.objects.not_void().of_days(last_working_day, today - ONE_DAY)
    day: date = batches.aggregate(last=Max("day", default=last_working_day))["last"]
    return day
