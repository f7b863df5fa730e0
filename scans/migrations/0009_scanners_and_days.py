import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0008_fill_history"),
    ]

    operations = [
        migrations.RenameField("batch", "scanner", "approved_scanner_name"),
        migrations.CreateModel(
            name="GivingUp",
            fields=[
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="giving_up",
                        serialize=False,
                        to="scans.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scanner",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80, verbose_name="name")),
                (
                    "is_expected",
                    models.BooleanField(
                        default=False, verbose_name="a file is expected on working days"
                    ),
                ),
                ("is_retired", models.BooleanField(default=False, verbose_name="retired")),
                (
                    "expected_since",
                    models.DateField(
                        default=django.utils.timezone.localdate, verbose_name="expected since"
                    ),
                ),
            ],
            options={
                "verbose_name": "scanner",
                "verbose_name_plural": "scanners",
                "ordering": [django.db.models.functions.text.Lower("name")],
            },
        ),
        migrations.CreateModel(
            name="ScannerName",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(unique=True)),
                ("name", models.CharField(max_length=80)),
            ],
        ),
        migrations.AddField(
            model_name="importedfile",
            name="crc32",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="batch",
            name="day",
            field=models.DateField(
                db_index=True, default=django.utils.timezone.localdate, verbose_name="working day"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="given_up_count",
            field=models.PositiveIntegerField(default=0, verbose_name="unresolved and given up"),
        ),
        migrations.AddField(
            model_name="batch",
            name="invalid_count",
            field=models.PositiveIntegerField(default=0, verbose_name="invalid"),
        ),
        migrations.AddField(
            model_name="batch",
            name="set_aside_count",
            field=models.PositiveIntegerField(default=0, verbose_name="set aside"),
        ),
        migrations.AddField(
            model_name="batch",
            name="unresolved_count",
            field=models.PositiveIntegerField(default=0, verbose_name="unresolved"),
        ),
        migrations.AddField(
            model_name="batch",
            name="valid_count",
            field=models.PositiveIntegerField(default=0, verbose_name="valid"),
        ),
        migrations.AddField(
            model_name="desk",
            name="count_required",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="desk",
            name="cut_off",
            field=models.TimeField(null=True),
        ),
        migrations.AddField(
            model_name="desk",
            name="working_days",
            field=models.CharField(default="12345", max_length=7),
        ),
        migrations.AlterField(
            model_name="batch",
            name="approved_scanner_name",
            field=models.CharField(
                blank=True, max_length=80, verbose_name="scanner's name when approved"
            ),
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
                    ("reopened_unresolved", "Reopened the unresolved cheques"),
                    ("gave_up", "Gave up on an unresolved cheque"),
                    ("put_back", "Put a cheque back on the unresolved list"),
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
                    ("took_batch_list", "Downloaded the list of batches"),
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
                    ("scanner_added", "Added a scanner"),
                    ("scanner_changed", "Changed a scanner"),
                    ("scanners_merged", "Merged two scanners"),
                    ("register_changed", "Changed the register"),
                    ("backed_up", "Made a backup"),
                ],
                max_length=20,
                verbose_name="action",
            ),
        ),
        migrations.AlterField(
            model_name="report",
            name="sha256",
            field=models.CharField(db_index=True, max_length=64, verbose_name="SHA-256"),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(fields=["name"], name="batch_by_name"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["outcome", "id"], name="decision_by_outcome"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("note__gt", "")), fields=["id"], name="decision_with_note"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["action", "id"], name="event_by_action"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("comment__gt", ""), ("detail__gt", ""), _connector="OR"),
                fields=["id"],
                name="event_with_words",
            ),
        ),
        migrations.AddField(
            model_name="givingup",
            name="event",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.event",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="scanner",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="batches",
                to="scans.scanner",
                verbose_name="scanner",
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(
                condition=models.Q(("fetched_version__lt", models.F("version"))),
                fields=["id"],
                name="batch_unsent",
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(
                condition=models.Q(("unresolved_count__gt", models.F("given_up_count"))),
                fields=["id"],
                name="batch_unresolved",
            ),
        ),
        migrations.AddField(
            model_name="scannername",
            name="scanner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="names",
                to="scans.scanner",
            ),
        ),
    ]
