from typing import Any

import django.utils.timezone
from django.db import migrations, models


def count_open_cheques(apps: Any, schema_editor: Any) -> None:
    for batch in apps.get_model("scans", "Batch").objects.filter(open_count__gt=0):
        cheques = batch.entries.filter(is_open=True)
        # An unfinished import does not have all its cheques yet, and all that are flagged are open.
        is_whole = batch.state != "importing"
        batch.open_err_count = cheques.filter(status="ERR").count() if is_whole else batch.err_count
        batch.open_ill_count = cheques.filter(status="ILL").count() if is_whole else batch.ill_count
        batch.open_ambiguous_count = (
            cheques.filter(ambiguous=True).count() if is_whole else batch.ambiguous_count
        )
        batch.save()


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0005_drop_export"),
    ]

    operations = [
        migrations.CreateModel(
            name="Press",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answer", models.JSONField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="batch",
            name="open_ambiguous_count",
            field=models.PositiveIntegerField(default=0, verbose_name="ambiguous and open"),
        ),
        migrations.AddField(
            model_name="batch",
            name="open_err_count",
            field=models.PositiveIntegerField(default=0, verbose_name="ERR and open"),
        ),
        migrations.AddField(
            model_name="batch",
            name="open_ill_count",
            field=models.PositiveIntegerField(default=0, verbose_name="ILL and open"),
        ),
        migrations.AlterField(
            model_name="event",
            name="action",
            field=models.CharField(
                choices=[
                    ("uploaded", "Uploaded"),
                    ("details_changed", "Changed the scanner or count"),
                    ("decided", "Decided"),
                    ("accepted_sheet", "Accepted sure suggestions"),
                    ("left_the_rest", "Left the rest as scanned"),
                    ("set_aside_repeats", "Set aside repeats"),
                    ("undone", "Undone"),
                    ("reopened", "Reopened"),
                    ("sent_back", "Sent back"),
                    ("doubted", "Doubted"),
                    ("released", "Released a claim"),
                    ("approved", "Approved"),
                    ("voided", "Voided"),
                    ("amendment_opened", "Opened an amendment"),
                    ("amendment_withdrawn", "Withdrew an amendment"),
                    ("downloaded", "Downloaded the report"),
                    ("exported", "Exported the report"),
                    ("receipt_doubted", "Said that the bank did not receive it"),
                    ("receipt_affirmed", "Said that the bank has it after all"),
                    ("not_received", "Returned a report to the queue"),
                    ("took_evidence", "Downloaded the evidence"),
                    ("took_changes", "Downloaded the changed lines"),
                    ("took_trail", "Downloaded the audit trail"),
                    ("passed_over", "Passed over a copy of a file"),
                    ("dealt_with", "Dealt with an alert"),
                    ("refused", "Was refused"),
                    ("signed_in", "Signed in"),
                    ("signed_out", "Signed out"),
                    ("sign_in_failed", "Failed to sign in"),
                    ("staff_added", "Added staff"),
                    ("staff_changed", "Changed staff"),
                    ("password_set", "Set a password"),
                    ("rules_changed", "Changed the rules"),
                    ("register_changed", "Changed the register"),
                    ("backed_up", "Made a backup"),
                ],
                max_length=20,
                verbose_name="action",
            ),
        ),
        migrations.RunPython(count_open_cheques),
    ]
