"""Let the batches that are there teach, and bring their open work under the threshold."""

from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import migrations
from django.db.models import Q

from scans.decoder.health import Faults
from scans.decoder.rates import Rates
from scans.decoder.strokes import as_array

NEVER_SURE = 0.89
MIDDLE_ROW, BOTTOM_ROW = 0b0001110, 0b1110000


def mark_clean_readings(apps: Any, schema_editor: Any) -> None:
    stored = apps.get_model("scans", "LikeliestNumbers").objects
    entries = apps.get_model("scans", "Entry").objects.exclude(batch__state="importing")
    rows = entries.order_by("batch", "position").values_list("batch", "status", "reading")
    for pk, cheques in groupby(rows.iterator(10_000), itemgetter(0)):
        readings = np.array(
            [int(reading) if status == "OK" else -1 for _, status, reading in cheques]
        )
        numbers = np.where(readings >= 0, readings, np.frombuffer(stored.get(pk=pk).packed, "<u4"))
        stored.filter(pk=pk).update(
            packed=numbers.astype("<u4").tobytes(), clean=np.packbits(readings >= 0).tobytes()
        )


def judge_unapproved_batches(apps: Any, schema_editor: Any) -> None:
    for batch in apps.get_model("scans", "Batch").objects.filter(
        state__in=("importing", "review", "ready")
    ):
        for pk, reading, strokes in list(
            batch.entries.filter(confidence__gt=NEVER_SURE).values_list("pk", "reading", "strokes")
        ):
            last = bytes(strokes)[-1]
            if reading.count("?") > 3 or not last & MIDDLE_ROW or not last & BOTTOM_ROW:
                batch.entries.filter(pk=pk).update(confidence=NEVER_SURE)
        unsure = (
            Q(confidence=None)
            | Q(confidence__lt=batch.threshold)
            | Q(doubted=True)
            | Q(status="OK")
        )
        batch.paper_count = batch.entries.filter(unsure, is_open=True).count()
        batch.save()

        if batch.register_id and batch.register.complete:
            listed = np.frombuffer(batch.register.packed, "<u4")
            decisions = apps.get_model("scans", "Decision").objects.filter(
                event__batch=batch, outcome="corrected"
            )
            for pk, number in list(decisions.values_list("pk", "number")):
                if listed.take(listed.searchsorted(np.uint32(number)), mode="clip") != int(number):
                    decisions.filter(pk=pk).update(unlisted=True)


def count_recent_faults(apps: Any, schema_editor: Any) -> None:
    """For the batches that scanner health shows. Their stored rates lean to the defaults."""
    batches = (
        apps.get_model("scans", "Batch")
        .objects.exclude(state__in=("importing", "void"))
        .filter(entry_count__gt=0)
    )
    for name in set(batches.values_list("scanner", flat=True)):
        for batch in batches.filter(scanner=name).order_by("-pk")[:60]:
            sample = batch.entries.filter(position__lte=2000).values_list("strokes", flat=True)
            batch.faults = Faults.count(as_array(b"".join(sample)), Rates()).dump()
            batch.save(update_fields=["faults"])


class Migration(migrations.Migration):
    dependencies = [("scans", "0007_history_and_threshold")]

    operations = [
        migrations.RunPython(mark_clean_readings),
        migrations.RunPython(judge_unapproved_batches),
        migrations.RunPython(count_recent_faults),
    ]
