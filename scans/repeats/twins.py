"""Set aside the cheques that were scanned twice.

A scan that is set aside as a repeat names its *twin*, another scan of the same cheque. That twin
must either reach the bank, or name a twin of its own. Setting aside, voiding and approving lock the
desk first, so that two batches cannot each drop their scan of a cheque in favour of the other's.

A stored `Repeat` is a group of cheques that were scanned again. Its `batch` has the later scans,
and its `twin_batch` the earlier scans. A repeat is *settled* once none of its cheques could reach
the bank twice. The earlier batch is *overtaken* if the later batch was approved first.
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

# A single cheque's other scan is looked for in this many of the scanner's files on either side.
NEIGHBOURING_FILES = 3


def of(batch: Batch) -> list[Comparison]:
    """Compare the batch's own repeats.

    If the batch is unapproved, also compare the unsettled repeats in which it was overtaken.
    """
    comparisons = [Comparison(repeat) for repeat in _repeats(batch=batch)]
    if batch.is_unapproved:
        approved_first = _repeats(twin_batch=batch, batch__version__gt=0).exclude(batch=batch)
        for repeat in approved_first:
            comparison = Overtaken(repeat)
            if not comparison.is_settled:
                comparisons.append(comparison)
    return comparisons


def unsettled(batch: Batch) -> list[Comparison]:
    """Return the comparisons in which a cheque could still reach the bank twice."""
    return [comparison for comparison in of(batch) if not comparison.is_settled]


def to_compare() -> dict[int, Repeat]:
    """Return, by batch id, one unsettled repeat for each unapproved batch that has any."""
    unapproved = Batch.objects.filter(state__in=UNAPPROVED).values("pk")
    is_overtaken = Q(twin_batch__in=unapproved, batch__version__gt=0)
    has_a_void_batch = Q(batch__state=State.VOID) | Q(twin_batch__state=State.VOID)
    repeats = _repeats().filter(Q(batch__in=unapproved) | is_overtaken).exclude(has_a_void_batch)
    by_batch: dict[int, Repeat] = {}
    for repeat in repeats:
        for batch in {repeat.batch, repeat.twin_batch}:
            if batch.pk in by_batch or not _has_to_settle(batch, repeat):
                continue
            if _seems_unsettled(batch, repeat):
                by_batch[batch.pk] = repeat if batch == repeat.batch else repeat.turned_round()
    return by_batch


def _has_to_settle(batch: Batch, repeat: Repeat) -> bool:
    """Whether this batch can be approved only after it has settled the repeat.

    The later batch always has to. The earlier batch has to once the later batch has been approved.
    """
    later_batch = repeat.batch
    return batch.is_unapproved and (batch == later_batch or later_batch.version > 0)


def _seems_unsettled(batch: Batch, repeat: Repeat) -> bool:
    # Everybody's lists are refreshed every few seconds, so a huge repeat is not compared. A huge
    # repeat counts as unsettled until either batch has set any scan aside as a repeat.
    is_huge = repeat.last - repeat.first > REACH
    if is_huge:
        return repeat.batch.repeat_count + repeat.twin_batch.repeat_count == 0
    return not compare(batch, repeat).is_settled


def compare(batch: Batch, repeat: Repeat) -> Comparison:
    """Return the repeat as this batch sees it. The batch may be the earlier or the later one."""
    return Comparison(repeat) if repeat.batch_id == batch.pk else Overtaken(repeat)


def _repeats(**conditions: object) -> QuerySet[Repeat]:
    repeats = Repeat.objects.filter(**conditions).select_related("batch", "twin_batch")
    return repeats.order_by("first", "twin_batch")


def repeats_by_position(batch: Batch, positions: Collection[int]) -> dict[int, Repeat]:
    """Return, by position, the repeat that holds the cheque. Repeats of void batches do not count.

    If several repeats hold a cheque, the repeat with the oldest twin batch is returned.
    """
    around = batch.repeats.filter(first__lte=max(positions), last__gte=min(positions))
    by_position = {}
    # The oldest twin batch comes last, so that its repeat overwrites the others.
    for repeat in around.exclude(twin_batch__state=State.VOID).order_by("-twin_batch"):
        for position in positions:
            if position in repeat.twins:
                by_position[position] = repeat
    return by_position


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
    """Set aside the repeated cheques from position `first` to `last`, and return how many.

    Some cheques only share their account with an earlier scan. These are the comparison's
    `questions`. Such a cheque is set aside too, if the person lists its position in `same`.
    """
    with attempt(actor, Step.SET_ASIDE_REPEATS, batch=repeat.batch), chain.atomic():
        Desk.locked()
        batch = lock(repeat.batch)
        # The caller compared before the locks were held, so the repeat is compared again.
        stored = _repeats().get(pk=repeat.found.pk)
        comparison = compare(batch, stored)
        confirmed = sorted(set(comparison.questions) & set(same))
        in_range = {position for position in comparison.remaining if first <= position <= last}
        chosen = in_range.union(confirmed)

        earlier_event = carried_out(
            revision, actor, Action.SET_ASIDE_REPEATS, data__repeat=stored.pk
        )
        if earlier_event and not chosen:
            return earlier_event.decisions.count()
        check_set_aside(actor, comparison)
        if not chosen:
            raise Refused("none_chosen_to_set_aside")

        new_decisions = _decisions_to_set_aside(comparison, chosen)
        data = {
            **comparison.facts(),
            "cheques": len(new_decisions),
            "repeat": stored.pk,
            "doubts": [],
        }
        if confirmed:
            data["same"] = confirmed
        event = trail.record(actor, Action.SET_ASIDE_REPEATS, batch=batch, data=data)
        decisions.write_many(batch, event, Outcome.SET_ASIDE, new_decisions)
        return len(new_decisions)


def _decisions_to_set_aside(comparison: Comparison, positions: set[int]) -> list[NewDecision]:
    """Return a decision for each of these scans, if the bank gets another scan in its place."""
    twin_id_by_scan = {}
    for position in sorted(positions):
        if survivor := comparison.survivor(position):
            twin_id_by_scan[comparison.ours[position].pk] = survivor.pk
    # A scan may name a twin that is earlier, or a twin that is not being set aside here. Otherwise
    # two scans could name each other.
    return [
        NewDecision(pk, UNREADABLE, Basis.SCAN, twin_id=twin_id)
        for pk, twin_id in twin_id_by_scan.items()
        if twin_id < pk or twin_id not in twin_id_by_scan
    ]


def twin_of(entry: Entry, *, was_scanned_twice: bool) -> int | None:
    """Return the id of the scan that the bank gets if this one is set aside by itself.

    If there is no such scan, return None, or refuse in these cases:

    - The cheque was scanned several times, and this is the last of its scans that is left.
    - This scan is paired with another only by its position, and their numbers do not agree.
    - This scan lies unpaired among repeats, and its number is not decided, clean or sure.
    """
    position = entry.position
    comparisons = _comparisons_around(entry)
    with_a_twin = [comparison for comparison in comparisons if position in comparison.twins]
    with_same_account = [
        comparison for comparison in comparisons if position in comparison.same_account
    ]
    for comparison in with_a_twin or with_same_account:
        if survivor := comparison.survivor(position):
            return survivor.pk
    if twin_id := _twin_by_number(entry, search_widely=was_scanned_twice):
        return twin_id

    if with_a_twin:
        check_is_no_twin(entry)
        comparison = with_a_twin[0]
        raise Refused("last_scan", twin=comparison.twins[position], batch=comparison.other.pk)
    for comparison in comparisons:
        if position in comparison.unproven:
            other_position = comparison.unproven[position]
            raise Refused("not_shown_to_repeat", twin=other_position, batch=comparison.other.pk)
        if position in comparison.alone and not comparison.ours[position].is_firm:
            raise Refused("key_before_setting_aside")
    return None


def _comparisons_around(entry: Entry) -> list[Comparison]:
    """Compare the repeats within reach of this cheque, whether its batch came first or second."""
    lowest = entry.position - REACH
    highest = entry.position + REACH
    own = _repeats(batch=entry.batch, first__lte=highest, last__gte=lowest).order_by("twin_batch")
    later = _repeats(twin_batch=entry.batch, twin_first__lte=highest, twin_last__gte=lowest)
    comparisons = [*map(Comparison, own), *map(TurnedRound, later)]
    return [comparison for comparison in comparisons if not comparison.other.is_void]


def _twin_by_number(entry: Entry, *, search_widely: bool) -> int | None:
    """Return the id of the nearest scan with the same number, as when a cheque was fed in twice.

    Only the cheque's two neighbours are looked at, unless `search_widely` is set.
    """
    [scan] = scans.load(Entry.objects.filter(pk=entry.pk))
    if not scan.number:
        return None
    batch = entry.batch
    if search_widely:
        nearby = Entry.objects.filter(batch__in=[batch.pk, *_neighbouring_files(batch)])
    else:
        nearby = batch.entries.filter(position__in=(entry.position - 1, entry.position + 1))
    number = scan.number
    may_bear_number = Q(reading=number) | Q(suggestion=number) | Q(decision__number=number)
    set_aside_decisions = Decision.objects.in_force().filter(
        entry=OuterRef("pk"), outcome=Outcome.SET_ASIDE
    )
    candidates = nearby.filter(may_bear_number, ~Exists(set_aside_decisions)).exclude(pk=entry.pk)
    ids = [other.pk for other in scans.load(candidates) if other.number == number]
    return min(ids, key=lambda pk: abs(pk - entry.pk), default=None)


def _neighbouring_files(batch: Batch) -> list[int]:
    """Return the ids of the same scanner's batches just before and after this one."""
    same_scanner = Batch.objects.not_void().filter(scanner=batch.scanner_id, erased_at=None)
    before = same_scanner.filter(pk__lt=batch.pk).order_by("-pk").values_list("pk", flat=True)
    after = same_scanner.filter(pk__gt=batch.pk).order_by("pk").values_list("pk", flat=True)
    return [*before[:NEIGHBOURING_FILES], *after[:NEIGHBOURING_FILES]]


def decisions_relying_on(batch: Batch) -> QuerySet[Decision]:
    """Return the decisions, in any batch, that name a cheque of this batch as their twin."""
    naming_a_twin = Decision.objects.filter(twin__isnull=False, twin__batch=batch)
    return naming_a_twin.in_force().order_by("pk")


def check_is_no_twin(entry: Entry) -> None:
    """Refuse to drop a cheque if another scan was set aside with this cheque as its twin."""
    if repeat := entry.repeats_set_aside().first():
        raise Refused(
            "is_a_twin", twin=entry.position, position=repeat.position, batch=repeat.batch_id
        )
