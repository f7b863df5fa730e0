from django.db import migrations


class Migration(migrations.Migration):
    """Apart from the step before, as PostgreSQL changes no table whose rows have just changed."""

    dependencies = [("scans", "0004_fill_sendings")]

    operations = [migrations.DeleteModel(name="Export")]
