from typing import Any

from django.db import migrations
from django.utils import timezone

from scans.lib.working_days import ONE_DAY, Calendar


def fill(apps: Any, schema_editor: Any) -> None:
    """The past stays as the last release showed it."""
    files, yesterday = apps.get_model("scans", "ExpectedFile"), timezone.localdate() - ONE_DAY
    scanners = apps.get_model("scans", "Scanner").objects.filter(is_expected=True, is_retired=False)
    for desk in apps.get_model("scans", "Desk").objects.all():
        files.objects.bulk_create(
            files(scanner=scanner, day=day)
            for scanner in scanners
            for day in Calendar(weekdays=desk.working_days).between(
                scanner.expected_since, yesterday
            )
        )
        desk.expected_until = yesterday
        desk.save()


class Migration(migrations.Migration):
    dependencies = [("scans", "0025_days_and_rejections")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
