"""Setting aside the cheques that were scanned twice.

A repeat that is set aside names its twin, which then has to reach the bank. Setting aside and
voiding both lock the desk first, so that two batches cannot each give way to the other.
"""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from scans.common import decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.decoder.report import UNREADABLE
from scans.models import (
    Action,
    Basis,
    Batch,
    Decision,
    Desk,
    Entry,
    Outcome,
    Person,
    Repeat,
    State,
    Step,
)
from scans.models.repeats import positions_set_aside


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


def holding_each(batch: Batch, positions: Collection[int]) -> dict[int, Repeat]:
    """By position: the oldest run in which that cheque repeats one of a batch that is not void."""
    around = batch.repeats.filter(first__lte=max(positions), last__gte=min(positions))
    runs = around.exclude(twin_batch__state=State.VOID).order_by("-twin_batch")
    return {at: repeat for repeat in runs for at in positions if at in repeat.twins}


def check_set_aside(person: Person, repeat: Repeat) -> None:
    decisions.check_decide(person, repeat.batch)
    if repeat.twin_batch.is_void:
        raise Refused("twin_is_void", batch=repeat.twin_batch_id)
    if not repeat.remaining:
        raise Refused("nothing_to_set_aside")


def set_aside(actor: Person, *, repeat: Repeat, first: int, last: int) -> int:
    """Set aside the run's repeats from `first` to `last`, and return how many."""
    with attempt(actor, Step.SET_ASIDE_REPEATS, batch=repeat.batch), transaction.atomic():
        Desk.locked()
        batch = lock(repeat.batch)
        repeat = batch.repeats.get(pk=repeat.pk)
        chosen = {at for at in repeat.remaining if first <= at <= last}
        twins: dict[int, int] = {}
        # Of three scans the third names the first, so that the second can be set aside too.
        for run in sorted(unsettled(batch), key=lambda run: -run.twin_batch_id):
            if shared := chosen & run.twins.keys():
                twins |= surviving_twins(run, shared)
        done = trail.just_did(actor, Action.SET_ASIDE_REPEATS, data__repeat=repeat.pk)
        if done and not twins:
            return done.decisions.count()
        check_set_aside(actor, repeat)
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
