"""Finding a cheque by its account number."""

from datetime import date
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from scans.common import trail
from scans.common.views import DeskRequest, allow
from scans.lib.paging import paginate
from scans.models import Entry, Right
from scans.overview.forms import SearchForm
from scans.overview.search import LOOK_BACK, MOST_UNKNOWN, could_bear, is_cut_short, matches

PAGE = 25
FEW = 3
EARLIEST = date.min + LOOK_BACK


@allow(GET=Right.READ)
def search(request: DeskRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and (pattern := form.cleaned_data["q"]):
        trail.record_search(request.user, pattern)
        entries = Entry.objects.among(form.batches())
        page = paginate(entries.with_number(pattern).for_lists(), "-pk", request.GET, PAGE)
        context |= {"page": page, "exact": matches(page.rows, pattern)}
        context["erased"] = form.batches().exclude(erased_at=None)
        if pattern.count("?") <= MOST_UNKNOWN and not page.has_previous:
            context |= _near(form, pattern, is_busy=len(page.rows) > FEW)
    return render(
        request, "overview/search.html", context | {"pattern": form.cleaned_data.get("q")}
    )


def _near(form: SearchForm, pattern: str, is_busy: bool) -> dict[str, Any]:
    until = form.cleaned_data["until"]
    since = form.cleaned_data["since"] or max(until or timezone.localdate(), EARLIEST) - LOOK_BACK
    near, total = could_bear(pattern, form.batches().of_days(since, None))
    # Else they would be buried below the many exact matches.
    on_top = [match for match in near if is_busy and match.is_likely][: PAGE // 2]
    rest = near[len(on_top) :]
    return {
        "since": since,
        "on_top": on_top,
        "near": rest,
        "near_total": total - len(on_top),
        "is_cut_short": is_cut_short(pattern),
    }
