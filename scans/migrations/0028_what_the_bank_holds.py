import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

STATES = (
    *("delivering", "to_hand_on", "at_bank", "doubted", "doubted_in_folder"),
    *("to_take_back", "not_received", "replaced"),
)
COUNTERS = {
    "sent_count": "lines that the bank holds",
    "due_count": "lines to send",
    "differing_count": "lines that differ at the bank",
    "open_rejection_count": "rejected and not settled",
}
PROTECT = django.db.models.deletion.PROTECT


class Migration(migrations.Migration):
    dependencies = [("scans", "0027_drop_expected_since")]

    operations = [
        migrations.AddField("link", "format", models.PositiveSmallIntegerField(default=1)),
        *(
            migrations.AddField(
                "batch", name, models.PositiveIntegerField(default=0, verbose_name=label)
            )
            for name, label in COUNTERS.items()
        ),
        migrations.AddField("desk", "restored_from", models.DateTimeField(null=True)),
        migrations.AddField("desk", "server_id", models.BigIntegerField(null=True)),
        migrations.AddField("forgottenfile", "was_received", models.BooleanField(default=True)),
        migrations.AddField("forgottenfile", "content", models.BinaryField(default=b"")),
        migrations.AddField(
            "sending",
            "state",
            models.CharField(
                choices=[(state, state.replace("_", " ").title()) for state in STATES],
                db_index=True,
                default="at_bank",
                max_length=20,
            ),
        ),
        migrations.AddField(
            "sending",
            "vouched_by",
            models.ForeignKey(
                settings.AUTH_USER_MODEL, PROTECT, db_index=False, null=True, related_name="+"
            ),
        ),
        migrations.AddField(
            "rejection",
            "sending",
            models.ForeignKey("scans.sending", PROTECT, null=True, related_name="rejections"),
        ),
        migrations.AddField(
            "rejection",
            "returned",
            models.ForeignKey("scans.event", PROTECT, db_index=False, null=True, related_name="+"),
        ),
        migrations.CreateModel(
            "SentLine",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sending",
                    models.ForeignKey(
                        "scans.sending", PROTECT, db_index=False, related_name="lines"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("before", models.CharField(max_length=13)),
                ("after", models.CharField(max_length=13)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("sending", "position"), name="once_per_file")
                ]
            },
        ),
    ]
