"""Store which cheques are sure, and the rankings that earlier releases worked out when shown.

It calls the ranking itself, which is too large to copy. The test of upgrades pins what it gives.
"""

import json
from typing import Any

import numpy as np
from django.db import migrations
from django.db.models import Sum
from django.db.models.functions import Ln

from scans.decoder import repair
from scans.decoder.strokes import as_array
from scans.ranking.candidates import rank_including, worth_offering
from scans.ranking.prior import Prior, are_listed
from scans.ranking.rates import Rates


def fill(apps: Any, schema_editor: Any) -> None:
    for batch in (
        apps.get_model("scans", "Batch").objects.prefetch_related("register").iterator(100)
    ):
        entries = batch.entries.filter(flagged=True)
        sure = entries.filter(confidence__gte=batch.threshold, doubted=False).exclude(status="OK")
        sure.update(is_sure=True)
        if batch.register and batch.register.complete:
            doubt_unlisted(batch, sure.filter(is_open=True))
        sure = entries.filter(is_sure=True)
        doubt = sure.filter(is_open=True).aggregate(doubt=Sum(-Ln("confidence"), default=0))
        batch.sure_doubt = doubt["doubt"]
        batch.save(update_fields=["sure_doubt", "paper_count"])
        rank(batch, entries.filter(ranking__isnull=True), schema_editor.connection)


def doubt_unlisted(batch: Any, sure: Any) -> None:
    listed = np.frombuffer(bytes(batch.register.packed), "<u4")
    for pk, number in list(sure.values_list("pk", "suggestion")):
        if not are_listed(listed, np.array([int(number)]))[0]:
            batch.paper_count += sure.filter(pk=pk).update(is_sure=False)


def rank(batch: Any, entries: Any, connection: Any) -> None:
    if not (rows := list(entries.values_list("pk", "strokes"))):
        return
    cells = as_array(b"".join(strokes for _, strokes in rows))
    lost, gained, bursts = (tuple(batch.rates.get(key, ())) for key in ("lost", "gained", "bursts"))
    rates = Rates(lost, gained, batch.rates["wiped"], bursts)
    listed = batch.register and np.frombuffer(bytes(batch.register.packed), "<u4")
    prior = Prior(listed, batch.register_weight) if batch.register else None
    by_rule = repair.candidates_of_each(cells, *repair.Rule)
    rankings = map(worth_offering, rank_including(cells, by_rule, rates, prior), by_rule)
    values = [
        (json.dumps([[*each, 0] for each in ranking]), pk)
        for (pk, _), ranking in zip(rows, rankings, strict=True)
    ]
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE scans_entry SET ranking = %s WHERE id = %s", values)


class Migration(migrations.Migration):
    dependencies = [("scans", "0015_sure_and_keyed")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
