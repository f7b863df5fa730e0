"""Finding a cheque by its account number.

The *pattern* is the number that is searched for, with "?" for each unknown digit. A *near match* is
a scan that could be a misreading of that number.
"""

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
from scans.overview.search import LOOK_BACK, MOST_UNKNOWN, is_cut_short, matches, near_matches

PAGE_SIZE = 25
# If there are more exact matches than this, the likely misreadings are shown above them. Further
# down the page, the misreadings would be overlooked.
FEW_EXACT_MATCHES = 3
# At most this many likely misreadings are shown above the exact matches.
MOST_ON_TOP = PAGE_SIZE // 2
# Subtracting `LOOK_BACK` from a day before this one would overflow.
EARLIEST_LAST_DAY = date.min + LOOK_BACK


@allow(GET=Right.READ)
def search(request: DeskRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    is_valid = form.is_valid()
    pattern = form.cleaned_data.get("q")
    context: dict[str, Any] = {"form": form, "pattern": pattern}
    if is_valid and pattern:
        trail.record_search(request.user, pattern)
        context |= _results(request, form, pattern)
    return render(request, "overview/search.html", context)


def _results(request: DeskRequest, form: SearchForm, pattern: str) -> dict[str, Any]:
    """Return the context for the exact matches and, on the first page, for the near matches."""
    entries = Entry.objects.among(form.batches())
    page = paginate(entries.with_number(pattern).for_lists(), "-pk", request.GET, PAGE_SIZE)
    context: dict[str, Any] = {
        "page": page,
        "exact": matches(page.rows, pattern),
        "erased": form.batches().exclude(erased_at=None),
    }
    # With too many unknown digits, nearly any scan would be a near match.
    has_few_unknown_digits = pattern.count("?") <= MOST_UNKNOWN
    if has_few_unknown_digits and not page.has_previous:
        context |= _near_results(form, pattern, exact_count=len(page.rows))
    return context


def _near_results(form: SearchForm, pattern: str, exact_count: int) -> dict[str, Any]:
    """Return the context for the scans that could be a misreading of the number."""
    since = form.cleaned_data["since"]
    if since is None:
        last_day = form.cleaned_data["until"] or timezone.localdate()
        since = max(last_day, EARLIEST_LAST_DAY) - LOOK_BACK
    near, total = near_matches(pattern, form.batches().of_days(since, None))
    on_top = []
    if exact_count > FEW_EXACT_MATCHES:
        on_top = [match for match in near if match.is_likely][:MOST_ON_TOP]
    return {
        "since": since,
        "on_top": on_top,
        "near": near[len(on_top) :],  # `near` is sorted by score, so it begins with `on_top`.
        "near_total": total - len(on_top),
        # If several numbers fit the pattern, fewer misreadings of each number are tried.
        "is_cut_short": is_cut_short(pattern),
    }
