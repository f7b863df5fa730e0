"""Events get data and a comment. Those of release 1 keep their text, in `detail`."""

import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

# Only labels change here, so the database is left alone.
LABELS = [
    migrations.AlterModelOptions(
        name="batch",
        options={"verbose_name": "batch", "verbose_name_plural": "batches"},
    ),
    migrations.AlterModelOptions(
        name="decision",
        options={"verbose_name": "decision", "verbose_name_plural": "decisions"},
    ),
    migrations.AlterModelOptions(
        name="entry",
        options={"verbose_name": "cheque", "verbose_name_plural": "cheques"},
    ),
    migrations.AlterModelOptions(
        name="event",
        options={"verbose_name": "event", "verbose_name_plural": "events"},
    ),
    migrations.AlterModelOptions(
        name="report",
        options={"verbose_name": "report", "verbose_name_plural": "reports"},
    ),
    migrations.AlterField(
        model_name="batch",
        name="ambiguous_count",
        field=models.PositiveIntegerField(default=0, verbose_name="ambiguous"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="decided_count",
        field=models.PositiveIntegerField(default=0, verbose_name="decided"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="duplicate_of",
        field=models.ForeignKey(
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to="scans.batch",
            verbose_name="copy of",
        ),
    ),
    migrations.AlterField(
        model_name="batch",
        name="duplicate_reason",
        field=models.TextField(blank=True, verbose_name="reason for the copy"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="entry_count",
        field=models.PositiveIntegerField(verbose_name="cheques"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="err_count",
        field=models.PositiveIntegerField(default=0, verbose_name="ERR"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="fetched_version",
        field=models.PositiveIntegerField(
            default=0,
            help_text="The last that was sent to the bank.",
            verbose_name="version sent",
        ),
    ),
    migrations.AlterField(
        model_name="batch",
        name="fingerprint",
        field=models.CharField(db_index=True, max_length=64, verbose_name="fingerprint"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="flagged_count",
        field=models.PositiveIntegerField(default=0, verbose_name="flagged"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="four_eyes",
        field=models.BooleanField(default=True, verbose_name="four eyes"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="hands",
        field=models.ManyToManyField(
            related_name="+", to=settings.AUTH_USER_MODEL, verbose_name="worked on by"
        ),
    ),
    migrations.AlterField(
        model_name="batch",
        name="ill_count",
        field=models.PositiveIntegerField(default=0, verbose_name="ILL"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="notices",
        field=models.JSONField(default=list, verbose_name="notices"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="rates",
        field=models.JSONField(default=dict, verbose_name="fault rates"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="reader_version",
        field=models.PositiveSmallIntegerField(verbose_name="reader version"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="reason",
        field=models.TextField(
            blank=True, help_text="Why it is void, or being amended.", verbose_name="reason"
        ),
    ),
    migrations.AlterField(
        model_name="batch",
        name="register_weight",
        field=models.FloatField(default=1, verbose_name="weight of the register"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="remarks",
        field=models.JSONField(default=list, verbose_name="skipped text"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="revision",
        field=models.PositiveIntegerField(default=0, verbose_name="revision"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="scanner",
        field=models.CharField(blank=True, max_length=80, verbose_name="scanner"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="state",
        field=models.CharField(
            choices=[
                ("importing", "Importing"),
                ("review", "In review"),
                ("ready", "Awaiting approval"),
                ("approved", "Approved"),
                ("void", "Void"),
            ],
            default="importing",
            max_length=10,
            verbose_name="state",
        ),
    ),
    migrations.AlterField(
        model_name="batch",
        name="uploaded_at",
        field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="uploaded"),
    ),
    migrations.AlterField(
        model_name="batch",
        name="uploader",
        field=models.ForeignKey(
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="uploader",
        ),
    ),
    migrations.AlterField(
        model_name="batch",
        name="version",
        field=models.PositiveIntegerField(
            default=0, help_text="Of its latest report.", verbose_name="version"
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="basis",
        field=models.CharField(
            blank=True,
            choices=[
                ("paper", "checked on paper"),
                ("suggestion", "taken on suggestion"),
                ("scan", "without the paper"),
            ],
            max_length=10,
            verbose_name="basis",
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="entry",
        field=models.ForeignKey(
            on_delete=django.db.models.deletion.PROTECT,
            related_name="decisions",
            to="scans.entry",
            verbose_name="cheque",
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="event",
        field=models.ForeignKey(
            db_index=False,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="decisions",
            to="scans.event",
            verbose_name="event",
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="note",
        field=models.TextField(blank=True, verbose_name="note"),
    ),
    migrations.AlterField(
        model_name="decision",
        name="number",
        field=models.CharField(blank=True, max_length=9, verbose_name="number"),
    ),
    migrations.AlterField(
        model_name="decision",
        name="outcome",
        field=models.CharField(
            choices=[
                ("corrected", "Corrected or confirmed"),
                ("invalid", "Invalid on the cheque"),
                ("unresolved", "Left unresolved"),
                ("reopened", "Reopened"),
            ],
            max_length=10,
            verbose_name="outcome",
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="person",
        field=models.ForeignKey(
            db_index=False,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="person",
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="probability",
        field=models.FloatField(
            help_text="Of the number, if it was suggested.", null=True, verbose_name="chance"
        ),
    ),
    migrations.AlterField(
        model_name="decision",
        name="version",
        field=models.PositiveIntegerField(
            help_text="Of the first report that can hold it.", verbose_name="version"
        ),
    ),
    migrations.AlterField(
        model_name="entry",
        name="ambiguous",
        field=models.BooleanField(verbose_name="ambiguous"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="batch",
        field=models.ForeignKey(
            db_index=False,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="entries",
            to="scans.batch",
            verbose_name="batch",
        ),
    ),
    migrations.AlterField(
        model_name="entry",
        name="claimed_at",
        field=models.DateTimeField(null=True, verbose_name="claimed"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="claimed_by",
        field=models.ForeignKey(
            db_index=False,
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="claimed by",
        ),
    ),
    migrations.AlterField(
        model_name="entry",
        name="confidence",
        field=models.FloatField(null=True, verbose_name="chance"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="decision",
        field=models.ForeignKey(
            db_index=False,
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to="scans.decision",
            verbose_name="decision",
        ),
    ),
    migrations.AlterField(
        model_name="entry",
        name="doubted",
        field=models.BooleanField(db_default=False, verbose_name="doubted"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="flagged",
        field=models.BooleanField(verbose_name="flagged"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="form",
        field=models.PositiveSmallIntegerField(
            choices=[
                (0, "The scan fits the grid"),
                (1, "Blank columns were squeezed out"),
                (2, "The scan is blank"),
                (3, "The scan is torn"),
                (4, "The scan is wider than nine digits"),
                (5, "The scan fits no grid"),
            ],
            verbose_name="form",
        ),
    ),
    migrations.AlterField(
        model_name="entry",
        name="line",
        field=models.PositiveIntegerField(verbose_name="line in the file"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="position",
        field=models.PositiveIntegerField(verbose_name="position"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="reading",
        field=models.CharField(max_length=9, verbose_name="reading"),
    ),
    migrations.AlterField(
        model_name="entry",
        name="status",
        field=models.CharField(
            choices=[("OK", "OK"), ("ERR", "ERR"), ("ILL", "ILL")],
            max_length=3,
            verbose_name="status",
        ),
    ),
    migrations.AlterField(
        model_name="entry",
        name="suggestion",
        field=models.CharField(blank=True, max_length=9, verbose_name="suggestion"),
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
                ("took_evidence", "Downloaded the evidence"),
                ("took_changes", "Downloaded the changed lines"),
                ("took_trail", "Downloaded the audit trail"),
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
    migrations.AlterField(
        model_name="event",
        name="actor",
        field=models.ForeignKey(
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="who",
        ),
    ),
    migrations.AlterField(
        model_name="event",
        name="batch",
        field=models.ForeignKey(
            db_index=False,
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="events",
            to="scans.batch",
            verbose_name="batch",
        ),
    ),
    migrations.AlterField(
        model_name="event",
        name="entry",
        field=models.ForeignKey(
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to="scans.entry",
            verbose_name="cheque",
        ),
    ),
    migrations.AlterField(
        model_name="event",
        name="report",
        field=models.ForeignKey(
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="events",
            to="scans.report",
            verbose_name="report",
        ),
    ),
    migrations.AlterField(
        model_name="event",
        name="subject",
        field=models.ForeignKey(
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="about",
        ),
    ),
    migrations.AlterField(
        model_name="person",
        name="role",
        field=models.CharField(
            choices=[
                ("reviewer", "Reviewer"),
                ("approver", "Approver"),
                ("auditor", "Auditor"),
                ("admin", "Administrator"),
            ],
            default="reviewer",
            max_length=10,
            verbose_name="role",
        ),
    ),
    migrations.AlterField(
        model_name="person",
        name="username",
        field=models.CharField(
            max_length=150,
            unique=True,
            validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
            verbose_name="username",
        ),
    ),
    migrations.AlterField(
        model_name="report",
        name="amendment_reason",
        field=models.TextField(blank=True, verbose_name="reason for the amendment"),
    ),
    migrations.AlterField(
        model_name="report",
        name="amends",
        field=models.ForeignKey(
            null=True,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to="scans.report",
            verbose_name="amends",
        ),
    ),
    migrations.AlterField(
        model_name="report",
        name="approved_at",
        field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="approved"),
    ),
    migrations.AlterField(
        model_name="report",
        name="approver",
        field=models.ForeignKey(
            on_delete=django.db.models.deletion.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="approver",
        ),
    ),
    migrations.AlterField(
        model_name="report",
        name="batch",
        field=models.ForeignKey(
            db_index=False,
            on_delete=django.db.models.deletion.PROTECT,
            related_name="reports",
            to="scans.batch",
            verbose_name="batch",
        ),
    ),
    migrations.AlterField(
        model_name="report",
        name="count_explanation",
        field=models.TextField(blank=True, verbose_name="why the count differs"),
    ),
    migrations.AlterField(
        model_name="report",
        name="four_eyes",
        field=models.BooleanField(verbose_name="four eyes"),
    ),
    migrations.AlterField(
        model_name="report",
        name="version",
        field=models.PositiveIntegerField(verbose_name="version"),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("scans", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="event",
            name="comment",
            field=models.TextField(blank=True, verbose_name="comment"),
        ),
        migrations.AddField(
            model_name="event",
            name="data",
            field=models.JSONField(default=dict, verbose_name="data"),
        ),
        migrations.SeparateDatabaseAndState(state_operations=LABELS),
    ]
