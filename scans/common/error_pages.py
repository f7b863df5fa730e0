"""The responses to refusals and failures.

An ordinary request gets an error page. An htmx request gets plain text, which the page that sent it
shows in its banner.
"""

import errno
import sys

from django.contrib import messages
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from scans.common.errors import BadInput, Forbidden, Refused
from scans.common.revisions import OutOfDate
from scans.common.trail import record_refusal
from scans.common.views import next_url_of, referring_url_of, request_line
from scans.common.whole_forms import FormCutShort
from scans.models import Person, Step


def _is_from_htmx(request: HttpRequest) -> bool:
    return bool(request.headers.get("HX-Request"))


def _answer(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if _is_from_htmx(request):
        return HttpResponse(message, "text/plain; charset=utf-8", status)
    # The template is not given the request, so that it renders even if the database is down.
    page = render_to_string("common/error.html", {"title": title, "message": message})
    return HttpResponse(page, status=status)


def status_of(refusal: Refused) -> int:
    """Return the HTTP status that goes with this refusal."""
    if isinstance(refusal, Forbidden):
        return 403
    if isinstance(refusal, BadInput):
        return 422
    return 409


def refused(request: HttpRequest, refusal: Refused) -> HttpResponse:
    """Answer a refusal that no view has caught. A page that is out of date is drawn again."""
    if isinstance(refusal, OutOfDate):
        messages.error(request, str(refusal))
        if _is_from_htmx(request):
            return HttpResponse(status=409, headers={"HX-Refresh": "true"})
        return redirect(referring_url_of(request))
    title = _("Not allowed") if isinstance(refusal, Forbidden) else _("Not done")
    return _answer(request, status_of(refusal), title, str(refusal))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Answer a request that has failed Django's CSRF check."""
    if reason.startswith("Origin checking failed"):
        message = _(
            "Nothing was saved: the desk does not know this address as its own. "
            "If it is the right one, the bank's IT must set BANKOCR_URL to it."
        )
        return _answer(request, 403, _("Not done"), message)
    if _is_second_press_of_sign_in(request):
        return redirect(next_url_of(request))
    if not _is_from_htmx(request):
        message = _(
            "Nothing was saved: this page was out of date. Go back, reload it and try again."
        )
        return _answer(request, 403, _("Not done"), message)
    message = _(
        "Nothing was saved: this page was out of date. "
        "You are now signed in as {person}. Try once more."
    )
    response = _answer(request, 403, _("Not done"), message.format(person=request.user))
    # The page takes up the new token, so that trying again works and keeps what was typed.
    response["X-CSRFToken"] = get_token(request)
    return response


def _is_second_press_of_sign_in(request: HttpRequest) -> bool:
    """Is this a sign-in form from the person who is already signed in?

    Signing in renews the CSRF token, so a second press of its button bears the old one.
    """
    route = request.resolver_match.view_name if request.resolver_match else ""
    is_sign_in_route = route.startswith(("login", "sign_in", "first_run"))
    if not is_sign_in_route or not request.user.is_authenticated:
        return False
    username = request.POST.get("username")
    # Some sign-in forms, such as the one for the code, have no username field.
    return username is None or Person.objects.named(username) == request.user


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    causes: dict[type[Exception], str] = {
        DisallowedHost: _("The desk does not answer to this name. Set BANKOCR_URL to its address."),
        RequestDataTooBig: _(
            "Pasted text is limited to 16 MiB. Save it as a file, and upload that."
        ),
        FormCutShort: _(
            "The upload did not arrive whole, so nothing was stored. "
            "If the file has changed since you chose it, add it again."
        ),
        TooManyFilesSent: _("One upload is limited to 500 files. Nothing was stored."),
    }
    message = causes.get(type(exception), _("The desk could not understand the request."))
    return _answer(request, 400, _("Not done"), message)


def permission_denied(request: HttpRequest, exception: Exception) -> HttpResponse:
    refusal = Forbidden("may_not")
    if isinstance(request.user, Person):
        record_refusal(request.user, Step.REQUEST, refusal, data=request_line(request))
    return refused(request, refusal)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, 404, _("Not found"), _("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, OperationalError | InterfaceError):
        message = _(
            "The database is not answering, or its disk is full. "
            "All that was saved before is safe. Try again shortly."
        )
        return _answer(request, 503, _("The database is unavailable"), message)
    is_disk_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_disk_full:
        message = _(
            "The server's temporary folder is full, so nothing was saved. "
            "Ask the bank's IT to make room in it, and try again."
        )
        return _answer(request, 507, _("Not done"), message)
    message = _(
        "The server failed, and this step may not have been saved. "
        "All that was saved before is safe. Try again."
    )
    return _answer(request, 500, _("Something went wrong"), message)
