"""What every screen shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseNotAllowed,
    QueryDict,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.datastructures import MultiValueDict
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from scans.common.errors import BadInput, Refused
from scans.common.forms import PressForm
from scans.common.locks import unerased
from scans.common.permissions import require
from scans.common.revisions import Revision
from scans.common.wording.punctuation import labelled, sentences
from scans.models import Batch, Entry, Person, Right, Step

A_YEAR = 365 * 24 * 3600

View = Callable[..., HttpResponseBase]
AnyForm = TypeVar("AnyForm", bound=forms.Form)


class DeskRequest(HttpRequest):
    user: Person
    htmx: HtmxDetails


class Tab(NamedTuple):
    label: object
    url: str
    is_current: bool
    total: int | None = None


def allow(**rights: Right) -> Callable[[View], View]:
    """Name the methods that a view takes, each with the right that it needs."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: DeskRequest, **route: Any) -> HttpResponseBase:
            if request.method not in rights:
                return HttpResponseNotAllowed(rights)
            if not request.user.may(right := rights[request.method]):
                batch = Batch.objects.imported().filter(pk=route.get("pk", 0)).first()
                require(request.user, Step.REQUEST, right, batch=batch, data=request_line(request))
            return view(request, **route)

        return guarded

    return decorate


def request_line(request: HttpRequest) -> dict[str, object]:
    """What a refused request was for, as an event's data."""
    return {"method": request.method, "path": request.path}


def background(view: View) -> View:
    """Mark a view that pages poll. It does not keep an idle session alive."""
    view.is_background = True  # type: ignore[attr-defined]
    return view


def cleaned(
    form_class: type[forms.Form],
    data: QueryDict,
    files: "MultiValueDict[str, UploadedFile] | None" = None,
) -> dict[str, Any]:
    """The values of a small form, whose errors need no place of their own."""
    return valid(form_class(data, files)).cleaned_data


def revision_of(request: HttpRequest) -> Revision:
    """For a form that is Django's own, and so has no field for its revision."""
    revision: Revision = cleaned(PressForm, request.POST)["revision"]
    return revision


def valid(form: AnyForm) -> AnyForm:
    if not form.is_valid():
        raise BadInput("invalid", message=errors_of(form))
    return form


@contextmanager
def showing_refusal(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Make a refusal an error of the form, so that the page keeps what was typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(field, str(refusal))


def errors_of(form: forms.BaseForm) -> str:
    return sentences(
        labelled(form[name].label, message) if name in form.fields else message
        for name, messages in form.errors.items()
        for message in messages
    )


def page_wanted(request: HttpRequest) -> str:
    return ours_or_home(request, request.POST.get("next") or request.GET.get("next", ""))


def page_before(request: HttpRequest) -> str:
    return ours_or_home(request, request.headers.get("Referer", ""))


def ours_or_home(request: HttpRequest, url: str) -> str:
    is_ours = url_has_allowed_host_and_scheme(url, request.get_host(), request.is_secure())
    return url if is_ours and "/" in url else reverse("home")


def reload_or(request: DeskRequest, otherwise: HttpResponse) -> HttpResponse:
    """A reload keeps the page's filter and the person's place on it."""
    return HttpResponseClientRefresh() if request.htmx else otherwise


def set_cookie(response: HttpResponse, name: str, value: str, seconds: int = A_YEAR) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="Lax")


def get_batch(pk: int, even_if_erased: bool = False) -> Batch:
    batch = get_object_or_404(Batch.objects.imported().select_related("uploader", "scanner"), pk=pk)
    return batch if even_if_erased else unerased(batch)


def get_entry(pk: int, position: int) -> Entry:
    return get_object_or_404(get_batch(pk).entries, position=position)


TEXT = "text/plain; charset=us-ascii"
CSV = "text/csv; charset=utf-8"


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    return HttpResponse(content, content_type, headers=_attachment_headers(name))


def streamed_csv(name: str, lines: Iterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(lines, CSV, headers=_attachment_headers(name))


def _attachment_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}
