"""Holidays and other working days were single dates. Each run of them becomes one range."""

from datetime import date, timedelta
from typing import Any

from django.db import migrations

LONGEST_RANGE = timedelta(days=31)


def as_ranges(dates: list[str]) -> list[list[str]]:
    runs: list[list[date]] = []
    for day in sorted(map(date.fromisoformat, dates)):
        if runs and day - runs[-1][1] == timedelta(days=1) and day - runs[-1][0] < LONGEST_RANGE:
            runs[-1][1] = day
        else:
            runs.append([day, day])
    return [[str(first), str(last), ""] for first, last in runs]


def join_the_dates(apps: Any, schema_editor: Any) -> None:
    for desk in apps.get_model("scans", "Desk").objects.all():
        desk.holidays = as_ranges(desk.holidays)
        desk.extra_days = as_ranges(desk.extra_days)
        desk.save(update_fields=["holidays", "extra_days"])


class Migration(migrations.Migration):
    dependencies = [("scans", "0036_fill_closed_days")]
    operations = [migrations.RunPython(join_the_dates, migrations.RunPython.noop)]
