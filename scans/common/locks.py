"""Locks. SQLite ignores those on rows: each transaction there holds the only write lock."""

import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from django.conf import settings
from django.db import connection

from scans.common.errors import Refused
from scans.lib import files
from scans.models import Batch, Entry

PAUSE = 0.2  # Seconds.


def lock(batch: Batch) -> Batch:
    """Return a fresh copy of the batch, which nobody else can change until the transaction ends."""
    return unerased(Batch.objects.select_for_update(no_key=True).get(pk=batch.pk))


def unerased(batch: Batch) -> Batch:
    if batch.erased_at:
        raise Refused("batch_erased")
    return batch


def lock_with_batch(entry: Entry) -> Entry:
    """Lock the cheque's batch, and return a fresh copy of the cheque in it."""
    return lock(Batch(pk=entry.batch_id)).entries.get(pk=entry.pk)


def check_unapproved(batch: Batch) -> None:
    if not batch.is_unapproved:
        raise Refused("batch_approved") if batch.is_approved else Refused("batch_void")


@contextmanager
def alone(job: str, if_busy: Refused | None = None) -> Iterator[None]:
    """Let one thread at a time do this job on this desk. Others wait, or are refused `if_busy`."""
    hold = _holding_file if connection.vendor == "sqlite" else _holding_advisory_lock
    with hold(job, if_busy is None) as is_held:
        if if_busy and not is_held:
            raise if_busy
        yield


def _holding_file(job: str, waits: bool) -> AbstractContextManager[bool]:
    return files.locked(settings.DATA_DIR / f"{job}.lock", waits)


@contextmanager
def _holding_advisory_lock(job: str, waits: bool) -> Iterator[bool]:
    # A transaction's lock, on a connection of its own: a pooler could leak a session's lock.
    with closing(connection.copy()) as holder:
        holder.set_autocommit(False)
        cursor = holder.cursor()

        def take() -> bool:
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [zlib.crc32(job.encode())])
            return bool(cursor.fetchone()[0])

        # A query that waited for it would keep erased rows in view, and so hold up their erasing.
        is_held = take()
        while waits and not is_held:
            time.sleep(PAUSE)
            is_held = take()
        yield is_held
