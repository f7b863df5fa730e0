"""Setting aside the cheques that were scanned twice.

A repeat that is set aside names its twin, which then has to reach the bank, or name a twin of
its own. Setting aside, voiding and approving lock the desk first, so that two batches cannot each
give way to the other.
"""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from scans.common import chain, decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Revision, carried_out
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
from scans.repeats.comparing import Comparison, Overtaken
from scans.repeats.search.runs import LONGEST_GAP


def of(batch: Batch) -> list[Comparison]:
    """The runs that the batch repeats, and those in which an approved batch now repeats it."""
    found = [Comparison(run) for run in _runs(batch=batch)]
    if batch.is_unapproved:
        later = _runs(twin_batch=batch, batch__version__gt=0).exclude(batch=batch)
        found += [each for each in map(Overtaken, later) if not each.is_settled]
    return found


def unsettled(batch: Batch) -> list[Comparison]:
    """The runs in which a cheque could still reach the bank twice."""
    return [each for each in of(batch) if not each.is_settled]


def compare(batch: Batch, run: Repeat) -> Comparison:
    return Comparison(run) if run.batch_id == batch.pk else Overtaken(run)


def _runs(**conditions: object) -> QuerySet[Repeat]:
    runs = Repeat.objects.filter(**conditions).select_related("batch", "twin_batch")
    return runs.order_by("first", "twin_batch")


def holding_each(batch: Batch, positions: Collection[int]) -> dict[int, Repeat]:
    """By position: the oldest run in which that cheque repeats one of a batch that is not void."""
    around = batch.repeats.filter(first__lte=max(positions), last__gte=min(positions))
    runs = around.exclude(twin_batch__state=State.VOID).order_by("-twin_batch")
    return {at: repeat for repeat in runs for at in positions if at in repeat.twins}


def check_set_aside(person: Person, repeat: Comparison) -> None:
    decisions.check_decide(person, repeat.batch)
    if repeat.other.is_void:
        raise Refused("twin_is_void", batch=repeat.other.pk)
    if not any(map(repeat.survivor, [*repeat.remaining, *repeat.doubts])):
        raise Refused("nothing_to_set_aside")


def set_aside(
    actor: Person,
    *,
    repeat: Comparison,
    first: int,
    last: int,
    same: Collection[int] = (),
    revision: Revision = None,
) -> int:
    """Set aside the run's repeats from `first` to `last`, and return how many.

    A cheque in doubt goes with them if the person says that it is the `same` as the other scan.
    """
    with attempt(actor, Step.SET_ASIDE_REPEATS, batch=repeat.batch), chain.atomic():
        Desk.locked()
        batch, run = lock(repeat.batch), _runs().get(pk=repeat.found.pk)
        repeat = compare(batch, run)
        confirmed = sorted(filter(repeat.survivor, set(repeat.doubts) & set(same)))
        chosen = {at for at in repeat.remaining if first <= at <= last}.union(confirmed)
        done = carried_out(revision, actor, Action.SET_ASIDE_REPEATS, data__repeat=run.pk)
        if done and not chosen:
            return done.decisions.count()
        check_set_aside(actor, repeat)
        if not chosen:
            raise Refused("none_chosen_to_set_aside")
        twins = {repeat.ours[at].pk: repeat.survivor(at) or 0 for at in sorted(chosen)}
        new = [
            NewDecision(pk, UNREADABLE, Basis.SCAN, twin_id=twin)
            for pk, twin in twins.items()
            if twin < pk or twin not in twins  # Or two could each give way to the other.
        ]
        data = {**repeat.facts(), "cheques": len(new), "repeat": run.pk, "doubts": []}
        data |= {"same": confirmed} if confirmed else {}
        event = trail.record(actor, Action.SET_ASIDE_REPEATS, batch=batch, data=data)
        decisions.write(batch, event, Outcome.SET_ASIDE, new)
        return len(new)


def twin_of(entry: Entry) -> int | None:
    """The id of the scan that the bank gets if this one is set aside by itself.

    It refuses to let the last of several scans go.
    """
    at, batch = entry.position, entry.batch
    near = {"first__lte": at + LONGEST_GAP, "last__gte": at - LONGEST_GAP}
    runs = [*_runs(batch=batch, **near).order_by("twin_batch")]
    later = _runs(twin_batch=batch, **{f"twin_{name}": bound for name, bound in near.items()})
    runs += map(Repeat.turned_round, later)
    live = [Comparison(run) for run in runs if not run.twin_batch.is_void]
    paired = [each for each in live if at in each.twins]
    for each in paired or (each for each in live if at in each.unclear):
        if twin := each.survivor(at):
            return twin
    if paired:
        check_is_no_twin(entry)
        raise Refused("last_scan", twin=paired[0].twins[at], batch=paired[0].other.pk)
    return _twin_beside(entry)


def _twin_beside(entry: Entry) -> int | None:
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


def check_is_no_twin(entry: Entry) -> None:
    """Refuse to let a cheque go for good, if its repeat has been set aside for it."""
    if repeat := entry.repeats_set_aside().first():
        raise Refused(
            "is_a_twin", twin=entry.position, position=repeat.position, batch=repeat.batch_id
        )
