"""Checking a batch's rejections against the sealed events that recorded and ended them."""

from collections import Counter
from typing import Any

from django.db import transaction
from django.db.models import F

from scans.common.errors import Refused
from scans.common.locks import lock
from scans.models import Action, Batch, Event, Rejection, Sending

STEPS = (Action.REJECTED, Action.REJECTION_WITHDRAWN, Action.RETURNED)


def check(batch: Batch) -> None:
    if _agree_with_the_trail(batch):
        return
    # Somebody may have recorded one between two queries. Only now is the lock worth its cost.
    with transaction.atomic():
        if not _agree_with_the_trail(lock(batch)):
            raise Refused("rejections_changed", batch=batch.pk)


def _agree_with_the_trail(batch: Batch) -> bool:
    events = batch.events.filter(action__in=STEPS).order_by("pk").in_bulk()
    of_cheques = Rejection.objects.filter(entry__batch=batch).values("pk")
    of_files = Rejection.objects.filter(sending__report__batch=batch).values("pk")
    stored = Rejection.objects.filter(pk__in=of_cheques.union(of_files))
    rejections: list[Any] = list(stored.annotate(position=F("entry__position")))
    if not events and not rejections:
        return True

    sent = Sending.objects.filter(report__batch=batch).select_related("report")
    files = sent.defer("report__content").in_bulk()
    withdrawn = {event.data.get("rejection") for event in events.values()}
    standing = {pk: event for pk, event in events.items() if pk not in withdrawn}
    lines = {pk: _lines_of(files[pk]) for pk in {each.sending_id for each in rejections} & {*files}}
    for rejection in rejections:
        file = files.get(rejection.sending_id)
        if file is None or not _fits_its_events(rejection, file, standing):
            return False
        if lines[file.pk].get(rejection.position) != rejection.number:
            return False
    return _are_all_there(rejections, list(events.values()))


def _lines_of(file: Sending) -> dict[int, str]:
    changed = dict(file.lines.values_list("position", "after"))
    return dict(enumerate(file.report.lines, 1)) | changed


def _fits_its_events(rejection: Rejection, file: Sending, events: dict[int, Event]) -> bool:
    def is_about_it(event: Event | None, action: Action) -> bool:
        return event is not None and (event.action, event.entry_id) == (action, rejection.entry_id)

    if rejection.returned_id and not is_about_it(
        events.get(rejection.returned_id), Action.RETURNED
    ):
        return False
    event = events.get(rejection.event_id)
    if event is None or not is_about_it(event, Action.REJECTED):
        return False
    # The events of release 3 name only the report.
    return event.report_id == file.report_id and event.data.get("file", file.file) == file.file


def _are_all_there(rejections: list[Rejection], events: list[Event]) -> bool:
    recorded = Counter(each.entry_id for each in events if each.action == Action.REJECTED)
    withdrawn = Counter(
        each.entry_id for each in events if each.action == Action.REJECTION_WITHDRAWN
    )
    if recorded - withdrawn != Counter(each.entry_id for each in rejections):
        return False
    last_steps = {each.entry_id: each.action for each in events}
    returned = {entry for entry, action in last_steps.items() if action == Action.RETURNED}
    return returned <= {each.entry_id for each in rejections if each.returned_id}
