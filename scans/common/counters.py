"""The one place that writes a batch's counters. `models/counters.py` has their rules."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.db.models import Q

from scans.models import Batch, Entry, State
from scans.models.cheque_filters import OPEN
from scans.models.counters import aggregates

Counts = Mapping[str, float]


def of_new_batch(batch: Batch) -> Counts:
    """Only its open cheques are read. All the others are valid, and count nowhere else."""
    counts = count(Q(OPEN, batch=batch))
    return {**counts, "valid_count": batch.entry_count - counts.get("open_count", 0)}


@contextmanager
def following(batch: Batch, cheques: Q, **other_fields: object) -> Iterator[None]:
    """Move the batch's counters by what the block does to these cheques. Its lock is held.

    Its state follows them, and the `other_fields` are saved in the same statement.
    """
    before = count(cheques)
    yield
    after = count(cheques)
    moved = {name: getattr(batch, name) + after[name] - before[name] for name in after}
    changes: dict[str, object] = {**moved, **other_fields}
    if batch.is_unapproved:
        changes["state"] = state_with(moved.get("open_count", batch.open_count))
    store(batch, changes)


def state_with(open_count: float) -> State:
    return State.REVIEW if open_count else State.READY


def store(batch: Batch, fields: Mapping[str, object]) -> None:
    for name, value in fields.items():
        setattr(batch, name, value)
    batch.save(update_fields=list(fields))


def count(cheques: Q) -> Counts:
    """What these cheques of one batch add to its counters. It is empty if there are none."""
    rows = list(_counts_by_batch().filter(cheques))
    return rows[0] if rows else {}


@cache  # Working out the joins takes longer than the query.
def _counts_by_batch() -> Any:
    counts = aggregates()
    return Entry.objects.values("batch").annotate(**counts).values(*counts)
