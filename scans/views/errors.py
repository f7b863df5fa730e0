"""Failures. A page gets a page; an htmx request gets a sentence, for the banner."""

import sys

from django.core.exceptions import (
    DisallowedHost,
    RequestDataTooBig,
    TooManyFilesSent,
)
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.template.loader import render_to_string

from scans.models import Person
from scans.views.common import BadInput
from scans.workflow.guard import Forbidden, Refused, record_refusal

BAD_REQUESTS: dict[type[Exception], str] = {
    DisallowedHost: "The desk does not answer to this name. Set BANKOCR_URL to its address.",
    RequestDataTooBig: "Pasted text is limited to 16 MiB. Save it as a file, and upload that.",
    TooManyFilesSent: "One upload is limited to 500 files. Nothing was stored.",
}


def _answer(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if request.headers.get("HX-Request"):
        return HttpResponse(message, "text/plain; charset=utf-8", status)
    # Without the request: the page must render when the database does not answer.
    page = render_to_string("error.html", {"title": title, "message": message})
    return HttpResponse(page, status=status)


def status_of(refusal: Refused) -> int:
    return 403 if isinstance(refusal, Forbidden) else 422 if isinstance(refusal, BadInput) else 409


def refused(request: HttpRequest, refusal: Refused) -> HttpResponse:
    title = "Not allowed" if isinstance(refusal, Forbidden) else "Not done"
    return _answer(request, status_of(refusal), title, str(refusal))


def stale_token(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "Nothing was saved: this page was out of date."
    if not request.headers.get("HX-Request"):
        return _answer(request, 403, "Not done", f"{message} Go back, reload it and try again.")
    message += f" You are now signed in as {request.user}. Try once more."
    response = _answer(request, 403, "Not done", message)
    # The page takes up the new token, so that trying again works and keeps what was typed.
    response["X-CSRFToken"] = get_token(request)
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = BAD_REQUESTS.get(type(exception), "The desk could not understand the request.")
    return _answer(request, 400, "Not done", message)


def permission_denied(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "Your role may not do that."
    if isinstance(request.user, Person):
        record_refusal(request.user, f"{request.method} {request.path}: {message}")
    return _answer(request, 403, "Not allowed", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, 404, "Not found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    safe = "All that was saved before is safe."
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        message = f"The database is not answering, or its disk is full. {safe} Try again shortly."
        return _answer(request, 503, "The database is unavailable", message)
    message = f"The server failed, and this step may not have been saved. {safe} Try again."
    return _answer(request, 500, "Something went wrong", message)
