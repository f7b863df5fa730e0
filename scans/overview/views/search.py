"""Finding a cheque by its account number."""

from datetime import date
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from scans.common.views import DeskRequest, allow
from scans.lib.paging import paginate
from scans.models import Entry, Right
from scans.overview.forms import SearchForm
from scans.overview.search import LOOK_BACK, could_bear, matches

PAGE = 25
EARLIEST = date.min + LOOK_BACK


@allow(GET=Right.READ)
def search(request: DeskRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and (pattern := form.cleaned_data["q"]):
        entries = Entry.objects.among(form.batches())
        page = paginate(entries.with_number(pattern).for_lists(), "-pk", request.GET, PAGE)
        context |= {"page": page, "exact": matches(page.rows, pattern)}
        if "?" not in pattern and not page.has_previous:
            context |= _near(form, pattern)
    return render(
        request, "overview/search.html", context | {"pattern": form.cleaned_data.get("q")}
    )


def _near(form: SearchForm, number: str) -> dict[str, Any]:
    until = form.cleaned_data["until"]
    since = form.cleaned_data["since"] or max(until or timezone.localdate(), EARLIEST) - LOOK_BACK
    likeliest, total = could_bear(number, Entry.objects.among(form.batches().of_days(since, None)))
    return {"since": since, "near": matches(likeliest, number), "near_total": total}
