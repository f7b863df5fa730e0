"""Which old batches must not be erased yet. An approver can keep a batch by putting it on *hold*.

The functions here pass around `reasons`, which maps each old batch's id to the reason why it stays.
An empty reason means that the batch is *due* to be erased. A batch that is too young is not listed.
"""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, QuerySet
from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Decision, Entry, Event, Person, Repeat, Right, Sending, Step
from scans.open_items import kinds
from scans.open_items.finding import open_items

# A batch is kept for the desk's period, `Desk.keep_days`. The period runs from the last of these
# events, or from the batch's last sending if that is later.
FINISHING_ACTIONS = (
    Action.APPROVED,
    Action.VOIDED,
    Action.GAVE_UP,
    Action.ACCOUNTED_FOR,
    Action.REJECTED,
    Action.RETURNED,
)
# An open item is anything that waits for a person. `bankocr erase` prints these reasons for a batch
# with an open item. Any other kind of open item means that the batch is not yet sent.
_REASONS_BY_KIND = {
    kinds.UNRESOLVED: "it has unresolved cheques",
    kinds.SHORTFALL: "some of its cheques were never scanned",
    kinds.SCANS_DISAGREE: "a second scan contradicts one of its cheques",
    kinds.REJECTED: "it has rejected cheques",
    kinds.DIFFERS_AT_BANK: "a restore has left its lines unsettled",
    kinds.KEPT_BACK: "a restore has left its lines unsettled",
    kinds.ALERT: "it has an open alert",
}


def reasons_to_stay(before: datetime, only: Batch | None = None) -> dict[int, str]:
    """Return the `reasons` of the unerased batches that were uploaded before this time."""
    open_item_reasons: dict[int, str] = {}
    for item in open_items(of=only):
        if item.batch:
            reason = _REASONS_BY_KIND.get(item.kind, "it is not yet sent")
            open_item_reasons.setdefault(item.batch.pk, reason)

    events = Event.objects.filter(batch=OuterRef("pk"))
    is_on_hold = Exists(holds().filter(batch=OuterRef("pk")))
    finished_later = Exists(events.filter(action__in=FINISHING_ACTIONS, at__gte=before))
    sent_later = Exists(Sending.objects.filter(report__batch=OuterRef("pk"), at__gte=before))
    is_recent = ExpressionWrapper(finished_later | sent_later, BooleanField())
    old = Batch.objects.imported().filter(erased_at=None, uploaded_at__lt=before)
    if only:
        old = old.filter(pk=only.pk)

    reasons = {}
    facts = old.order_by("pk").values_list("pk", is_on_hold, is_recent)
    for pk, is_held, was_finished_later in facts:
        if is_held:
            reasons[pk] = "it is on hold"
        elif pk in open_item_reasons:
            reasons[pk] = open_item_reasons[pk]
        elif was_finished_later:
            reasons[pk] = "it was finished later"
        else:
            reasons[pk] = ""
    return reasons


def groups_to_erase(reasons: dict[int, str]) -> list[list[int]]:
    """Return the due batches, in groups that share repeats and so must be erased together.

    Each of a cheque's two scans explains what became of the other, so neither is erased alone. If a
    batch has to stay only because another batch stays, this function says so in `reasons`.
    """
    partners = _partners_in_repeats()
    groups = []
    seen: set[int] = set()
    for first in reasons:
        if first in seen:
            continue
        group = [first]
        seen.add(first)
        # The loop also visits the batches that it appends, and so finds partners of partners.
        for pk in group:
            group += partners[pk] - seen
            seen |= partners[pk]
        keep_together(group, reasons)
        is_group_due = reasons[first] == ""
        if is_group_due:
            groups.append(sorted(group))
    return groups


def _partners_in_repeats() -> defaultdict[int, set[int]]:
    """For each batch, by id: the batches with which it shares repeats."""
    repeats = Repeat.objects.values_list("batch", "twin_batch")
    # A decision's `twin` is the other scan of the same cheque.
    with_twin = Decision.objects.filter(twin__isnull=False, twin__batch__erased_at=None)
    partners: defaultdict[int, set[int]] = defaultdict(set)
    for one, other in repeats.union(with_twin.values_list("entry__batch", "twin__batch")):
        partners[one].add(other)
        partners[other].add(one)
    return partners


def keep_together(group: list[int], reasons: dict[int, str]) -> None:
    """If any batch of the group has to stay, give every other batch a reason to stay too."""
    # A batch that is missing from `reasons` is too young to be erased.
    staying = [pk for pk in group if pk not in reasons or reasons[pk]]
    if not staying:
        return
    for pk in group:
        if pk not in staying:
            reasons[pk] = f"it shares repeats with batch {staying[0]}, which stays"


def count_due(keep_days: int) -> int:
    """How many batches `bankocr erase` would erase now, if batches were kept for `keep_days`."""
    reasons = reasons_to_stay(timezone.now() - timedelta(days=keep_days))
    return sum(len(group) for group in groups_to_erase(reasons))


def holds() -> QuerySet[Event]:
    """The event of each hold that has not been ended."""
    ended = Event.objects.filter(
        batch=OuterRef("batch"), action=Action.HOLD_ENDED, pk__gt=OuterRef("pk")
    )
    held: QuerySet[Event] = Event.objects.filter(~Exists(ended), action=Action.HELD)
    return held


def check_hold(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if batch.hold:
        raise Refused("already_on_hold")


def hold(actor: Person, *, batch: Batch, reason: str, revision: Revision = None) -> None:
    """Keep the batch from being erased, for example during a dispute."""
    with attempt(actor, Step.HOLD, batch=batch), chain.atomic():
        batch = lock(batch)
        reason = require_reason(reason, "no_reason_for_hold")
        if carried_out(revision, actor, Action.HELD, batch=batch, comment=reason):
            return
        check_hold(actor, batch)
        trail.record(actor, Action.HELD, batch=batch, comment=reason)


def end_hold(actor: Person, *, batch: Batch, revision: Revision = None) -> None:
    with attempt(actor, Step.HOLD, Right.APPROVE, batch=batch), chain.atomic():
        present_hold = lock(batch).hold
        if not present_hold:
            return
        event_id, _reason = present_hold
        check_revision(revision, hold=event_id)
        trail.record(actor, Action.HOLD_ENDED, batch=batch)


def half_erased() -> QuerySet[Batch]:
    """The erased batches that still have cheques, as release 3 was stopped while erasing them."""
    has_cheques = Exists(Entry.objects.filter(batch=OuterRef("pk")).erasable())
    batches: QuerySet[Batch] = Batch.objects.exclude(erased_at=None).filter(has_cheques)
    return batches
