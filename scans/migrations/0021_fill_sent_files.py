"""Store each sending's file, list the amendments that the bank may lack, and name the desk."""

import hashlib
import uuid
from pathlib import PurePosixPath
from typing import Any

from django.db import migrations
from django.utils.text import slugify

from scans.decoder.report import changes_between
from scans.lib.spreadsheet import csv_lines


def fill_sendings(apps: Any, schema_editor: Any) -> None:
    sendings = apps.get_model("scans", "Sending").objects
    exports = apps.get_model("scans", "Desk").objects.filter(route="export").exists()
    bulky = ("report__content", "baseline__content")
    for sending in sendings.select_related("report__batch", "baseline").defer(*bulky).iterator():
        report = sending.report
        label = slugify(PurePosixPath(report.batch.name).stem)[:40]
        stem = "-".join(filter(None, ("batch", str(report.batch_id), label, f"v{report.version}")))
        sending.file, sending.sha256 = f"{stem}.txt", report.sha256
        if sending.baseline:
            changes = changes_between(bytes(sending.baseline.content), bytes(report.content))
            content = b"".join(csv_lines(("line", "before", "after"), changes))
            sending.file = f"{stem}-amendment-changes.csv"
            sending.sha256 = hashlib.sha256(content).hexdigest()
            # Downloading the whole report used to count too, and then nobody had these lines.
            was_taken = sending.zip_id or report.events.filter(action="took_changes").exists()
            is_known = sending.route == "download" and bool(was_taken)
            sending.handed_on = is_known or sending.receipt == "not_received"
        if exports and sending.route == "export" and sending.receipt == "not_received":
            sending.finished = not is_last(sendings, sending)  # So that its file is taken back.
        sending.save()
    codes = ("export_failed", "export_name_taken", "export_not_collected")
    apps.get_model("scans", "Alert").objects.filter(code__in=codes).update(topic="export")


def is_last(sendings: Any, sending: Any) -> bool:
    return not sendings.filter(report__batch=sending.report.batch_id, pk__gt=sending.pk).exists()


def name_the_desk(apps: Any, schema_editor: Any) -> None:
    """After its first event, so that each of its older backups gets the same name."""
    first = apps.get_model("scans", "Event").objects.order_by("pk").first()
    began = first and first.at.isoformat(timespec="milliseconds")
    identifier = uuid.uuid5(uuid.NAMESPACE_OID, began) if began else uuid.uuid4()
    desks = apps.get_model("scans", "Desk").objects
    desks.update_or_create(pk=1, defaults={"identifier": identifier})


class Migration(migrations.Migration):
    dependencies = [("scans", "0020_one_file_per_sending")]
    operations = [
        migrations.RunPython(fill_sendings, migrations.RunPython.noop),
        migrations.RunPython(name_the_desk, migrations.RunPython.noop),
    ]
