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
    """Return the working day of a file that arrives at this moment."""
    return _first_open_day(desk, desk.calendar.day_of(timezone.localtime(arrival)))


def _first_open_day(desk: Desk, day: date) -> date:
    """Return this day or, if it is closed, the first working day after it that is not."""
    while is_closed(day):
        day = desk.calendar.next_working_day(day)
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
    """Return the open days to which an approver may move the batch."""
    calendar = Desk.current().calendar
    upload_day = calendar.first_from(timezone.localdate(batch.uploaded_at))
    day_before = calendar.previous_working_day(batch.day)
    day_after = calendar.next_working_day(batch.day)
    days = {upload_day, calendar.present_day(), day_before, day_after}
    closed = Closing.objects.filter(day__in=days).closed_days()
    return sorted(days - {batch.day, *closed})


def move(actor: Person, *, batch: Batch, day: date, revision: Revision = None) -> None:
    """Move a batch that is not yet sent from one open day to another."""
    with attempt(actor, Step.MOVE, batch=batch), chain.atomic():
        Desk.locked()  # Closing a day takes this lock too.
        batch = lock(batch)
        # The event of a move holds its days as [old, new].
        if carried_out(revision, actor, Action.MOVED, batch=batch, data__day__1=str(day)):
            return
        check_move(actor, batch)
        check_revision(revision, day=str(batch.day))
        _check_is_open(day)
        if day not in days_to_move_to(batch):
            raise Refused("cannot_move_there", day=str(day))
        _save_move(actor, batch, day, by_calendar=False)


def follow_the_calendar(actor: Person, desk: Desk) -> int:
    """Move each batch that belongs to another day by the present calendar, and return how many.

    A batch stays if its day is closed, or if its day is over and it has been sent. The caller holds
    the desk's lock.
    """
    never_sent = Batch.objects.unfinished().filter(sent_count=0)
    may_move = Q(day__gte=timezone.localdate()) | Q(pk__in=never_sent.values("pk"))
    closed = Closing.objects.closed_days()
    batches = Batch.objects.not_void().filter(may_move).exclude(day__in=closed)
    moved = 0
    for batch in batches.only("day", "uploaded_at").order_by("pk"):
        day = _day_by_calendar(desk, batch)
        if day != batch.day:
            _save_move(actor, lock(batch), day, by_calendar=True)
            moved += 1
    return moved


def _day_by_calendar(desk: Desk, batch: Batch) -> date:
    """Return the day that the batch belongs to by the present calendar.

    A batch moves to an earlier day only if that day is today or later. It moves to a later day only
    if its own is no longer a working day. So an earlier cut-off never delays a batch that arrived
    in time.
    """
    earliest = _earliest_day(desk, batch)
    if earliest == batch.day:
        return batch.day
    can_move_back = earliest < batch.day and earliest >= timezone.localdate()
    if can_move_back:
        return earliest
    if desk.calendar.is_working_day(batch.day):
        return batch.day
    return _first_open_day(desk, desk.calendar.next_working_day(batch.day))


def _earliest_day(desk: Desk, batch: Batch) -> date:
    """Return the first open day on or after the one to which an approver last moved the batch.

    If nobody has moved it, the search starts from its upload.
    """
    moves_by_hand = batch.events.filter(action=Action.MOVED, data__by_calendar=False)
    last_move = moves_by_hand.order_by("pk").last()
    if last_move is None:
        return day_for(desk, batch.uploaded_at)
    _old, chosen = last_move.data["day"]
    return _first_open_day(desk, desk.calendar.first_from(date.fromisoformat(chosen)))


def _save_move(actor: Person, batch: Batch, day: date, by_calendar: bool) -> None:
    data = {"day": [str(batch.day), str(day)], "by_calendar": by_calendar}
    batch.day = day
    batch.save(update_fields=["day"])
    trail.record(actor, Action.MOVED, batch=batch, data=data)
