"""A consistent copy of a live SQLite desk."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import OperationalError, connection
from django.utils import timezone

from scans.common import trail
from scans.common.errors import Refused
from scans.common.locks import alone
from scans.lib import files
from scans.models import Action


def back_up(target: Path) -> bool:
    """Copy the database to a new file or over a backup. Return whether the trail says so."""
    if connection.vendor != "sqlite":
        raise Refused("backup_of_postgresql")
    live = Path(connection.settings_dict["NAME"]).resolve()
    if str(target.resolve()) in (f"{live}{suffix}" for suffix in ("", "-wal", "-shm")):
        raise Refused("backup_is_live")
    if target.exists():
        with target.open("rb") as existing:
            if existing.read(6) not in (b"SQLite", b""):
                raise Refused("backup_name_taken", path=str(target))
    with alone("backup"):
        _copy(target)
    try:
        trail.record(None, Action.BACKED_UP, data={"path": str(target)})
    except OperationalError:  # A desk whose disk is full needs its backup most.
        return False
    return True


def _copy(target: Path) -> None:
    files.stage(target, b"", mode=0o600)
    connection.ensure_connection()
    began = timezone.now()
    try:
        with closing(sqlite3.connect(files.staging_path(target))) as copy:
            copy.execute("PRAGMA fullfsync = ON")
            # In one step this reads a single snapshot, whatever the desk writes meanwhile.
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            with copy:  # Whoever opens it has gone back in time.
                marking = "UPDATE scans_desk SET restored_from = coalesce(restored_from, ?)"
                copy.execute(marking, [connection.ops.adapt_datetimefield_value(began)])
    except sqlite3.Error as error:
        files.staging_path(target).unlink()
        raise Refused("backup_failed", error=str(error)) from None
    files.publish(target)
