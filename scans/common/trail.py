"""Writing to the audit trail."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from scans.common import chain
from scans.common.errors import Problem
from scans.lib.text import printable
from scans.models import Action, Batch, Entry, Event, Person, Report, Step

# If a person repeats a search within this time, the search is not recorded again. Otherwise each
# page of the results would add an event.
SAME_SEARCH_WITHIN = timedelta(minutes=10)


def record(
    actor: Person | None,
    action: Action,
    *,
    batch: Batch | None = None,
    entry: Entry | None = None,
    report: Report | None = None,
    subject: Person | None = None,
    data: Mapping[str, object] | None = None,
    comment: str = "",
) -> Event:
    """Add an event to the trail. An event about a cheque or a report also names its batch."""
    with chain.atomic(savepoint=False):
        event: Event = Event.objects.create(
            actor=actor,
            action=action,
            batch_id=_batch_id(batch, entry, report),
            entry=entry,
            report=report,
            subject=subject,
            data=storable(data or {}),
            comment=comment,
        )
        chain.add(event.pk, "event")
    return event


def _batch_id(batch: Batch | None, entry: Entry | None, report: Report | None) -> int | None:
    if entry:
        return entry.batch_id
    if report:
        return report.batch_id
    if batch:
        return batch.pk
    return None


def record_all(events: Sequence[Event]) -> None:
    """Add many events to the trail, in a few queries."""
    for event in events:
        event.data = storable(event.data)
    with chain.atomic(savepoint=False):
        for event in Event.objects.bulk_create(events):
            chain.add(event.pk, "event")


def record_refusal(
    actor: Person,
    step: Step,
    refusal: Problem,
    *,
    batch: Batch | None = None,
    entry: Entry | None = None,
    subject: Person | None = None,
    data: Mapping[str, object] | None = None,
    once_a_day: bool = False,
) -> None:
    """Record what the person tried and why it was refused.

    With `once_a_day`, nothing is recorded if they met the same refusal in the last 24 hours.
    """
    data = {"step": step, **(data or {}), "code": refusal.code, "values": refusal.values}
    day = timedelta(days=1)
    if once_a_day and _was_recorded_within(day, actor, Action.REFUSED, storable(data)):
        return
    record(actor, Action.REFUSED, batch=batch, entry=entry, subject=subject, data=data)


def record_search(actor: Person, account: str) -> None:
    """Record a search for an account, unless the person has just made the same one."""
    data = {"account": account}
    if not _was_recorded_within(SAME_SEARCH_WITHIN, actor, Action.SEARCHED, data):
        record(actor, Action.SEARCHED, data=data)


def _was_recorded_within(
    period: timedelta, actor: Person, action: Action, data: Mapping[str, object]
) -> bool:
    recent = Event.objects.filter(at__gt=timezone.now() - period)
    return recent.filter(actor=actor, action=action, data=data).exists()


def changes(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, list[object]]:
    """Return `[old, new]` for each value that differs, in the form that an event stores.

    >>> changes({"scanner": "Quay", "counted": None}, {"scanner": "Quay", "counted": 5})
    {'counted': [None, 5]}
    """
    return {name: [old.get(name), value] for name, value in new.items() if old.get(name) != value}


def storable(value: Any) -> Any:
    """Return the same data, with no character in it that a database would refuse."""
    if isinstance(value, Mapping):
        return {key: storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, str):
        return printable(value)
    return value
