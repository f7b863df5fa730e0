"""Checks rows against their links in the hash chain.

A row is *sealed* if it has a link. A link has two parts to check. Its *digest* covers a random salt
and the fields of its row that erasing may empty. Erasing also removes the salt. Its *hash* covers
the other fields, the digest and the previous link's hash. The hash must always fit. The digest may
differ only with an explanation, such as an erasure that the trail records.

A *record* is a row's sealed fields as they are now. A *receipt* is the part of a sending that says
whether the bank received the file.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from scans.common import chain
from scans.common.chain_formats import FORMATS
from scans.common.errors import Refused
from scans.models import Action, Batch, Event, Link, Report, Sending
from scans.models.desk import SHORTEST_KEEPING

LINKS_PER_QUERY = 1000


class Break(NamedTuple):
    link_number: int
    fault: Refused


def links_of(kind: str, rows: QuerySet[Any]) -> QuerySet[Link]:
    return Link.objects.filter(kind=kind, row__in=rows.values("pk"))


def rows_of_batch(pk: int) -> dict[str, QuerySet[Any]]:
    """Return the batch's sealed rows apart from its events, by the kind of their links."""
    sendings = Sending.objects.filter(report__batch=pk)
    return {
        "batch": Batch.objects.filter(pk=pk),
        "report": Report._base_manager.filter(batch=pk),
        "sending": sendings,
        "receipt": sendings,
    }


def check_batch(pk: int, last: int | None = None) -> None:
    """Check the batch's sealed rows. If `last` is given, check only the links up to that number."""
    events = Event.objects.filter(batch=pk)
    check_all_are_sealed("event", events)
    rows_by_kind = rows_of_batch(pk) | {"event": events}
    link_queries = [links_of(kind, rows).values("pk") for kind, rows in rows_by_kind.items()]
    first_query, *other_queries = link_queries
    links = Link.objects.filter(pk__in=first_query.union(*other_queries))
    if last is not None:
        links = links.filter(number__lte=last)
    check_digests(links)


def check_all_are_sealed(kind: str, rows: QuerySet[Any]) -> None:
    unsealed = rows.exclude(Exists(Link.objects.filter(kind=kind, row=OuterRef("pk"))))
    if first_unsealed_pk := unsealed.order_by("pk").values_list("pk", flat=True).first():
        raise Refused("record_not_sealed", kind=kind, row=first_unsealed_pk)


def check_digests(links: QuerySet[Link]) -> None:
    """Check only the digests, which cover the fields in which erasing could hide a change."""
    erasures = _Erasures()
    for link, record in _with_records(links):
        _check_digest(link, _require_record(link, record), erasures)


def follow_chain(previous: Link, last: int) -> Iterator[int | None]:
    """Check each link after `previous` up to number `last`, and yield each link's batch id."""
    links = Link.objects.filter(number__gt=previous.number, number__lte=last)
    erasures = _Erasures()
    for link, found in _with_records(links):
        record = _check_link(previous, link, found)
        _check_digest(link, record, erasures)
        yield record.batch
        previous = link


def last_break() -> Break | None:
    """Find the last link that is missing, whose row was deleted, or whose hash does not fit.

    For example, a link's hash no longer fits if its row was given to another batch.
    """
    previous = Link(number=0)  # This unsaved link stands for the start of the chain.
    latest_break = None
    for link, record in _with_records(Link.objects.all()):
        try:
            _check_link(previous, link, record)
        except Refused as fault:
            latest_break = Break(link.number, fault)
        previous = link
    return latest_break


def _check_link(previous: Link, link: Link, found: chain.Record | None) -> chain.Record:
    """Return the link's record. Refuse unless the link follows `previous` and its hash fits."""
    record = _require_record(link, found)
    if link.number != previous.number + 1:
        raise Refused("link_missing", link=previous.number + 1)
    if record.hash(previous.hash, link.digest) != link.hash:
        raise _refusal_for_change(link, record)
    return record


def _require_record(link: Link, record: chain.Record | None) -> chain.Record:
    if record is None:
        raise Refused("record_deleted", link=link.number, kind=link.kind, row=link.row)
    return record


def _with_records(links: QuerySet[Link]) -> Iterator[tuple[Link, chain.Record | None]]:
    """Yield each link in order, with its row's record, or with None if the row is gone."""
    unread = links.order_by("number")
    while piece := list(unread[:LINKS_PER_QUERY]):
        unread = links.order_by("number").filter(number__gt=piece[-1].number)
        row_ids = defaultdict(list)
        for link in piece:
            row_ids[link.format, link.kind].append(link.row)
        records = {
            (format, kind): chain.read(format, kind, ids)
            for (format, kind), ids in row_ids.items()
            if kind in FORMATS.get(format, ())
        }
        for link in piece:
            records_of_kind = records.get((link.format, link.kind), {})
            yield link, records_of_kind.get(link.row)


class _Erasures:
    """What the trail says was erased. Only such an erasure explains a link that has no salt."""

    # The properties are lazy, because a run of erasing may check thousands of batches, and makes an
    # instance for each batch.
    @cached_property
    def batches(self) -> set[int]:
        events = Event.objects.filter(action=Action.ERASED).exclude(batch=None)
        return set(events.values_list("batch", flat=True))

    @cached_property
    def last_without_batch(self) -> Event | None:
        """The event of the latest erasure of things that belong to no batch, such as searches."""
        erasures = Event.objects.filter(action=Action.ERASED, batch=None)
        last: Event | None = erasures.order_by("pk").last()
        return last

    def explain(self, link: Link, record: chain.Record) -> bool:
        """Whether an erasure is why this link has no salt and no longer fits its row."""
        if link.kind != "event":
            # Erasing gives a new link to what is left of a batch, a report or a sending.
            return record.batch in self.batches and link.is_replaced
        # `chain_formats.py` gives the order of an event's lasting fields.
        _batch, happened_at, *_ = record.lasting
        last_erasure = self.last_without_batch
        if not record.is_empty:
            return False
        if record.batch:
            return record.batch in self.batches
        # An event without a batch must have been old enough to be erased. No desk can keep its
        # events for less than `SHORTEST_KEEPING`.
        return last_erasure is not None and happened_at < last_erasure.at - SHORTEST_KEEPING


def _check_digest(link: Link, record: chain.Record, erasures: _Erasures) -> None:
    if record.digest(link.salt) == link.digest:
        return
    if link.kind == "receipt":
        # A receipt gets a new link whenever it changes, so only its last link has to fit.
        is_explained = link.is_replaced
    elif link.salt:
        is_explained = _was_sealed_rounded(link)
    else:
        is_explained = erasures.explain(link, record)
    if not is_explained:
        raise _refusal_for_change(link, record)


def _was_sealed_rounded(link: Link) -> bool:
    """Whether the link fits its row once the row's probabilities are rounded.

    A link of format 1 hashed the probabilities as the database sent them. PostgreSQL sends only 15
    digits if its setting `extra_float_digits` is low.
    """
    if link.format != 1:
        return False
    record = chain.read(link.format, link.kind, [link.row], digits=15)[link.row]
    return record.digest(link.salt) == link.digest


def _refusal_for_change(link: Link, record: chain.Record) -> Refused:
    code = "record_changed_in_batch" if record.batch else "record_changed"
    return Refused(code, link=link.number, kind=link.kind, row=link.row, batch=record.batch)
