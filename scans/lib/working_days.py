"""Which working day a moment belongs to. Moments are in local time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.utils import timezone

MONDAY_TO_FRIDAY = "12345"
ONE_DAY = timedelta(days=1)


class DayRange(NamedTuple):
    """Holidays or other working days, with both ends.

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
    """Each as YYYY-MM-DD."""
    return {
        str(each.first + offset * ONE_DAY)
        for each in ranges
        for offset in range((each.last - each.first).days + 1)
    }


@dataclass(frozen=True)
class Calendar:
    """
    >>> Calendar(time(16)).day_of(datetime(2027, 1, 8, 16, 1))  # A Friday.
    datetime.date(2027, 1, 11)
    >>> Calendar().day_of(datetime(2027, 1, 9, 23, 59))
    datetime.date(2027, 1, 9)
    >>> Calendar(time(0), holidays=["2027-01-08"]).day_of(datetime(2027, 1, 7, 23, 59))
    datetime.date(2027, 1, 7)
    """

    cut_off: time | None = None
    weekdays: str = MONDAY_TO_FRIDAY  # Their ISO numbers. There is at least one.
    # Each as YYYY-MM-DD.
    holidays: Collection[str] = ()
    extra_days: Collection[str] = ()  # They are worked, whatever their weekday.

    def is_working_day(self, day: date) -> bool:
        is_usual = str(day.isoweekday()) in self.weekdays
        return str(day) in self.extra_days or (is_usual and str(day) not in self.holidays)

    def cut_off_of(self, day: date) -> datetime | None:
        """00:00 is the end of the day."""
        if self.cut_off is None:
            return None
        return datetime.combine(day + (self.cut_off == time.min) * ONE_DAY, self.cut_off)

    def has_passed_cut_off(self, moment: datetime) -> bool:
        cut_off = self.cut_off_of(moment.date())
        return cut_off is not None and moment.replace(tzinfo=None) > cut_off

    def day_of(self, arrival: datetime) -> date:
        is_late = self.has_passed_cut_off(arrival)
        return self.first_from(arrival.date() + is_late * ONE_DAY)

    def present_day(self) -> date:
        """Today, or the next working day if nothing can belong to today."""
        return self.first_from(timezone.localdate())

    def first_from(self, day: date) -> date:
        """The first day, from this one on, to which anything can belong."""
        while self.cut_off is not None and not self.is_working_day(day):
            day += ONE_DAY
        return day

    def working_day_beside(self, day: date, step: int) -> date:
        """The working day before this day if `step` is -1, and the one after it if that is 1."""
        day += step * ONE_DAY
        while not self.is_working_day(day):
            day += step * ONE_DAY
        return day

    def between(self, first: date, last: date) -> list[date]:
        """The working days, with both ends."""
        days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
        return list(filter(self.is_working_day, days))


def span_of(first: date | None, last: date | None) -> tuple[datetime, datetime]:
    """From the start of one local day to the end of another, with an hour that comes twice."""
    zone = timezone.get_current_timezone()
    # The very first and last dates cannot be turned into UTC.
    earliest, latest = date(1900, 1, 1), date(9000, 1, 1)
    first, last = (min(max(day, earliest), latest) for day in (first or earliest, last or latest))
    start, after = (datetime.combine(day, time.min, zone) for day in (first, last + ONE_DAY))
    return start, after.astimezone(UTC) - timedelta.resolution
