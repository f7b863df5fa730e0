from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("scans", "0026_fill_expected_files")]

    operations = [migrations.RemoveField(model_name="scanner", name="expected_since")]
