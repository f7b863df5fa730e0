"""Cheques whose two scans bear different numbers. Each needs the paper, even if it was sent."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q, QuerySet

from scans.common import chain, decisions, trail
from scans.common.locks import lock_with_batch
from scans.common.wording import reasons
from scans.models import Action, Batch, Entry, Outcome, Person, Rejection, Repeat, State
from scans.models.batches import UNAPPROVED
from scans.repeats.comparing import Comparison
from scans.repeats.scans import Scan


class Disagreement(NamedTuple):
    scan: Scan  # This one needs the paper.
    other: Scan


def _repeats_to_look_at() -> QuerySet[Repeat]:
    """Numbers change only in a batch that is not approved, and `note` follows each approval."""
    at_work = Batch.objects.filter(state__in=UNAPPROVED).values("pk")
    marked = Q(may_disagree=True) | Q(batch__in=at_work) | Q(twin_batch__in=at_work)
    repeats = Repeat.objects.filter(marked).select_related("batch", "twin_batch")
    return repeats.exclude(Q(batch__state=State.VOID) | Q(twin_batch__state=State.VOID))


def _in(repeats: Iterable[Repeat]) -> dict[int, Disagreement]:
    pairs = (pair for repeat in repeats for pair in Comparison(repeat).disagreements)
    found = {scan.pk: Disagreement(scan, other) for scan, other in pairs}
    if found:  # The customer has the paper of a returned cheque, and its line never goes again.
        returned = Rejection.objects.returned().filter(entry__in=list(found))
        for pk in returned.values_list("entry", flat=True):
            found.pop(pk, None)
    return found


def in_approved_batches() -> dict[int, Disagreement]:
    """By the id of each cheque that needs the paper, and that no first approval will stop."""
    is_approved = Q(batch__version__gt=0) | Q(twin_batch__version__gt=0)
    repeats = list(_repeats_to_look_at().filter(is_approved))
    batches = (batch for repeat in repeats for batch in (repeat.batch, repeat.twin_batch))
    approved = {batch.pk for batch in batches if batch.version}
    return {pk: each for pk, each in _in(repeats).items() if each.scan.batch_id in approved}


def of(batch: Batch) -> dict[int, Disagreement]:
    """By the id of each of the batch's cheques that needs the paper."""
    repeats = _repeats_to_look_at().filter(Q(batch=batch) | Q(twin_batch=batch))
    return {pk: each for pk, each in _in(repeats).items() if each.scan.batch_id == batch.pk}


def concern_approved(entry: Entry) -> bool:
    """Whether the cheque needs the paper although it was approved. Keying it then always counts."""
    return entry.batch.version > 0 and entry.pk in of(entry.batch)


def unsent_batches() -> set[int]:
    """The ids of the approved batches whose report waits for such a cheque."""
    unsent = Batch.objects.unsent().filter(sent_count=0).values_list("pk", flat=True)
    repeats = _repeats_to_look_at().filter(Q(batch__in=unsent) | Q(twin_batch__in=unsent))
    with_one = {each.scan.batch_id for each in _in(repeats).values()}
    return with_one & set(unsent) if with_one else with_one


def note(batch: Batch) -> None:
    """Mark which of its repeats have to be looked at again. Call this as a batch is approved."""
    repeats = Repeat.objects.filter(Q(batch=batch) | Q(twin_batch=batch))
    for repeat in repeats.select_related("batch", "twin_batch"):
        repeat.may_disagree = bool(Comparison(repeat).disagreements)
        repeat.save(update_fields=["may_disagree"])


def send_to_paper(actor: Person, batch: Batch) -> None:
    """Give Review those that a new batch has shown, unless their own batch is approved."""
    wanted = _in(batch.repeats.select_related("twin_batch"))
    for entry in Entry.objects.filter(pk__in=list(wanted)).order_by("pk"):
        with chain.atomic():
            now = lock_with_batch(entry)
            is_in_review = now.is_open and not now.is_sure
            is_unchanged = now.last_decision_id == entry.last_decision_id
            if now.batch.is_unapproved and is_unchanged and not is_in_review:
                event = trail.record(actor, Action.SENT_TO_PAPER, entry=now)
                decisions.write_one(now, event, Outcome.REOPENED, note=reasons.SCANS_DISAGREE)
