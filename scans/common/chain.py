"""The hash chain, which shows whether a stored row was changed later.

A step runs in `atomic`, and names the rows that it has written with `add`. As the last thing in its
transaction, each of those rows is sealed: it gets a `Link`, which holds two hashes.

- The digest covers a random salt and all that erasing may later remove.
- The hash covers the previous link's hash, the columns that erasing leaves, and the digest.

So the chain can still be followed after erasing, and once a link's salt is gone, its digest does
not give away what was erased. `chain_formats.py` lists the lasting and the erasable columns.

A link's *kind* says which model and columns it covers. A row's *parts* are rows of other models
that are sealed with it, such as an event's decisions. That row is the *owner* of its parts. A
*format* is one numbered version of the lists of columns.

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
from operator import attrgetter
from typing import Any, NamedTuple

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Case, Value, When

from scans.common.chain_formats import FORMATS, PRESENT_FORMAT
from scans.lib.bulk import insert_rows
from scans.lib.exact_floats import ExactFloat
from scans.models import Link
from scans.models.sendings import RECEIPTS

# Parts are read this many at a time, because one event can have a whole batch's decisions.
PIECE = 10_000
# These columns are read through an expression, because PostgreSQL can be set to round floats.
_EXACT_COLUMNS = {"probability": ExactFloat("probability")}
_SALT_BYTES = 16
_ADVISORY_LOCK_KEY = zlib.crc32(b"chain")
_LINK_COLUMNS = ("number", "format", "kind", "row", "salt", "digest", "hash")

Row = tuple[Any, ...]


class _RowToSeal(NamedTuple):
    kind: str
    pk: int


_rows_to_seal: ContextVar[list[_RowToSeal]] = ContextVar("waiting to be sealed")


@contextmanager
def atomic(savepoint: bool = True) -> Iterator[None]:
    """Run a step in a transaction, and at its end seal the rows that were passed to `add`.

    A nested block hands its rows to the block around it, and only the outermost one seals. So the
    chain's lock is taken last, is held only briefly, and causes no deadlock.
    """
    outer_rows = _rows_to_seal.get(None)
    own_rows: list[_RowToSeal] = []
    with transaction.atomic(savepoint=savepoint):
        token = _rows_to_seal.set(own_rows)
        try:
            yield
        finally:
            _rows_to_seal.reset(token)
        if outer_rows is not None:
            outer_rows.extend(own_rows)
            return
        for kind, rows in groupby(own_rows, attrgetter("kind")):
            seal(kind, [row.pk for row in rows])


def add(pk: int, *kinds: str) -> None:
    """Have a row sealed as it stands at the end of the `atomic` block, once for each kind."""
    _rows_to_seal.get().extend(_RowToSeal(kind, pk) for kind in kinds)


def seal(kind: str, rows: Sequence[int]) -> None:
    """Add a link to the chain for each of the rows with these primary keys."""
    salts = {pk: secrets.token_hex(_SALT_BYTES) for pk in rows}
    records = read(PRESENT_FORMAT, kind, list(salts))
    _lock_chain()
    link_number, previous_hash = _last_number_and_hash()
    links = []
    for pk, salt in salts.items():
        link_number += 1
        digest = records[pk].digest(salt)
        link_hash = records[pk].hash(previous_hash, digest)
        links.append((link_number, PRESENT_FORMAT, kind, pk, salt, digest, link_hash))
        previous_hash = link_hash
    insert_rows(Link, _LINK_COLUMNS, links)


def _lock_chain() -> None:
    """Keep others from adding links until the transaction ends.

    SQLite needs no lock here, because its write lock has the same effect.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK_KEY])


def _last_number_and_hash() -> tuple[int, str]:
    last: tuple[int, str] | None = _query("Link", "number hash", "-number").first()
    if last is None:
        return 0, ""
    return last


def present_seal() -> str:
    """Return the seal of the last link, which is empty while the chain has no links."""
    last = Link.objects.last()
    return last.seal if last else ""


class Record:
    """The values of one stored row that its link covers, and the way in which they are hashed."""

    def __init__(self, format: int, kind: str, pk: int, lasting: Row, erasable: Row) -> None:
        # From format 2 on, the format's number is hashed too. So a link cannot be relabelled with
        # a format that covers fewer columns.
        self._identity = (kind, pk) if format == 1 else (kind, pk, format)
        self.lasting = lasting
        # A record is empty if it has no erasable value and no part.
        self.is_empty = not any(erasable)
        self._erasable_hash = hashlib.sha256(_encoded(erasable))

    @property
    def batch(self) -> int | None:
        """The id of the row's batch, which every format has as its first lasting column."""
        batch: int | None = self.lasting[0]
        return batch

    def include(self, part: Row) -> None:
        """Make the digest cover a row that belongs to this one, such as an event's decision."""
        self._erasable_hash.update(_encoded(part))
        self.is_empty = False

    def digest(self, salt: str) -> str:
        """Return the salted hash of all that erasing may remove."""
        return hashlib.sha256(salt.encode() + self._erasable_hash.digest()).hexdigest()

    def hash(self, previous: str, digest: str) -> str:
        """Return the hash of this row's link, given the hash of the `previous` link."""
        covered = (previous, self._identity, self.lasting, digest)
        return hashlib.sha256(_encoded(covered)).hexdigest()


def read(format: int, kind: str, rows: Sequence[int], digits: int = 0) -> dict[int, Record]:
    """Return a record for each of these primary keys whose row still exists.

    Unless `digits` is 0, the floats in the parts are rounded to that many significant digits.
    """
    layout = FORMATS[format][kind]
    query = _query(layout.model, f"pk {layout.lasting} {layout.erasable}")
    lasting_count = len(layout.lasting.split())
    records = {}
    for pk, *values in query.filter(pk__in=rows):
        lasting = tuple(values[:lasting_count])
        erasable = tuple(values[lasting_count:])
        records[pk] = Record(format, kind, pk, lasting, erasable)

    for part_model, columns in layout.parts.items():
        for part in _read_parts(part_model, list(records), columns):
            owner_pk = part[0]
            records[owner_pk].include(_rounded(part, digits) if digits else part)
    return records


def _rounded(row: Row, digits: int) -> Row:
    return tuple(
        float(f"{value:.{digits}g}") if isinstance(value, float) else value for value in row
    )


@cache  # Working out the joins takes longer than the query.
def _query(model: str, columns: str, *order: str) -> Any:
    """Return a `values_list` of the model's rows. Spaces separate the names in `columns`."""
    rows = apps.get_model("scans", model).objects.order_by(*order)
    if model == "Sending":
        # The formats cover a sending's receipt, which says whether the bank got the file. The
        # receipt is not stored, but follows from the sending's state.
        cases = [When(state=state, then=Value(receipt)) for state, receipt in RECEIPTS.items()]
        rows = rows.annotate(receipt=Case(*cases))
    selected = [_EXACT_COLUMNS.get(name, name) for name in columns.split()]
    return rows.values_list(*selected)


def _read_parts(model: str, owner_pks: list[int], columns: str) -> Iterator[Row]:
    """Yield the model's rows that belong to these owners, in the order in which they are hashed.

    The rows are sorted by their first two columns: the owner, and a key that is unique among that
    owner's parts.
    """
    owner, key = columns.split()[:2]
    meta = apps.get_model("scans", model)._meta
    # Ordering by a relation's name would use the related model's order, so name the id columns.
    order = (meta.get_field(owner).attname, meta.get_field(key).attname)
    parts = _query(model, columns, *order).filter(**{f"{owner}__in": owner_pks})
    unread = parts
    while True:
        piece = list(unread[:PIECE])
        yield from piece
        if len(piece) < PIECE:
            return
        last_owner, last_key = piece[-1][:2]
        already_read = {owner: last_owner, f"{key}__lte": last_key}
        unread = parts.filter(**{f"{owner}__gte": last_owner}).exclude(**already_read)


def _as_text(value: date | bytes) -> str:
    """Return the text that is hashed in place of a value that JSON has no type for."""
    if isinstance(value, datetime):
        # Moving a desk to PostgreSQL keeps only the milliseconds.
        return value.astimezone(UTC).isoformat(timespec="milliseconds")
    if isinstance(value, date):
        return str(value)
    return hashlib.sha256(value).hexdigest()


# The keys are sorted, because PostgreSQL does not keep the order of a JSON object's keys.
_ENCODER = json.JSONEncoder(sort_keys=True, default=_as_text)


def _encoded(values: Row) -> bytes:
    return _ENCODER.encode(values).encode()
