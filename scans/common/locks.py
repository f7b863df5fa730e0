"""Locks on batches, and on jobs that must not run twice at once.

SQLite ignores row locks. It needs none, because each transaction there holds the only write lock.
"""

import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from django.conf import settings
from django.db import connection

from scans.common.errors import Refused
from scans.lib import files
from scans.models import Batch, Entry

SECONDS_BETWEEN_TRIES = 0.2


def lock(batch: Batch) -> Batch:
    """Return a fresh copy of the batch, which nobody else can change until the transaction ends."""
    return unerased(Batch.objects.select_for_update(no_key=True).get(pk=batch.pk))


def unerased(batch: Batch) -> Batch:
    """Return the batch, or refuse if it has been erased."""
    if batch.erased_at:
        raise Refused("batch_erased")
    return batch


def lock_with_batch(entry: Entry) -> Entry:
    """Lock the cheque's batch, and return a fresh copy of the cheque."""
    batch = lock(Batch(pk=entry.batch_id))
    return batch.entries.get(pk=entry.pk)


def check_unapproved(batch: Batch) -> None:
    """Refuse if the batch is approved or void."""
    if batch.is_unapproved:
        return
    if batch.is_approved:
        raise Refused("batch_approved")
    raise Refused("batch_void")


@contextmanager
def job_lock(job: str, if_busy: Refused | None = None) -> Iterator[None]:
    """Let one thread at a time do this job on this desk.

    Any other thread waits for its turn, or raises `if_busy` at once if that refusal is given.
    """
    take_lock = _file_lock if connection.vendor == "sqlite" else _advisory_lock
    with take_lock(job, waits=if_busy is None) as is_held:
        if if_busy and not is_held:
            raise if_busy
        yield


def _file_lock(job: str, waits: bool) -> AbstractContextManager[bool]:
    return files.locked(settings.DATA_DIR / f"{job}.lock", waits)


@contextmanager
def _advisory_lock(job: str, waits: bool) -> Iterator[bool]:
    """Hold PostgreSQL's lock for this job during the block, and yield whether it is held."""
    # Behind a connection pooler, a session's lock might never be released. So this lock belongs to
    # a transaction, which runs on a separate connection.
    with closing(connection.copy()) as lock_connection:
        lock_connection.set_autocommit(False)
        cursor = lock_connection.cursor()

        def try_to_lock() -> bool:
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [zlib.crc32(job.encode())])
            return bool(cursor.fetchone()[0])

        # The lock is polled. A query that waited for the lock would make PostgreSQL keep deleted
        # rows, and so hold up `audit/rewriting.py`.
        is_held = try_to_lock()
        while waits and not is_held:
            time.sleep(SECONDS_BETWEEN_TRIES)
            is_held = try_to_lock()
        yield is_held
