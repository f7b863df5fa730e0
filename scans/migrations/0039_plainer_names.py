"""Only the code's names change. Each table and column keeps its own."""

from django.conf import settings
from django.db import migrations, models

IN_THE_CODE = [
    migrations.RenameField("batch", "hands", "worked_on_by"),
    migrations.AlterField(
        "batch",
        "worked_on_by",
        models.ManyToManyField(
            db_table="scans_batch_hands",
            related_name="+",
            to=settings.AUTH_USER_MODEL,
            verbose_name="worked on by",
        ),
    ),
    migrations.RenameField("batch", "sure_doubt", "expected_wrong"),
    migrations.AlterField(
        "batch",
        "expected_wrong",
        models.FloatField(db_column="sure_doubt", default=0, editable=False),
    ),
    migrations.RenameField("sending", "doubt", "why_not_received"),
    migrations.AlterField(
        "sending", "why_not_received", models.TextField(blank=True, db_column="doubt")
    ),
    migrations.RenameField("sending", "doubted_by", "said_not_received_by"),
    migrations.AlterField(
        "sending",
        "said_not_received_by",
        models.ForeignKey(
            db_column="doubted_by_id",
            db_index=False,
            null=True,
            on_delete=models.PROTECT,
            related_name="+",
            to=settings.AUTH_USER_MODEL,
        ),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("scans", "0038_runs_of_erasing")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=IN_THE_CODE)]
