from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from scans.models import Desk


@login_not_required
@require_safe
def check(request: HttpRequest) -> HttpResponse:
    try:
        Desk.current()
    except DatabaseError:
        return HttpResponse("database unavailable\n", "text/plain", 503)
    return HttpResponse("ok\n", "text/plain")
