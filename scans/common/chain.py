"""The hash chain. Each step seals what it has recorded, as the last thing in its transaction.

Seals are kept on paper for years, so the way of hashing a format must never change.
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
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Case, Value, When

from scans.common.chain_formats import FORMATS, PRESENT_FORMAT
from scans.lib.bulk import insert_rows
from scans.lib.exact_floats import ExactFloat
from scans.models import Link
from scans.models.sendings import RECEIPTS

PIECE = 10_000
EXACT = {"probability": ExactFloat("probability")}
Row = tuple[Any, ...]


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


def seal(kind: str, rows: Sequence[int]) -> None:
    """Add a link for each of these rows."""
    salts = {pk: secrets.token_hex(16) for pk in rows}
    found = read(PRESENT_FORMAT, kind, list(salts))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(b"chain")])
    number, end = _columns("Link", "number hash", "-number").first() or (0, "")
    new = []
    for pk, salt in salts.items():
        digest = found[pk].digest(salt)
        number, end = number + 1, found[pk].hash(end, digest)
        new.append((number, PRESENT_FORMAT, kind, pk, salt, digest, end))
    insert_rows(Link, ("number", "format", "kind", "row", "salt", "digest", "hash"), new)


def present_seal() -> str:
    last = Link.objects.last()
    return last.seal if last else ""


class Record:
    """One row, as the chain sees it."""

    def __init__(self, format: int, kind: str, pk: int, lasting: Row, erasable: Row) -> None:
        # Later formats hash their number, so that no link can pass for one that covers less.
        self._name = (kind, pk) if format == 1 else (kind, pk, format)
        self.lasting = lasting
        self.is_empty = not any(erasable)
        self._erasable = hashlib.sha256(_encoded(erasable))

    @property
    def batch(self) -> int | None:
        batch: int | None = self.lasting[0]
        return batch

    def include(self, part: Row) -> None:
        self._erasable.update(_encoded(part))
        self.is_empty = False

    def digest(self, salt: str) -> str:
        return hashlib.sha256(salt.encode() + self._erasable.digest()).hexdigest()

    def hash(self, previous: str, digest: str) -> str:
        return hashlib.sha256(_encoded((previous, self._name, self.lasting, digest))).hexdigest()


def read(format: int, kind: str, rows: Sequence[int], digits: int = 0) -> dict[int, Record]:
    """Those of these rows that are there. With `digits`, their parts' fractions are rounded."""
    model, lasting, erasable, parts = FORMATS[format][kind]
    stored = _columns(model, f"pk {lasting} {erasable}")
    count = len(lasting.split())
    found = {
        pk: Record(format, kind, pk, tuple(values[:count]), tuple(values[count:]))
        for pk, *values in stored.filter(pk__in=rows)
    }
    for name, columns in parts.items():
        for part in _parts(name, list(found), columns):
            found[part[0]].include(_rounded(part, digits) if digits else part)
    return found


def _rounded(row: Row, digits: int) -> Row:
    return tuple(float(f"{each:.{digits}g}") if isinstance(each, float) else each for each in row)


@cache  # Working out the joins takes longer than the query.
def _columns(model: str, names: str, *order: str) -> Any:
    rows = apps.get_model("scans", model).objects.order_by(*order)
    if model == "Sending":
        receipts = (When(state=state, then=Value(each)) for state, each in RECEIPTS.items())
        rows = rows.annotate(receipt=Case(*receipts))
    return rows.values_list(*(EXACT.get(name, name) for name in names.split()))


def _parts(model: str, owners: list[int], columns: str) -> Iterator[Row]:
    owner, key, *_ = columns.split()
    meta = apps.get_model("scans", model)._meta
    # By the columns themselves, since a relation's name would sort by the related model's order.
    stored = _columns(model, columns, meta.get_field(owner).attname, meta.get_field(key).attname)
    rest = parts = stored.filter(**{f"{owner}__in": owners})
    while len(piece := list(rest[:PIECE])) == PIECE:
        yield from piece
        last_owner, last_key = piece[-1][:2]
        already_read = {owner: last_owner, f"{key}__lte": last_key}
        rest = parts.filter(**{f"{owner}__gte": last_owner}).exclude(**already_read)
    yield from piece


def _plain(value: date | bytes) -> str:
    if isinstance(value, datetime):  # A move to PostgreSQL keeps only milliseconds.
        return value.astimezone(UTC).isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, date) else hashlib.sha256(value).hexdigest()


# PostgreSQL stores the keys of JSON in an order of its own.
_ENCODER = json.JSONEncoder(sort_keys=True, default=_plain)


def _encoded(values: Row) -> bytes:
    return _ENCODER.encode(values).encode()
