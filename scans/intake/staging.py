"""Fills a batch that nobody sees yet, in short steps that any attempt can take or repeat.

Each step is a transaction of its own, so a large file does not block the reviewers' saves. The
batch's `imported_count` says how many cheques are stored. A second attempt at the same file goes on
from there, whether the first attempt was killed or is still running.

On SQLite an import *rests*, or sleeps, between steps, so that other writers get the lock.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from scans.common import table_statistics
from scans.intake.analysis import ENTRY_COLUMNS, ScanAnalysis
from scans.lib.bulk import delete_rows, insert_rows
from scans.lib.progress import Progress
from scans.models import Batch, Claim, Entry, OriginalPart, State

ENTRIES_PER_STEP = 10_000
PARTS_PER_STEP = 32  # A part is one compressed piece of the original file.
# A writer that waits for SQLite's lock sleeps up to 100 ms between tries, so a rest must be longer.
REST_SECONDS = 0.12
# While reviewers are at work, an import rests once it has worked for this long.
LEAST_SECONDS_BEFORE_REST = REST_SECONDS / 4
# While no reviewer is at work, an import rests once it has worked for this long.
MOST_SECONDS_BEFORE_REST = 1.0
# A reviewer is at work if a save has renewed their claim this recently. An older claim may belong
# to somebody who has walked away.
AT_WORK_WITHIN = timedelta(seconds=15)
ABANDONED_AFTER = timedelta(days=1)


class Pace:
    """Leave room between steps for SQLite's other writers."""

    def __init__(self) -> None:
        self.seconds_since_rest = 0.0
        self.are_reviewers_at_work = False

    @contextmanager
    def step(self) -> Iterator[None]:
        """Rest if it is time to, then run the block in a transaction."""
        self._rest_if_due()
        # Waiting for the lock counts as work, so that the rests grow when saves are piling up.
        start = time.monotonic()
        with transaction.atomic():
            yield
        self.seconds_since_rest += time.monotonic() - start

    def step_size(self) -> int:
        """How many cheques to store next.

        A few long steps cost less than many short ones, because every step rewrites an index. But
        short steps hold the lock for less time, so they are used while reviewers are at work.
        """
        return ENTRIES_PER_STEP // 4 if self.are_reviewers_at_work else ENTRIES_PER_STEP

    def _rest_if_due(self) -> None:
        if connection.vendor != "sqlite" or self.seconds_since_rest < LEAST_SECONDS_BEFORE_REST:
            return
        lately = timezone.now() - AT_WORK_WITHIN
        self.are_reviewers_at_work = Claim.objects.filter(renewed_at__gt=lately).exists()
        if self.are_reviewers_at_work:
            # The import rests twice as long as it worked, so reviewers get two thirds of the time.
            self._rest(max(REST_SECONDS, 2 * self.seconds_since_rest))
        elif self.seconds_since_rest > MOST_SECONDS_BEFORE_REST:
            self._rest(REST_SECONDS)

    def _rest(self, seconds: float) -> None:
        time.sleep(seconds)
        self.seconds_since_rest = 0


def fill(batch: Batch, parts: list[bytes], analysis: ScanAnalysis, progress: Progress) -> None:
    """Store the batch's original file and its cheques.

    Return early if another attempt discards the batch. The caller then gets a refusal when it tries
    to finish the import.
    """
    pace = Pace()
    # This query finds nothing once the batch is discarded, because `discard` clears the SHA-256.
    undiscarded = Batch.objects.filter(pk=batch.pk, sha256=batch.sha256)
    for first in range(0, len(parts), PARTS_PER_STEP):
        rows = [
            OriginalPart(batch=batch, number=number, compressed=part)
            for number, part in enumerate(parts[first : first + PARTS_PER_STEP], first)
        ]
        with pace.step():
            if undiscarded.select_for_update(no_key=True).first():
                OriginalPart.objects.bulk_create(rows, ignore_conflicts=True)

    while True:
        done = undiscarded.values_list("imported_count", flat=True).first()
        if done is None:  # The batch was discarded.
            return
        if done == batch.entry_count:
            break
        progress(done, batch.entry_count)
        stop = min(done + pace.step_size(), batch.entry_count)
        entries = analysis.entry_rows(batch.pk, done, stop)
        with pace.step():
            # No row is updated if another attempt has taken this step in the meantime.
            rows_updated = undiscarded.filter(imported_count=done).update(imported_count=stop)
            if rows_updated > 0:
                insert_rows(Entry, ENTRY_COLUMNS, entries)
    table_statistics.renew(batch.entry_count)


def discard(batch: Batch) -> None:
    """Remove a batch that will never be finished."""
    unfinished = Batch.objects.filter(pk=batch.pk, state=State.IMPORTING)
    # Once the batch has no SHA-256, no other attempt can join, fill, finish or discard the batch.
    rows_updated = unfinished.filter(sha256=batch.sha256).update(sha256="")
    if rows_updated == 0:  # Another attempt has finished or discarded the batch.
        return
    pace = Pace()
    for last_kept in reversed(range(0, batch.entry_count, ENTRIES_PER_STEP)):
        with pace.step():
            delete_rows(batch.entries.filter(position__gt=last_kept))
    unfinished.delete()


def discard_abandoned() -> None:
    """Remove the imports that have been left unfinished for a day."""
    since = timezone.now() - ABANDONED_AFTER
    for batch in Batch.objects.filter(state=State.IMPORTING, uploaded_at__lt=since):
        discard(batch)
