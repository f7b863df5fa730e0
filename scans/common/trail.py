"""Writing to the audit trail."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from scans.common import chain
from scans.common.errors import Problem
from scans.lib.text import printable
from scans.models import Action, Batch, Entry, Event, Person, Report, Step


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
    """Add an event to the trail. One about a cheque or a report is about its batch too."""
    part = entry or report
    with chain.atomic(savepoint=False):
        event: Event = Event.objects.create(
            actor=actor,
            action=action,
            batch_id=part.batch_id if part else batch.pk if batch else None,
            entry=entry,
            report=report,
            subject=subject,
            data=storable(data or {}),
            comment=comment,
        )
        chain.add(event.pk, "event")
    return event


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
    """Record what the person tried and why it was refused."""
    data = {"step": step, **(data or {}), "code": refusal.code, "values": refusal.values}
    if once_a_day:
        today = Event.objects.filter(at__gt=timezone.now() - timedelta(days=1))
        if today.filter(actor=actor, action=Action.REFUSED, data=storable(data)).exists():
            return
    record(actor, Action.REFUSED, batch=batch, entry=entry, subject=subject, data=data)


def record_search(actor: Person, account: str) -> None:
    """Turning the pages of one search is no new one."""
    data = {"account": account}
    lately = Event.objects.filter(at__gt=timezone.now() - timedelta(minutes=10))
    if not lately.filter(actor=actor, action=Action.SEARCHED, data=data).exists():
        record(actor, Action.SEARCHED, data=data)


def changes(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, list[object]]:
    """The new values that differ, each after its old one, as an event's data.

    >>> changes({"scanner": "Quay", "counted": None}, {"scanner": "Quay", "counted": 5})
    {'counted': [None, 5]}
    """
    return {name: [old.get(name), value] for name, value in new.items() if old.get(name) != value}


def storable(value: Any) -> Any:
    """The same data, with no character in it that a database would refuse."""
    if isinstance(value, Mapping):
        return {key: storable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [storable(each) for each in value]
    return printable(value) if isinstance(value, str) else value
