"""Alerts. Each shows something that an unattended command could not do, until somebody acts.

`about` is any tuple that identifies what an alert is about, such as a path and a checksum. Its hash
is the alert's key, so a command that meets the same problem on every run adds only one alert.

A *topic* names the job that owns an alert, such as "export". That job removes the alert once the
cause is gone.
"""

import hashlib
from collections.abc import Collection, Iterable

from scans.common import chain, trail
from scans.common.errors import Problem, Refused, require_reason
from scans.common.permissions import attempt
from scans.common.revisions import Revision, carried_out
from scans.lib.text import printable
from scans.models import Action, Alert, Batch, Person, Right, Step

Failure = tuple[Problem, Batch | None]


def add(
    about: tuple[object, ...],
    problem: Problem,
    *,
    path: str = "",
    batch: Batch | None = None,
    topic: str = "",
) -> bool:
    """Add an alert, unless an open or closed one has the same `about`. Return whether it is new."""
    defaults = {
        "path": printable(path),
        "batch": batch,
        "topic": topic,
        "code": problem.code,
        "values": trail.storable(problem.values),
    }
    _alert, is_new = Alert.objects.get_or_create(key=key_of(about), defaults=defaults)
    return bool(is_new)


def replace_for_topic(topic: str, failures: Iterable[Failure]) -> list[Failure]:
    """Replace the topic's alerts with one for each failure. Return the failures that are new."""
    failures_by_about: dict[tuple[object, ...], Failure] = {}
    for problem, batch in failures:
        batch_id = batch.pk if batch else None
        failures_by_about[topic, problem.code, str(problem.values), batch_id] = (problem, batch)

    keys = [key_of(about) for about in failures_by_about]
    if outdated := Alert.objects.filter(topic=topic).exclude(key__in=keys):
        outdated.delete()

    new: list[Failure] = []
    for about, (problem, batch) in failures_by_about.items():
        if add(about, problem, batch=batch, topic=topic):
            new.append((problem, batch))
    return new


def exists(about: tuple[object, ...]) -> bool:
    return Alert.objects.filter(key=key_of(about)).exists()


def drop(about: tuple[object, ...]) -> None:
    """Delete the alert that `about` identifies, as its cause is gone."""
    Alert.objects.filter(key=key_of(about)).delete()


def deal_with(
    actor: Person, *, alerts: Collection[int], note: str, revision: Revision = None
) -> int:
    """Close these alerts, with a note on what was done. Return how many of them were open."""
    with attempt(actor, Step.DEAL_WITH_ALERT, Right.REVIEW), chain.atomic():
        note = require_reason(note, "no_note_on_alert")
        chosen = Alert.objects.open().filter(pk__in=alerts)
        still_open = list(chosen.select_for_update().order_by("pk"))
        if not still_open:
            # At a second press, the first press has closed all the chosen alerts.
            if alerts and carried_out(revision, actor, Action.DEALT_WITH, comment=note):
                return len(alerts)
            raise Refused("no_alert_chosen")
        for alert in still_open:
            alert.is_open = False
            alert.save(update_fields=["is_open"])
            trail.record(
                actor, Action.DEALT_WITH, batch=alert.batch, data=alert.facts(), comment=note
            )
        return len(still_open)


def key_of(about: tuple[object, ...]) -> str:
    return hashlib.sha256(ascii(about).encode()).hexdigest()
