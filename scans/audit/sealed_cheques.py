"""Checks a batch's original file, cheques and day, which have no link of their own in the chain.

Each is compared with something that is sealed. The file is compared with the batch's SHA-256. The
cheques are compared with the batch's reports and its *fingerprint*, which is the hash of their
strokes. The day is compared with the event that last moved the batch to another day.
"""

import hashlib
import zlib

from django.db.models import F, IntegerField, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from scans.audit import sealed_rejections
from scans.common.errors import Refused
from scans.decoder.report import render
from scans.decoder.strokes import Cells, as_array, reading_of
from scans.lib.paging import in_pieces
from scans.models import Action, Batch, Decision, Outcome
from scans.models.batches import BULKY_FIELDS
from scans.models.outcomes import ENDINGS


def check(pk: int) -> int:
    """Refuse unless the batch is as its sealed hashes say. Return how many cheques it has."""
    batch = Batch.objects.defer(*BULKY_FIELDS).get(pk=pk)
    _check_day(pk)
    if batch.erased_at:
        return batch.entry_count
    _check_original(batch)
    cells = _checked_strokes(batch)
    _check_decisions_shown(batch)
    _check_approved_lines(batch, cells)
    sealed_rejections.check(batch)
    return batch.entry_count


def _check_day(pk: int) -> None:
    """Refuse unless the batch's day is that of its last move, or else its sealed first day."""
    moves = Batch(pk=pk).events.filter(action=Action.MOVED).order_by("-pk")
    last_move = Subquery(moves.values("data")[:1])
    day, first_day, move_data = Batch.objects.values_list("day", "first_day", last_move).get(pk=pk)
    if move_data == {}:
        return  # Erasing has emptied the move's event, so there is no day to compare with.
    # A move's event holds the old day and then the new one.
    sealed_day = move_data["day"][1] if move_data else str(first_day)
    if sealed_day != str(day):
        raise Refused("day_changed", batch=pk)


def _check_original(batch: Batch) -> None:
    digest = hashlib.sha256()
    try:
        for part in batch.original():
            digest.update(part)
    except zlib.error:
        raise Refused("original_changed", batch=batch.pk) from None
    if digest.hexdigest() != batch.sha256:
        raise Refused("original_changed", batch=batch.pk)


def _checked_strokes(batch: Batch) -> Cells:
    """Return the batch's strokes. Refuse unless they fit its fingerprint and its readings."""
    joined = bytearray()
    rows = in_pieces(batch.entries.all(), "position", "strokes", "reading")
    for expected_position, (position, strokes, reading) in enumerate(rows, 1):
        if position != expected_position or reading != reading_of(bytes(strokes)):
            raise Refused("cheque_changed", batch=batch.pk, position=expected_position)
        joined += strokes
    if hashlib.sha256(joined).hexdigest() != batch.fingerprint:
        raise Refused("cheques_changed", batch=batch.pk)
    return as_array(bytes(joined))


def _check_decisions_shown(batch: Batch) -> None:
    """Refuse unless each cheque points to its last decision, and `is_open` fits that decision.

    The check is made in a single query, because people may be deciding meanwhile.
    """
    decisions = Decision.objects.uncancelled().filter(entry=OuterRef("pk")).order_by("-pk")
    last_decision = Subquery(decisions.values("pk")[:1])
    # 0 stands for "no decision", because SQL cannot compare nulls for equality.
    entries = batch.entries.alias(
        last=Coalesce(last_decision, 0, output_field=IntegerField()),
        shown=Coalesce("decision", 0, output_field=IntegerField()),
    )
    must_be_open = Q(decision=None, flagged=True) | Q(decision__outcome=Outcome.REOPENED)
    must_be_done = Q(decision=None, flagged=False) | Q(decision__outcome__in=list(ENDINGS))
    shows_another_decision = ~Q(shown=F("last"))
    is_wrongly_done = must_be_open & Q(is_open=False)
    is_wrongly_open = must_be_done & Q(is_open=True)
    wrong = entries.filter(shows_another_decision | is_wrongly_done | is_wrongly_open)
    position = wrong.order_by("position").values_list("position", flat=True).first()
    if position is not None:
        raise Refused("cheque_changed", batch=batch.pk, position=position)


def _check_approved_lines(batch: Batch, cells: Cells) -> None:
    """Rebuild each report from the decisions, and refuse unless it has its sealed hash.

    Without this check, a decision that was inserted after the approval would look approved.
    """
    decisions = Decision.objects.uncancelled().filter(entry__batch=batch)
    for version, sha256 in batch.reports.values_list("version", "sha256"):
        approved = decisions.filter(version__lte=version).order_by("pk")
        rebuilt = render(cells, approved.values_list("entry__position", "number"))
        if hashlib.sha256(rebuilt).hexdigest() != sha256:
            raise Refused("cheques_changed", batch=batch.pk)
