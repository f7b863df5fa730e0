"""Setting aside the cheques that were scanned twice.

A repeat that is set aside names its twin, which then has to reach the bank, or name a twin of
its own. Setting aside, voiding and approving lock the desk first, so that two batches cannot each
give way to the other.
"""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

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
from scans.models.batches import UNAPPROVED
from scans.repeats import scans
from scans.repeats.comparing import REACH, Comparison, Overtaken, TurnedRound
from scans.repeats.pairing import FEW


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


def to_compare() -> dict[int, Repeat]:
    """By id, for each batch that is not approved: a repeat that is not settled, if it has one."""
    at_work = Batch.objects.filter(state__in=UNAPPROVED).values("pk")
    overtaken = Q(twin_batch__in=at_work, batch__version__gt=0)
    runs = _runs().filter(Q(batch__in=at_work) | overtaken)
    found: dict[int, Repeat] = {}
    for run in runs.exclude(Q(batch__state=State.VOID) | Q(twin_batch__state=State.VOID)):
        for batch in {run.batch, run.twin_batch}:
            is_its_turn = batch.is_unapproved and (batch == run.batch or run.batch.version > 0)
            if is_its_turn and batch.pk not in found and _seems_unsettled(batch, run):
                found[batch.pk] = run if batch == run.batch else run.turned_round()
    return found


def _seems_unsettled(batch: Batch, run: Repeat) -> bool:
    """Lists are drawn for everybody every few seconds, so a huge repeat is judged by its counts."""
    if run.last - run.first > REACH:
        return run.batch.repeat_count + run.twin_batch.repeat_count == 0
    return not compare(batch, run).is_settled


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
    if not (repeat.remaining or repeat.questions):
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

    One that only has the same account goes with them if the person says that it is the `same`.
    """
    with attempt(actor, Step.SET_ASIDE_REPEATS, batch=repeat.batch), chain.atomic():
        Desk.locked()
        batch, run = lock(repeat.batch), _runs().get(pk=repeat.found.pk)
        repeat = compare(batch, run)
        confirmed = sorted(set(repeat.questions) & set(same))
        chosen = {at for at in repeat.remaining if first <= at <= last}.union(confirmed)
        done = carried_out(revision, actor, Action.SET_ASIDE_REPEATS, data__repeat=run.pk)
        if done and not chosen:
            return done.decisions.count()
        check_set_aside(actor, repeat)
        if not chosen:
            raise Refused("none_chosen_to_set_aside")
        survivors = {repeat.ours[at].pk: repeat.survivor(at) for at in sorted(chosen)}
        twins = {pk: survivor.pk for pk, survivor in survivors.items() if survivor}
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


def twin_of(entry: Entry, *, was_scanned_twice: bool) -> int | None:
    """The id of the scan that the bank gets if this one is set aside by itself.

    It refuses to let the last of several scans go, or one that only its place pairs.
    """
    at = entry.position
    around = _comparisons_around(entry)
    twinned = [each for each in around if at in each.twins]
    for each in twinned or (each for each in around if at in each.same_account):
        if survivor := each.survivor(at):
            return survivor.pk
    if twin := _twin_by_number(entry, anywhere=was_scanned_twice):
        return twin
    if twinned:
        check_is_no_twin(entry)
        raise Refused("last_scan", twin=twinned[0].twins[at], batch=twinned[0].other.pk)
    for each in around:
        if at in each.unproven:
            raise Refused("not_shown_to_repeat", twin=each.unproven[at], batch=each.other.pk)
        if at in each.alone and not each.ours[at].is_firm:
            raise Refused("key_before_setting_aside")
    return None


def _comparisons_around(entry: Entry) -> list[Comparison]:
    at, batch = entry.position, entry.batch
    own = _runs(batch=batch, first__lte=at + REACH, last__gte=at - REACH).order_by("twin_batch")
    later = _runs(twin_batch=batch, twin_first__lte=at + REACH, twin_last__gte=at - REACH)
    comparisons = [*map(Comparison, own), *map(TurnedRound, later)]
    return [each for each in comparisons if not each.other.is_void]


def _twin_by_number(entry: Entry, *, anywhere: bool) -> int | None:
    """The id of the nearest scan with the same number, as when a cheque was fed in twice.

    It is a neighbour, or else it is `anywhere` in this file and the scanner's files beside it.
    """
    [scan] = scans.load(Entry.objects.filter(pk=entry.pk))
    if not scan.number:
        return None
    batch = entry.batch
    if anywhere:
        of_scanner = Batch.objects.not_void().filter(scanner=batch.scanner_id, erased_at=None)
        before = of_scanner.filter(pk__lt=batch.pk).order_by("-pk").values_list("pk", flat=True)
        after = of_scanner.filter(pk__gt=batch.pk).order_by("pk").values_list("pk", flat=True)
        near = Entry.objects.filter(batch__in=[batch.pk, *before[:FEW], *after[:FEW]])
    else:
        near = batch.entries.filter(position__in=(entry.position - 1, entry.position + 1))
    bears_it = Q(reading=scan.number) | Q(suggestion=scan.number) | Q(decision__number=scan.number)
    aside = Decision.objects.in_force().filter(entry=OuterRef("pk"), outcome=Outcome.SET_ASIDE)
    alike = near.filter(bears_it, ~Exists(aside)).exclude(pk=entry.pk)
    same = [each.pk for each in scans.load(alike) if each.number == scan.number]
    return min(same, key=lambda pk: abs(pk - entry.pk), default=None)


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
