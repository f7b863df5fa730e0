"""Work out anew which cheques are ambiguous, and how many sure ones are expected to be wrong."""

from typing import Any

from django.db import migrations
from django.db.models import Count, F, OuterRef, Q, Subquery, Sum
from django.db.models.functions import Coalesce

HAS_A_SECOND_NUMBER = Q(ranking__1__1__gte=0.01)


def judge_anew(apps: Any, schema_editor: Any) -> None:
    """A cheque is ambiguous if a second number is likely, and no longer by the rules of repair."""
    entries = apps.get_model("scans", "Entry").objects
    entries.filter(ambiguous=True).update(ambiguous=False)
    entries.filter(HAS_A_SECOND_NUMBER, flagged=True).update(ambiguous=True)

    of_batch = entries.filter(batch=OuterRef("pk"), ambiguous=True).values("batch")
    count = Subquery(of_batch.annotate(count=Count("pk")).values("count"))
    batches = apps.get_model("scans", "Batch").objects.filter(erased_at=None)
    batches.update(ambiguous_count=Coalesce(count, 0))


def add_up_the_chances_of_error(apps: Any, schema_editor: Any) -> None:
    """The column held the sum of their logarithms."""
    sure = apps.get_model("scans", "Entry").objects.filter(is_open=True, is_sure=True)
    of_batch = sure.filter(batch=OuterRef("pk")).values("batch")
    total = Subquery(of_batch.annotate(total=Sum(1.0 - F("confidence"))).values("total"))
    apps.get_model("scans", "Batch").objects.update(expected_wrong=Coalesce(total, 0.0))


class Migration(migrations.Migration):
    dependencies = [("scans", "0039_plainer_names")]

    operations = [
        migrations.RunPython(judge_anew, migrations.RunPython.noop),
        migrations.RunPython(add_up_the_chances_of_error, migrations.RunPython.noop),
    ]
