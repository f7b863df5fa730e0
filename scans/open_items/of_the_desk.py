"""The open items that belong to no batch."""

from collections.abc import Iterator
from datetime import date, timedelta

from django.db.models import Max, Min, Q
from django.utils import timezone

from scans.common.wording.days import describe_day
from scans.lib.working_days import ONE_DAY
from scans.models import Alert, Batch, Closing, Desk, Identity, Scanner
from scans.open_items import kinds, setting_up
from scans.open_items.items import Item
from scans.setup import expected

# Older days are left alone, so that the list costs the same on a desk of any age.
LOOK_BACK = timedelta(days=31)


def find(desk: Desk) -> Iterator[Item]:
    if desk.is_restored:
        yield Item(kinds.RESTORE, desk.restored_from)
    yield from _alerts()
    first_closed = Closing.objects.aggregate(day=Min("day"))["day"]
    today = timezone.localdate()
    if first_closed:
        first = max(first_closed, today - LOOK_BACK)
        yield from _missing_branches(desk, first, today)
        yield from _days_to_close(desk, first, today)
    else:
        yield from _missing_branches(desk, today, today)
    for identity in Identity.objects.waiting().order_by("seen_at"):
        yield Item(kinds.PERSON_WAITING, identity.seen_at, name=str(identity), subject=identity)
    for kind in setting_up.still_to_do(desk):
        yield Item(kind, None)


def _alerts() -> Iterator[Item]:
    """A restore has an item of its own. So has a lost folder, even once its alert is dealt with."""
    alerts = Alert.objects.filter(Q(is_open=True) | Q(code="journal_gone"), batch=None)
    for alert in alerts.exclude(code="desk_restored").order_by("pk"):
        if alert.code == "journal_gone":
            yield Item(kinds.FOLDER_GONE, alert.at, name=alert.values["folder"])
        else:
            yield Item(kinds.ALERT, alert.at, subject=alert)


def _missing_branches(desk: Desk, first: date, last: date) -> Iterator[Item]:
    """A file for a later day settles one, as it brings the cheques that were late."""
    files = [
        file
        for file in expected.not_come(desk, first, last)
        if not (file.excused_by or file.name_before_merge or file.scanner.is_retired)
    ]
    if not files:
        return
    recent = Batch.objects.not_void().filter(day__gte=first).values_list("scanner")
    last_heard = dict(recent.annotate(Max("day")).order_by())
    for file in files:
        if last_heard.get(file.scanner_id, date.min) < file.day:
            scanner: Scanner = file.scanner
            yield Item(kinds.MISSING_BRANCH, file.day, name=scanner.name, subject=scanner)


def _days_to_close(desk: Desk, first: date, today: date) -> Iterator[Item]:
    """Today is due once its cut-off has passed. A day that was opened again is due at once."""
    is_over = desk.calendar.has_passed_cut_off(timezone.localtime())
    last = today if is_over else today - ONE_DAY
    with_batches = Batch.objects.not_void().of_days(first, last).values_list("day", flat=True)
    reopened = Closing.objects.exclude(reopening=None).values_list("day", flat=True)
    due = {*desk.calendar.between(first, last), *with_batches.distinct(), *reopened}
    closed = set(Closing.objects.filter(day__in=due).closed_days())
    for day in sorted(due - closed):
        yield Item(kinds.DAY_TO_CLOSE, day, name=describe_day(day))
