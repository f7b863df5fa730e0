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

DOWNLOADS = (".txt", ".csv", ".xlsx", ".zip")


class NeverCacheMiddleware(MiddlewareMixin):
    """Nearly every page shows account numbers, so none may be kept."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        add_never_cache_headers(response)
        return response


class LanguageMiddleware:
    """Unlike Django's own, it ends with the view, so that streamed files are always in English."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with translation.override(language.of_stranger(request)):
            response = self.get_response(request)
        if hasattr(request, "own_language"):
            language.remember(request, response, request.own_language)
        return response

    def process_view(self, request: Any, view: Callable[..., Any], *route: Any) -> None:
        # Only here, because a public view, such as the health check, must need no database.
        if getattr(view, "login_required", True) and request.user.is_authenticated:
            request.own_language = language.of_person(request, request.user)
            translation.activate(request.own_language)


class RedirectMiddleware(MiddlewareMixin):
    """Make a redirect load a whole page, and one that can be shown."""

    def process_response(self, request: DeskRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 302:
            return response
        target, login = urlsplit(response["Location"]), reverse(settings.LOGIN_URL)
        is_download = request.path.endswith(DOWNLOADS) and "Referer" in request.headers
        is_no_page = request.htmx or request.method == "POST" or is_download
        view = request.resolver_match and request.resolver_match.func
        was_turned_away = target.path == login and getattr(view, "login_required", True)
        if was_turned_away and target.query and is_no_page:
            # After signing in, come back to the page: not to its fragment, its form or its file.
            page = urlsplit(request.htmx.current_url or request.headers.get("Referer", ""))
            back = urlunsplit(("", "", page.path or "/", page.query, ""))
            response["Location"] = reverse(settings.LOGIN_URL, query={"next": back, "ended": 1})
        return HttpResponseClientRedirect(response["Location"]) if request.htmx else response


class IdleTimeoutMiddleware(MiddlewareMixin):
    """A session expires a set time after it was last saved. Only a person's own act saves it."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *route: Any) -> None:
        if getattr(view, "is_background", False) or not getattr(view, "login_required", True):
            return
        if sessions.BEGAN_AT not in request.session:
            sessions.begin(request.session)
        # Not on every request: each save takes the database's write lock.
        now = timezone.now().timestamp()
        if now - request.session.get("active_at", 0) > settings.SESSION_COOKIE_AGE / 30:
            request.session["active_at"] = now


class StatisticsMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *route: Any) -> None:
        if getattr(view, "login_required", True):
            table_statistics.renew()


class RefusalMiddleware(MiddlewareMixin):
    """Show a step's refusal, where a view has no better place for it."""

    def process_request(self, request: HttpRequest) -> None:
        # Our forms refuse NUL, but admin's filters would hand it to PostgreSQL, which fails.
        if "%00" in request.get_full_path():
            raise BadRequest
        if "Body-Lost" in request.headers:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error_pages.refused(request, error) if isinstance(error, Refused) else None
