"""From whom a file is expected on each day. No setting changes that for a day that is over."""

from datetime import date
from itertools import product

from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.permissions import attempt
from scans.lib.working_days import ONE_DAY
from scans.models import Action, Desk, ExpectedFile, Person, Right, Scanner, Step


def between(desk: Desk, first: date, last: date) -> list[ExpectedFile]:
    """By day. Nothing is expected yet of a day that is still to come."""
    stored = ExpectedFile.objects.filter(day__range=(first, last)).select_related("excused_by")
    by_settings = _by_settings(desk, first, min(last, desk.calendar.present_day()))
    files = {(each.day, each.scanner_id): each for each in (*by_settings, *stored)}
    return [files[key] for key in sorted(files)]


def _by_settings(desk: Desk, first: date, last: date) -> list[ExpectedFile]:
    if desk.expected_until is None:
        return []
    days = desk.calendar.between(max(first, desk.expected_until + ONE_DAY), last)
    pairs = product(days, Scanner.objects.expected())
    return [ExpectedFile(day=day, scanner=scanner) for day, scanner in pairs]


def lock_for_a_change() -> Desk:
    """Lock the desk, and store the days that are over, before its calendar or a scanner changes."""
    desk, now = Desk.locked(), timezone.localtime()
    last = min(desk.calendar.day_of(now) - ONE_DAY, now.date())
    ExpectedFile.objects.bulk_create(_by_settings(desk, date.min, last), ignore_conflicts=True)
    desk.expected_until = max(last, desk.expected_until or last)
    desk.save()
    return desk


def excuse(actor: Person, *, scanner: Scanner, day: date, no_cheques: bool) -> None:
    """Say that the branch had no cheques that day, and so is not missing, or take that back."""
    with attempt(actor, Step.MARK_NO_CHEQUES, Right.APPROVE), chain.atomic():
        of_the_day = between(Desk.locked(), day, day)
        file = next((each for each in of_the_day if each.scanner_id == scanner.pk), None)
        if file is None:
            raise Refused("not_expected")
        if no_cheques == (file.excused_by is not None):
            return
        if no_cheques and scanner.batches.not_void().filter(day=day).exists():
            raise Refused("file_has_come")
        file.excused_by = actor if no_cheques else None
        file.save()
        data = {"scanner": scanner.name, "day": str(day), "no_cheques": no_cheques}
        trail.record(actor, Action.NO_CHEQUES, data=data)
