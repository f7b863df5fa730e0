"""Which scanners are expected to send a file on each day.

Until a day is closed or over, the settings say which scanners are expected. A later change of the
settings must not rewrite the past, so `ExpectedFile` rows are stored at two moments:

- When a day is closed, its rows are stored.
- Just before the settings change, the rows of all the days that are over are stored.
  `Desk.expected_until` is the last day that was stored in this way.

A file is *excused* if somebody has recorded that its branch had no cheques that day. A row with a
`name_before_merge` is a file that was missing when two scanners were merged.
"""

from collections.abc import Iterator
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.permissions import attempt
from scans.lib.working_days import ONE_DAY
from scans.models import Action, Batch, Closing, Desk, ExpectedFile, Person, Right, Scanner, Step


def between(desk: Desk, first: date, last: date) -> list[ExpectedFile]:
    """Return the expected files of these days, in order of day. Some may be unsaved instances.

    Nothing is expected yet of a day that has not begun.
    """
    if desk.expected_until is None:
        return []  # The calendar and the scanners have never been set.
    last = min(last, timezone.localdate())
    closed = set(Closing.objects.filter(day__range=(first, last)).closed_days())
    rows = ExpectedFile.objects.filter(day__range=(first, last))
    stored = list(rows.select_related("scanner", "excused_by"))

    holidays = desk.calendar.holidays
    files = []
    for file in stored:
        # A holiday that is declared afterwards still applies to a day that nobody has closed.
        is_holiday = str(file.day) in holidays
        is_past = file.day <= desk.expected_until
        if file.day in closed or (is_past and not is_holiday):
            files.append(file)

    later_days = desk.calendar.between(max(first, desk.expected_until + ONE_DAY), last)
    open_later_days = [day for day in later_days if day not in closed]
    files += _by_settings(open_later_days, stored)
    return sorted(files, key=lambda file: (file.day, file.scanner_id))


def _by_settings(days: list[date], stored: list[ExpectedFile]) -> Iterator[ExpectedFile]:
    """Yield the files that the present settings expect on these days.

    A stored row is used where there is one, as it may say that the branch had no cheques.
    """
    rows = {(file.day, file.scanner_id): file for file in stored if not file.name_before_merge}
    scanners = Scanner.objects.expected()
    for day in days:
        for scanner in scanners:
            yield rows.get((day, scanner.pk)) or ExpectedFile(day=day, scanner=scanner)


def not_arrived(desk: Desk, first: date, last: date) -> list[ExpectedFile]:
    """Return the expected files for which there is no batch, whether or not they were excused."""
    batches = Batch.objects.not_void().of_days(first, last)
    arrived = set(batches.values_list("day", "scanner"))
    # A file with a `name_before_merge` stays missing, whatever the other scanner sent.
    return [
        file
        for file in between(desk, first, last)
        if file.name_before_merge or (file.day, file.scanner_id) not in arrived
    ]


def store(desk: Desk, first: date, last: date) -> None:
    """Store the expected files of these days, and delete any other rows of these days.

    The caller holds the desk's lock.
    """
    files = between(desk, first, last)
    kept = {file.pk for file in files}
    stored = ExpectedFile.objects.filter(day__range=(first, last)).values_list("pk", flat=True)
    ExpectedFile.objects.filter(pk__in=set(stored) - kept).delete()
    ExpectedFile.objects.bulk_create(file for file in files if file.pk is None)


def lock_for_a_change() -> Desk:
    """Lock the desk, and store the expected files of the days that are over.

    Call this before the calendar or a scanner changes.
    """
    desk = Desk.locked()
    yesterday = timezone.localdate() - ONE_DAY
    stored_until = desk.expected_until or yesterday
    store(desk, stored_until + ONE_DAY, yesterday)
    desk.expected_until = max(stored_until, yesterday)
    desk.save()
    return desk


def merge_expected_files(desk: Desk, scanner: Scanner, into: Scanner) -> None:
    """Give the expected files of `scanner` to `into`. Call this before the batches are moved.

    On a day that is over or closed, a file that was missing or excused stays missing or excused,
    under the name that its scanner had before the merge.
    """
    is_over_or_closed = Q(day__lte=desk.expected_until) | Q(day__in=Closing.objects.closed_days())
    rows = ExpectedFile.objects.filter(name_before_merge="")
    missing = rows.filter(is_over_or_closed, scanner=scanner).exclude(_has_a_batch(scanner))
    missing.update(name_before_merge=scanner.name)

    # If only `scanner` has a batch on a day, moving that batch would hide the missing file of
    # `into`. So that file is marked too.
    gaining_a_batch = rows.filter(is_over_or_closed, _has_a_batch(scanner), scanner=into)
    gaining_a_batch.exclude(_has_a_batch(into)).update(name_before_merge=into.name)

    # Where both scanners are still expected on a day, one row is enough.
    days_of_into = rows.filter(scanner=into).values("day")
    rows.filter(scanner=scanner, day__in=days_of_into).delete()
    scanner.expected_files.update(scanner=into)


def _has_a_batch(scanner: Scanner) -> Exists:
    """Return the condition that the scanner has a batch on an expected file's day."""
    batches: QuerySet[Batch] = scanner.batches.not_void()
    return Exists(batches.filter(day=OuterRef("day")))


def excuse(actor: Person, *, scanner: Scanner, day: date, no_cheques: bool) -> None:
    """Record that the branch had no cheques that day, so that its file is not missing.

    With `no_cheques=False`, withdraw the excuse.
    """
    with attempt(actor, Step.MARK_NO_CHEQUES, Right.APPROVE), chain.atomic():
        desk = Desk.locked()
        files = between(desk, day, day)
        file = next((file for file in files if file.is_awaited_from(scanner)), None)
        if file is None:
            raise Refused("not_expected")
        is_excused = file.excused_by is not None
        if no_cheques == is_excused:
            return
        if no_cheques and scanner.batches.not_void().filter(day=day).exists():
            raise Refused("file_has_come")
        file.excused_by = actor if no_cheques else None
        file.save()
        data = {"scanner": scanner.name, "day": str(day), "no_cheques": no_cheques}
        trail.record(actor, Action.NO_CHEQUES, data=data)
