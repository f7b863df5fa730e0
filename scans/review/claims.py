"""Who holds which bundle.

A person has at most one claim, which lapses unless their work renews it. A claim stores only the
position at which it starts, so the claims on a bundle divide it into parts without any gap.

Claims keep colleagues from keying the same cheques. A claim never stops anybody from saving a
decision.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import check_unapproved, lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out
from scans.models import Action, Batch, Claim, Person, Right, Step
from scans.models.batches import BULKY_FIELDS
from scans.models.cheque_filters import NEEDS_THE_PAPER
from scans.models.claims import live_claims_since
from scans.models.entries import EntryQuerySet

RENEW_AFTER = timedelta(seconds=10)


class Part(NamedTuple):
    """The stretch of a bundle that one person holds: the whole bundle, unless somebody helps."""

    holder: Person
    batch: Batch
    first: int
    last: int
    renewed_at: datetime

    @property
    def is_whole(self) -> bool:
        return self.first == 1 and self.last == self.batch.entry_count

    @property
    def span(self) -> str:
        """The first and last position as text, which the page's scripts watch for a change."""
        return f"{self.first}-{self.last}"

    def covers(self, position: int) -> bool:
        return self.first <= position <= self.last

    def to_key(self) -> EntryQuerySet:
        """Return the part's cheques that still need the paper, in the bundle's order."""
        within = Q(position__range=(self.first, self.last))
        needing_paper: EntryQuerySet = self.batch.entries.filter(within, NEEDS_THE_PAPER)
        return needing_paper.order_by("position")

    def count_to_key(self) -> int:
        return self.batch.paper_count if self.is_whole else self.to_key().count()

    def can_be_shared(self) -> bool:
        return self.count_to_key() > 1


def parts_of(batch: Batch, viewer: Person | None = None) -> list[Part]:
    """Return the parts of the bundle that people hold, in order.

    The viewer's own claim counts even if it has lapsed. Nobody can have claimed the bundle since,
    because each new claim deletes the lapsed ones.
    """
    if not batch.is_unapproved:
        return []
    live_or_own = Q(renewed_at__gt=live_claims_since()) | Q(person=viewer)
    claims = batch.claims.filter(live_or_own).select_related("person").order_by("start")
    return list(_divide(batch, claims))


def current_parts() -> list[Part]:
    """Return the parts that people hold just now, in all bundles that are still to be reviewed."""
    bulky_fields = (f"batch__{field}" for field in BULKY_FIELDS)
    claims = (
        Claim.objects.live()
        .filter(batch__in=Batch.objects.to_review())
        .select_related("person", "batch__scanner")
        .defer(*bulky_fields)
        .order_by("batch", "start")
    )
    parts: list[Part] = []
    for batch, claims_on_batch in groupby(claims, attrgetter("batch")):
        parts.extend(_divide(batch, claims_on_batch))
    return parts


def _divide(batch: Batch, claims: Iterable[Claim]) -> Iterator[Part]:
    """Yield a part for each claim. Each part ends just before the start of the next claim.

    The first part always begins at 1. So when somebody leaves, their cheques join an adjacent part.
    """
    claims = list(claims)
    later_starts = [claim.start for claim in claims[1:]]
    firsts = [1, *later_starts]
    lasts = [start - 1 for start in later_starts] + [batch.entry_count]
    # Without any claim, `firsts` and `lasts` still have one item each. So the zip is not strict.
    for claim, first, last in zip(claims, firsts, lasts, strict=False):
        yield Part(claim.person, batch, first, last, claim.renewed_at)


def held_by(person: Person, parts: Iterable[Part]) -> Part | None:
    return next((part for part in parts if part.holder == person), None)


def part_in(batch: Batch, person: Person) -> Part | None:
    """Return the person's part of this bundle, if they hold one."""
    return held_by(person, parts_of(batch, person))


def own_part(person: Person) -> Part | None:
    """Return the person's part of whichever bundle they hold."""
    claim = Claim.objects.filter(person=person).select_related("batch__scanner").first()
    return part_in(claim.batch, person) if claim else None


def renew(part: Part) -> None:
    """Keep the claim from lapsing, as its holder is at work."""
    # A claim that was only just renewed is left alone, so that most saves need no write here.
    if timezone.now() - part.renewed_at > RENEW_AFTER:
        Claim.objects.filter(person=part.holder, batch=part.batch).update(renewed_at=timezone.now())


@transaction.atomic
def take(actor: Person, batch: Batch) -> Part | None:
    """Claim the bundle, unless colleagues hold it. The claim replaces the person's last claim."""
    batch = lock(batch)
    if batch.is_unapproved and not parts_of(batch, viewer=actor):
        _claim(actor, batch, start=1)
    return part_in(batch, actor)


def help_with(actor: Person, *, batch: Batch) -> None:
    """Take over the later half of what the busiest holder still has to key."""
    with attempt(actor, Step.CLAIM, Right.REVIEW, batch=batch), transaction.atomic():
        batch = lock(batch)
        check_unapproved(batch)
        if take(actor, batch):
            return  # The bundle was free, or the person already holds a part of it.
        busiest = max(parts_of(batch), key=Part.count_to_key)
        if not busiest.can_be_shared():
            raise Refused("too_little_to_share")
        kept_count = (busiest.count_to_key() + 1) // 2  # The holder keeps the larger half.
        # If a colleague has left, the holder's part may now begin before their claim's `start`. So
        # `start` is moved there, and the holder's claim is sure to come before the new claim.
        Claim.objects.filter(person=busiest.holder, batch=batch).update(start=busiest.first)
        first_handed_over = busiest.to_key()[kept_count]
        _claim(actor, batch, start=first_handed_over.position)


def _claim(actor: Person, batch: Batch, start: int) -> None:
    """Store the person's claim, and delete the batch's lapsed claims.

    The caller holds the batch's lock.
    """
    batch.claims.filter(renewed_at__lte=live_claims_since()).delete()
    fields = {"batch": batch, "start": start, "renewed_at": timezone.now()}
    Claim.objects.update_or_create(person=actor, defaults=fields)


def end_claim(person: Person) -> None:
    """End the person's claim, if they have one."""
    Claim.objects.filter(person=person).delete()


def release(actor: Person, *, batch: Batch, holder: Person, revision: Revision = None) -> None:
    """Free what a colleague holds of a bundle."""
    with attempt(actor, Step.RELEASE_CLAIM, batch=batch), chain.atomic():
        batch = lock(batch)
        if carried_out(revision, actor, Action.RELEASED, batch=batch, subject=holder):
            return
        check_right(actor, Right.APPROVE)
        if not held_by(holder, parts_of(batch)):
            raise Refused("not_claimed")
        batch.claims.filter(person=holder).delete()
        trail.record(actor, Action.RELEASED, batch=batch, subject=holder)
