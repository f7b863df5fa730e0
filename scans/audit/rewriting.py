"""Writing the database anew, as a row that was deleted stays in its bytes until then."""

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

LONGEST_WAIT = 60  # Seconds.
PAUSE = 0.25
STATISTICS = "pg_statistic"  # It has samples of each column.


def rewrite_database() -> None:
    if connection.vendor == "postgresql":
        _rewrite_postgresql()
    elif _ask("PRAGMA journal_mode") == "wal":
        with connection.wrap_database_errors:
            _rewrite_sqlite_with_log()
    else:
        _ask("PRAGMA temp_store = FILE")
        _ask("VACUUM")


def _ask(statement: str, *values: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchone()[0] if cursor.description else None


def _try_until(has_worked: Callable[[], object], seconds: float = LONGEST_WAIT) -> None:
    give_up_at = time.monotonic() + seconds
    while not has_worked():
        if time.monotonic() > give_up_at:
            raise Refused("erased_rows_in_use")
        time.sleep(PAUSE)


# SQLite


class _WrittenMeanwhile(Exception):
    pass


def _rewrite_sqlite_with_log() -> None:
    """The desk's own SQLite would hold all of a plain VACUUM in memory."""
    live = Path(connection.settings_dict["NAME"])
    try:
        _try_until(lambda: _replace_by_a_clean_copy(live), seconds=10 * LONGEST_WAIT)
    finally:
        _remove_copy(live)
    _try_until(lambda: _empty_the_log(live))


def _remove_copy(live: Path) -> None:
    copy = files.staging_path(live)
    for path in copy.parent.glob(f"{copy.name}*"):  # With its journal.
        path.unlink()


def _replace_by_a_clean_copy(live: Path) -> bool:
    """Return False, with nothing changed, if somebody has saved since the copy was made."""
    _remove_copy(live)
    files.stage(live, b"", mode=0o600)
    copy = files.staging_path(live)
    with closing(connection.copy()) as other:
        other.ensure_connection()
        writer = other.connection
        writer.execute("BEGIN IMMEDIATE")  # Saves wait, or a busy desk would outdate every copy.
        version = _ask("PRAGMA data_version")
        _ask("VACUUM INTO %s", str(copy))

        def check_nothing_was_saved(status: int, pages_left: int, pages: int) -> None:
            # From the first page on, the writer holds the lock again.
            if pages_left == pages - 1 and _ask("PRAGMA data_version") != version:
                raise _WrittenMeanwhile

        with closing(sqlite3.connect(copy)) as clean:
            writer.execute("ROLLBACK")  # SQLite copies only into a connection that is idle.
            try:
                clean.backup(writer, pages=1, progress=check_nothing_was_saved)
            except _WrittenMeanwhile:
                return False
    return True


def _empty_the_log(live: Path) -> bool:
    # With no patience, as saves would wait with it for a long read to end.
    with closing(sqlite3.connect(live, timeout=0)) as database:
        _ask("PRAGMA wal_checkpoint(PASSIVE)")
        [is_busy, *_] = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


# PostgreSQL


def _rewrite_postgresql() -> None:
    tables = [model._meta.db_table for model in apps.get_models()]
    for table in tables:
        # This holds up no page, renews the samples, and leaves autovacuum no cause to lock it.
        _ask(f"VACUUM (ANALYZE, TRUNCATE false) {table}")
    now = _ask("SELECT pg_current_xact_id()::text")
    _try_until(lambda: _have_older_transactions_ended(now))
    for table in *tables, STATISTICS:
        _rewrite_table(table)


def _have_older_transactions_ended(now: object) -> object:
    """PostgreSQL would copy the deleted rows for a writer anywhere, and for a reader here."""
    return _ask(
        """
        SELECT pg_snapshot_xmin(pg_current_snapshot()) > %s::xid8 AND NOT EXISTS (
            SELECT FROM pg_stat_activity
            WHERE datname = current_database() AND usesysid IS NOT NULL
            AND age(backend_xmin) >= age(%s::xid8::xid)
        )
        """,
        now,
        now,
    )


def _rewrite_table(table: str) -> None:
    """PostgreSQL only warns of a table that it skips, so the table's new file is the proof."""
    file_of_table = "SELECT pg_relation_filenode(%s::regclass)"
    old_file = _ask(file_of_table, table)

    def has_worked() -> bool:
        # Every page would queue behind a wait for the lock, so it takes only one that is free.
        _ask(f"VACUUM (FULL, SKIP_LOCKED) {table}")
        if _ask(file_of_table, table) != old_file:
            return True
        if not _may_rewrite(table):
            raise Refused("not_the_databases_owner")
        return False

    _try_until(has_worked)


def _may_rewrite(table: str) -> object:
    return _ask(
        """
        SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE')
        FROM pg_class, pg_database
        WHERE pg_class.oid = %s::regclass AND datname = current_database()
        """,
        table,
    )
