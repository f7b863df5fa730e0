"""Fill a batch that nobody sees yet, in short steps that any attempt can take or repeat."""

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
PARTS_PER_STEP = 32
# SQLite's waiting writers look again every 100 ms at most, so a rest must be longer.
REST = 0.12
LONGEST_WITHOUT_REST = 1.0
# Saves keep a claim fresh. An older one may belong to somebody who has walked away.
AT_WORK_WITHIN = timedelta(seconds=15)
ABANDONED_AFTER = timedelta(days=1)


class Pace:
    """Leave room between steps for SQLite's other writers."""

    def __init__(self) -> None:
        self.worked = 0.0
        self.reviewers_at_work = False

    @contextmanager
    def step(self) -> Iterator[None]:
        """Rest if it is time to, then run the block in a transaction."""
        self._rest()
        # The wait for the lock counts, so that the rests grow when saves are piling up.
        start = time.monotonic()
        with transaction.atomic():
            yield
        self.worked += time.monotonic() - start

    def step_size(self) -> int:
        """How many entries to store next. Long steps are cheaper, as each rewrites an index."""
        return ENTRIES_PER_STEP // 4 if self.reviewers_at_work else ENTRIES_PER_STEP

    def _rest(self) -> None:
        if connection.vendor != "sqlite" or self.worked < REST / 4:
            return
        lately = timezone.now() - AT_WORK_WITHIN
        self.reviewers_at_work = Claim.objects.filter(renewed_at__gt=lately).exists()
        if self.reviewers_at_work or self.worked > LONGEST_WITHOUT_REST:
            time.sleep(max(REST, 2 * self.worked) if self.reviewers_at_work else REST)
            self.worked = 0


def fill(batch: Batch, parts: list[bytes], analysis: ScanAnalysis, progress: Progress) -> None:
    """Store the batch's original file and its entries.

    It stops early if another attempt discards the batch. Trying to finish the import then says why.
    """
    pace = Pace()
    ours = Batch.objects.filter(pk=batch.pk, sha256=batch.sha256)
    for first in range(0, len(parts), PARTS_PER_STEP):
        numbered = enumerate(parts[first : first + PARTS_PER_STEP], first)
        rows = [OriginalPart(batch=batch, number=at, compressed=part) for at, part in numbered]
        with pace.step():
            if ours.select_for_update(no_key=True).first():
                OriginalPart.objects.bulk_create(rows, ignore_conflicts=True)

    while (done := ours.values_list("imported_count", flat=True).first()) != batch.entry_count:
        if done is None:
            return
        progress(done, batch.entry_count)
        stop = min(done + pace.step_size(), batch.entry_count)
        entries = analysis.entry_rows(batch.pk, done, stop)
        with pace.step():
            # No row is updated if another attempt has taken this step in the meantime.
            if ours.filter(imported_count=done).update(imported_count=stop):
                insert_rows(Entry, ENTRY_COLUMNS, entries)
    table_statistics.renew(batch.entry_count)


def discard(batch: Batch) -> None:
    """Remove a batch that will never be finished."""
    unfinished = Batch.objects.filter(pk=batch.pk, state=State.IMPORTING)
    # Without its SHA-256, no other attempt can join it, go on with it, finish it or discard it too.
    if not unfinished.filter(sha256=batch.sha256).update(sha256=""):
        return
    pace = Pace()
    for kept in reversed(range(0, batch.entry_count, ENTRIES_PER_STEP)):
        with pace.step():
            delete_rows(batch.entries.filter(position__gt=kept))
    unfinished.delete()


def discard_abandoned() -> None:
    """Remove the imports that have been left unfinished for a day."""
    since = timezone.now() - ABANDONED_AFTER
    for batch in Batch.objects.filter(state=State.IMPORTING, uploaded_at__lt=since):
        discard(batch)
