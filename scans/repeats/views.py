"""Repeated cheques beside their twins, and setting them aside."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Action, Batch, Entry, Outcome, Repeat, Right
from scans.repeats import disagreements, twins
from scans.repeats.comparing import Comparison
from scans.repeats.forms import RangeForm
from scans.repeats.scans import Scan

PAGE = 100
MOST_NAMED = 20
REPEATS_NAMED = 3


class Row(NamedTuple):
    entry: Entry
    twin: Entry | None  # A cheque that only this batch has is without one.
    is_uncertain: bool
    numbers_differ: bool
    is_left: bool  # It is one of a few repeats that are not yet set aside.

    @property
    def stands_out(self) -> bool:
        return self.is_uncertain or self.numbers_differ or self.is_left or not self.twin


class ToKey(NamedTuple):
    entry: Entry
    contradicted_by: Scan | None
    is_damaged: bool


def get_comparison(batch: Batch, repeat_id: int) -> Comparison:
    runs = Repeat.objects.filter(Q(batch=batch) | Q(twin_batch=batch))
    return twins.compare(batch, get_object_or_404(runs, pk=repeat_id))


@allow(GET=Right.READ, POST=Right.REVIEW)
def work(request: DeskRequest, pk: int, repeat_id: int) -> HttpResponse:
    batch = get_batch(pk)
    repeat = get_comparison(batch, repeat_id)
    if request.method == "POST":
        count = twins.set_aside(request.user, repeat=repeat, **cleaned(RangeForm, request.POST))
        if repeat.other == batch:
            message = _("Scans set aside: {count:,}.")
        else:
            message = _("Cheques set aside: {count:,}. Take their paper out of this bundle.")
        messages.success(request, message.format(count=count))
        return redirect(repeat.found)

    entries = batch.entries.with_people()
    page = paginate(entries.filter(position__range=repeat.span), "position", request.GET, PAGE)
    steps = batch.events.filter(action=Action.SET_ASIDE_REPEATS, data__repeat=repeat_id)
    own_steps = steps.filter(actor=request.user).order_by("-pk")
    asked = entries.filter(position__in=repeat.questions[:PAGE]).order_by("position")
    keyed_apart = entries.filter(position__in=repeat.keyed_apart[:MOST_NAMED]).order_by("position")
    context = {
        "batch": batch,
        "repeat": repeat,
        "has_some_to_set_aside": not repeat.other.is_void
        and (repeat.remaining or repeat.questions),
        "page": page,
        "rows": _side_by_side(repeat, page.rows),
        "left_to_set_aside": _few_left(repeat),
        "questions": _side_by_side(repeat, list(asked)),
        "keyed_apart": _side_by_side(repeat, list(keyed_apart)),
        "to_key": _to_key(repeat.to_key[:MOST_NAMED], dict(repeat.disagreements)),
        "unresolved": sorted(
            at for at in repeat.twins.values() if repeat.theirs[at].outcome == Outcome.UNRESOLVED
        ),
        "others": [other for other in twins.unsettled(batch) if other.found.pk != repeat_id],
        "undoable": next((step for step in own_steps if step.decisions.undoable().exists()), None),
    }
    return render(request, "repeats/page.html", context)


def _few_left(repeat: Comparison) -> list[int]:
    is_partly_done = len(repeat.remaining) < len(repeat.twins)
    return (
        sorted(repeat.remaining) if is_partly_done and len(repeat.remaining) <= MOST_NAMED else []
    )


def _side_by_side(repeat: Comparison, entries: list[Entry]) -> list[Row]:
    positions = [repeat.paired.get(entry.position, 0) for entry in entries]
    found = repeat.other.entries.filter(position__in=positions).with_people()
    others, uncertain = {twin.position: twin for twin in found}, set(repeat.uncertain)
    rows, left = [], _few_left(repeat)
    for entry, there in zip(entries, positions, strict=True):
        differ = bool(there) and repeat.ours[entry.position].contradicts(repeat.theirs[there])
        at = entry.position
        rows.append(Row(entry, others.get(there), at in uncertain, differ, at in left))
    return rows


def _to_key(scans: Iterable[Scan], contradicted_by: dict[Scan, Scan]) -> list[ToKey]:
    by_id = {scan.pk: scan for scan in scans}
    entries = Entry.objects.for_lists().in_bulk(by_id)
    return [
        ToKey(entries[pk], contradicted_by.get(scan), not scan.is_firm)
        for pk, scan in by_id.items()
    ]


def repeats_context(batch: Batch) -> dict[str, Any]:
    found = twins.of(batch)
    unsettled = [repeat for repeat in found if not repeat.is_settled]
    shown = (unsettled or [repeat for repeat in found if repeat.is_all_set_aside])[:REPEATS_NAMED]
    disputed = dict(list(disagreements.of(batch).values())[:MOST_NAMED])
    return {
        "repeats": shown,
        "has_unsettled_repeats": bool(unsettled),
        "more_repeats": max(0, len(unsettled) - len(shown)),
        "disputed": _to_key(disputed, disputed),
    }
