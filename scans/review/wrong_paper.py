"""Numbers that are keyed a second time, because they may come from another cheque's paper."""

from django.db.models import Subquery

from scans.common.errors import BadInput
from scans.models import Decision, Entry
from scans.models.cheque_filters import NEEDS_THE_PAPER
from scans.models.entries import EntryQuerySet
from scans.ranking import keyed_numbers


class KeyAgain(BadInput):
    """The number is taken only if it is keyed a second time."""


def check_right_paper(entry: Entry, number: str) -> None:
    """Raise `KeyAgain` if the number may have been keyed from another cheque's paper."""
    other = _position_that_fits_better(entry, number)
    if other is not None:
        raise KeyAgain("fits_another_cheque", number=number, position=entry.position, other=other)
    repeat = _repeat_that_differs(entry, number)
    if repeat:
        raise KeyAgain(
            "unlike_its_repeat", number=number, position=repeat.position, batch=repeat.batch_id
        )
    if entry.is_unlike(number):
        raise KeyAgain("unlike_the_scan", number=number, position=entry.position)


def _position_that_fits_better(entry: Entry, number: str) -> int | None:
    if not keyed_numbers.could_fit_another_better(number, entry.chances):
        return None
    others = {other.position: _chances_now(other) for other in _easily_mistaken_for(entry)}
    return keyed_numbers.better_fit(number, entry.chances, others)


def _easily_mistaken_for(entry: Entry) -> EntryQuerySet:
    """Return the cheque's neighbours, both in the bundle and among the cheques that are keyed."""
    cheques = entry.batch.entries
    nearby: list[int] = []
    for distance in range(1, keyed_numbers.NEARBY + 1):
        nearby += [entry.position - distance, entry.position + distance]
    keyed = cheques.decided().filter(decision__keyed=True, position__lt=entry.position)
    last_keyed = Subquery(keyed.order_by("-position").values("position")[:1])
    to_key = cheques.filter(NEEDS_THE_PAPER, position__gt=entry.position)
    next_to_key = Subquery(to_key.order_by("position").values("position")[:1])
    others: EntryQuerySet = cheques.filter(position__in=[*nearby, last_keyed, next_to_key])
    return others.select_related("decision")


def _chances_now(entry: Entry) -> keyed_numbers.Chances:
    """Return the chances of the cheque's likeliest numbers, allowing for any decision on it."""
    decision = entry.current_decision
    if decision and decision.sets_aside:
        return {}  # With no chances, this scan can never be the better fit.
    if decision and decision.keyed:
        return keyed_numbers.after_keying(decision.number, entry.chances)
    return entry.chances


def _repeat_that_differs(entry: Entry, number: str) -> Entry | None:
    """Return a scan that was set aside as this cheque's repeat, but reads as another number."""
    # Most cheques have no repeat. This query finds that out more quickly than the query below.
    if not Decision.objects.filter(twin=entry).exists():
        return None
    return entry.repeats_set_aside().filter(status="OK").exclude(reading=number).first()
