from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0013_language"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Press",
        ),
    ]
