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

PATIENCE = 3  # Seconds.
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@login_not_required
@require_safe
def check(request: HttpRequest) -> HttpResponse:
    # In a thread of its own, because no driver can time out a query to a frozen database.
    healthy = Event()
    writing = Thread(target=_write, args=[healthy], daemon=True)
    writing.start()
    writing.join(PATIENCE)
    if healthy.is_set():
        return HttpResponse("ok\n", "text/plain")
    return HttpResponse("database unavailable\n", "text/plain", 503)


def _write(healthy: Event) -> None:
    """A full disk still answers a read, so write more than a save does."""
    try:
        with closing(connection), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("PRAGMA busy_timeout = 500")
                Session("healthz", token_hex(50_000), LONG_AGO).save()  # Expired, so nobody's.
            else:
                _write_to_postgresql(cursor)
    except DatabaseError as error:
        if "database is locked" not in str(error):  # A long step, such as a huge approval.
            return
    healthy.set()


@transaction.atomic
def _write_to_postgresql(cursor: CursorWrapper) -> None:
    tables = ", ".join(model._meta.db_table for model in apps.get_models())
    cursor.execute(f"SET LOCAL lock_timeout = '{PATIENCE}s'")
    cursor.execute(f"LOCK {tables} IN ACCESS SHARE MODE")  # As a page that reads them would.
    # A new table needs new room, where a row might find a gap.
    cursor.execute("CREATE TEMP TABLE healthz ON COMMIT DROP AS SELECT 1")
