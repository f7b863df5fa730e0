"""Who works on which cheques. A claim keeps colleagues apart; it does not guard a decision."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import lock_with_batch
from scans.common.permissions import attempt, check_right, require
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Decision, Entry, Person, Right, State, Step
from scans.models.batches import BULKY_FIELDS
from scans.models.entries import FILTERS, EntryQuerySet
from scans.review import sure

RUN = 20
RENEW_AFTER = timedelta(seconds=10)


class Work(NamedTuple):
    """A run of a bundle's cheques to key. With none, its sure ones are what is left."""

    batch: Batch
    run: list[Entry]


class Claim(NamedTuple):
    first: Entry
    cheques: int


def next_work(
    actor: Person, *, batch: Batch | None = None, skipped: Sequence[int] = ()
) -> Work | None:
    """Claim the person's next run. A bundle is finished first, and skipped cheques come last."""
    require(actor, Step.CLAIM, Right.REVIEW, batch=batch)
    held = _held("batch", "claimed_by", "is_sure")
    busy = {pk for pk, holder, is_sure in held if holder != actor.pk and not is_sure}
    bundles = _in_order(batch.pk if batch else _last_bundle(actor), busy)
    # A bundle's sure ones are left to whoever is keying it, while there is other work.
    for is_last_resort in (False, True):
        for each in bundles:
            if run := _take_run(
                actor, each.entries.exclude(pk__in=() if is_last_resort else skipped)
            ):
                return Work(each, run)
            if (is_last_resort or each.pk not in busy) and sure.offer(actor, [each]).total:
                release_own_claims(actor)
                return Work(each, [])
    release_own_claims(actor)
    return None


def work_from(actor: Person, *, entry: Entry) -> Work:
    """A run that begins with this very cheque, even if it is decided or a colleague has it."""
    require(actor, Step.CLAIM, Right.REVIEW, entry=entry)
    batch, run = entry.batch, []
    if batch.is_unapproved:
        run = _take_run(actor, batch.entries.filter(position__gt=entry.position), RUN - 1)
        _take(actor, [entry.pk])
    return Work(batch, [batch.entries.with_steps().get(pk=entry.pk), *run])


def renew(actor: Person, entry: Entry) -> None:
    """Keep the person's run from lapsing, as they are at work on this cheque of it."""
    # Most saves are spared the write.
    if entry.claimed_at and timezone.now() - entry.claimed_at > RENEW_AFTER:
        Entry.objects.filter(claimed_by=actor).update(claimed_at=timezone.now())


def release_own_claims(actor: Person, **which: object) -> None:
    Entry.objects.filter(claimed_by=actor, **which).release()


def check_release(person: Person, entry: Entry) -> None:
    check_right(person, Right.APPROVE)
    if not entry.holder:
        raise Refused("not_claimed")


def release_claim(actor: Person, *, entry: Entry, revision: Revision = None) -> None:
    """Free a cheque that a colleague holds, and the rest of their run."""
    with attempt(actor, Step.RELEASE_CLAIM, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        if carried_out(revision, actor, Action.RELEASED, entry=entry):
            return
        check_release(actor, entry)
        check_revision(revision, holder=str(entry.holder))
        Entry.objects.filter(claimed_by=entry.holder).release()
        trail.record(actor, Action.RELEASED, entry=entry, subject=entry.holder)


def current_claims() -> list[Claim]:
    """What each person holds just now, by their name."""
    runs = defaultdict(list)
    for holder, pk in _held("claimed_by", "pk"):
        runs[holder].append(pk)
    sizes = {min(run): len(run) for run in runs.values()}
    firsts = Entry.objects.select_related("claimed_by", "batch").filter(pk__in=sizes)
    by_name = sorted(firsts, key=lambda entry: str(entry.claimed_by))
    return [Claim(first, sizes[first.pk]) for first in by_name]


def _held(*fields: str) -> list[tuple[int, ...]]:
    # Not grouped or sorted: for that, a database may walk every cheque instead of the claims.
    return list(Entry.objects.claimed().values_list(*fields))


def _take(actor: Person, pks: Sequence[int]) -> int:
    """Claim those that are free. It is one update, so one of two racing people gets each."""
    free = Entry.objects.free_for(actor).filter(pk__in=pks)
    return free.update(claimed_by=actor, claimed_at=timezone.now())


def _take_run(actor: Person, among: EntryQuerySet, size: int = RUN) -> list[Entry]:
    """The person's own run if it lies among these cheques, or else a new one in its place."""
    free = among.free_for(actor).filter(FILTERS["paper"]).order_by("position")
    own = list(Entry.objects.filter(claimed_by=actor).values_list("pk", flat=True))
    pks = free.values_list("pk", flat=True)
    while wanted := list(pks.filter(pk__in=own)[:size] or pks[:size]):
        if _take(actor, wanted):
            release_own_claims(actor, pk__in=set(own) - set(wanted))
            return list(free.filter(pk__in=wanted, claimed_by=actor).with_steps())
    return []


def _last_bundle(actor: Person) -> int | None:
    held = Entry.objects.filter(claimed_by=actor).values_list("batch", flat=True)
    decided = Decision.objects.filter(person=actor).order_by("-pk")
    return next(iter(held[:1] or decided.values_list("entry__batch", flat=True)[:1]), None)


def _in_order(own: int | None, busy: set[int]) -> list[Batch]:
    """The person's own bundle, and then by day: the oldest that is free, and a colleague's."""
    waiting = Batch.objects.filter(state=State.REVIEW).defer(*BULKY_FIELDS)
    return sorted(waiting, key=lambda each: (each.pk != own, each.day, each.pk in busy, each.pk))
