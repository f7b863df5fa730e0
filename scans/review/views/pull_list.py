"""The cheques to take out of a bundle."""

from django.http import HttpResponse
from django.shortcuts import render

from scans.common.views import DeskRequest, allow, get_batch
from scans.decoder.strokes import as_array, doubtful_places
from scans.lib.paging import paginate
from scans.models import Right
from scans.models.entries import COUNTERS
from scans.ranking.candidates import plausible, rank

LONGEST_PULL_LIST = 10_000


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    entries = batch.entries.filter(COUNTERS["paper_count"]).with_people()
    page = paginate(entries, "position", request.GET, LONGEST_PULL_LIST)
    cells = as_array(b"".join(entry.cells for entry in page.rows))
    rankings = rank(cells, batch.fault_rates, batch.prior)
    rows = [
        (entry, doubtful_places(entry.reading, plausible(entry.ranking or ranked)))
        for entry, ranked in zip(page.rows, rankings, strict=True)
    ]
    return render(request, "review/pull_list.html", {"batch": batch, "page": page, "rows": rows})
