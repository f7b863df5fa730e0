"""A run of repeated cheques beside their twins, and setting them aside."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Action, Batch, Entry, Repeat, Right
from scans.repeats import twins
from scans.repeats.forms import RangeForm

PAGE = 100


class Row(NamedTuple):
    entry: Entry
    twin: Entry | None  # None for a cheque within the run that only this batch has.


@allow(GET=Right.READ, POST=Right.REVIEW)
def work(request: DeskRequest, pk: int, repeat_id: int) -> HttpResponse:
    batch = get_batch(pk)
    repeat = get_object_or_404(batch.repeats, pk=repeat_id)
    if request.method == "POST":
        count = twins.set_aside(request.user, repeat=repeat, **cleaned(RangeForm, request.POST))
        message = _("Cheques set aside: {count:,}. Take their paper out of this bundle.")
        messages.success(request, message.format(count=count))
        return redirect(repeat)

    entries = batch.entries.filter(position__range=(repeat.first, repeat.last)).with_people()
    page = paginate(entries, "position", request.GET, PAGE)
    steps = batch.events.filter(action=Action.SET_ASIDE_REPEATS, data__repeat=repeat.pk)
    own_steps = steps.filter(actor=request.user).order_by("-pk")
    context = {
        "batch": batch,
        "repeat": repeat,
        "page": page,
        "rows": _side_by_side(repeat, page.rows),
        "unresolved": twins.unresolved_twins(repeat),
        "others": [other for other in twins.unsettled(batch) if other != repeat],
        "undoable": next((step for step in own_steps if step.decisions.undoable().exists()), None),
    }
    return render(request, "repeats/page.html", context)


def _side_by_side(repeat: Repeat, entries: list[Entry]) -> list[Row]:
    positions = [repeat.twins.get(entry.position, 0) for entry in entries]
    found = repeat.twin_batch.entries.filter(position__in=positions).with_people()
    twins = {twin.position: twin for twin in found}
    return [Row(entry, twins.get(at)) for entry, at in zip(entries, positions, strict=True)]


REPEATS_NAMED = 3


def repeats_context(batch: Batch) -> dict[str, Any]:
    found = twins.of(batch)
    unsettled = [repeat for repeat in found if not repeat.is_settled]
    shown = (unsettled or [repeat for repeat in found if not repeat.remaining])[:REPEATS_NAMED]
    return {
        "repeats": shown,
        "has_unsettled_repeats": bool(unsettled),
        "more_repeats": max(0, len(unsettled) - len(shown)),
    }
