"""Closing a day, and opening a day again if it was closed too early."""

from dataclasses import replace
from datetime import date

from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused, require_reason
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.days.figures import Days
from scans.days.sheets import Sheet
from scans.models import Action, Closing, Desk, Person, Report, Right, Step
from scans.setup import batch_days, expected


def closing_of(day: date) -> Closing | None:
    """Return the day's closing, unless the day is still open or was opened again."""
    closing: Closing | None = Closing.objects.standing().for_display().filter(day=day).first()
    return closing


def sheet_of(closing: Closing) -> Sheet:
    """Return the sheet that this closing stored, with the reason for each count that differs.

    Those explanations are read from the reports. A sheet does not store them, because they must be
    erasable and a sheet is never erased.
    """
    sheet = Sheet.load(closing.event.data["sheet"])
    batches = [row.batch for row in sheet.uneven]
    reports = Report.objects.filter(batch__in=batches, approved_at__lte=closing.event.at)
    explanations = reports.count_explanations()
    uneven = [row._replace(explanation=explanations.get(row.batch.pk)) for row in sheet.uneven]
    return replace(sheet, uneven=uneven)


def check_close(person: Person, day: date) -> None:
    check_right(person, Right.APPROVE)
    if day > timezone.localdate():
        raise Refused("day_not_begun", day=str(day))
    if closing := closing_of(day):
        raise Refused("already_closed", person=str(closing.event.actor))


def close(actor: Person, *, day: date, revision: Revision = None) -> None:
    """Store the day's sheet as it stands. The day's open items stay open."""
    with attempt(actor, Step.CLOSE_DAY), chain.atomic():
        # An upload takes the same lock to get its day, so no batch can slip in after the sheet.
        desk = Desk.locked()
        if carried_out(revision, actor, Action.DAY_CLOSED, data__day=str(day)):
            return
        check_close(actor, day)
        sheet = Sheet.of(Days(day, day, desk))
        check_revision(revision, **sheet.revision)
        expected.store(desk, first=day, last=day)
        data = {"day": str(day), "sheet": sheet.dump()}
        event = trail.record(actor, Action.DAY_CLOSED, data=data)
        Closing.objects.create(day=day, event=event)


def reopen(actor: Person, *, day: date, reason: str, revision: Revision = None) -> int:
    """Open the day again, and return how many batches came back to it. The old sheet is kept."""
    with attempt(actor, Step.REOPEN_DAY, Right.APPROVE), chain.atomic():
        reason = require_reason(reason, "no_reason_for_reopening")
        desk = Desk.locked()
        if carried_out(revision, actor, Action.DAY_REOPENED, data__day=str(day), comment=reason):
            return 0
        closing = closing_of(day)
        if closing is None:
            raise Refused("not_closed")
        check_revision(revision, closing=closing.pk)
        data = {"day": str(day)}
        closing.reopening = trail.record(actor, Action.DAY_REOPENED, data=data, comment=reason)
        closing.save()
        return batch_days.follow_the_calendar(actor, desk)
