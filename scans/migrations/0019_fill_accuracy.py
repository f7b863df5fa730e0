"""Count, for earlier batches, the cheques that people touched and the sent lines that changed."""

from typing import Any

from django.db import migrations
from django.db.models import Count


def fill(apps: Any, schema_editor: Any) -> None:
    batches, entries, sendings = (
        apps.get_model("scans", name).objects for name in ("Batch", "Entry", "Sending")
    )
    touched = entries.filter(is_open=False, decision__event__action="decided")
    for pk, count in list(touched.values_list("batch").annotate(Count("pk"))):
        batches.filter(pk=pk).update(touched_count=count)

    received = sendings.exclude(receipt="not_received").order_by("pk")
    for batch in list(batches.filter(version__gt=1)):
        if first := received.filter(report__batch=batch).first():
            reports = first.report, batch.reports.get(version=batch.version)
            lines = zip(*(bytes(each.content).splitlines() for each in reports), strict=True)
            batch.corrected_count = sum(sent != latest for sent, latest in lines)
            batch.save(update_fields=["corrected_count"])


class Migration(migrations.Migration):
    dependencies = [("scans", "0018_spot_checks")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
