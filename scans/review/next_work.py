"""What Review gives a person next: one bundle, from its count to its sure cheques."""

from typing import NamedTuple

from scans.common.locks import check_unapproved
from scans.common.permissions import require
from scans.models import Batch, Claim, Entry, Person, Right, Step
from scans.models.batches import BULKY_FIELDS, BatchQuerySet
from scans.review import claims
from scans.review.claims import Part

# The page gets so many cheques at a time, and asks for more before it needs them.
RUN = 20


class Work(NamedTuple):
    """Cheques of a bundle to key. With none, its count or its sure ones are what is left."""

    batch: Batch
    run: list[Entry]
    part: Part | None  # None for a single cheque of a bundle that the person does not hold.
    asks_for_the_count: bool = False

    @property
    def may_go_on(self) -> bool:
        """Whether more cheques may follow those of the run."""
        return self.part is not None and len(self.run) >= RUN


def go_on(actor: Person, *, batch: Batch | None = None, after: int = 0) -> Work | None:
    """Give the person their own bundle, or else this one, or else the oldest that is free.

    In this batch, the cheques `after` that position come first, so that skipped ones come last.
    """
    require(actor, Step.CLAIM, Right.REVIEW, batch=batch)
    part = _own_with_work(actor) or _take_another(actor, preferred=batch)
    if part is None:
        return None
    claims.renew(part)
    run = run_after(part, after if part.batch == batch else 0)
    return Work(part.batch, run or run_after(part, 0), part, _is_to_count(part))


def choose(actor: Person, *, batch: Batch) -> Work | None:
    """Change the person's bundle for this one. There is no work if colleagues have it."""
    require(actor, Step.CLAIM, Right.REVIEW, batch=batch)
    if batch.is_to_review and not claims.take(actor, batch):
        return None
    return go_on(actor, batch=batch)


def open_cheque(actor: Person, *, entry: Entry) -> Work:
    """Begin with this very cheque, whatever its state. It costs the person no other bundle."""
    require(actor, Step.CLAIM, Right.REVIEW, entry=entry)
    batch = entry.batch
    check_unapproved(batch)
    part = _own_with_work(actor) or claims.take(actor, batch)
    cheque = batch.entries.with_steps().get(pk=entry.pk)
    if part and part.batch == batch and part.covers(entry.position):
        claims.renew(part)
        return Work(batch, [cheque, *run_after(part, entry.position)], part)
    return Work(batch, [cheque], None)


def run_after(part: Part, position: int) -> list[Entry]:
    return list(part.to_key().filter(position__gt=position).with_steps()[:RUN])


def waiting_for(person: Person) -> Batch | None:
    """The bundle that `go_on` would give. This claims nothing."""
    own = _own_with_work(person)
    return own.batch if own else free_bundles().first()


def free_bundles() -> BatchQuerySet:
    held = Claim.objects.live().values("batch")
    free: BatchQuerySet = Batch.objects.to_review().exclude(pk__in=held)
    return free.defer(*BULKY_FIELDS).order_by("day", "pk")


def _own_with_work(person: Person) -> Part | None:
    part = claims.own_part(person)
    return part if part and _has_work(part) else None


def _has_work(part: Part) -> bool:
    """The sure cheques fall to whoever is the last to finish their part."""
    if part.is_whole:
        return part.batch.is_to_review
    return _is_to_count(part) or part.to_key().exists()


def _is_to_count(part: Part) -> bool:
    return part.first == 1 and part.batch.lacks_count


def _take_another(actor: Person, preferred: Batch | None) -> Part | None:
    claims.put_down(actor)
    for batch in sorted(free_bundles(), key=lambda each: each != preferred):
        part = claims.take(actor, batch)
        if part and _has_work(part):
            return part
    return None
