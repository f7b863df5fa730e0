"""The working day, and the report on a range of days."""

from datetime import date, timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from scans.common import chain
from scans.common.views import CSV, DeskRequest, Tab, allow, attachment, background, valid
from scans.lib.working_days import ONE_DAY
from scans.models import Batch, Desk, Right, Scanner
from scans.overview import batch_list
from scans.overview.days import Days, time_to_decide
from scans.overview.forms import DaysForm
from scans.review import unresolved

EARLIER_NAMED = 8


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    form = DaysForm(request.GET)
    if not form.is_valid():
        return render(request, "overview/today/page.html", {"form": form}, status=422)
    days = _days(form)
    context = _context(days) | {
        "form": DaysForm(initial={"since": days.first, "until": days.last}),
        "tabs": _tabs(days),
        "poll_url": reverse("today_live", query=request.GET.dict() | {"on": timezone.localdate()}),
        "csv_url": reverse("today_csv", query=_dates(days.first, days.last)),
    }
    return render(request, "overview/today/page.html", context)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    if request.GET.get("on", today := str(timezone.localdate())) != today:
        return HttpResponseClientRefresh()  # The dates in the page's form and links are old too.
    days = _days(valid(DaysForm(request.GET)))
    return render(request, "overview/today/live.html", _context(days))


@allow(GET=Right.READ)
def send_csv(request: DeskRequest) -> HttpResponse:
    days = _days(valid(DaysForm(request.GET)))
    name = "-to-".join(sorted({str(days.first), str(days.last)}))
    return attachment(f"batches-{name}.csv", batch_list.download(request.user, days=days), CSV)


@allow(GET=Right.READ)
def send_sent_csv(request: DeskRequest) -> HttpResponse:
    first, last = valid(DaysForm(request.GET)).days(timezone.localdate())
    name = "-to-".join(sorted({str(first), str(last)}))
    content = batch_list.download_sent(request.user, first=first, last=last)
    return attachment(f"sent-{name}.csv", content, CSV)


def _days(form: DaysForm) -> Days:
    desk = Desk.current()
    return Days(*form.days(desk.calendar.present_day()), desk)


def _dates(first: date, last: date) -> dict[str, str]:
    return {"from": str(first), "to": str(last)}


def _context(days: Days) -> dict[str, Any]:
    scope = {"since": str(days.first), "until": str(days.last)}
    return {
        "days": days,
        "is_range": days.first != days.last,
        "is_present": days.is_present,
        "seal": chain.present_seal(),
        "is_today": days.first == days.last == timezone.localdate(),
        "scope": scope,
        "rows": [(row, scope | _scope_of(row.scanner)) for row in days.by_scanner],
        "now": timezone.now(),
        **(_present(days) if days.is_present else {}),
    }


def _scope_of(scanner: Scanner | None) -> dict[str, str]:
    return {"scanner": scanner.name} if scanner else {"unnamed": "1"}


def _present(days: Days) -> dict[str, Any]:
    """What matters only while the day is being worked."""
    now, yesterday = timezone.localtime(), days.first - ONE_DAY
    earlier = Batch.objects.unfinished().of_days(None, yesterday).select_related("scanner")
    later = Batch.objects.not_void().filter(day__gt=days.last).values_list("scanner", flat=True)
    context = {
        "earlier": earlier.order_by("day", "pk")[:EARLIER_NAMED],
        "earlier_count": earlier.count(),
        "earlier_scope": {"until": str(yesterday)},
        **unresolved.counts(),
        "next_day": days.desk.calendar.day_of(now),
        "later_count": len(later),
        "late_scanners": set(later),
        "later_scope": {"since": str(days.last + ONE_DAY)},
    }
    if cut_off := days.desk.calendar.cut_off_of(days.first):
        cut_off = timezone.make_aware(cut_off)
        context |= {"cut_off": cut_off, "has_passed": cut_off < now}
        # Review serves earlier days first, so their paper takes time too.
        to_do = days.total.paper + sum(earlier.values_list("paper_count", flat=True))
        if cut_off > now and to_do and (needed := time_to_decide(to_do)):
            done_at = now + max(needed, timedelta(minutes=1))
            context |= {"done_at": done_at, "is_too_slow": done_at > cut_off}
    return context


def _tabs(days: Days) -> list[Tab]:
    present = days.desk.calendar.present_day()
    month = present.replace(day=1)
    ranges = {
        _("This month"): (month, present),
        _("Last month"): ((month - ONE_DAY).replace(day=1), month - ONE_DAY),
    }
    shown = (days.first, days.last)
    is_present = shown == (present, present)
    return [Tab(_("Today"), reverse("today"), is_present)] + [
        Tab(label, reverse("today", query=_dates(*dates)), dates == shown and not is_present)
        for label, dates in ranges.items()
    ]
