"""No batch has yet been moved, and a desk that has batches needs no help with setting up."""

from typing import Any

from django.db import migrations
from django.db.models import F

SETTING_UP = ["no_colleagues", "no_branches", "no_cut_off", "no_route", "no_register"]


def fill(apps: Any, schema_editor: Any) -> None:
    if apps.get_model("scans", "Batch").objects.update(first_day=F("day")):
        desks = apps.get_model("scans", "Desk").objects
        desks.update_or_create(pk=1, defaults={"dismissed": SETTING_UP})


class Migration(migrations.Migration):
    dependencies = [("scans", "0035_closed_days")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
