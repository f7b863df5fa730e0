"""Writes the database anew, because a deleted row stays in the database's files until then.

The desk stays in use meanwhile. SQLite with a write-ahead log is vacuumed into a clean copy, which
is then written back over the live database, and the log is emptied. On PostgreSQL each table gets a
`VACUUM FULL`, once no transaction can still see the deleted rows.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import connection

from scans.common.errors import Refused
from scans.lib import files

LONGEST_WAIT_SECONDS = 60
LONGEST_WAIT_FOR_A_COPY_SECONDS = 10 * LONGEST_WAIT_SECONDS
PAUSE_SECONDS = 0.25
# PostgreSQL keeps sample values of each column in this table, so it is rewritten too.
STATISTICS_TABLE = "pg_statistic"


def rewrite_database() -> None:
    if connection.vendor == "postgresql":
        _rewrite_postgresql()
    elif _run_sql("PRAGMA journal_mode") == "wal":
        with connection.wrap_database_errors:
            _rewrite_sqlite_with_log()
    else:
        _run_sql("PRAGMA temp_store = FILE")
        _run_sql("VACUUM")


def _run_sql(statement: str, *values: Any) -> Any:
    """Run the statement, and return the first value of its result if it has one."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchone()[0] if cursor.description else None


def _try_until(has_worked: Callable[[], object], seconds: float = LONGEST_WAIT_SECONDS) -> None:
    """Call `has_worked` until it returns true, and refuse if that takes too long."""
    give_up_at = time.monotonic() + seconds
    while not has_worked():
        if time.monotonic() > give_up_at:
            raise Refused("erased_rows_in_use")
        time.sleep(PAUSE_SECONDS)


# SQLite


class _WrittenMeanwhile(Exception):
    """Somebody has saved since the clean copy was made, so the copy is out of date."""


def _rewrite_sqlite_with_log() -> None:
    """Rewrite through a copy on disk, because the desk's SQLite runs a plain VACUUM in memory."""
    live = Path(connection.settings_dict["NAME"])
    try:
        _try_until(lambda: _replace_by_a_clean_copy(live), seconds=LONGEST_WAIT_FOR_A_COPY_SECONDS)
    finally:
        _remove_copy(live)
    _try_until(lambda: _empty_the_log(live))


def _remove_copy(live: Path) -> None:
    copy = files.staging_path(live)
    for path in copy.parent.glob(f"{copy.name}*"):  # The pattern matches the copy's journal too.
        path.unlink()


def _replace_by_a_clean_copy(live: Path) -> bool:
    """Vacuum the database into a copy, and write the copy back over the database.

    Return False, with nothing changed, if somebody has saved since the copy was made.
    """
    _remove_copy(live)
    files.stage(live, b"", mode=0o600)  # This creates the copy, empty and private.
    copy = files.staging_path(live)
    with closing(connection.copy()) as second_connection:
        second_connection.ensure_connection()
        writer = second_connection.connection
        # Take the write lock, so that saves wait. Otherwise every copy of a busy desk would be out
        # of date.
        writer.execute("BEGIN IMMEDIATE")
        copied_version = _run_sql("PRAGMA data_version")
        _run_sql("VACUUM INTO %s", str(copy))

        def check_nothing_was_saved(status: int, pages_left: int, page_count: int) -> None:
            # The ROLLBACK below frees the write lock, and writing back the first page takes the
            # lock again. So one check, after that page, is enough.
            is_first_page = pages_left == page_count - 1
            if is_first_page and _run_sql("PRAGMA data_version") != copied_version:
                raise _WrittenMeanwhile

        with closing(sqlite3.connect(copy)) as clean:
            writer.execute("ROLLBACK")  # SQLite copies only into a connection that is idle.
            try:
                clean.backup(writer, pages=1, progress=check_nothing_was_saved)
            except _WrittenMeanwhile:
                return False
    return True


def _empty_the_log(live: Path) -> bool:
    """Try to truncate the write-ahead log, and return whether that worked."""
    # The timeout is 0, because saves would be blocked while this waited for a long read to end.
    with closing(sqlite3.connect(live, timeout=0)) as database:
        _run_sql("PRAGMA wal_checkpoint(PASSIVE)")
        [is_busy, *_] = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


# PostgreSQL


def _rewrite_postgresql() -> None:
    tables = [model._meta.db_table for model in apps.get_models()]
    for table in tables:
        # This plain VACUUM blocks no web page. It renews the sample values in `STATISTICS_TABLE`,
        # and leaves autovacuum no reason to lock the table.
        _run_sql(f"VACUUM (ANALYZE, TRUNCATE false) {table}")
    transaction_id = _run_sql("SELECT pg_current_xact_id()::text")
    _try_until(lambda: _have_older_transactions_ended(transaction_id))
    for table in [*tables, STATISTICS_TABLE]:
        _rewrite_table(table)


def _have_older_transactions_ended(transaction_id: object) -> object:
    """Whether every older transaction that makes PostgreSQL keep the deleted rows has ended.

    The query looks first for a writer in any database, and then for a reader in this database.
    """
    return _run_sql(
        """
        SELECT pg_snapshot_xmin(pg_current_snapshot()) > %s::xid8 AND NOT EXISTS (
            SELECT FROM pg_stat_activity
            WHERE datname = current_database() AND usesysid IS NOT NULL
            AND age(backend_xmin) >= age(%s::xid8::xid)
        )
        """,
        transaction_id,
        transaction_id,
    )


def _rewrite_table(table: str) -> None:
    """Run `VACUUM FULL` until the table has a new file.

    The file is checked because PostgreSQL gives only a warning when it skips a table.
    """
    file_of_table = "SELECT pg_relation_filenode(%s::regclass)"
    old_file = _run_sql(file_of_table, table)

    def has_worked() -> bool:
        # A locked table is skipped, because every web page would queue behind a waiting VACUUM.
        _run_sql(f"VACUUM (FULL, SKIP_LOCKED) {table}")
        if _run_sql(file_of_table, table) != old_file:
            return True
        if not _may_rewrite(table):
            raise Refused("not_the_databases_owner")
        return False

    _try_until(has_worked)


def _may_rewrite(table: str) -> object:
    return _run_sql(
        """
        SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE')
        FROM pg_class, pg_database
        WHERE pg_class.oid = %s::regclass AND datname = current_database()
        """,
        table,
    )
