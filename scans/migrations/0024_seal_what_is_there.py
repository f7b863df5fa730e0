"""Start the hash chain with all that the desk has recorded.

This is the chain as release 3 wrote it. It is a copy, so that every desk gets the same links,
whichever release upgrades it.
"""

import hashlib
import json
import secrets
import zlib
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any

from django.db import migrations

ROWS_AT_ONCE = 200
PARTS_AT_ONCE = 10_000
Row = tuple[Any, ...]

# Each kind has its model, the columns that erasing leaves, and those that it may take.
KINDS = {
    "batch": (
        "Batch",
        "id name uploader__username uploaded_at day entry_count duplicate_of four_eyes",
        "sha256 fingerprint duplicate_reason erased_at",
    ),
    "report": (
        "Report",
        "batch version approver__username approved_at four_eyes amends batch__counted "
        "batch__approved_scanner_name",
        "sha256 content count_explanation amendment_reason",
    ),
    "sending": (
        "Sending",
        "report__batch report baseline file route person__username at folder",
        "sha256",
    ),
    "receipt": ("Sending", "report__batch", "receipt doubt doubted_by confirmed_by"),
    "event": (
        "Event",
        "batch at actor__username action report subject__username",
        "entry entry__position data comment detail",
    ),
}
# These are sealed as part of their event. With the event, the first column is unique.
PARTS_OF_AN_EVENT = {
    "Decision": "entry id entry__batch entry__position version outcome number basis keyed "
    "probability unlisted note person__username at twin",
    "Cancellation": "decision",
}


def seal(apps: Any, schema_editor: Any) -> None:
    lock_the_chain(schema_editor.connection)
    link = apps.get_model("scans", "Link")
    number, end = link.objects.order_by("-number").values_list("number", "hash").first() or (0, "")
    for kind in KINDS:
        for piece in pieces_of(apps, kind):
            new = []
            for pk, lasting, erasable in piece:
                salt = secrets.token_hex(16)
                digest = hashlib.sha256(salt.encode() + erasable).hexdigest()
                end = hashlib.sha256(encoded((end, (kind, pk), lasting, digest))).hexdigest()
                number += 1
                new.append(
                    link(number=number, kind=kind, row=pk, salt=salt, digest=digest, hash=end)
                )
            link.objects.bulk_create(new)


def lock_the_chain(connection: Any) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(b"chain")])


def pieces_of(apps: Any, kind: str) -> Iterator[list[tuple[int, Row, bytes]]]:
    """Each row's key, its lasting values, and the hash of its erasable ones."""
    model, lasting, erasable = KINDS[kind]
    rows = apps.get_model("scans", model).objects.order_by("pk")
    if kind == "batch":
        rows = rows.exclude(state="importing")
    rest = stored = rows.values_list("pk", *lasting.split(), *erasable.split())
    split = 1 + len(lasting.split())
    while piece := list(rest[:ROWS_AT_ONCE]):
        hashes = {row[0]: hashlib.sha256(encoded(row[split:])) for row in piece}
        if kind == "event":
            for part in parts_of(apps, list(hashes)):
                hashes[part[0]].update(encoded(part))
        yield [(row[0], row[1:split], hashes[row[0]].digest()) for row in piece]
        rest = stored.filter(pk__gt=piece[-1][0])


def parts_of(apps: Any, events: list[int]) -> Iterator[Row]:
    """They are read in pieces, because one event may own a whole batch's decisions."""
    for model, columns in PARTS_OF_AN_EVENT.items():
        key = columns.split()[0]
        rows = apps.get_model("scans", model).objects.filter(event__in=events)
        rest = parts = rows.order_by("event_id", f"{key}_id").values_list("event", *columns.split())
        while len(piece := list(rest[:PARTS_AT_ONCE])) == PARTS_AT_ONCE:
            yield from piece
            event, last = piece[-1][:2]
            rest = parts.filter(event__gte=event).exclude(event=event, **{f"{key}__lte": last})
        yield from piece


def plain(value: date | bytes) -> str:
    if isinstance(value, datetime):  # A move to PostgreSQL keeps only milliseconds.
        return value.astimezone(UTC).isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, date) else hashlib.sha256(value).hexdigest()


# PostgreSQL stores the keys of JSON in an order of its own.
ENCODER = json.JSONEncoder(sort_keys=True, default=plain)


def encoded(values: Row) -> bytes:
    return ENCODER.encode(values).encode()


def unseal(apps: Any, schema_editor: Any) -> None:
    apps.get_model("scans", "Link").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("scans", "0023_chain")]

    operations = [migrations.RunPython(seal, unseal)]
