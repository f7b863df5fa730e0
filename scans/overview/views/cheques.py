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

PAGE = 100
MOST_DIFFERING = 10_000


class Kind(NamedTuple):
    title: object
    counter: str  # The batch's field that counts them.
    of_batches: Q = Q()
    is_common: bool = False


KINDS = {
    "all": Kind(_("All cheques"), "entry_count", is_common=True),
    **{ending.name: Kind(ending.heading, ending.counter) for ending in ENDINGS.values()},
    "valid": Kind(_("Valid cheques"), "valid_count", is_common=True),
    "open": Kind(_("Cheques still to do"), "open_count"),
    "paper": Kind(_("Need the paper"), "paper_count"),
    "rejected": Kind(_("Rejected by the bank"), "rejected_count"),
    "sent": Kind(_("Sent cheques"), "postable_count", BANK_HOLDS_IT, is_common=True),
}
TESTS = COUNTED_CHEQUES | {
    "rejected_count": Q(pk__in=Rejection.objects.values("entry")),
    "postable_count": COUNTED_CHEQUES["valid_count"],
}


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    if not (kind := KINDS.get(request.GET.get("show", "all"))):
        raise Http404
    scope = valid(ScopeForm(request.GET))
    batches = scope.batches().not_void().filter(kind.of_batches)
    context = {"title": kind.title, "scope": scope}
    if scope.query or not kind.is_common:
        entries = _counted(batches, kind.counter)
        erased = Sum(kind.counter, filter=Q(erased_at__isnull=False), default=0)
        context |= batches.aggregate(total=Sum(kind.counter, default=0), erased=erased)
    else:  # Reading from the start soon fills a page, while a total would grow with the desk.
        entries = Entry.objects.filter(TESTS.get(kind.counter, Q())).among(batches)
    return render(request, "overview/cheques.html", context | _listing(request, entries))


@allow(GET=Right.READ)
def show_unresolved(request: DeskRequest) -> HttpResponse:
    batches, only, query = Batch.objects.not_void(), None, {}
    if pk := cleaned(UnresolvedForm, request.GET)["batch"]:
        batches, only, query = batches.filter(pk=pk), get_batch(pk), {"batch": str(pk)}
    is_given_up = request.GET.get("show") == "given_up"
    to_settle, given_up = _to_settle(batches), _given_up(batches)
    if only and not is_given_up and to_settle.total == 1 and not to_settle.context["short"]:
        return redirect(to_settle.entries.get())  # A list of one cheque would only cost a press.
    tabs = [
        Tab(
            _("To be settled"), reverse("unresolved", query=query), not is_given_up, to_settle.total
        ),
        Tab(
            _("Given up"),
            reverse("unresolved", query=query | {"show": "given_up"}),
            is_given_up,
            given_up.total,
        ),
    ]
    shown = given_up if is_given_up else to_settle
    context = {"only": only, "tabs": tabs, "is_given_up": is_given_up, **shown.context}
    return render(request, "overview/unresolved.html", context | _listing(request, shown.entries))


class _Listed(NamedTuple):
    """One tab of the unresolved list."""

    entries: EntryQuerySet
    total: int  # With the cheques that were never scanned.
    context: dict[str, Any]


def _to_settle(batches: BatchQuerySet) -> _Listed:
    differing = _differing_at_the_bank(batches)
    disputed = disagreements.in_approved_batches()
    lost = Entry.objects.filter(batch__in=batches.with_unresolved()).unresolved().values("pk")
    rejected = Rejection.objects.open().filter(
        sending__report__batch__in=batches.with_lines_to_settle()
    )
    to_key = Entry.objects.filter(pk__in=[*differing, *disputed], batch__in=batches).values("pk")
    entries = Entry.objects.filter(pk__in=lost.union(rejected.values("entry"), to_key))
    short = batches.with_missing_cheques().select_related("scanner").order_by("pk")
    count = entries.count() + sum(batch.missing_count for batch in short)
    context = {
        "lines_at_bank": differing,
        "disputed": disputed,
        "short": short,
        "is_to_settle": True,
    }
    return _Listed(entries, count, context)


def _given_up(batches: BatchQuerySet) -> _Listed:
    unerased = batches.filter(erased_at=None)
    answers = ShortfallAnswer.objects.filter(whereabouts=Whereabouts.GIVEN_UP, batch__in=unerased)
    scanned = unerased.filter(given_up_count__gt=0).aggregate(n=Sum("given_up_count", default=0))
    unscanned = answers.aggregate(n=Sum("cheques", default=0))
    context = {"given_up_answers": answers.select_related("batch", "event__actor").order_by("pk")}
    return _Listed(_counted(batches, "given_up_count"), scanned["n"] + unscanned["n"], context)


def _differing_at_the_bank(batches: BatchQuerySet) -> dict[int, str]:
    """By a cheque's id: the bank's line for it. Any past the limit follow as these are settled."""
    lines: dict[int, str] = {}
    for batch in batches.with_lines_to_settle().filter(differing_count__gt=0):
        changes = holdings.of(batch).compare().differing[: MOST_DIFFERING - len(lines)]
        at_bank = {change.position: change.before for change in changes}
        cheques = batch.entries.filter(position__in=at_bank).values_list("pk", "position")
        lines |= {pk: at_bank[position] for pk, position in cheques}
    return lines


def _counted(batches: BatchQuerySet, counter: str) -> EntryQuerySet:
    having = batches.filter(Q((f"{counter}__gt", 0)))
    entries: EntryQuerySet = Entry.objects.filter(TESTS.get(counter, Q()), batch__in=having)
    return entries


def _listing(request: DeskRequest, entries: EntryQuerySet) -> dict[str, Any]:
    """Oldest first, under their batches."""
    entries = entries.for_lists().with_rejections()
    page = paginate(entries, "pk", request.GET, PAGE)
    groups = [(batch, list(some)) for batch, some in groupby(page.rows, attrgetter("batch"))]
    return {"page": page, "groups": groups}
