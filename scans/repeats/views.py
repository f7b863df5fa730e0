"""The page that shows repeated cheques beside their twins, and sets them aside.

A *twin* is the other scan of the same cheque. `here` is a position in our batch, which is the batch
being shown, and `there` is a position in the other batch. `comparing.Comparison` explains
`questions`, `keyed_apart`, `remaining` and the other lists of positions.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned, get_batch
from scans.lib.paging import paginate
from scans.models import Action, Batch, Entry, Event, Outcome, Person, Repeat, Right
from scans.repeats import disagreements, twins
from scans.repeats.comparing import Comparison
from scans.repeats.forms import RangeForm
from scans.repeats.scans import Scan

PAGE_SIZE = 100
MOST_CHEQUES_NAMED = 20
MOST_REPEATS_NAMED = 3
# Positions start at 1, so no cheque has this position.
NO_POSITION = 0


class Row(NamedTuple):
    """One of our cheques, beside the other batch's scan that it is paired with."""

    entry: Entry
    twin: Entry | None  # This is None for a cheque that only our batch has.
    is_uncertain: bool
    numbers_differ: bool
    is_left_to_set_aside: bool

    @property
    def stands_out(self) -> bool:
        return (
            self.is_uncertain or self.numbers_differ or self.is_left_to_set_aside or not self.twin
        )


class ToKey(NamedTuple):
    """A cheque that has to be keyed from the paper, and the reason."""

    entry: Entry
    contradicted_by: Scan | None
    is_damaged: bool


def get_comparison(batch: Batch, repeat_id: int) -> Comparison:
    """Return the repeat as this batch sees it, or raise a 404 if the batch has no part in it."""
    repeats = Repeat.objects.filter(Q(batch=batch) | Q(twin_batch=batch))
    return twins.compare(batch, get_object_or_404(repeats, pk=repeat_id))


@allow(GET=Right.READ, POST=Right.REVIEW)
def repeat_page(request: DeskRequest, pk: int, repeat_id: int) -> HttpResponse:
    """Show both scans side by side. A POST sets the chosen repeats aside."""
    batch = get_batch(pk)
    repeat = get_comparison(batch, repeat_id)
    if request.method == "POST":
        return _set_aside(request, batch, repeat)

    entries = batch.entries.with_people()
    shown = entries.filter(position__range=repeat.span)
    page = paginate(shown, "position", request.GET, PAGE_SIZE)
    questions = entries.filter(position__in=repeat.questions[:PAGE_SIZE])
    keyed_apart = entries.filter(position__in=repeat.keyed_apart[:MOST_CHEQUES_NAMED])
    has_some_to_set_aside = not repeat.other.is_void and bool(repeat.remaining or repeat.questions)
    context = {
        "batch": batch,
        "repeat": repeat,
        "has_some_to_set_aside": has_some_to_set_aside,
        "page": page,
        "rows": _side_by_side(repeat, page.rows),
        "left_to_set_aside": _few_left_to_set_aside(repeat),
        "questions": _side_by_side(repeat, list(questions.order_by("position"))),
        "keyed_apart": _side_by_side(repeat, list(keyed_apart.order_by("position"))),
        "to_key": _to_key(repeat.to_key[:MOST_CHEQUES_NAMED], dict(repeat.disagreements)),
        "unresolved": _unresolved_twins(repeat),
        "others": [other for other in twins.unsettled(batch) if other.found.pk != repeat_id],
        "undoable": _latest_undoable_step(request.user, batch, repeat_id),
    }
    return render(request, "repeats/page.html", context)


def _set_aside(request: DeskRequest, batch: Batch, repeat: Comparison) -> HttpResponse:
    count = twins.set_aside(request.user, repeat=repeat, **cleaned(RangeForm, request.POST))
    if repeat.other == batch:
        message = _("Scans set aside: {count:,}.")
    else:
        message = _("Cheques set aside: {count:,}. Take their paper out of this bundle.")
    messages.success(request, message.format(count=count))
    return redirect(repeat.found)


def _few_left_to_set_aside(repeat: Comparison) -> list[int]:
    """Return the positions left to set aside, if they are few and some others are done."""
    is_partly_done = len(repeat.remaining) < len(repeat.twins)
    if is_partly_done and len(repeat.remaining) <= MOST_CHEQUES_NAMED:
        return sorted(repeat.remaining)
    return []


def _unresolved_twins(repeat: Comparison) -> list[int]:
    """Return the positions of the other batch's twins that were left unresolved."""
    their_positions = repeat.twins.values()
    return sorted(
        there for there in their_positions if repeat.theirs[there].outcome == Outcome.UNRESOLVED
    )


def _latest_undoable_step(person: Person, batch: Batch, repeat_id: int) -> Event | None:
    """Return the latest undoable step in which the person set aside cheques of this repeat."""
    steps = batch.events.filter(action=Action.SET_ASIDE_REPEATS, data__repeat=repeat_id)
    for step in steps.filter(actor=person).order_by("-pk"):
        if step.decisions.undoable().exists():
            return step
    return None


def _side_by_side(repeat: Comparison, entries: list[Entry]) -> list[Row]:
    """Return a row for each of our cheques, with the scan that it is paired with."""
    their_positions = [repeat.paired.get(entry.position, NO_POSITION) for entry in entries]
    their_entries = repeat.other.entries.filter(position__in=their_positions).with_people()
    twins_by_position = {twin.position: twin for twin in their_entries}
    uncertain = set(repeat.uncertain)
    left_to_set_aside = _few_left_to_set_aside(repeat)
    rows = []
    for entry, there in zip(entries, their_positions, strict=True):
        here = entry.position
        is_paired = there != NO_POSITION
        row = Row(
            entry,
            twin=twins_by_position.get(there),
            is_uncertain=here in uncertain,
            numbers_differ=is_paired and repeat.ours[here].contradicts(repeat.theirs[there]),
            is_left_to_set_aside=here in left_to_set_aside,
        )
        rows.append(row)
    return rows


def _to_key(scans: Iterable[Scan], contradicted_by: dict[Scan, Scan]) -> list[ToKey]:
    """Load the cheques of these scans, each with the reason why it needs the paper."""
    scans_by_id = {scan.pk: scan for scan in scans}
    entries = Entry.objects.for_lists().in_bulk(scans_by_id)
    return [
        ToKey(entries[pk], contradicted_by.get(scan), is_damaged=not scan.is_firm)
        for pk, scan in scans_by_id.items()
    ]


def repeats_context(batch: Batch) -> dict[str, Any]:
    """Return what the notices on a batch's pages say about its repeats."""
    repeats = twins.of(batch)
    unsettled = [repeat for repeat in repeats if not repeat.is_settled]
    # A repeat is unsettled while one of its cheques could still reach the bank twice. The notices
    # name the unsettled repeats or, if there are none, the repeats that were wholly set aside.
    worth_naming = unsettled or [repeat for repeat in repeats if repeat.is_all_set_aside]
    named = worth_naming[:MOST_REPEATS_NAMED]
    first_disagreements = list(disagreements.of(batch).values())[:MOST_CHEQUES_NAMED]
    contradicted_by = {dispute.scan: dispute.other for dispute in first_disagreements}
    return {
        "repeats": named,
        "has_unsettled_repeats": bool(unsettled),
        "more_repeats": max(0, len(unsettled) - len(named)),
        "disputed": _to_key(contradicted_by.keys(), contradicted_by),
    }
