"""Who works on which cheque. A claim keeps colleagues apart; it does not guard a decision."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from enum import StrEnum, auto

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from scans.common import trail
from scans.common.errors import Refused
from scans.common.permissions import attempt, check_right, require
from scans.common.revisions import Revision, check_revision
from scans.models import Action, Batch, Decision, Entry, Person, Right, State, Step
from scans.models.entries import NEEDS_PAPER

RENEW_AFTER = timedelta(seconds=30)


class Kind(StrEnum):
    """Which cheques a reviewer asks for. They may sit far from the paper, or beside it."""

    ALL = auto()
    SURE = auto()
    PAPER = auto()


_CHEQUES = {Kind.ALL: Q(), Kind.SURE: ~NEEDS_PAPER, Kind.PAPER: NEEDS_PAPER}
_BATCHES = {
    Kind.ALL: Q(),
    Kind.SURE: Q(open_count__gt=F("paper_count")),
    Kind.PAPER: Q(paper_count__gt=0),
}


def claim_next(
    actor: Person,
    *,
    batch: Batch | None = None,
    chosen: bool = True,
    skipped: Sequence[int] = (),
    kind: Kind = Kind.ALL,
) -> Entry | None:
    """Return the cheque that the person holds, or claim the next. Skipped ones come last.

    A `batch` that they have not `chosen`, but were only served, gives way to an earlier day's.
    """
    require(actor, Step.CLAIM, Right.REVIEW, batch=batch)
    # Undo adds to what a person holds. The cheque that they took last comes first.
    mine = Entry.objects.filter(claimed_by=actor).only("batch").order_by("-claimed_at")
    held = list(mine)
    for entry in held:
        wanted = entry.pk not in skipped and (batch is None or batch.pk == entry.batch_id)
        if wanted and entry.batch.is_unapproved and take(actor, entry.pk):
            if passed := [each.pk for each in held if each.pk in skipped]:
                mine.filter(pk__in=passed).release()
            return _load(entry.pk)
    if held:
        release_own_claim(actor)

    own = batch.pk if batch else held[0].batch_id if held else _last_batch(actor)
    for pk in _queue(actor, _batches(own, kind, chosen=chosen and bool(batch)), skipped, kind):
        if take(actor, pk):
            return _load(pk)
    return None


def claim(actor: Person, *, entry: Entry) -> Entry | None:
    """Claim this very cheque, if it is open and free."""
    require(actor, Step.CLAIM, Right.REVIEW, entry=entry)
    if not entry.batch.is_unapproved or not take(actor, entry.pk):
        return None
    Entry.objects.filter(claimed_by=actor).exclude(pk=entry.pk).release()
    return _load(entry.pk)


def renew(actor: Person) -> None:
    """Keep the person's claim from lapsing, as they are still at work."""
    mine = Entry.objects.filter(claimed_by=actor)
    latest = mine.aggregate(at=Max("claimed_at"))["at"]
    # Reading first spares most keystrokes the write lock.
    if latest and (age := timezone.now() - latest) > RENEW_AFTER:
        mine.update(claimed_at=F("claimed_at") + age)  # They keep their order.


def release_own_claim(actor: Person) -> None:
    """Free the cheque that the person holds."""
    Entry.objects.filter(claimed_by=actor).release()


def check_release(person: Person, entry: Entry) -> None:
    check_right(person, Right.APPROVE)
    if not entry.holder:
        raise Refused("not_claimed")


def release_claim(actor: Person, *, entry: Entry, revision: Revision = None) -> None:
    """Free a cheque that a colleague holds."""
    with attempt(actor, Step.RELEASE_CLAIM, entry=entry), transaction.atomic():
        this = Entry.objects.filter(pk=entry.pk)
        entry = this.select_for_update(no_key=True).get()
        if not entry.holder and trail.just_did(actor, Action.RELEASED, entry=entry):
            return
        check_release(actor, entry)
        check_revision(revision, holder=str(entry.holder))
        this.release()
        trail.record(actor, Action.RELEASED, entry=entry, subject=entry.holder)


def current_claims() -> list[Entry]:
    """The cheques that people hold just now, by the person's name."""
    # Sorted here: to order by name, a database may walk every entry instead of the claims' index.
    held = Entry.objects.claimed().select_related("claimed_by", "batch")
    return sorted(held, key=lambda entry: str(entry.claimed_by))


def take(actor: Person, pk: int) -> bool:
    """Claim the cheque if it is free. It is one update, so one of two racing people gets it."""
    free = Entry.objects.free_for(actor).filter(pk=pk)
    return bool(free.update(claimed_by=actor, claimed_at=timezone.now()))


def skipped_in(batch: Batch, skipped: Sequence[int]) -> list[int]:
    """The positions of the batch's cheques that were skipped, and are still open."""
    left = batch.entries.filter(pk__in=skipped, is_open=True).order_by("position")
    return list(left.values_list("position", flat=True))


def _load(pk: int) -> Entry:
    entry: Entry = Entry.objects.select_related("batch").get(pk=pk)
    return entry


def _last_batch(actor: Person) -> int:
    decisions = Decision.objects.filter(person=actor).order_by("-pk")
    return decisions.values_list("entry__batch", flat=True).first() or 0


def _queue(
    actor: Person, batches: Iterator[int], skipped: Sequence[int], kind: Kind
) -> Iterator[int]:
    """Entries to try for. Each is looked up afresh, after the one before went to a colleague."""
    wanted = Entry.objects.free_for(actor).filter(_CHEQUES[kind])
    free = wanted.order_by("position").values_list("pk", flat=True)
    for batch in batches:
        while pk := free.filter(batch=batch).exclude(pk__in=skipped).first():
            yield pk
    still_free = set(free.filter(pk__in=skipped, batch__state=State.REVIEW))
    yield from (pk for pk in skipped if pk in still_free)


def _batches(own: int, kind: Kind, *, chosen: bool) -> Iterator[int]:
    """The earliest day first. In a day: my own bundle, the oldest that is free, a colleague's."""
    waiting = Batch.objects.filter(_BATCHES[kind], state=State.REVIEW).values_list("pk", "day")
    days = dict(waiting)
    if own in days and (chosen or days[own] == min(days.values())):
        yield own
    busy = set(Entry.objects.claimed().values_list("batch", flat=True))
    yield from sorted(days, key=lambda pk: (days[pk], pk != own, pk in busy, pk))
