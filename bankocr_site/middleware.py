"""What the desk does around every request. `settings.MIDDLEWARE` gives the order."""

import errno
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from scans.common import error_pages, table_statistics
from scans.common.errors import Refused
from scans.common.views import DeskRequest
from scans.staff import sessions
from scans.staff.views import language

DOWNLOAD_SUFFIXES = (".txt", ".csv", ".xlsx", ".zip")
SESSION_SAVES_PER_IDLE_PERIOD = 30


def _needs_sign_in(view: Callable[..., Any] | None) -> bool:
    """Whether the view requires signing in. Every view does, unless it is marked as public."""
    return bool(getattr(view, "login_required", True))


class NeverCacheMiddleware(MiddlewareMixin):
    """Forbid caching, because nearly every page shows account numbers."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        add_never_cache_headers(response)
        return response


class LanguageMiddleware:
    """Show each page in its reader's language.

    Django's own middleware leaves the language active after the view returns. This middleware does
    not, so streamed files are always in English.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with translation.override(language.for_signed_out(request)):
            response = self.get_response(request)
        if hasattr(request, "own_language"):
            language.remember(request, response, request.own_language)
        return response

    def process_view(self, request: Any, view: Callable[..., Any], *route: Any) -> None:
        # The person is looked up only once the view is known, because a public view, such as
        # the health check, must work without the database.
        if _needs_sign_in(view) and request.user.is_authenticated:
            request.own_language = language.of_person(request, request.user)
            translation.activate(request.own_language)


class RedirectMiddleware(MiddlewareMixin):
    """Adjust redirects in two ways.

    A redirect of an htmx request loads a whole new page. A redirect to the sign-in page leads back
    afterwards to a whole page, and never to a fragment, a form's target or a download.
    """

    def process_response(self, request: DeskRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 302:
            return response
        if _was_sent_to_sign_in(request, response) and not _asks_for_a_page(request):
            # "ended" makes the sign-in page say that the session has ended.
            query = {"next": _page_that_sent(request), "ended": "1"}
            response["Location"] = reverse(settings.LOGIN_URL, query=query)
        if request.htmx:
            return HttpResponseClientRedirect(response["Location"])
        return response


def _was_sent_to_sign_in(request: HttpRequest, redirect: HttpResponse) -> bool:
    """Whether the request was turned away, and is to be made again after signing in."""
    target = urlsplit(redirect["Location"])
    view = request.resolver_match.func if request.resolver_match else None
    leads_to_sign_in = target.path == reverse(settings.LOGIN_URL)
    has_next_page = bool(target.query)  # Django adds "?next=" when it turns a request away.
    return leads_to_sign_in and has_next_page and _needs_sign_in(view)


def _asks_for_a_page(request: DeskRequest) -> bool:
    # A download to which no page linked counts as a page, as there is no other to go back to.
    is_linked_download = request.path.endswith(DOWNLOAD_SUFFIXES) and "Referer" in request.headers
    return not (request.htmx or request.method == "POST" or is_linked_download)


def _page_that_sent(request: DeskRequest) -> str:
    """Return the path and query of the page from which the request came."""
    page = urlsplit(request.htmx.current_url or request.headers.get("Referer", ""))
    return urlunsplit(("", "", page.path or "/", page.query, ""))


class IdleTimeoutMiddleware(MiddlewareMixin):
    """Keep a session alive while its person is at work.

    A session expires a set time after it was last saved. A request that the person makes saves the
    session. A request that a page makes in the background does not.
    """

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *route: Any) -> None:
        if getattr(view, "is_background", False) or not _needs_sign_in(view):
            return
        if sessions.BEGAN_AT not in request.session:
            sessions.begin(request.session)
        # The session is saved only now and then, as each save takes the database's write lock.
        save_interval = settings.SESSION_COOKIE_AGE / SESSION_SAVES_PER_IDLE_PERIOD
        now = timezone.now().timestamp()
        if now - request.session.get("active_at", 0) > save_interval:
            request.session["active_at"] = now


class StatisticsMiddleware(MiddlewareMixin):
    """Renew PostgreSQL's statistics for each table that has grown a lot since its last ANALYZE."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *route: Any) -> None:
        if _needs_sign_in(view):
            table_statistics.renew()


class RefusalMiddleware(MiddlewareMixin):
    """Show a step's refusal, where a view has no better place for it."""

    def process_request(self, request: HttpRequest) -> None:
        # Our forms refuse NUL, but admin's filters would hand it to PostgreSQL, which fails.
        if "%00" in request.get_full_path():
            raise BadRequest
        # Our server sets this header if the temporary folder had no room for the request's body.
        if "Body-Lost" in request.headers:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refused):
            return error_pages.refused(request, error)
        return None
