"""Makes a consistent copy of a live SQLite desk.

The copy is written under a hidden name and then renamed. The copy is marked as restored, so a desk
that is started from the copy knows that all later work is missing.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import OperationalError, connection
from django.utils import timezone

from scans.common import trail
from scans.common.errors import Refused
from scans.common.locks import job_lock
from scans.lib import files
from scans.models import Action

# SQLite keeps a live database in a main file, a write-ahead log and the index of that log.
_LIVE_SUFFIXES = ("", "-wal", "-shm")
_SQLITE_HEADER = b"SQLite"


def back_up(target: Path) -> bool:
    """Copy the database to a new file or over an earlier backup.

    Return whether the backup could also be recorded in the trail.
    """
    if connection.vendor != "sqlite":
        raise Refused("backup_of_postgresql")
    if _is_file_of_live_database(target):
        raise Refused("backup_is_live")
    if target.exists() and not _is_sqlite_or_empty(target):
        raise Refused("backup_name_taken", path=str(target))
    with job_lock("backup"):
        _copy(target)
    try:
        trail.record(None, Action.BACKED_UP, data={"path": str(target)})
    except OperationalError:
        # The desk's disk may be full. The backup is needed most then, so it still counts as made.
        return False
    return True


def _is_file_of_live_database(path: Path) -> bool:
    live = Path(connection.settings_dict["NAME"]).resolve()
    return str(path.resolve()) in [f"{live}{suffix}" for suffix in _LIVE_SUFFIXES]


def _is_sqlite_or_empty(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) in (_SQLITE_HEADER, b"")


def _copy(target: Path) -> None:
    # The hidden file is created before SQLite opens it, so that only its owner can read it.
    files.stage(target, b"", mode=0o600)
    connection.ensure_connection()
    began = timezone.now()
    try:
        with closing(sqlite3.connect(files.staging_path(target))) as copy:
            copy.execute("PRAGMA fullfsync = ON")
            # `backup` copies all pages in one step, so it reads a single snapshot, whatever the
            # desk writes meanwhile.
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            with copy:
                # Mark the copy as restored. If the live desk has such a mark, that time is kept.
                mark = "UPDATE scans_desk SET restored_from = coalesce(restored_from, ?)"
                copy.execute(mark, [connection.ops.adapt_datetimefield_value(began)])
    except sqlite3.Error as error:
        files.staging_path(target).unlink()
        raise Refused("backup_failed", error=str(error)) from None
    files.publish(target)
