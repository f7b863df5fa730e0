from typing import Any

from django.db import migrations, models


def rewrite_once_more(apps: Any, schema_editor: Any) -> None:
    """Release 3 kept no record of whether its last run had got as far as that."""
    if apps.get_model("scans", "Event").objects.filter(action="erased").exists():
        apps.get_model("scans", "Desk").objects.update(needs_rewriting=True)


class Migration(migrations.Migration):
    dependencies = [("scans", "0037_holiday_ranges")]

    operations = [
        migrations.AddField("desk", "erasing_failed", models.BooleanField(default=False)),
        migrations.AddField("desk", "erasing_ran_at", models.DateTimeField(null=True)),
        migrations.AddField("desk", "needs_rewriting", models.BooleanField(default=False)),
        migrations.RunPython(rewrite_once_more, migrations.RunPython.noop),
    ]
