"""The open items that belong to no batch. An *open item* is anything that waits for a person."""

from collections.abc import Iterator
from datetime import date, timedelta

from django.db.models import Max, Min, Q
from django.utils import timezone

from scans.common.wording.days import describe_day
from scans.lib.working_days import ONE_DAY
from scans.models import Alert, Batch, Closing, Desk, ExpectedFile, Identity, Scanner
from scans.open_items import kinds, setting_up
from scans.open_items.items import Item
from scans.setup import expected

# The list looks back only this far, so that it costs the same on a desk of any age.
LOOK_BACK = timedelta(days=31)


def find(desk: Desk) -> Iterator[Item]:
    """Yield the open items that are about the desk as a whole."""
    if desk.is_restored:
        yield Item(kinds.RESTORE, desk.restored_from)
    yield from _alerts()
    yield from _of_working_days(desk)
    for identity in Identity.objects.waiting().order_by("seen_at"):
        yield Item(kinds.PERSON_WAITING, identity.seen_at, name=str(identity), subject=identity)
    for kind in setting_up.still_to_do(desk):
        yield Item(kind, None)


def _alerts() -> Iterator[Item]:
    """Yield an item for each open alert that has no batch.

    The alert about a restore is left out, as the restore has an item of its own. The alert
    "journal_gone" means that the export folder's journal of sent files is missing. That alert gives
    a `FOLDER_GONE` item, even after somebody has dealt with the alert.
    """
    alerts = Alert.objects.filter(Q(is_open=True) | Q(code="journal_gone"), batch=None)
    for alert in alerts.exclude(code="desk_restored").order_by("pk"):
        if alert.code == "journal_gone":
            yield Item(kinds.FOLDER_GONE, alert.at, name=alert.values["folder"])
        else:
            yield Item(kinds.ALERT, alert.at, subject=alert)


def _of_working_days(desk: Desk) -> Iterator[Item]:
    """Yield the branches that have sent no file, and the days that have yet to be closed."""
    first_closed_day = Closing.objects.aggregate(day=Min("day"))["day"]
    today = timezone.localdate()
    if first_closed_day:
        first = max(first_closed_day, today - LOOK_BACK)
        yield from _missing_branches(desk, first, today)
        yield from _days_to_close(desk, first, today)
    else:
        # Closing days is optional, so a desk that has never closed one is asked about today alone.
        yield from _missing_branches(desk, today, today)


def _missing_branches(desk: Desk, first: date, last: date) -> Iterator[Item]:
    """Yield an item for each file that was expected on these days and has not come.

    The item is settled once the same scanner sends a file for a later day, because that file brings
    the late cheques.
    """
    files = [file for file in expected.not_arrived(desk, first, last) if _is_still_awaited(file)]
    if not files:
        return
    by_scanner = Batch.objects.not_void().filter(day__gte=first).values_list("scanner")
    last_day_by_scanner = dict(by_scanner.annotate(Max("day")).order_by())
    for file in files:
        last_day_with_a_file = last_day_by_scanner.get(file.scanner_id, date.min)
        is_settled = last_day_with_a_file >= file.day
        if not is_settled:
            scanner: Scanner = file.scanner
            yield Item(kinds.MISSING_BRANCH, file.day, name=scanner.name, subject=scanner)


def _is_still_awaited(file: ExpectedFile) -> bool:
    """A file is awaited unless it was excused, or its scanner was merged or retired."""
    return not (file.excused_by or file.name_before_merge or file.scanner.is_retired)


def _days_to_close(desk: Desk, first: date, today: date) -> Iterator[Item]:
    """Yield an item for each day that is due to be closed.

    Today is due once its cut-off has passed. A day that was opened again is due at once.
    """
    is_today_over = desk.calendar.has_passed_cut_off(timezone.localtime())
    last = today if is_today_over else today - ONE_DAY
    with_batches = Batch.objects.not_void().of_days(first, last).values_list("day", flat=True)
    reopened = Closing.objects.exclude(reopening=None).values_list("day", flat=True)
    due = {*desk.calendar.between(first, last), *with_batches.distinct(), *reopened}
    closed = set(Closing.objects.filter(day__in=due).closed_days())
    for day in sorted(due - closed):
        yield Item(kinds.DAY_TO_CLOSE, day, name=describe_day(day))
