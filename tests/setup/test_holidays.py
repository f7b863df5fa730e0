"""The table of holidays and other working days."""

from datetime import date
from importlib import import_module

import pytest

from scans.models import Desk, Event
from tests import cast
from tests.branches import FRIDAY, bring, expect_scanners
from tests.pages import parsed, press


@pytest.fixture
def save(as_, admin, clock):
    """Return a function that types rows into the table, from the top, and saves it."""
    clock(FRIDAY, 9)
    expect_scanners(admin)

    def with_rows(*rows):
        fields = ("name", "first", "last", "kind")
        typed = {}
        for index, row in enumerate(rows):
            for field, value in zip(fields, row, strict=False):
                typed[f"days-{index}-{field}"] = value
        return press(as_(admin), "/settings/working-day/", "Save the working day", **typed)

    return with_rows


def test_a_week_is_one_row_and_a_worked_day_another(save, reviewer, clock):
    save(("New Year", "2027-01-11", "2027-01-15"), ("", "2027-01-10", "", "worked"))
    last_event = cast.told(Event.objects.all())[-1]
    assert last_event.startswith("Holidays added: New Year 2027-01-11 – 2027-01-15.")
    clock(FRIDAY, 17)
    assert bring(reviewer).day == date(2027, 1, 10)
    clock(date(2027, 1, 11), 9)
    assert bring(reviewer).day == date(2027, 1, 18)


def test_rows_stay_until_they_are_cleared_and_earlier_years_are_folded_away(save, as_, admin):
    save(("Old", "2026-10-01", "2026-10-07"), ("New", "2027-10-01"))
    save()
    page = parsed(as_(admin).get("/settings/working-day/"))
    assert [box["value"] for box in page.select("#holidays details [type=text]")] == ["Old"]
    save(("", "", ""))
    assert Desk.current().holidays == [["2027-10-01", "2027-10-01", "New"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("", "0227-01-11")], "the year must be from 2020 to 2032"),
        ([("", "2072-01-11")], "the year must be from 2020 to 2032"),
        ([("", "2027-01-11", "2028-01-12")], "31 days at most"),
        ([("", "2027-01-11", "2027-01-10")], "the first day is after the last"),
        ([("Spring",)], "“Spring” has no date"),
        (
            [("", "2027-01-11", "2027-01-13"), ("", "2027-01-12", "", "worked")],
            "2027-01-12 is both",
        ),
    ],
)
def test_a_mistyped_row_is_refused(save, rows, message):
    assert message in save(*rows).text
    assert Desk.current().holidays == []


def test_the_upgrade_joins_runs_of_dates():
    as_ranges = import_module("scans.migrations.0037_holiday_ranges").as_ranges
    assert as_ranges(["2027-10-02", "2027-05-03", "2027-09-30", "2027-10-01"]) == [
        ["2027-05-03", "2027-05-03", ""],
        ["2027-09-30", "2027-10-02", ""],
    ]
