"""Checking the hash chain, and a seal that was kept elsewhere."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from django.apps import apps
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from scans.common import chain
from scans.common.chain_formats import FORMATS, PRESENT_FORMAT
from scans.common.errors import Refused
from scans.common.locks import alone
from scans.models import Action, Batch, Entry, Event, Link
from scans.models.desk import SHORTEST_KEEPING

PIECE = 1000


def check_all() -> None:
    """Refuse, with the first break, unless the whole record is as it was sealed."""
    with alone("erase"):
        _check_chain(Link.objects.all())
        for kind, (model, *_) in FORMATS[PRESENT_FORMAT].items():
            rows = apps.get_model("scans", model).objects.all()
            rows = rows.imported() if kind == "batch" else rows
            unsealed = rows.exclude(Exists(Link.objects.filter(kind=kind, row=OuterRef("pk"))))
            if pk := unsealed.order_by("pk").values_list("pk", flat=True).first():
                raise Refused("record_not_sealed", kind=kind, row=pk)


def check_up_to(seal: str) -> datetime | None:
    """Refuse unless the record up to this seal is unchanged. Return the time of its last event."""
    kept = Link.named_by(seal)
    if kept is None or kept.lacks_a_character:
        raise Refused("not_a_seal")
    links = Link.objects.filter(number__lte=kept.number)
    with alone("erase"):
        _check_chain(links)
    if (last := links.last()) is None or last.number < kept.number:
        raise Refused("seal_beyond_the_end")
    if last.seal != kept.seal:
        raise Refused("seal_differs")
    event = links.filter(kind="event").order_by("-number").values("row")[:1]
    return Event.objects.filter(pk__in=event).values_list("at", flat=True).first()


def check_some(links: QuerySet[Link]) -> None:
    """Check only what erasing would take from these links' rows, and so could hide."""
    erasures = _Erasures()
    for link, record in _with_records(links):
        _check_digest(link, record, erasures)


def _check_chain(links: QuerySet[Link]) -> None:
    previous, erasures = Link(number=0), _Erasures()
    if pk := erasures.unfinished:
        raise Refused("erasing_unfinished", batch=pk)
    for link, record in _with_records(links):
        if link.number != previous.number + 1:
            raise Refused("link_missing", link=previous.number + 1)
        if record and record.hash(previous.hash, link.digest) != link.hash:
            raise _changed(link, record)
        _check_digest(link, record, erasures)
        previous = link
    _check_days()


def _check_days() -> None:
    """A batch's link seals its first day, so any other day must be that of its last move."""
    moves = Event.objects.filter(batch=OuterRef("pk"), action=Action.MOVED).order_by("-pk")
    batches = Batch.objects.imported().filter(Exists(moves) | ~Q(day=F("first_day")))
    last_move = Subquery(moves.values("data")[:1])
    for pk, day, move in batches.order_by("pk").values_list("pk", "day", last_move):
        was_erased = move == {}
        if not was_erased and (move is None or move["day"][1] != str(day)):
            raise Refused("day_changed", batch=pk)


def _with_records(links: QuerySet[Link]) -> Iterator[tuple[Link, chain.Record | None]]:
    rest = links.order_by("number")
    while piece := list(rest[:PIECE]):
        rest = links.order_by("number").filter(number__gt=piece[-1].number)
        wanted = defaultdict(list)
        for link in piece:
            wanted[link.format, link.kind].append(link.row)
        records = {
            (format, kind, pk): record
            for format, kinds in FORMATS.items()
            for kind in kinds
            for pk, record in chain.read(format, kind, wanted[format, kind]).items()
        }
        yield from ((link, records.get((link.format, link.kind, link.row))) for link in piece)


class _Erasures:
    """What the trail says was erased. A link may lack its salt only for that."""

    # Read only when needed, as erasing checks each of thousands of batches by itself.
    @cached_property
    def batches(self) -> set[int]:
        events = Event.objects.filter(action=Action.ERASED).exclude(batch=None)
        return set(events.values_list("batch", flat=True))

    @cached_property
    def last(self) -> Event | None:
        last: Event | None = (
            Event.objects.filter(action=Action.ERASED, batch=None).order_by("pk").last()
        )
        return last

    @property
    def unfinished(self) -> int | None:
        left = Batch.objects.filter(Exists(Entry.objects.filter(batch=OuterRef("pk"))))
        erased = Event.objects.filter(action=Action.ERASED).values("batch")
        return left.filter(pk__in=erased).values_list("pk", flat=True).first()

    def explain(self, link: Link, record: chain.Record) -> bool:
        batch, at = record.lasting[:2]
        if link.kind != "event":  # What is left of the row has a link of its own.
            return batch in self.batches and link.is_replaced
        is_old = self.last is not None and at < self.last.at - SHORTEST_KEEPING
        return record.is_empty and (batch in self.batches if batch else is_old)


def _check_digest(link: Link, record: chain.Record | None, erasures: _Erasures) -> None:
    if record is None:
        raise Refused("record_deleted", link=link.number, kind=link.kind, row=link.row)
    if record.digest(link.salt) == link.digest or (link.kind == "receipt" and link.is_replaced):
        return
    if link.salt or link.kind == "receipt" or not erasures.explain(link, record):
        raise _changed(link, record)


def _changed(link: Link, record: chain.Record) -> Refused:
    code = "record_changed_in_batch" if (batch := record.lasting[0]) else "record_changed"
    return Refused(code, link=link.number, kind=link.kind, row=link.row, batch=batch)
