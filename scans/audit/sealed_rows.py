"""Checking rows against their links in the hash chain."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from scans.common import chain
from scans.common.chain_formats import FORMATS
from scans.common.errors import Refused
from scans.models import Action, Batch, Event, Link, Report, Sending
from scans.models.desk import SHORTEST_KEEPING

PIECE = 1000


def links_of(kind: str, rows: QuerySet[Any]) -> QuerySet[Link]:
    return Link.objects.filter(kind=kind, row__in=rows.values("pk"))


def rows_of_batch(pk: int) -> dict[str, QuerySet[Any]]:
    """By kind of link: the batch's rows, apart from its events."""
    sendings = Sending.objects.filter(report__batch=pk)
    return {
        "batch": Batch.objects.filter(pk=pk),
        "report": Report._base_manager.filter(batch=pk),
        "sending": sendings,
        "receipt": sendings,
    }


def check_batch(pk: int, last: int | None = None) -> None:
    """Check the batch's own rows, or those that were sealed up to the `last` link."""
    events = Event.objects.filter(batch=pk)
    check_all_are_sealed("event", events)
    rows = rows_of_batch(pk) | {"event": events}
    first, *others = (links_of(kind, each).values("pk") for kind, each in rows.items())
    links = Link.objects.filter(pk__in=first.union(*others))
    check_some(links if last is None else links.filter(number__lte=last))


def check_all_are_sealed(kind: str, rows: QuerySet[Any]) -> None:
    unsealed = rows.exclude(Exists(Link.objects.filter(kind=kind, row=OuterRef("pk"))))
    if pk := unsealed.order_by("pk").values_list("pk", flat=True).first():
        raise Refused("record_not_sealed", kind=kind, row=pk)


def check_some(links: QuerySet[Link]) -> None:
    """Check only what erasing would take from these links' rows, and so could hide."""
    erasures = _Erasures()
    for link, record in _with_records(links):
        _check_digest(link, _undeleted(link, record), erasures)


def follow_chain(previous: Link, last: int) -> Iterator[int | None]:
    """Check each link after `previous` up to the `last`, and yield the batch that it is about."""
    links = Link.objects.filter(number__gt=previous.number, number__lte=last)
    erasures = _Erasures()
    for link, found in _with_records(links):
        record = _check_link(previous, link, found)
        _check_digest(link, record, erasures)
        yield record.batch
        previous = link


def last_break() -> tuple[int, Refused] | None:
    """The last link that is missing, or whose row was deleted or given to another batch."""
    previous, found = Link(number=0), None
    for link, record in _with_records(Link.objects.all()):
        try:
            _check_link(previous, link, record)
        except Refused as fault:
            found = link.number, fault
        previous = link
    return found


def _check_link(previous: Link, link: Link, found: chain.Record | None) -> chain.Record:
    record = _undeleted(link, found)
    if link.number != previous.number + 1:
        raise Refused("link_missing", link=previous.number + 1)
    if record.hash(previous.hash, link.digest) != link.hash:
        raise _changed(link, record)
    return record


def _undeleted(link: Link, record: chain.Record | None) -> chain.Record:
    if record is None:
        raise Refused("record_deleted", link=link.number, kind=link.kind, row=link.row)
    return record


def _with_records(links: QuerySet[Link]) -> Iterator[tuple[Link, chain.Record | None]]:
    rest = links.order_by("number")
    while piece := list(rest[:PIECE]):
        rest = links.order_by("number").filter(number__gt=piece[-1].number)
        wanted = defaultdict(list)
        for link in piece:
            wanted[link.format, link.kind].append(link.row)
        records = {
            (format, kind): chain.read(format, kind, rows)
            for (format, kind), rows in wanted.items()
            if kind in FORMATS.get(format, ())
        }
        for link in piece:
            yield link, records.get((link.format, link.kind), {}).get(link.row)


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

    def explain(self, link: Link, record: chain.Record) -> bool:
        batch, at = record.lasting[:2]
        if link.kind != "event":  # What is left of the row has a link of its own.
            return batch in self.batches and link.is_replaced
        is_old = self.last is not None and at < self.last.at - SHORTEST_KEEPING
        return record.is_empty and (batch in self.batches if batch else is_old)


def _check_digest(link: Link, record: chain.Record, erasures: _Erasures) -> None:
    if record.digest(link.salt) == link.digest:
        return
    if link.kind == "receipt":
        is_explained = link.is_replaced
    elif link.salt:
        is_explained = _was_sealed_rounded(link)
    else:
        is_explained = erasures.explain(link, record)
    if not is_explained:
        raise _changed(link, record)


def _was_sealed_rounded(link: Link) -> bool:
    """Release 3 sealed each chance as the server gave it, and one setting gives only 15 digits."""
    if link.format != 1:
        return False
    record = chain.read(link.format, link.kind, [link.row], digits=15)[link.row]
    return record.digest(link.salt) == link.digest


def _changed(link: Link, record: chain.Record) -> Refused:
    code = "record_changed_in_batch" if record.batch else "record_changed"
    return Refused(code, link=link.number, kind=link.kind, row=link.row, batch=record.batch)
