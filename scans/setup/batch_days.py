"""The working day that a batch belongs to, and how that changes until the day is closed."""

from datetime import date, datetime

from django.db.models import Q
from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Closing, Desk, Person, Right, Step
from scans.models.closings import ClosingQuerySet


def day_for(desk: Desk, arrival: datetime) -> date:
    """The day to which a file belongs that arrives at this moment."""
    return _first_open_day(desk, desk.calendar.day_of(timezone.localtime(arrival)))


def _first_open_day(desk: Desk, day: date) -> date:
    while is_closed(day):
        day = desk.calendar.working_day_beside(day, 1)
    return day


def is_closed(day: date) -> bool:
    closings: ClosingQuerySet = Closing.objects.standing()
    return closings.filter(day=day).exists()


def check_move(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if batch.is_void:
        raise Refused("batch_void")
    if batch.sent_count:
        raise Refused("sent_batch_stays")
    _check_is_open(batch.day)


def _check_is_open(day: date) -> None:
    if is_closed(day):
        raise Refused("day_is_closed", day=str(day))


def days_to_move_to(batch: Batch) -> list[date]:
    """The open days beside its own, with the day of its upload and the present one."""
    calendar = Desk.current().calendar
    days = {calendar.first_from(timezone.localdate(batch.uploaded_at)), calendar.present_day()}
    days |= {calendar.working_day_beside(batch.day, step) for step in (-1, 1)}
    closed = Closing.objects.filter(day__in=days).closed_days()
    return sorted(days - {batch.day, *closed})


def move(actor: Person, *, batch: Batch, day: date, revision: Revision = None) -> None:
    """Move a batch that is not yet sent from one open day to another."""
    with attempt(actor, Step.MOVE, batch=batch), chain.atomic():
        Desk.locked()  # Closing a day takes this lock too.
        batch = lock(batch)
        if carried_out(revision, actor, Action.MOVED, batch=batch, data__day__1=str(day)):
            return
        check_move(actor, batch)
        check_revision(revision, day=str(batch.day))
        _check_is_open(day)
        if day not in days_to_move_to(batch):
            raise Refused("cannot_move_there", day=str(day))
        _record_move(actor, batch, day, by_calendar=False)


def follow_the_calendar(actor: Person, desk: Desk) -> int:
    """Move the batches that the calendar has put on a wrong day, and return how many.

    A sent batch of a day that is over stays. The desk's lock is held.
    """
    never_sent = Batch.objects.unfinished().filter(sent_count=0)
    may_move = Q(day__gte=timezone.localdate()) | Q(pk__in=never_sent.values("pk"))
    closed = Closing.objects.closed_days()
    batches = Batch.objects.not_void().filter(may_move).exclude(day__in=closed)
    moved = 0
    for batch in batches.only("day", "uploaded_at").order_by("pk"):
        day = _right_day(desk, batch)
        if day != batch.day:
            _record_move(actor, lock(batch), day, by_calendar=True)
            moved += 1
    return moved


def _right_day(desk: Desk, batch: Batch) -> date:
    """An earlier cut-off makes no batch late that had come in time."""
    earliest = _earliest_day(desk, batch)
    if earliest == batch.day or timezone.localdate() <= earliest < batch.day:
        return earliest
    if desk.calendar.is_working_day(batch.day):
        return batch.day
    return _first_open_day(desk, desk.calendar.working_day_beside(batch.day, 1))


def _earliest_day(desk: Desk, batch: Batch) -> date:
    """The day that an approver last chose for it, or else the day of its arrival."""
    moves = batch.events.filter(action=Action.MOVED, data__by_calendar=False)
    move = moves.order_by("pk").last()
    if move is None:
        return day_for(desk, batch.uploaded_at)
    _old, chosen = move.data["day"]
    return _first_open_day(desk, desk.calendar.first_from(date.fromisoformat(chosen)))


def _record_move(actor: Person, batch: Batch, day: date, by_calendar: bool) -> None:
    data = {"day": [str(batch.day), str(day)], "by_calendar": by_calendar}
    batch.day = day
    batch.save(update_fields=["day"])
    trail.record(actor, Action.MOVED, batch=batch, data=data)
