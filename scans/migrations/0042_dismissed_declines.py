from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0041_corrections_and_counters"),
    ]

    operations = [
        migrations.AddField(
            model_name="person",
            name="last_decline_seen",
            field=models.PositiveBigIntegerField(db_default=0, default=0, editable=False),
        ),
    ]
