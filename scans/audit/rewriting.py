"""Writing the database anew, as a row that was deleted stays in its bytes until then."""

from django.apps import apps
from django.db import connection

from scans.common.errors import Refused


def rewrite_database() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchone()[0]:
                raise Refused("log_in_use")
            return
        for model in apps.get_models():
            cursor.execute(f"VACUUM (FULL, ANALYZE) {model._meta.db_table}")
        cursor.execute("VACUUM FULL pg_statistic")  # It had samples of each column.
