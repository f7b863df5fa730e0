"""Store each sending's file, list the amendments that the bank may lack, and name the desk."""

import csv
import hashlib
import io
import re
import uuid
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from django.db import migrations
from django.utils.text import slugify

FORMULA = re.compile(r'[\s"]*[=+\-@]')
FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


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
            content = changed_lines(bytes(sending.baseline.content), bytes(report.content))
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


def changed_lines(before: bytes, after: bytes) -> bytes:
    """An amendment's file as release 3 wrote it. Its hash is sealed, so this must never change."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_ALL)
    writer.writerow(("line", "before", "after"))
    pairs = zip_longest(io.BytesIO(before), io.BytesIO(after), fillvalue=b"")
    for position, (old, new) in enumerate(pairs, 1):
        if old != new:
            writer.writerow((position, cell_of(old), cell_of(new)))
    return table.getvalue().encode("utf-8-sig")


def cell_of(line: bytes) -> str:
    """A spreadsheet must take no part of it for a formula."""
    text = line.decode(errors="replace").removesuffix("\n")
    cell = "'" if text.startswith(("\t", "\r")) else ""
    for part in re.split("(?<=[;\t\r\n])", text):
        is_formula = FORMULA.match(part.translate(FULL_WIDTH_TO_ASCII))
        cell += f"'{part}" if is_formula else part
    return cell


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
