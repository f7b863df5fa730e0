"""Cheques that were scanned twice: finding them at upload, and setting them aside.

A repeat that is set aside names its twin, which then has to reach the bank. Setting aside and
voiding both lock the desk first, so that two batches cannot each give way to the other.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from scans.decoder.repeats import Bundle, Pairs, find_repeats
from scans.decoder.report import UNREADABLE
from scans.decoder.strokes import Cells
from scans.models import (
    Action,
    Basis,
    Batch,
    Decision,
    Desk,
    Entry,
    LikeliestNumbers,
    Outcome,
    Person,
    Repeat,
    Right,
    State,
    Step,
)
from scans.models.repeats import positions_set_aside
from scans.workflow import decisions, trail
from scans.workflow.decisions import NewDecision
from scans.workflow.errors import Refused
from scans.workflow.locks import lock_unapproved
from scans.workflow.permissions import attempt

LOOK_BACK = timedelta(days=30)


def recent_batches() -> QuerySet[Batch]:
    """Those that a new file is compared with."""
    since = timezone.now() - LOOK_BACK
    return Batch.objects.imported().exclude(state=State.VOID).filter(uploaded_at__gte=since)


def find(batch: Batch, name: str, new: Bundle) -> list[Repeat]:
    """The runs in which a new file repeats itself or a recent batch. They are not yet stored."""
    stored = LikeliestNumbers.objects.filter(batch__in=recent_batches()).order_by("batch")
    earlier = {each.pk: Bundle(each.numbers, partial(_cells_of, each.pk)) for each in stored}
    runs = [(key or batch.pk, pairs) for key, pairs in find_repeats(new, earlier)]
    runs += _start_of_a_grown_file(name, new, {key for key, _ in runs})
    return [Repeat.of(batch.pk, key, pairs) for key, pairs in runs]


def _cells_of(pk: int) -> Cells:
    return Batch(pk=pk).cells()


def _start_of_a_grown_file(
    name: str, new: Bundle, found: Collection[int]
) -> Iterator[tuple[int, Pairs]]:
    """If a file was taken in before it was whole, even a run that is short or plain repeats it."""
    before = recent_batches().filter(name=name).order_by("pk").last()
    if before and before.pk not in found and (count := before.entry_count) < len(new.numbers):
        same = (before.cells() == new.cells[:count]).all(axis=1)
        if same[0] and same[:-1].all():  # Its last cheque may have been cut short.
            yield before.pk, np.arange(count, dtype=np.int32).repeat(2).reshape(-1, 2)


def of(batch: Batch) -> list[Repeat]:
    """The batch's repeats, by their first cheque."""
    found = list(batch.repeats.select_related("twin_batch").order_by("first", "twin_batch"))
    aside = positions_set_aside(batch) if found else set()
    for repeat in found:  # Each would ask the database for itself.
        repeat.remaining = repeat.twins.keys() - aside
    return found


def unsettled(batch: Batch) -> list[Repeat]:
    """The repeats that would still reach the bank twice."""
    return [repeat for repeat in of(batch) if not repeat.is_settled]


def holding(entry: Entry) -> Repeat | None:
    """The oldest run in which this cheque repeats one of a batch that is not void."""
    around = entry.batch.repeats.filter(first__lte=entry.position, last__gte=entry.position)
    runs = around.exclude(twin_batch__state=State.VOID).order_by("twin_batch")
    return next((repeat for repeat in runs if entry.position in repeat.twins), None)


def set_aside(actor: Person, *, repeat: Repeat, first: int, last: int) -> int:
    """Set aside the run's repeats from `first` to `last`, and return how many."""
    batch = repeat.batch
    with attempt(actor, Step.SET_ASIDE_REPEATS, Right.REVIEW, batch=batch), transaction.atomic():
        Desk.locked()
        batch = lock_unapproved(batch)
        repeat = batch.repeats.get(pk=repeat.pk)
        if repeat.twin_batch.is_void:
            raise Refused("twin_is_void", batch=repeat.twin_batch_id)
        chosen = {at for at in repeat.remaining if first <= at <= last}
        twins: dict[int, int] = {}
        # Of three scans the third names the first, so that the second can be set aside too.
        for run in sorted(unsettled(batch), key=lambda run: -run.twin_batch_id):
            if shared := chosen & run.twins.keys():
                twins |= surviving_twins(run, shared)
        if not twins:
            raise Refused("nothing_to_set_aside")
        entries = batch.entries.filter(position__range=(min(twins), max(twins)))
        new = [
            NewDecision(pk, UNREADABLE, Basis.SCAN, twin_id=twins[position])
            for position, pk in entries.values_list("position", "pk")
            if position in twins
        ]
        check_no_twin_among(batch, (each.entry_id for each in new))
        data = {"cheques": len(new), "repeat": repeat.pk, **repeat.facts()}
        event = trail.record(actor, Action.SET_ASIDE_REPEATS, batch=batch, data=data)
        decisions.write(batch, event, Outcome.SET_ASIDE, new)
        return len(new)


def surviving_twins(repeat: Repeat, positions: Iterable[int]) -> dict[int, int]:
    """By position: the id of the scan that goes to the bank in its place, where there is one."""
    twins = repeat.twin_batch.entries.filter(position__range=(repeat.twin_first, repeat.twin_last))
    surviving = dict(twins.values_list("position", "pk"))
    # An amendment that restores a twin may yet be withdrawn.
    aside = Decision.objects.in_force().filter(entry__in=twins, outcome=Outcome.SET_ASIDE)
    surviving |= dict(aside.order_by("pk").values_list("entry__position", "twin"))
    return {at: twin for at in positions if (twin := surviving[repeat.twins[at]])}


def unresolved_twins(repeat: Repeat) -> list[int]:
    """The positions of the twins for which the bank gets no number either."""
    twins = repeat.twin_batch.entries.decided().filter(decision__outcome=Outcome.UNRESOLVED)
    return sorted(set(twins.values_list("position", flat=True)) & set(repeat.twins.values()))


def twin_beside(entry: Entry) -> int | None:
    """The id of a neighbour that seems to be the same cheque, as when one was fed in twice."""
    numbers = {entry.reading, entry.suggestion} - {"", UNREADABLE}
    beside = entry.batch.entries.filter(position__in=(entry.position - 1, entry.position + 1))
    alike = beside.filter(Q(reading__in=numbers) | Q(suggestion__in=numbers))
    aside = Decision.objects.in_force().filter(entry__in=beside, outcome=Outcome.SET_ASIDE)
    return alike.exclude(pk__in=aside.values("entry")).values_list("pk", flat=True).first()


def relying_on(batch: Batch) -> QuerySet[Decision]:
    """The repeats, in any batch, that were set aside for a cheque of this one."""
    repeats = Decision.objects.filter(twin__isnull=False, twin__batch=batch)
    return repeats.in_force().order_by("pk")


def check_no_twin_among(batch: Batch, entries: Iterable[int]) -> None:
    """Refuse to set aside a cheque for which its repeat has been set aside."""
    needed = dict(relying_on(batch).values_list("twin", "pk"))
    if pk := next((needed[entry] for entry in entries if entry in needed), None):
        found = Decision.objects.values_list("twin__position", "entry__position", "entry__batch")
        twin, position, other = found.get(pk=pk)
        raise Refused("is_a_twin", twin=twin, position=position, batch=other)
