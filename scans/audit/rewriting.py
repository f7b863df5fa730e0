"""Writing the database anew, as a row that was deleted stays in its bytes until then."""

import time

from django.apps import apps
from django.db import connection
from django.db.backends.utils import CursorWrapper

from scans.common.errors import Refused

LONGEST_WAIT = 30  # Seconds.


def rewrite_database() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchone()[0]:
                raise Refused("erased_rows_in_use")
            return
        _wait_for_older_transactions(cursor)
        for model in apps.get_models():
            cursor.execute(f"VACUUM (FULL, ANALYZE) {model._meta.db_table}")
        cursor.execute("VACUUM FULL pg_statistic")  # It had samples of each column.


def _wait_for_older_transactions(cursor: CursorWrapper) -> None:
    """PostgreSQL would copy the deleted rows for them, even if they are in another database."""
    cursor.execute("SELECT pg_current_xact_id()::text")
    [now] = cursor.fetchone()
    for _ in range(LONGEST_WAIT):
        cursor.execute("SELECT pg_snapshot_xmin(pg_current_snapshot()) > %s::xid8", [now])
        if cursor.fetchone()[0]:
            return
        time.sleep(1)
    raise Refused("erased_rows_in_use")
