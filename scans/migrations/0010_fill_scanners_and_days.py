"""Make scanners of the names in use, and give each batch its day and its count of each outcome."""

from typing import Any
from unicodedata import category, normalize

from django.db import migrations
from django.db.models import Count, F, Min
from django.db.models.functions import TruncDate
from django.utils import timezone


def tidy_name(name: str) -> str:
    """As release 2 did it. It is a copy, so that later changes cannot reach this step."""
    visible = " ".join("".join(c for c in name if category(c) != "Cf").split())
    return "".join("\ufffd" if category(c) in ("Cc", "Cs") else c for c in visible)[:80].strip()


def key_of(name: str) -> str:
    return normalize("NFKC", tidy_name(name)).casefold()


def make_scanners(apps: Any, schema_editor: Any) -> None:
    """Of several spellings, the most used becomes the name."""
    batches = apps.get_model("scans", "Batch").objects
    spellings = batches.values_list("approved_scanner_name").annotate(
        times=Count("pk"), first=Min("uploaded_at")
    )
    scanners: dict[str, Any] = {}
    for spelling, _, first in list(spellings.order_by("-times", "first")):
        if not (key := key_of(spelling)):
            continue
        if key not in scanners:
            name = tidy_name(spelling)
            scanners[key] = apps.get_model("scans", "Scanner").objects.create(name=name)
            scanners[key].names.create(key=key, name=name)
        scanner = scanners[key]
        scanner.expected_since = min(scanner.expected_since, timezone.localdate(first))
        scanner.save()
        batches.filter(approved_scanner_name=spelling).update(scanner=scanner)
    batches.filter(version=0).update(approved_scanner_name="")


def set_days(apps: Any, schema_editor: Any) -> None:
    apps.get_model("scans", "Batch").objects.update(day=TruncDate("uploaded_at"))


def count_outcomes(apps: Any, schema_editor: Any) -> None:
    batches = apps.get_model("scans", "Batch").objects.exclude(state="importing")
    batches.update(valid_count=F("entry_count") - F("open_count"))
    not_valid = apps.get_model("scans", "Entry").objects.filter(
        is_open=False, decision__outcome__in=("invalid", "unresolved", "set_aside")
    )
    counts = not_valid.values_list("batch", "decision__outcome").annotate(Count("pk")).order_by()
    for pk, outcome, count in list(counts):
        batches.filter(pk=pk).update(
            valid_count=F("valid_count") - count, **{f"{outcome}_count": count}
        )


class Migration(migrations.Migration):
    dependencies = [("scans", "0009_scanners_and_days")]

    operations = [
        migrations.RunPython(make_scanners),
        migrations.RunPython(set_days),
        migrations.RunPython(count_outcomes),
    ]
