"""Release 1 kept what was typed at a failed sign-in, which may be a password or an account."""

from typing import Any

from django.db import migrations


def forget(apps: Any, schema_editor: Any) -> None:
    staff = apps.get_model("scans", "Person").objects.values("username")
    attempts = apps.get_model("axes", "AccessAttempt").objects
    attempts.exclude(username__in=staff).delete()
    attempts.update(get_data="", post_data="")


class Migration(migrations.Migration):
    dependencies = [("axes", "0010_accessattemptexpiration"), ("scans", "0011_sign_in")]

    operations = [migrations.RunPython(forget, migrations.RunPython.noop)]
