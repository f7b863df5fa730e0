import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0010_fill_scanners_and_days"),
    ]

    operations = [
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issuer", models.TextField()),
                ("subject", models.CharField(max_length=255)),
                ("username", models.CharField(blank=True, max_length=150)),
                ("full_name", models.CharField(blank=True, max_length=150)),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("reviewer", "Reviewer"),
                            ("approver", "Approver"),
                            ("auditor", "Auditor"),
                            ("admin", "Administrator"),
                        ],
                        max_length=10,
                    ),
                ),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="SecondFactor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "throttling_failure_timestamp",
                    models.DateTimeField(
                        blank=True,
                        default=None,
                        help_text="A timestamp of the last failed verification attempt. Null if last attempt succeeded.",
                        null=True,
                    ),
                ),
                (
                    "throttling_failure_count",
                    models.PositiveIntegerField(
                        default=0, help_text="Number of successive failed attempts."
                    ),
                ),
                ("key", models.CharField(max_length=40)),
                ("last_step", models.BigIntegerField(default=-1)),
                ("recovery_hashes", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveIndex(
            model_name="decision",
            name="decision_by_number",
        ),
        migrations.RemoveIndex(
            model_name="entry",
            name="entry_by_reading",
        ),
        migrations.AddField(
            model_name="desk",
            name="passwords_off",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="desk",
            name="second_factor_required",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="person",
            name="full_name",
            field=models.CharField(
                blank=True, default="", max_length=150, verbose_name="full name"
            ),
        ),
        migrations.AddField(
            model_name="person",
            name="must_change_password",
            field=models.BooleanField(default=False),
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
                    ("factor_set_up", "Set up a second factor"),
                    ("factor_removed", "Removed a second factor"),
                    ("sign_on_linked", "Linked a sign-on"),
                    ("sign_on_unlinked", "Unlinked a sign-on"),
                    ("sign_on_dismissed", "Dismissed an unknown sign-on"),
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
        migrations.RemoveField(model_name="press", name="answer"),
        migrations.AddField(
            model_name="press",
            name="answer",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["number"], name="decision_by_number", opclasses=["varchar_pattern_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["reading"], name="entry_by_reading", opclasses=["varchar_pattern_ops"]
            ),
        ),
        migrations.AddField(
            model_name="identity",
            name="person",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="identities",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="secondfactor",
            name="user",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="second_factor",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(
                fields=("issuer", "subject"), name="one_account_per_subject"
            ),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(
                fields=("issuer", "person"), name="one_subject_per_account"
            ),
        ),
    ]
