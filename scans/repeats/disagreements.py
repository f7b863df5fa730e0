"""Cheques whose two scans bear different numbers. Each needs the paper, even if it was sent.

A `Repeat` pairs cheques of its `batch` with their earlier scans in its `twin_batch`. Disagreements
are not stored, but are worked out from the repeats on demand. To keep the work cheap, a repeat
between two approved batches is looked at only if `mark_repeats` has marked it.

A batch's `version` is 0 until its first approval.
"""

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
    scan: Scan  # This scan needs the paper.
    other: Scan  # This scan contradicts `scan`.


def _repeats_to_look_at() -> QuerySet[Repeat]:
    """Return the repeats that may hold a disagreement.

    Account numbers change only in an unapproved batch, and each approval calls `mark_repeats`. So
    between two approved batches, the mark `may_disagree` misses nothing.
    """
    unapproved = Batch.objects.filter(state__in=UNAPPROVED).values("pk")
    is_marked = Q(may_disagree=True)
    marked_or_unapproved = is_marked | Q(batch__in=unapproved) | Q(twin_batch__in=unapproved)
    repeats = Repeat.objects.filter(marked_or_unapproved).select_related("batch", "twin_batch")
    return repeats.exclude(Q(batch__state=State.VOID) | Q(twin_batch__state=State.VOID))


def _disagreements_in(repeats: Iterable[Repeat]) -> dict[int, Disagreement]:
    """Return the disagreements in these repeats, by the id of the cheque that needs the paper."""
    by_cheque = {}
    for repeat in repeats:
        for scan, other in Comparison(repeat).disagreements:
            by_cheque[scan.pk] = Disagreement(scan, other)
    if by_cheque:
        # A cheque that went back to its customer is left out. The desk no longer has the paper, and
        # never sends that cheque's line again.
        returned = Rejection.objects.returned().filter(entry__in=list(by_cheque))
        for pk in returned.values_list("entry", flat=True):
            by_cheque.pop(pk, None)
    return by_cheque


def in_approved_batches() -> dict[int, Disagreement]:
    """Return, by cheque id, the disagreements in batches that have been approved at least once.

    Any other disagreement is caught when its batch is first approved.
    """
    either_was_approved = Q(batch__version__gt=0) | Q(twin_batch__version__gt=0)
    repeats = list(_repeats_to_look_at().filter(either_was_approved))
    batches = (batch for repeat in repeats for batch in (repeat.batch, repeat.twin_batch))
    approved_ids = {batch.pk for batch in batches if batch.version > 0}
    return {
        pk: disagreement
        for pk, disagreement in _disagreements_in(repeats).items()
        if disagreement.scan.batch_id in approved_ids
    }


def of(batch: Batch) -> dict[int, Disagreement]:
    """Return, by cheque id, the disagreements for which a cheque of this batch needs the paper."""
    repeats = _repeats_to_look_at().filter(Q(batch=batch) | Q(twin_batch=batch))
    return {
        pk: disagreement
        for pk, disagreement in _disagreements_in(repeats).items()
        if disagreement.scan.batch_id == batch.pk
    }


def needs_paper_though_approved(entry: Entry) -> bool:
    """Whether the cheque needs the paper although it was approved.

    Keying such a cheque counts as a correction, even if its number stays the same.
    """
    return entry.batch.version > 0 and entry.pk in of(entry.batch)


def batch_ids_awaiting_paper() -> set[int]:
    """Return the ids of the approved, never sent batches that are held up by a disagreement."""
    never_sent = Batch.objects.unsent().filter(sent_count=0).values_list("pk", flat=True)
    repeats = _repeats_to_look_at().filter(Q(batch__in=never_sent) | Q(twin_batch__in=never_sent))
    batch_ids = {disagreement.scan.batch_id for disagreement in _disagreements_in(repeats).values()}
    if not batch_ids:
        return set()  # This saves a query in the usual case.
    return batch_ids & set(never_sent)


def mark_repeats(batch: Batch) -> None:
    """Mark which of the batch's repeats hold a disagreement. Call this as a batch is approved."""
    repeats = Repeat.objects.filter(Q(batch=batch) | Q(twin_batch=batch))
    for repeat in repeats.select_related("batch", "twin_batch"):
        repeat.may_disagree = bool(Comparison(repeat).disagreements)
        repeat.save(update_fields=["may_disagree"])


def send_to_paper(actor: Person, batch: Batch) -> None:
    """Reopen each unapproved cheque that needs the paper because of this new batch's repeats."""
    by_cheque = _disagreements_in(batch.repeats.select_related("twin_batch"))
    for entry in Entry.objects.filter(pk__in=list(by_cheque)).order_by("pk"):
        with chain.atomic():
            locked = lock_with_batch(entry)
            already_needs_paper = locked.is_open and not locked.is_sure
            is_unchanged = locked.last_decision_id == entry.last_decision_id
            if locked.batch.is_unapproved and is_unchanged and not already_needs_paper:
                event = trail.record(actor, Action.SENT_TO_PAPER, entry=locked)
                decisions.write_one(locked, event, Outcome.REOPENED, note=reasons.SCANS_DISAGREE)
