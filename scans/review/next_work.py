"""What Review gives a person next.

A person works through one bundle at a time: they count it, key the cheques that need the paper, and
then accept the sure cheques. The cheques to key come in *runs*, which are short lists in bundle
order. A person's *part* is the stretch of the bundle that they hold. It is the whole bundle, unless
a colleague helps.
"""

from typing import NamedTuple

from scans.common.locks import check_unapproved
from scans.common.permissions import require
from scans.models import Batch, Claim, Entry, Person, Right, Step
from scans.models.batches import BULKY_FIELDS, BatchQuerySet
from scans.review import claims
from scans.review.claims import Part

# The page gets this many cheques at a time, and asks for more before it needs them.
RUN_LENGTH = 20


class Work(NamedTuple):
    """The next cheques to key.

    If the run is empty, what is left is to count the bundle or to accept its sure cheques.
    """

    batch: Batch
    run: list[Entry]
    part: Part | None  # It is None for a single cheque of a bundle that the person does not hold.
    asks_for_the_count: bool = False

    @property
    def may_go_on(self) -> bool:
        """Whether more cheques may follow those of the run."""
        return self.part is not None and len(self.run) >= RUN_LENGTH


def next_for(actor: Person, *, batch: Batch | None = None, after: int = 0) -> Work | None:
    """Give the person their own bundle, or else `batch`, or else the oldest free bundle.

    The position `after` applies only to `batch`. The cheques beyond that position come first, so
    skipped cheques come last.
    """
    require(actor, Step.CLAIM, Right.REVIEW, batch=batch)
    part = _own_part_with_work(actor) or _take_another(actor, preferred=batch)
    if part is None:
        return None
    claims.renew(part)
    if part.batch != batch:
        after = 0
    run = run_after(part, after)
    if not run:
        run = run_after(part, 0)  # Positions count from 1, so this starts again at the front.
    return Work(part.batch, run, part, asks_for_the_count=_has_to_count(part))


def choose(actor: Person, *, batch: Batch) -> Work | None:
    """Give the person this bundle in place of their own. Return None if colleagues hold it."""
    require(actor, Step.CLAIM, Right.REVIEW, batch=batch)
    if batch.is_to_review and not claims.take(actor, batch):
        return None
    return next_for(actor, batch=batch)


def open_cheque(actor: Person, *, entry: Entry) -> Work:
    """Begin with this very cheque, whatever its state. The person keeps any unfinished bundle."""
    require(actor, Step.CLAIM, Right.REVIEW, entry=entry)
    batch = entry.batch
    check_unapproved(batch)
    part = _own_part_with_work(actor) or claims.take(actor, batch)
    cheque = batch.entries.with_history().get(pk=entry.pk)
    if part and part.batch == batch and part.covers(entry.position):
        claims.renew(part)
        return Work(batch, [cheque, *run_after(part, entry.position)], part)
    return Work(batch, [cheque], None)


def run_after(part: Part, position: int) -> list[Entry]:
    """Return the part's next cheques to key after this position."""
    return list(part.to_key().filter(position__gt=position).with_history()[:RUN_LENGTH])


def waiting_for(person: Person) -> Batch | None:
    """Return the bundle that `next_for` would give, without claiming it."""
    own = _own_part_with_work(person)
    return own.batch if own else free_bundles().first()


def free_bundles() -> BatchQuerySet:
    """Return the batches to review that nobody holds, oldest first."""
    held = Claim.objects.live().values("batch")
    free: BatchQuerySet = Batch.objects.to_review().exclude(pk__in=held)
    return free.defer(*BULKY_FIELDS).order_by("day", "pk")


def _own_part_with_work(person: Person) -> Part | None:
    part = claims.own_part(person)
    return part if part and _has_work(part) else None


def _has_work(part: Part) -> bool:
    """Whether the holder has anything left to do in their part.

    Only the holder of a whole bundle gets its sure cheques. If colleagues share a bundle, whoever
    finishes last comes to hold all of it.
    """
    if part.is_whole:
        return part.batch.is_to_review
    return _has_to_count(part) or part.to_key().exists()


def _has_to_count(part: Part) -> bool:
    """Whether this holder is asked for the count, which falls to whoever has the first part."""
    return part.first == 1 and part.batch.lacks_count


def _take_another(actor: Person, preferred: Batch | None) -> Part | None:
    """Give up the person's bundle, and claim the preferred one or else the oldest free one."""
    claims.end_claim(actor)
    # False sorts before True, and the other bundles keep their order.
    preferred_first = sorted(free_bundles(), key=lambda batch: batch != preferred)
    for batch in preferred_first:
        part = claims.take(actor, batch)
        if part and _has_work(part):
            return part
    return None
