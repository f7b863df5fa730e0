"""Cheques across batches: those behind a figure of Today, and the unresolved ones."""

from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Q, Sum
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from scans.common.views import DeskRequest, Tab, allow, cleaned, get_batch, valid
from scans.lib.paging import paginate
from scans.models import Batch, Entry, Rejection, Right, ShortfallAnswer, Whereabouts
from scans.models.batches import BANK_HOLDS_IT, BatchQuerySet
from scans.models.counters import COUNTED_CHEQUES
from scans.models.entries import EntryQuerySet
from scans.models.outcomes import ENDINGS
from scans.overview.forms import ScopeForm, UnresolvedForm
from scans.repeats import disagreements
from scans.sending import holdings

PAGE_SIZE = 100
MOST_DIFFERING = 10_000


class Kind(NamedTuple):
    """One list of cheques. `counter` names the batch's field that counts them."""

    title: object
    counter: str
    of_batches: Q = Q()
    covers_most_cheques: bool = False


KINDS = {
    "all": Kind(_("All cheques"), "entry_count", covers_most_cheques=True),
    **{ending.name: Kind(ending.heading, ending.counter) for ending in ENDINGS.values()},
    "valid": Kind(_("Valid cheques"), "valid_count", covers_most_cheques=True),
    "open": Kind(_("Cheques still to do"), "open_count"),
    "paper": Kind(_("Need the paper"), "paper_count"),
    "rejected": Kind(_("Rejected by the bank"), "rejected_count"),
    "sent": Kind(_("Sent cheques"), "postable_count", BANK_HOLDS_IT, covers_most_cheques=True),
}
# For each counter, this holds the condition on the cheques that it counts.
FILTER_BY_COUNTER = COUNTED_CHEQUES | {
    "rejected_count": Q(pk__in=Rejection.objects.values("entry")),
    # These are the valid cheques of the batches that the bank holds. `Kind.of_batches` picks those.
    "postable_count": COUNTED_CHEQUES["valid_count"],
}


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    kind = KINDS.get(request.GET.get("show", "all"))
    if kind is None:
        raise Http404
    scope = valid(ScopeForm(request.GET))
    batches = scope.batches().not_void().filter(kind.of_batches)
    context = {"title": kind.title, "scope": scope}
    if kind.covers_most_cheques and not scope.query:
        # Most cheques match, so reading them in order soon fills a page. No total is shown, because
        # working it out would get slower as the desk grows.
        entries = Entry.objects.filter(FILTER_BY_COUNTER.get(kind.counter, Q())).among(batches)
    else:
        entries = _cheques_counted_by(batches, kind.counter)
        erased = Sum(kind.counter, filter=Q(erased_at__isnull=False), default=0)
        context |= batches.aggregate(total=Sum(kind.counter, default=0), erased=erased)
    return render(request, "overview/cheques.html", context | _listing(request, entries))


@allow(GET=Right.READ)
def show_unresolved(request: DeskRequest) -> HttpResponse:
    batches = Batch.objects.not_void()
    only_batch: Batch | None = None
    query: dict[str, str] = {}
    if pk := cleaned(UnresolvedForm, request.GET)["batch"]:
        batches = batches.filter(pk=pk)
        only_batch = get_batch(pk)
        query = {"batch": str(pk)}

    is_given_up = request.GET.get("show") == "given_up"
    to_settle = _to_settle(batches)
    given_up = _given_up(batches)
    if only_batch and not is_given_up and _is_one_scanned_cheque(to_settle):
        return redirect(to_settle.entries.get())  # A list of one cheque would only cost a press.

    to_settle_url = reverse("unresolved", query=query)
    given_up_url = reverse("unresolved", query=query | {"show": "given_up"})
    tabs = [
        Tab(_("To be settled"), to_settle_url, is_current=not is_given_up, total=to_settle.total),
        Tab(_("Given up"), given_up_url, is_current=is_given_up, total=given_up.total),
    ]
    shown = given_up if is_given_up else to_settle
    context = {"only": only_batch, "tabs": tabs, "is_given_up": is_given_up, **shown.context}
    return render(request, "overview/unresolved.html", context | _listing(request, shown.entries))


class _UnresolvedTab(NamedTuple):
    """One tab of the unresolved list."""

    entries: EntryQuerySet
    total: int  # The total includes the cheques that were never scanned.
    context: dict[str, Any]


def _is_one_scanned_cheque(to_settle: _UnresolvedTab) -> bool:
    return to_settle.total == 1 and not to_settle.context["batches_missing_cheques"]


def _to_settle(batches: BatchQuerySet) -> _UnresolvedTab:
    differing = _differing_at_the_bank(batches)
    disputed = disagreements.in_approved_batches()
    unresolved = Entry.objects.filter(batch__in=batches.with_unresolved()).unresolved().values("pk")
    rejections = Rejection.objects.open().filter(
        sending__report__batch__in=batches.with_lines_to_settle()
    )
    to_key = Entry.objects.filter(pk__in=[*differing, *disputed], batch__in=batches).values("pk")
    entries = Entry.objects.filter(pk__in=unresolved.union(rejections.values("entry"), to_key))
    short_batches = batches.with_missing_cheques().select_related("scanner").order_by("pk")
    count = entries.count() + sum(batch.missing_count for batch in short_batches)
    context = {
        "lines_at_bank": differing,
        "disputed": disputed,
        "batches_missing_cheques": short_batches,
        "is_to_settle": True,
    }
    return _UnresolvedTab(entries, count, context)


def _given_up(batches: BatchQuerySet) -> _UnresolvedTab:
    unerased = batches.filter(erased_at=None)
    answers = ShortfallAnswer.objects.filter(whereabouts=Whereabouts.GIVEN_UP, batch__in=unerased)
    scanned = unerased.filter(given_up_count__gt=0).aggregate(n=Sum("given_up_count", default=0))
    unscanned = answers.aggregate(n=Sum("cheques", default=0))
    context = {"given_up_answers": answers.select_related("batch", "event__actor").order_by("pk")}
    entries = _cheques_counted_by(batches, "given_up_count")
    return _UnresolvedTab(entries, scanned["n"] + unscanned["n"], context)


def _differing_at_the_bank(batches: BatchQuerySet) -> dict[int, str]:
    """Return, by the cheque's id, the line that the bank holds wherever it differs from ours.

    At most `MOST_DIFFERING` are returned. The rest are listed once those have been settled.
    """
    lines: dict[int, str] = {}
    for batch in batches.with_lines_to_settle().filter(differing_count__gt=0):
        room = MOST_DIFFERING - len(lines)
        changes = holdings.of(batch).compare().differing[:room]
        at_bank = {change.position: change.before for change in changes}
        cheques = batch.entries.filter(position__in=at_bank).values_list("pk", "position")
        lines |= {pk: at_bank[position] for pk, position in cheques}
    return lines


def _cheques_counted_by(batches: BatchQuerySet, counter: str) -> EntryQuerySet:
    """Return the cheques behind a counter, reading only the batches that have any."""
    batches_with_any = batches.filter(Q((f"{counter}__gt", 0)))
    is_counted = FILTER_BY_COUNTER.get(counter, Q())
    entries: EntryQuerySet = Entry.objects.filter(is_counted, batch__in=batches_with_any)
    return entries


def _listing(request: DeskRequest, entries: EntryQuerySet) -> dict[str, Any]:
    """Return the context for one page of cheques, oldest first and grouped by batch."""
    entries = entries.for_lists().with_rejections()
    page = paginate(entries, "pk", request.GET, PAGE_SIZE)
    groups = [(batch, list(cheques)) for batch, cheques in groupby(page.rows, attrgetter("batch"))]
    return {"page": page, "groups": groups}
