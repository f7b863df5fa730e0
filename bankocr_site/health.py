"""The health check for a monitor. It tests whether the database accepts a write in time."""

from contextlib import closing
from datetime import UTC, datetime
from secrets import token_hex
from threading import Event, Thread

from django.apps import apps
from django.contrib.auth.decorators import login_not_required
from django.contrib.sessions.models import Session
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

TIMEOUT_SECONDS = 3
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@login_not_required
@require_safe
def check(request: HttpRequest) -> HttpResponse:
    # The write gets a thread of its own, as no driver can time out a query to a frozen database.
    healthy = Event()
    writer = Thread(target=_try_a_write, args=[healthy], daemon=True)
    writer.start()
    writer.join(TIMEOUT_SECONDS)
    if healthy.is_set():
        return HttpResponse("ok\n", content_type="text/plain")
    return HttpResponse("database unavailable\n", content_type="text/plain", status=503)


def _try_a_write(healthy: Event) -> None:
    """Write more data than an ordinary save does, and set `healthy` if the write works.

    A read would not be enough, because reads still work when the disk is full.
    """
    try:
        with closing(connection), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                _write_to_sqlite(cursor)
            else:
                _write_to_postgresql(cursor)
    except DatabaseError as error:
        # SQLite is locked during any long step, such as a huge approval, so a lock is no fault.
        if "database is locked" in str(error):
            healthy.set()
    else:
        healthy.set()


def _write_to_sqlite(cursor: CursorWrapper) -> None:
    cursor.execute("PRAGMA busy_timeout = 500")
    # The test data is stored as a session that has already expired, so nobody can use the session.
    Session(session_key="healthz", session_data=token_hex(50_000), expire_date=LONG_AGO).save()


@transaction.atomic
def _write_to_postgresql(cursor: CursorWrapper) -> None:
    tables = ", ".join(model._meta.db_table for model in apps.get_models())
    cursor.execute(f"SET LOCAL lock_timeout = '{TIMEOUT_SECONDS}s'")
    # Every read of a table takes this lock, so the check waits whenever web pages would wait.
    cursor.execute(f"LOCK {tables} IN ACCESS SHARE MODE")
    # A new table always needs more of the disk, whereas a new row might fit into a gap.
    cursor.execute("CREATE TEMP TABLE healthz ON COMMIT DROP AS SELECT 1")
