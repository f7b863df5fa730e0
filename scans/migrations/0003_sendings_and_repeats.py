import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0002_events_as_data"),
    ]

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("path", models.TextField(blank=True)),
                ("code", models.CharField(max_length=40)),
                ("values", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_open", models.BooleanField(db_index=True, default=True)),
            ],
        ),
        migrations.CreateModel(
            name="Cancellation",
            fields=[
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="scans.decision",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="LikeliestNumbers",
            fields=[
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="likeliest",
                        serialize=False,
                        to="scans.batch",
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Repeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first", models.PositiveIntegerField()),
                ("last", models.PositiveIntegerField()),
                ("twin_first", models.PositiveIntegerField()),
                ("twin_last", models.PositiveIntegerField()),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Sending",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "route",
                    models.CharField(
                        choices=[
                            ("download", "By download: staff download each report and hand it on"),
                            ("export", "By export: the bank collects what “bankocr export” writes"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("folder", models.TextField(blank=True)),
                ("finished", models.BooleanField(default=True)),
                (
                    "receipt",
                    models.CharField(
                        choices=[
                            ("assumed", "Assumed"),
                            ("doubted", "Doubted"),
                            ("not_received", "Not Received"),
                        ],
                        default="assumed",
                        max_length=12,
                    ),
                ),
                ("doubt", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Zip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="decision",
            name="twin",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.entry",
                verbose_name="twin",
            ),
        ),
        migrations.AddField(
            model_name="desk",
            name="route",
            field=models.CharField(
                blank=True,
                choices=[
                    ("download", "By download: staff download each report and hand it on"),
                    ("export", "By export: the bank collects what “bankocr export” writes"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="batch",
            name="fetched_version",
            field=models.PositiveIntegerField(
                default=0,
                help_text="The last whose lines the bank holds.",
                verbose_name="version sent",
            ),
        ),
        migrations.AlterField(
            model_name="decision",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("corrected", "Corrected or confirmed"),
                    ("invalid", "Invalid on the cheque"),
                    ("unresolved", "Left unresolved"),
                    ("set_aside", "Set aside"),
                    ("reopened", "Reopened"),
                ],
                max_length=10,
                verbose_name="outcome",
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
                    ("sent_back", "Sent back"),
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
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("twin__isnull", False)),
                fields=["twin"],
                name="decision_by_twin",
            ),
        ),
        migrations.AddField(
            model_name="alert",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.batch",
            ),
        ),
        migrations.AddField(
            model_name="cancellation",
            name="event",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cancellations",
                to="scans.event",
            ),
        ),
        migrations.AddField(
            model_name="importedfile",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="files", to="scans.batch"
            ),
        ),
        migrations.AddField(
            model_name="repeat",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="repeats",
                to="scans.batch",
            ),
        ),
        migrations.AddField(
            model_name="repeat",
            name="twin_batch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.batch",
            ),
        ),
        migrations.AddField(
            model_name="sending",
            name="baseline",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.report",
            ),
        ),
        migrations.AddField(
            model_name="sending",
            name="confirmed_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="sending",
            name="doubted_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="sending",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="sending",
            name="report",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="sendings",
                to="scans.report",
            ),
        ),
        migrations.AddField(
            model_name="zip",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="sending",
            name="zip",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="sendings",
                to="scans.zip",
            ),
        ),
        migrations.AddIndex(
            model_name="sending",
            index=models.Index(fields=["receipt"], name="sending_by_receipt"),
        ),
    ]
