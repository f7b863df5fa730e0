"""All that a new desk needs, in one step. An older desk takes the steps that this replaces."""

import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    replaces = [
        ("scans", "0001_initial"),
        ("scans", "0002_events_as_data"),
        ("scans", "0003_sendings_and_repeats"),
        ("scans", "0004_fill_sendings"),
        ("scans", "0005_drop_export"),
        ("scans", "0006_presses_and_open_counts"),
        ("scans", "0007_history_and_threshold"),
        ("scans", "0008_fill_history"),
        ("scans", "0009_scanners_and_days"),
        ("scans", "0010_fill_scanners_and_days"),
        ("scans", "0011_sign_in"),
        ("scans", "0012_forget_typed_names"),
        ("scans", "0013_language"),
        ("scans", "0014_drop_presses"),
    ]

    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Person",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "full_name",
                    models.CharField(
                        blank=True, default="", max_length=150, verbose_name="full name"
                    ),
                ),
                (
                    "role",
                    models.CharField(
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
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Untick for a leaver: their sessions end and their name stays on their work.",
                        verbose_name="active",
                    ),
                ),
                ("language", models.CharField(blank=True, default="", max_length=15)),
                ("must_change_password", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "member of staff",
                "verbose_name_plural": "staff",
                "ordering": ["username"],
            },
        ),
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
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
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
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("issuer", "subject"), name="one_account_per_subject"
                    ),
                    models.UniqueConstraint(
                        fields=("issuer", "person"), name="one_subject_per_account"
                    ),
                ],
            },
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
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="second_factor",
                        to=settings.AUTH_USER_MODEL,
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
        migrations.CreateModel(
            name="Register",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.PositiveIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("complete", models.BooleanField()),
                (
                    "loaded_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("loaded_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("packed", models.BinaryField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RegisterDraft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("complete", models.BooleanField()),
                ("preview", models.JSONField()),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Desk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("four_eyes", models.BooleanField(default=True)),
                ("sure_sheet", models.BooleanField(default=False)),
                ("threshold", models.FloatField(default=0.99)),
                (
                    "register",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.register",
                    ),
                ),
                (
                    "route",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("download", "By download: staff download each report and hand it on"),
                            ("export", "By export: the bank collects what “bankocr export” writes"),
                        ],
                        max_length=10,
                    ),
                ),
                ("count_required", models.BooleanField(default=False)),
                ("cut_off", models.TimeField(null=True)),
                ("working_days", models.CharField(default="12345", max_length=7)),
                ("second_factor_required", models.BooleanField(default=False)),
                ("passwords_off", models.BooleanField(default=False)),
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
                (
                    "scanner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="names",
                        to="scans.scanner",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, verbose_name="file name")),
                ("sha256", models.CharField(db_index=True, max_length=64, verbose_name="SHA-256")),
                (
                    "fingerprint",
                    models.CharField(db_index=True, max_length=64, verbose_name="fingerprint"),
                ),
                ("remarks", models.JSONField(default=list, verbose_name="skipped text")),
                (
                    "uploader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="uploader",
                    ),
                ),
                (
                    "uploaded_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="uploaded"
                    ),
                ),
                (
                    "day",
                    models.DateField(
                        db_index=True,
                        default=django.utils.timezone.localdate,
                        verbose_name="working day",
                    ),
                ),
                (
                    "scanner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="scans.scanner",
                        verbose_name="scanner",
                    ),
                ),
                (
                    "approved_scanner_name",
                    models.CharField(
                        blank=True, max_length=80, verbose_name="scanner's name when approved"
                    ),
                ),
                (
                    "counted",
                    models.PositiveIntegerField(
                        blank=True, null=True, verbose_name="cheques counted"
                    ),
                ),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.batch",
                        verbose_name="copy of",
                    ),
                ),
                (
                    "duplicate_reason",
                    models.TextField(blank=True, verbose_name="reason for the copy"),
                ),
                ("reader_version", models.PositiveSmallIntegerField(verbose_name="reader version")),
                ("notices", models.JSONField(default=list, verbose_name="notices")),
                ("rates", models.JSONField(default=dict, verbose_name="fault rates")),
                ("faults", models.JSONField(null=True, verbose_name="faults")),
                ("threshold", models.FloatField(default=0.99, verbose_name="threshold")),
                (
                    "register",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.register",
                    ),
                ),
                (
                    "register_weight",
                    models.FloatField(default=1, verbose_name="weight of the register"),
                ),
                ("four_eyes", models.BooleanField(default=True, verbose_name="four eyes")),
                (
                    "state",
                    models.CharField(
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
                (
                    "reason",
                    models.TextField(
                        blank=True,
                        help_text="Why it is void, or being amended.",
                        verbose_name="reason",
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=0, verbose_name="revision")),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=0, help_text="Of its latest report.", verbose_name="version"
                    ),
                ),
                (
                    "fetched_version",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="The last whose lines the bank holds.",
                        verbose_name="version sent",
                    ),
                ),
                ("entry_count", models.PositiveIntegerField(verbose_name="cheques")),
                ("imported_count", models.PositiveIntegerField(default=0)),
                ("flagged_count", models.PositiveIntegerField(default=0, verbose_name="flagged")),
                ("err_count", models.PositiveIntegerField(default=0, verbose_name="ERR")),
                ("ill_count", models.PositiveIntegerField(default=0, verbose_name="ILL")),
                (
                    "ambiguous_count",
                    models.PositiveIntegerField(default=0, verbose_name="ambiguous"),
                ),
                ("open_count", models.PositiveIntegerField(default=0, verbose_name="open")),
                (
                    "paper_count",
                    models.PositiveIntegerField(default=0, verbose_name="need the paper"),
                ),
                (
                    "open_err_count",
                    models.PositiveIntegerField(default=0, verbose_name="ERR and open"),
                ),
                (
                    "open_ill_count",
                    models.PositiveIntegerField(default=0, verbose_name="ILL and open"),
                ),
                (
                    "open_ambiguous_count",
                    models.PositiveIntegerField(default=0, verbose_name="ambiguous and open"),
                ),
                ("decided_count", models.PositiveIntegerField(default=0, verbose_name="decided")),
                ("valid_count", models.PositiveIntegerField(default=0, verbose_name="valid")),
                ("invalid_count", models.PositiveIntegerField(default=0, verbose_name="invalid")),
                (
                    "unresolved_count",
                    models.PositiveIntegerField(default=0, verbose_name="unresolved"),
                ),
                (
                    "given_up_count",
                    models.PositiveIntegerField(default=0, verbose_name="unresolved and given up"),
                ),
                (
                    "set_aside_count",
                    models.PositiveIntegerField(default=0, verbose_name="set aside"),
                ),
                (
                    "hands",
                    models.ManyToManyField(
                        related_name="+", to=settings.AUTH_USER_MODEL, verbose_name="worked on by"
                    ),
                ),
            ],
            options={
                "verbose_name": "batch",
                "verbose_name_plural": "batches",
                "indexes": [
                    models.Index(fields=["state", "id"], name="batch_by_state"),
                    models.Index(fields=["name"], name="batch_by_name"),
                    models.Index(
                        condition=models.Q(("fetched_version__lt", models.F("version"))),
                        fields=["id"],
                        name="batch_unsent",
                    ),
                    models.Index(
                        condition=models.Q(("unresolved_count__gt", models.F("given_up_count"))),
                        fields=["id"],
                        name="batch_unresolved",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="OriginalPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="original_parts",
                        to="scans.batch",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("compressed", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "number"), name="one_of_each_part")
                ],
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
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="files",
                        to="scans.batch",
                    ),
                ),
                ("crc32", models.BigIntegerField(null=True)),
            ],
        ),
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
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.batch",
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_open", models.BooleanField(db_index=True, default=True)),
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
                ("clean", models.BinaryField(default=b"")),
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
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="repeats",
                        to="scans.batch",
                    ),
                ),
                (
                    "twin_batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.batch",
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
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="scans.batch",
                        verbose_name="batch",
                    ),
                ),
                ("version", models.PositiveIntegerField(verbose_name="version")),
                ("sha256", models.CharField(db_index=True, max_length=64, verbose_name="SHA-256")),
                (
                    "approver",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="approver",
                    ),
                ),
                (
                    "approved_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="approved"
                    ),
                ),
                ("four_eyes", models.BooleanField(verbose_name="four eyes")),
                (
                    "count_explanation",
                    models.TextField(blank=True, verbose_name="why the count differs"),
                ),
                (
                    "amendment_reason",
                    models.TextField(blank=True, verbose_name="reason for the amendment"),
                ),
                (
                    "amends",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.report",
                        verbose_name="amends",
                    ),
                ),
                ("content", models.BinaryField()),
            ],
            options={
                "verbose_name": "report",
                "verbose_name_plural": "reports",
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "version"), name="one_per_version")
                ],
            },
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
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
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
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sendings",
                        to="scans.report",
                    ),
                ),
                (
                    "baseline",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.report",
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
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "zip",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sendings",
                        to="scans.zip",
                    ),
                ),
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
                (
                    "doubted_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "confirmed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["receipt"], name="sending_by_receipt")],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="scans.batch",
                        verbose_name="batch",
                    ),
                ),
                ("position", models.PositiveIntegerField(verbose_name="position")),
                ("line", models.PositiveIntegerField(verbose_name="line in the file")),
                ("strokes", models.BinaryField(max_length=9)),
                (
                    "form",
                    models.PositiveSmallIntegerField(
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
                ("reading", models.CharField(max_length=9, verbose_name="reading")),
                (
                    "status",
                    models.CharField(
                        choices=[("OK", "OK"), ("ERR", "ERR"), ("ILL", "ILL")],
                        max_length=3,
                        verbose_name="status",
                    ),
                ),
                ("flagged", models.BooleanField(verbose_name="flagged")),
                ("ambiguous", models.BooleanField(verbose_name="ambiguous")),
                (
                    "suggestion",
                    models.CharField(blank=True, max_length=9, verbose_name="suggestion"),
                ),
                ("confidence", models.FloatField(null=True, verbose_name="chance")),
                ("ranking", models.JSONField(null=True, verbose_name="ranking")),
                ("is_open", models.BooleanField(verbose_name="open")),
                ("doubted", models.BooleanField(db_default=False, verbose_name="doubted")),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="claimed by",
                    ),
                ),
                ("claimed_at", models.DateTimeField(null=True, verbose_name="claimed")),
            ],
            options={
                "verbose_name": "cheque",
                "verbose_name_plural": "cheques",
                "indexes": [
                    models.Index(
                        fields=["reading"],
                        name="entry_by_reading",
                        opclasses=["varchar_pattern_ops"],
                    ),
                    models.Index(
                        condition=models.Q(("claimed_by__isnull", False)),
                        fields=["claimed_by"],
                        name="entry_claimed",
                    ),
                    models.Index(
                        condition=models.Q(("is_open", True)),
                        fields=["batch", "position"],
                        name="entry_open",
                    ),
                    models.Index(
                        condition=models.Q(("status", "ERR")),
                        fields=["batch", "position"],
                        name="entry_err",
                    ),
                    models.Index(
                        condition=models.Q(("status", "ILL")),
                        fields=["batch", "position"],
                        name="entry_ill",
                    ),
                    models.Index(
                        condition=models.Q(("ambiguous", True)),
                        fields=["batch", "position"],
                        name="entry_ambiguous",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "position"), name="one_per_place")
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="when"
                    ),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="who",
                    ),
                ),
                (
                    "action",
                    models.CharField(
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
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="scans.batch",
                        verbose_name="batch",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.entry",
                        verbose_name="cheque",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="scans.report",
                        verbose_name="report",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="about",
                    ),
                ),
                ("data", models.JSONField(default=dict, verbose_name="data")),
                ("comment", models.TextField(blank=True, verbose_name="comment")),
                ("detail", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
                "indexes": [
                    models.Index(fields=["batch", "action"], name="event_by_batch"),
                    models.Index(fields=["action", "id"], name="event_by_action"),
                    models.Index(
                        condition=models.Q(
                            ("comment__gt", ""), ("detail__gt", ""), _connector="OR"
                        ),
                        fields=["id"],
                        name="event_with_words",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="scans.entry",
                        verbose_name="cheque",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="scans.event",
                        verbose_name="event",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(
                        help_text="Of the first report that can hold it.", verbose_name="version"
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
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
                ("number", models.CharField(blank=True, max_length=9, verbose_name="number")),
                (
                    "basis",
                    models.CharField(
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
                (
                    "probability",
                    models.FloatField(
                        help_text="Of the number, if it was suggested.",
                        null=True,
                        verbose_name="chance",
                    ),
                ),
                (
                    "unlisted",
                    models.BooleanField(null=True, verbose_name="missing from a complete register"),
                ),
                ("note", models.TextField(blank=True, verbose_name="note")),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="person",
                    ),
                ),
                ("at", models.DateTimeField(verbose_name="when")),
                (
                    "twin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.entry",
                        verbose_name="twin",
                    ),
                ),
            ],
            options={
                "verbose_name": "decision",
                "verbose_name_plural": "decisions",
                "indexes": [
                    models.Index(
                        fields=["number"],
                        name="decision_by_number",
                        opclasses=["varchar_pattern_ops"],
                    ),
                    models.Index(fields=["person", "id"], name="decision_by_person"),
                    models.Index(fields=["outcome", "id"], name="decision_by_outcome"),
                    models.Index(
                        condition=models.Q(("note__gt", "")),
                        fields=["id"],
                        name="decision_with_note",
                    ),
                    models.Index(
                        condition=models.Q(("twin__isnull", False)),
                        fields=["twin"],
                        name="decision_by_twin",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("event", "entry"), name="once_per_event")
                ],
            },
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
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cancellations",
                        to="scans.event",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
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
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scans.event",
                    ),
                ),
            ],
        ),
        migrations.AddField(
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
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("decision__isnull", False), ("is_open", False)),
                fields=["batch", "position"],
                name="entry_decided",
            ),
        ),
    ]
