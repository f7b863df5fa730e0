"""Which working day a moment belongs to. Moments are in local time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.utils import timezone

MONDAY_TO_FRIDAY = "12345"
ONE_DAY = timedelta(days=1)
# `span_of` stays between these days, as Python's first and last dates cannot be turned into UTC.
EARLIEST_DAY = date(1900, 1, 1)
LATEST_DAY = date(9000, 1, 1)


class DayRange(NamedTuple):
    """A run of holidays or of extra working days. It includes its first and its last day.

    >>> print(DayRange(date(2027, 10, 1), date(2027, 10, 7), "National Day"))
    National Day 2027-10-01 – 2027-10-07
    """

    first: date
    last: date
    name: str = ""

    def __str__(self) -> str:
        dates = str(self.first) if self.first == self.last else f"{self.first} – {self.last}"
        return f"{self.name} {dates}".strip()

    @classmethod
    def load(cls, stored: list[str]) -> "DayRange":
        first, last, name = stored
        return cls(date.fromisoformat(first), date.fromisoformat(last), name)

    def dump(self) -> list[str]:
        return [str(self.first), str(self.last), self.name]


def days_in(ranges: Iterable[DayRange]) -> set[str]:
    """Return every day in these ranges, as YYYY-MM-DD."""
    days = set()
    for day_range in ranges:
        day_count = (day_range.last - day_range.first).days + 1
        for offset in range(day_count):
            days.add(str(day_range.first + offset * ONE_DAY))
    return days


@dataclass(frozen=True)
class Calendar:
    """The working days, and the cut-off after which an arrival belongs to the next working day.

    Without a cut-off, everything belongs to the day on which it arrives, even a holiday.

    >>> Calendar(time(16)).day_of(datetime(2027, 1, 8, 16, 1))  # A Friday.
    datetime.date(2027, 1, 11)
    >>> Calendar().day_of(datetime(2027, 1, 9, 23, 59))
    datetime.date(2027, 1, 9)
    >>> Calendar(time(0), holidays=["2027-01-08"]).day_of(datetime(2027, 1, 7, 23, 59))
    datetime.date(2027, 1, 7)
    """

    cut_off: time | None = None
    weekdays: str = MONDAY_TO_FRIDAY  # These are ISO weekday numbers, and there is at least one.
    # The next two fields hold days as YYYY-MM-DD. An extra day is worked, whatever its weekday.
    holidays: Collection[str] = ()
    extra_days: Collection[str] = ()

    def is_working_day(self, day: date) -> bool:
        if str(day) in self.extra_days:
            return True
        return str(day.isoweekday()) in self.weekdays and str(day) not in self.holidays

    def cut_off_of(self, day: date) -> datetime | None:
        """Return the moment of this day's cut-off. A cut-off at 00:00 means the end of the day."""
        if self.cut_off is None:
            return None
        if self.cut_off == time.min:
            return datetime.combine(day + ONE_DAY, self.cut_off)
        return datetime.combine(day, self.cut_off)

    def has_passed_cut_off(self, moment: datetime) -> bool:
        cut_off = self.cut_off_of(moment.date())
        return cut_off is not None and moment.replace(tzinfo=None) > cut_off

    def day_of(self, arrival: datetime) -> date:
        """Return the day to which something that arrives at this moment belongs."""
        day = arrival.date()
        if self.has_passed_cut_off(arrival):
            day += ONE_DAY
        return self.first_from(day)

    def present_day(self) -> date:
        """Return today, or the next working day if there is a cut-off and today is not worked."""
        return self.first_from(timezone.localdate())

    def first_from(self, day: date) -> date:
        """Return the first working day on or after `day`. Without a cut-off, return `day`."""
        if self.cut_off is None:
            return day
        while not self.is_working_day(day):
            day += ONE_DAY
        return day

    def next_working_day(self, day: date) -> date:
        return self._working_day_beside(day, 1)

    def previous_working_day(self, day: date) -> date:
        return self._working_day_beside(day, -1)

    def _working_day_beside(self, day: date, step: int) -> date:
        """Return the working day before this day if `step` is -1, or after it if `step` is 1."""
        day += step * ONE_DAY
        while not self.is_working_day(day):
            day += step * ONE_DAY
        return day

    def between(self, first: date, last: date) -> list[date]:
        """Return the working days from `first` to `last`, both included."""
        days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
        return list(filter(self.is_working_day, days))


def span_of(first: date | None, last: date | None) -> tuple[datetime, datetime]:
    """Return the start of local day `first` and the end of day `last`. None means no limit."""
    zone = timezone.get_current_timezone()
    first_day = _within_limits(first or EARLIEST_DAY)
    last_day = _within_limits(last or LATEST_DAY)
    start = datetime.combine(first_day, time.min, zone)
    next_midnight = datetime.combine(last_day + ONE_DAY, time.min, zone)
    # When the clocks are put back, a day's last hour can come twice. Subtracting in UTC keeps both
    # of those hours in the span.
    end = next_midnight.astimezone(UTC) - timedelta(microseconds=1)
    return start, end


def _within_limits(day: date) -> date:
    return min(max(day, EARLIEST_DAY), LATEST_DAY)
