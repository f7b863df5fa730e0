import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0006_presses_and_open_counts"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="faults",
            field=models.JSONField(null=True, verbose_name="faults"),
        ),
        migrations.AddField(
            model_name="batch",
            name="paper_count",
            field=models.PositiveIntegerField(default=0, verbose_name="need the paper"),
        ),
        migrations.AddField(
            model_name="batch",
            name="threshold",
            field=models.FloatField(default=0.99, verbose_name="threshold"),
        ),
        migrations.AddField(
            model_name="decision",
            name="unlisted",
            field=models.BooleanField(null=True, verbose_name="missing from a complete register"),
        ),
        migrations.AddField(
            model_name="desk",
            name="threshold",
            field=models.FloatField(default=0.99),
        ),
        migrations.AddField(
            model_name="entry",
            name="ranking",
            field=models.JSONField(null=True, verbose_name="ranking"),
        ),
        migrations.AddField(
            model_name="likeliestnumbers",
            name="clean",
            field=models.BinaryField(default=b""),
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
                ("name", models.CharField(max_length=255)),
                ("complete", models.BooleanField()),
                ("preview", models.JSONField()),
                ("packed", models.BinaryField()),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
    ]
