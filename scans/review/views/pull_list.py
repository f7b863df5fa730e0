"""Pull lists, which name the cheques to take out of a bundle for keying."""

from typing import NamedTuple

from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.decoder.strokes import places_to_check
from scans.lib.paging import Page, paginate
from scans.models import Batch, Entry, Right
from scans.models.cheque_filters import NEEDS_THE_PAPER
from scans.models.entries import EntryQuerySet
from scans.ranking.candidates import plausible
from scans.review.forms import StretchForm

LONGEST_PULL_LIST = 10_000


class Sheet(NamedTuple):
    """The printed pull list of one bundle."""

    batch: Batch
    page: Page[Entry]

    @property
    def rows(self) -> list[tuple[Entry, set[int]]]:
        """Each cheque, with the indexes of the digits to check in its account number."""
        return [
            (entry, places_to_check(entry.reading, plausible(entry.candidates)))
            for entry in self.page.rows
        ]


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    stretch = cleaned(StretchForm, request.GET)
    first = stretch["first"] or 1
    last = stretch["last"] or batch.entry_count
    cheques = _to_pull(batch).filter(position__range=(first, last))
    page = paginate(cheques, "position", request.GET, LONGEST_PULL_LIST)
    context = {"batch": batch, "page": page, "sheet": Sheet(batch, page)}
    return render(request, "review/pull_list.html", context)


@allow(GET=Right.READ)
def show_all(request: DeskRequest) -> HttpResponse:
    with_paper = Batch.objects.to_review().filter(paper_count__gt=0)
    batches = with_paper.select_related("scanner").order_by("day", "pk")
    sheets = []
    for batch in batches:
        # The sheets share `LONGEST_PULL_LIST` equally, as they are all on one web page.
        most_rows = max(1, LONGEST_PULL_LIST // len(batches))
        first_page = paginate(_to_pull(batch), "position", QueryDict(), most_rows)
        sheets.append(Sheet(batch, first_page))
    return render(request, "review/pull_lists.html", {"sheets": sheets})


def _to_pull(batch: Batch) -> EntryQuerySet:
    cheques: EntryQuerySet = batch.entries.filter(NEEDS_THE_PAPER)
    return cheques.with_history()
