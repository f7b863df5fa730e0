from datetime import date, timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone


def fill(apps: Any, schema_editor: Any) -> None:
    """The past stays as the last release showed it."""
    files, today = apps.get_model("scans", "ExpectedFile"), timezone.localdate()
    scanners = apps.get_model("scans", "Scanner").objects.filter(is_expected=True, is_retired=False)
    for desk in apps.get_model("scans", "Desk").objects.all():
        files.objects.bulk_create(
            files(scanner=each, day=day)
            for each in scanners
            for day in map(
                date.fromordinal, range(each.expected_since.toordinal(), today.toordinal())
            )
            if str(day.isoweekday()) in desk.working_days
        )
        desk.expected_until = today - timedelta(days=1)
        desk.save()


class Migration(migrations.Migration):
    dependencies = [("scans", "0025_days_and_rejections")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
