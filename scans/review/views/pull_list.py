"""The cheques to take out of a bundle."""

from django.http import HttpResponse
from django.shortcuts import render

from scans.common.views import DeskRequest, allow, get_batch
from scans.decoder.strokes import doubtful_places
from scans.lib.paging import paginate
from scans.models import Right
from scans.models.entries import FILTERS
from scans.ranking.candidates import plausible

LONGEST_PULL_LIST = 10_000


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    entries = batch.entries.filter(FILTERS["paper"]).with_steps()
    page = paginate(entries, "position", request.GET, LONGEST_PULL_LIST)
    rows = [(each, doubtful_places(each.reading, plausible(each.candidates))) for each in page.rows]
    return render(request, "review/pull_list.html", {"batch": batch, "page": page, "rows": rows})
