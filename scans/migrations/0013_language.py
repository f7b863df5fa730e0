from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0012_forget_typed_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="person",
            name="language",
            field=models.CharField(blank=True, default="", max_length=15),
        ),
    ]
