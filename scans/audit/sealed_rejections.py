"""Checking a batch's rejections against the sealed events that recorded and ended them.

*Withdrawing* a rejection deletes its row. A *return* says that the rejected cheque went back to its
customer, and the rejection's row then names that event.
"""

from collections import Counter
from typing import Any

from django.db import transaction
from django.db.models import F

from scans.common.errors import Refused
from scans.common.locks import lock
from scans.models import Action, Batch, Event, Rejection, Sending

REJECTION_ACTIONS = (Action.REJECTED, Action.REJECTION_WITHDRAWN, Action.RETURNED)


def check(batch: Batch) -> None:
    """Refuse unless the batch's rejections are those that its trail records."""
    if _rejections_agree_with_trail(batch):
        return
    # Somebody may have recorded a rejection between two queries, so look again under the lock.
    with transaction.atomic():
        if not _rejections_agree_with_trail(lock(batch)):
            raise Refused("rejections_changed", batch=batch.pk)


def _rejections_agree_with_trail(batch: Batch) -> bool:
    events = batch.events.filter(action__in=REJECTION_ACTIONS).order_by("pk").in_bulk()
    rejections = _rejections_of(batch)
    if not events and not rejections:
        return True

    sent = Sending.objects.filter(report__batch=batch).select_related("report")
    sendings = sent.defer("report__content").in_bulk()
    # A withdrawal's event holds, under "rejection", the id of the event that it withdraws.
    withdrawn_ids = {event.data.get("rejection") for event in events.values()}
    events_in_force = {pk: event for pk, event in events.items() if pk not in withdrawn_ids}
    rejected_sending_ids = {rejection.sending_id for rejection in rejections} & set(sendings)
    lines_by_sending = {pk: _lines_of(sendings[pk]) for pk in rejected_sending_ids}
    for rejection in rejections:
        sending = sendings.get(rejection.sending_id)
        if sending is None or not _fits_its_events(rejection, sending, events_in_force):
            return False
        if lines_by_sending[sending.pk].get(rejection.position) != rejection.number:
            return False
    return _are_all_stored(rejections, list(events.values()))


def _rejections_of(batch: Batch) -> list[Any]:
    """The rejections that name a cheque or a file of the batch, each with its `position`."""
    of_cheques = Rejection.objects.filter(entry__batch=batch).values("pk")
    of_files = Rejection.objects.filter(sending__report__batch=batch).values("pk")
    rejections = Rejection.objects.filter(pk__in=of_cheques.union(of_files))
    return list(rejections.annotate(position=F("entry__position")))


def _lines_of(sending: Sending) -> dict[int, str]:
    """The line that was sent for each cheque, by its position."""
    changed_lines = dict(sending.lines.values_list("position", "after"))
    report_lines = dict(enumerate(sending.report.lines, start=1))
    return report_lines | changed_lines


def _fits_its_events(rejection: Rejection, sending: Sending, events: dict[int, Event]) -> bool:
    """Whether the events that the rejection names are about its cheque and its file."""

    def is_about_its_cheque(event: Event | None, action: Action) -> bool:
        return event is not None and event.action == action and event.entry_id == rejection.entry_id

    if rejection.returned_id:
        returned = events.get(rejection.returned_id)
        if not is_about_its_cheque(returned, Action.RETURNED):
            return False
    rejected = events.get(rejection.event_id)
    if rejected is None or not is_about_its_cheque(rejected, Action.REJECTED):
        return False
    if rejected.report_id != sending.report_id:
        return False
    # An event from release 3 names no file, so it fits any file of its report.
    file_name: str = rejected.data.get("file", sending.file)
    return file_name == sending.file


def _are_all_stored(rejections: list[Rejection], events: list[Event]) -> bool:
    """Whether each rejection and each return that the events record is among `rejections`."""
    recorded = _count_by_cheque(events, Action.REJECTED)
    withdrawn = _count_by_cheque(events, Action.REJECTION_WITHDRAWN)
    stored = Counter(rejection.entry_id for rejection in rejections)
    if recorded - withdrawn != stored:
        return False
    last_actions = {event.entry_id: event.action for event in events}
    recorded_as_returned = {
        entry_id for entry_id, action in last_actions.items() if action == Action.RETURNED
    }
    stored_as_returned = {rejection.entry_id for rejection in rejections if rejection.returned_id}
    return recorded_as_returned.issubset(stored_as_returned)


def _count_by_cheque(events: list[Event], action: Action) -> Counter[Any]:
    return Counter(event.entry_id for event in events if event.action == action)
