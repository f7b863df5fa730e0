"""Keep PostgreSQL from planning a query for a few rows where there are thousands.

It would read one table in full for each row of another, however the join is written. Its own
statistics can be a minute behind, and never include what the running transaction has written.
"""

from django.db import connection

from scans.models import Batch, Cancellation, Decision, Entry, Event, GivingUp

TABLES = [each._meta.db_table for each in (Batch, Cancellation, Decision, Entry, Event, GivingUp)]
# Fewer are soon read, even once for each other.
MANY_ROWS = 1000
# Deleted rows leave space, so a table's size alone can hide that its rows have grown by a quarter.
OUTGROWN = """
    SELECT relname FROM pg_class WHERE oid = ANY(%(tables)s::regclass[]) AND (
        %(rows_written)s > greatest(reltuples, 0) * 0.25
        OR pg_relation_size(oid) / current_setting('block_size')::int
            > CASE WHEN reltuples > 0 THEN relpages * 1.25 ELSE 0 END
    )
"""


def renew(rows_written: int = 0) -> None:
    """Analyse the tables that have outgrown their statistics, or all after many rows."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        tables = TABLES
        if rows_written < MANY_ROWS:
            cursor.execute(OUTGROWN, {"tables": TABLES, "rows_written": rows_written})
            tables = [table for [table] in cursor.fetchall()]
        if tables:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
