"""Keep PostgreSQL from planning a query as if a table of thousands of rows had only a few.

Such a plan reads one table in full for each row of another, however the join is written.
PostgreSQL's own statistics can be a minute behind, and never include what the running transaction
has written. So the desk runs ANALYZE itself on the tables that grow quickly.
"""

from django.db import connection

from scans.models import Batch, Cancellation, Decision, Entry, Event, GivingUp

TABLES = [model._meta.db_table for model in (Batch, Cancellation, Decision, Entry, Event, GivingUp)]
# With fewer rows than this, even a bad plan is quick.
MANY_ROWS = 1000
# This query finds the tables that have grown by over a quarter since they were analysed, in rows or
# in disk pages. Pages alone can hide the growth, because new rows fill the space of deleted rows.
# `reltuples` and `relpages` are the rows and the pages at the last analysis. `reltuples` is -1 if a
# table was never analysed.
OUTGROWN_TABLES_SQL = """
    SELECT relname FROM pg_class WHERE oid = ANY(%(tables)s::regclass[]) AND (
        %(rows_written)s > greatest(reltuples, 0) * 0.25
        OR pg_relation_size(oid) / current_setting('block_size')::int
            > CASE WHEN reltuples > 0 THEN relpages * 1.25 ELSE 0 END
    )
"""


def renew(rows_written: int = 0) -> None:
    """Analyse the tables that have outgrown their statistics, or all if many rows are new."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        if rows_written >= MANY_ROWS:
            tables = TABLES
        else:
            cursor.execute(OUTGROWN_TABLES_SQL, {"tables": TABLES, "rows_written": rows_written})
            tables = [table for [table] in cursor.fetchall()]
        if tables:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
