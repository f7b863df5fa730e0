"""Turn the trail's downloads and exports into sendings, each under the route of its time.

Downloads count until a desk's first export, which put it on the export route.
"""

import hashlib
import re
from collections import defaultdict
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import migrations

HANDOVERS = ("downloaded", "took_changes", "exported")
# The downloads of one zip were recorded one after the other.
SAME_ZIP = timedelta(seconds=2)


class Upgrade:
    def __init__(self, apps: Any) -> None:
        self.models = {
            model.__name__: model.objects for model in apps.get_app_config("scans").get_models()
        }
        self.exports = {export.report_id: export for export in self.models["Export"].all()}
        self.has_exported = False
        self.versions: dict[int, int] = {}
        self.held: dict[int, Any] = {}  # By batch: the report that the bank holds.
        self.unexported: dict[int, Any] = {}  # By batch: a download that no longer counts.
        self.zip: Any = None
        self.last_zipped: Any = None
        self.role_changes = defaultdict(list)
        for event in self.models["Event"].filter(action="staff_changed").order_by("pk"):
            if stored := re.search(r"Role: (\w+) →", event.detail):
                self.role_changes[event.subject_id].append((event.pk, stored[1]))
            elif "role" in event.data:
                self.role_changes[event.subject_id].append((event.pk, event.data["role"][0]))

    def run(self) -> None:
        events = self.models["Event"].filter(
            action__in=("approved", *HANDOVERS), report__isnull=False
        )
        for event in (
            events.select_related("report", "actor")
            .defer("report__content")
            .order_by("pk")
            .iterator()
        ):
            if event.action == "approved":
                self.versions[event.batch_id] = event.report.version
            elif event.action == "exported":
                self.exported(event)
            elif event.report.version == self.versions[event.batch_id] and not self.by_auditor(
                event
            ):
                self.downloaded(event)

        for batch in self.models["Batch"].filter(version__gt=0).only("version", "fetched_version"):
            held = self.held.get(batch.pk)
            version = held.version if held else 0
            if (
                held
                and version < batch.version
                and batch.reports.filter(version=batch.version, sha256=held.sha256).exists()
            ):
                version = batch.version
            if version != batch.fetched_version:
                self.models["Batch"].filter(pk=batch.pk).update(fetched_version=version)
        for event in self.unexported.values():
            self.alert(event, "downloaded_beside_export", person=event.actor.username)
        if self.exports:
            self.models["Desk"].update_or_create(pk=1, defaults={"route": "export"})

    def by_auditor(self, event: Any) -> bool:
        later = (old for pk, old in self.role_changes[event.actor_id] if pk > event.pk)
        return bool(next(later, event.actor.role) == "auditor")

    def exported(self, event: Any) -> None:
        self.has_exported = True
        self.unexported.pop(event.batch_id, None)
        export = self.exports[event.report_id]
        self.send_as_named(event, route="export", folder=export.folder, finished=export.finished)

    def downloaded(self, event: Any) -> None:
        report, held = event.report, self.held.get(event.batch_id)
        if held == report:
            return
        if self.has_exported:
            self.unexported[event.batch_id] = event
        elif event.data.get("in_zip") or event.detail.endswith(", in a zip"):
            self.send_as_named(event, route="download", zip=self.zip_of(event))
        elif event.action == "downloaded" or (held and held.pk == report.amends_id):
            # Changed lines against any other version than the bank's must be sent again.
            self.send(event, route="download", baseline=held)

    def zip_of(self, event: Any) -> Any:
        last, self.last_zipped = self.last_zipped, event
        if not last or last.actor_id != event.actor_id or event.at - last.at > SAME_ZIP:
            self.zip = self.models["Zip"].create(person_id=event.actor_id, at=event.at)
        return self.zip

    def send_as_named(self, event: Any, **fields: Any) -> None:
        """In a folder or a zip, a report that was called an amendment stood apart, as changes."""
        report, held = event.report, self.held.get(event.batch_id)
        if report.amends_id and (not held or held.pk not in (report.pk, report.amends_id)):
            self.alert(event, "sent_as_wrong_changes", baseline=report.amends.version)
        self.send(event, baseline_id=report.amends_id, **fields)

    def send(self, event: Any, **fields: Any) -> None:
        self.models["Sending"].create(
            report=event.report, person_id=event.actor_id, at=event.at, **fields
        )
        self.held[event.batch_id] = event.report

    def alert(self, event: Any, code: str, **values: Any) -> None:
        self.models["Alert"].create(
            key=hashlib.sha256(f"event {event.pk}".encode()).hexdigest(),
            code=code,
            values={"batch": event.batch_id, "version": event.report.version, **values},
            batch_id=event.batch_id,
        )


def fill_sendings(apps: Any, schema_editor: Any) -> None:
    Upgrade(apps).run()


def fill_numbers_and_files(apps: Any, schema_editor: Any) -> None:
    """Let new files be compared with the batches that are there."""
    batches = apps.get_model("scans", "Batch").objects.exclude(state="importing")
    files = apps.get_model("scans", "ImportedFile")
    files.objects.bulk_create(
        [files(batch_id=pk, path="") for pk in batches.values_list("pk", flat=True)], 500
    )

    entries = apps.get_model("scans", "Entry").objects.exclude(batch__state="importing")
    rows = entries.order_by("batch", "position").values_list(
        "batch", "flagged", "suggestion", "reading"
    )
    for pk, cheques in groupby(rows.iterator(10_000), itemgetter(0)):
        numbers = [
            int((suggestion or 10**9) if flagged else reading)
            for _, flagged, suggestion, reading in cheques
        ]
        packed = np.array(numbers, "<u4").tobytes()
        apps.get_model("scans", "LikeliestNumbers").objects.create(batch_id=pk, packed=packed)


class Migration(migrations.Migration):
    dependencies = [("scans", "0003_sendings_and_repeats")]

    operations = [migrations.RunPython(fill_sendings), migrations.RunPython(fill_numbers_and_files)]
