from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("scans", "0016_fill_sure_and_rankings")]
    operations = [migrations.RemoveField(model_name="entry", name="doubted")]
