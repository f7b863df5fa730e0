"""Let the batches that are there teach, and bring their open work under the threshold."""

from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import migrations
from django.db.models import Q

NEVER_SURE = 0.89
MIDDLE_ROW, BOTTOM_ROW = 0b0001110, 0b1110000
# By cell and stroke, and by digit and stroke: whether it has that stroke.
SEEN = (np.arange(128)[:, None] & 1 << np.arange(7)) != 0
TRUE = SEEN[[123, 72, 61, 109, 78, 103, 119, 73, 127, 111]]
# By place, remainder and digit: the checksum's remainder after, and before, adding that digit.
STEPS = np.arange(9, 0, -1)[:, None, None] * np.arange(10)
AFTER, BEFORE = (np.arange(11)[:, None] + STEPS) % 11, (np.arange(11)[:, None] - STEPS) % 11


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
            batch.faults = faults_in(np.frombuffer(b"".join(sample), np.uint8).reshape(-1, 9) & 127)
            batch.save(update_fields=["faults"])


def faults_in(cells: Any) -> list[Any]:
    """As release 2 counted them. It is a copy, so that later changes cannot reach this step."""
    cells = cells[cells.any(axis=1)]
    rates: list[Any] = [np.full(7, 0.008), np.full(7, 0.002), 1e-4]
    for _ in range(4):
        counts = expected_faults(cells, *rates)
        rates = [
            (faults + 9 * share * rate) / np.maximum(chances + 9 * share, 1)
            for (faults, chances), share, rate in zip(counts, (0.7, 0.3, 1), rates, strict=True)
        ]
    return [part.round(2).tolist() for part in counts]


def expected_faults(cells: Any, lost: Any, gained: Any, wiping: float) -> list[Any]:
    """For strokes lost, strokes gained and digits wiped: how many, and out of how many."""
    present = np.where(TRUE, 1 - lost, gained)
    table = np.where(SEEN[:, None], present, 1 - present).prod(axis=2) * (1 - wiping)
    table[0] += wiping
    likelihoods = table[cells]
    endings = np.empty((10, len(cells), 11))
    endings[9] = [1, *[1e-5] * 10]
    for place in reversed(range(9)):
        later = endings[place + 1][:, AFTER[place]]
        endings[place] = np.einsum("nrd,nd->nr", later, likelihoods[:, place])
    beginnings, digits = np.zeros((len(cells), 11)), np.zeros((128, 10))
    beginnings[:, 0] = 1 / endings[0][:, 0]
    for place in range(9):
        around = np.einsum("nr,nrd->nd", beginnings, endings[place + 1][:, AFTER[place]])
        np.add.at(digits, cells[:, place], around * likelihoods[:, place])
        beginnings = np.einsum("nrd,nd->nr", beginnings[:, BEFORE[place]], likelihoods[:, place])
    wiped = digits[0] * wiping / table[0]
    digits[0] -= wiped
    seen, unseen = digits.T @ SEEN, digits.T @ ~SEEN
    return [
        np.stack((unseen * TRUE, (seen + unseen) * TRUE)).sum(axis=1),
        np.stack((seen * ~TRUE, (seen + unseen) * ~TRUE)).sum(axis=1),
        np.array([wiped.sum(), cells.size]),
    ]


class Migration(migrations.Migration):
    dependencies = [("scans", "0007_history_and_threshold")]

    operations = [
        migrations.RunPython(mark_clean_readings),
        migrations.RunPython(judge_unapproved_batches),
        migrations.RunPython(count_recent_faults),
    ]
