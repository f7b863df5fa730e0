from itertools import islice
from typing import Any

from django.db import migrations

from scans.common import chain
from scans.lib.paging import in_pieces


def seal(apps: Any, schema_editor: Any) -> None:
    for kind in "batch", "report", "sending", "receipt", "event":
        rows = apps.get_model("scans", chain.KINDS[kind].model).objects.all()
        keys = in_pieces(rows.exclude(state="importing") if kind == "batch" else rows, "pk")
        while some := [pk for [pk] in islice(keys, 200)]:
            chain.seal(kind, some, apps)


def unseal(apps: Any, schema_editor: Any) -> None:
    apps.get_model("scans", "Link").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("scans", "0023_chain")]

    operations = [migrations.RunPython(seal, unseal)]
