"""The hash chain. Each step seals what it has recorded, as the last thing in its transaction.

Seals are kept on paper for years, so what is hashed here, and how, must never change.
"""

import hashlib
import json
import secrets
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.apps import apps as present_apps
from django.apps.registry import Apps
from django.db import connection, transaction

from scans.lib.bulk import insert_rows
from scans.models import Link

PIECE = 10_000
Row = tuple[Any, ...]


class Kind(NamedTuple):
    model: str
    lasting: str  # The columns that erasing leaves. The first is the batch.
    erasable: str


KINDS = {
    "batch": Kind(
        "Batch",
        "id name uploader__username uploaded_at day entry_count duplicate_of four_eyes",
        "sha256 fingerprint duplicate_reason erased_at",
    ),
    "event": Kind(
        "Event",
        "batch at actor__username action report subject__username",
        "entry entry__position data comment detail",
    ),
    "report": Kind(
        "Report",
        "batch version approver__username approved_at four_eyes amends batch__counted "
        "batch__approved_scanner_name",
        "sha256 content count_explanation amendment_reason",
    ),
    "sending": Kind(
        "Sending", "report__batch report baseline file route person__username at folder", "sha256"
    ),
    # The one kind that changes. Each change gets a link, and only the last has to fit.
    "receipt": Kind("Sending", "report__batch", "receipt doubt doubted_by confirmed_by"),
}
# These are sealed as part of their event. With the event, the first column is unique.
PARTS_OF_AN_EVENT = {
    "Decision": "entry id entry__batch entry__position version outcome number basis keyed "
    "probability unlisted note person__username at twin",
    "Cancellation": "decision",
}

_waiting: ContextVar[list[tuple[str, int]]] = ContextVar("waiting to be sealed")


@contextmanager
def atomic(savepoint: bool = True) -> Iterator[None]:
    """A step's transaction. The chain's lock comes last, so it is short and causes no deadlock."""
    outer, own = _waiting.get(None), list[tuple[str, int]]()
    with transaction.atomic(savepoint=savepoint):
        token = _waiting.set(own)
        try:
            yield
        finally:
            _waiting.reset(token)
        if outer is not None:
            outer += own
            return
        for kind, rows in groupby(own, itemgetter(0)):
            seal(kind, [pk for _, pk in rows])


def add(pk: int, *kinds: str) -> None:
    """Have a row sealed as it stands at the end of the `atomic` block."""
    _waiting.get().extend((kind, pk) for kind in kinds)


def seal(kind: str, rows: Sequence[int], apps: Apps = present_apps) -> None:
    """Add a link for each of these rows. A migration gives its own `apps`."""
    salts = {pk: secrets.token_hex(16) for pk in rows}
    found = read(kind, list(salts), apps)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(b"chain")])
    number, end = _columns(apps, "Link", "number hash", "-number").first() or (0, "")
    new = []
    for pk, salt in salts.items():
        digest = found[pk].digest(salt)
        number, end = number + 1, found[pk].hash(end, digest)
        new.append((number, kind, pk, salt, digest, end))
    insert_rows(
        apps.get_model("scans", "Link"), ("number", "kind", "row", "salt", "digest", "hash"), new
    )


def present_seal() -> str:
    last = Link.objects.last()
    return last.seal if last else ""


class Record:
    """One row, as the chain sees it."""

    def __init__(self, kind: str, pk: int, lasting: Row, erasable: Row) -> None:
        self.name, self.lasting = (kind, pk), lasting
        self.is_empty = not any(erasable)
        self._erasable = hashlib.sha256(_encoded(erasable))

    def include(self, part: Row) -> None:
        self._erasable.update(_encoded(part))
        self.is_empty = False

    def digest(self, salt: str) -> str:
        return hashlib.sha256(salt.encode() + self._erasable.digest()).hexdigest()

    def hash(self, previous: str, digest: str) -> str:
        return hashlib.sha256(_encoded((previous, self.name, self.lasting, digest))).hexdigest()


def read(kind: str, rows: Sequence[int], apps: Apps = present_apps) -> dict[int, Record]:
    """Those of these rows that are there."""
    model, lasting, erasable = KINDS[kind]
    stored = _columns(apps, model, f"pk {lasting} {erasable}")
    count = len(lasting.split())
    found = {
        pk: Record(kind, pk, tuple(values[:count]), tuple(values[count:]))
        for pk, *values in stored.filter(pk__in=rows)
    }
    for name, columns in PARTS_OF_AN_EVENT.items() if kind == "event" else ():
        for part in _parts(apps, name, list(found), columns):
            found[part[0]].include(part)
    return found


@cache  # Working out the joins takes longer than the query.
def _columns(apps: Apps, model: str, names: str, *order: str) -> Any:
    return apps.get_model("scans", model).objects.order_by(*order).values_list(*names.split())


def _parts(apps: Apps, model: str, events: list[int], columns: str) -> Iterator[Row]:
    key = columns.split()[0]
    stored = _columns(apps, model, f"event {columns}", "event_id", f"{key}_id")
    rest = parts = stored.filter(event__in=events)
    while len(piece := list(rest[:PIECE])) == PIECE:
        yield from piece
        event, last = piece[-1][:2]
        rest = parts.filter(event__gte=event).exclude(event=event, **{f"{key}__lte": last})
    yield from piece


def _plain(value: date | bytes) -> str:
    if isinstance(value, datetime):  # A move to PostgreSQL keeps only milliseconds.
        return value.astimezone(UTC).isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, date) else hashlib.sha256(value).hexdigest()


# PostgreSQL stores the keys of JSON in an order of its own.
_ENCODER = json.JSONEncoder(sort_keys=True, default=_plain)


def _encoded(values: Row) -> bytes:
    return _ENCODER.encode(values).encode()
