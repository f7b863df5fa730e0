"""A spot check that was passed over counts as not made while its cheque is open again."""

from typing import Any

from django.db import migrations
from django.db.models import Count, F


def count_them(apps: Any, schema_editor: Any) -> None:
    reopened = apps.get_model("scans", "Entry").objects.filter(
        is_open=True, is_spot_check=True, paper_agrees=None, decision__isnull=False
    )
    batches = apps.get_model("scans", "Batch").objects
    for pk, count in list(reopened.values_list("batch").annotate(Count("pk")).order_by()):
        batches.filter(pk=pk).update(unchecked_count=F("unchecked_count") + count)


class Migration(migrations.Migration):
    dependencies = [("scans", "0033_claims_on_bundles")]

    operations = [migrations.RunPython(count_them, migrations.RunPython.noop)]
