"""A consistent copy of a live SQLite desk."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection
from filelock import FileLock

from scans.lib import files
from scans.models import Action, Event, Person
from scans.workflow.guard import Refused, printable


def back_up(target: Path) -> None:
    if connection.vendor != "sqlite":
        raise Refused("This desk is on PostgreSQL. Back it up with pg_dump.")
    live = Path(connection.settings_dict["NAME"]).resolve()
    if str(target.resolve()) in (f"{live}{suffix}" for suffix in ("", "-wal", "-shm")):
        raise Refused("That is the live database. Name another file.")
    if target.exists():
        with target.open("rb") as existing:
            if existing.read(6) not in (b"SQLite", b""):
                raise Refused(f"{target} exists and is not an earlier backup. Name another file.")
        if target.stat().st_size and not Person.objects.exists():
            raise Refused(
                f"The desk in {live} is empty, so {target} stays. Is BANKOCR_DATA_DIR set?"
            )
    with FileLock(settings.DATA_DIR / "backup.lock"):
        _copy(target)
    Event.objects.create(action=Action.BACKED_UP, detail=printable(str(target)))


def _copy(target: Path) -> None:
    files.stage(target, b"", mode=0o600)
    connection.ensure_connection()
    try:
        with closing(sqlite3.connect(files.staging_path(target))) as copy:
            # In one step this reads a single snapshot, while the desk goes on writing.
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        files.staging_path(target).unlink()
        raise Refused(f"The backup failed: {error}.") from None
    files.publish(target)
