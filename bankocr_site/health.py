from contextlib import closing, suppress
from threading import Event, Thread

from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from scans.models import Desk

PATIENCE = 3  # Seconds.


@login_not_required
@require_safe
def check(request: HttpRequest) -> HttpResponse:
    # In a thread of its own, because no driver can time out a query to a frozen database.
    answered = Event()
    asking = Thread(target=_ask_database, args=[answered], daemon=True)
    asking.start()
    asking.join(PATIENCE)
    if answered.is_set():
        return HttpResponse("ok\n", "text/plain")
    return HttpResponse("database unavailable\n", "text/plain", 503)


def _ask_database(answered: Event) -> None:
    with suppress(DatabaseError), closing(connection):
        Desk.current()
        answered.set()
