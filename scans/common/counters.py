"""The one place that writes a batch's counters. `models/counters.py` says what each one counts.

A step does not count the whole batch again. It counts the cheques that it touches, before and after
the change, and adds the difference to each counter. An *open* cheque still needs a decision.
"""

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
    """Return the counters of a batch that has just been imported.

    Only its open cheques are read. All its other cheques are valid, and add only to `valid_count`.
    """
    counts = count(Q(OPEN, batch=batch))
    return {**counts, "valid_count": batch.entry_count - counts.get("open_count", 0)}


@contextmanager
def updated_for(batch: Batch, cheques: Q, **other_fields: object) -> Iterator[None]:
    """Update the batch's counters and state for what the `with` block does to these cheques.

    The `other_fields` are saved in the same statement. The caller holds the batch's lock.
    """
    before = count(cheques)
    yield
    after = count(cheques)
    new_counts = {name: getattr(batch, name) + after[name] - before[name] for name in after}
    fields: dict[str, object] = {**new_counts, **other_fields}
    if batch.is_unapproved:
        # `new_counts` is empty if no cheque matches `cheques`.
        open_count = new_counts.get("open_count", batch.open_count)
        fields["state"] = state_for_open_count(open_count)
    store(batch, fields)


def state_for_open_count(open_count: float) -> State:
    """Return the state of an unapproved batch that has this many open cheques."""
    return State.REVIEW if open_count > 0 else State.READY


def store(batch: Batch, fields: Mapping[str, object]) -> None:
    """Set these fields of the batch, and save only them."""
    for name, value in fields.items():
        setattr(batch, name, value)
    batch.save(update_fields=list(fields))


def count(cheques: Q) -> Counts:
    """Return what these cheques of one batch add to its counters, or {} if there are none."""
    rows = list(_counts_by_batch().filter(cheques))
    return rows[0] if rows else {}


@cache  # Django takes longer to build this query's joins than the database takes to run it.
def _counts_by_batch() -> Any:
    counts = aggregates()
    return Entry.objects.values("batch").annotate(**counts).values(*counts)
