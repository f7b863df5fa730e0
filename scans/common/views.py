"""The helpers that all views share, for rights, forms, redirects, look-ups and downloads."""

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

SECONDS_IN_A_YEAR = 365 * 24 * 3600
TEXT = "text/plain; charset=us-ascii"
CSV = "text/csv; charset=utf-8"

View = Callable[..., HttpResponseBase]
AnyForm = TypeVar("AnyForm", bound=forms.Form)


class DeskRequest(HttpRequest):
    """A request from a person who is signed in. It exists only for type annotations."""

    user: Person
    htmx: HtmxDetails


class Tab(NamedTuple):
    label: object
    url: str
    is_current: bool
    total: int | None = None


def allow(**rights: Right) -> Callable[[View], View]:
    """Limit a view to these HTTP methods, each of which needs the right that is given for it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: DeskRequest, **route: Any) -> HttpResponseBase:
            if request.method not in rights:
                return HttpResponseNotAllowed(rights)
            right = rights[request.method]
            if not request.user.may(right):
                # `require` will refuse. The batch is looked up only for the refusal's record.
                batch_id = route.get("pk", 0)  # No batch has the id 0.
                batch = Batch.objects.imported().filter(pk=batch_id).first()
                require(request.user, Step.REQUEST, right, batch=batch, data=request_line(request))
            return view(request, **route)

        return guarded

    return decorate


def request_line(request: HttpRequest) -> dict[str, object]:
    """Return the request's method and path, as data for the event that records its refusal."""
    return {"method": request.method, "path": request.path}


def background(view: View) -> View:
    """Mark a view as polled, so that a request to it does not keep an idle session alive."""
    view.is_background = True  # type: ignore[attr-defined]
    return view


def cleaned(
    form_class: type[forms.Form],
    data: QueryDict,
    files: "MultiValueDict[str, UploadedFile] | None" = None,
) -> dict[str, Any]:
    """Return a form's cleaned values, or refuse with its errors.

    This suits a small form, whose errors need not be shown beside its fields.
    """
    return valid(form_class(data, files)).cleaned_data


def revision_of(request: HttpRequest) -> Revision:
    """Return the posted revision, for a view that has no form with a revision field."""
    revision: Revision = cleaned(PressForm, request.POST)["revision"]
    return revision


def valid(form: AnyForm) -> AnyForm:
    """Return the form if it is valid, or else refuse with its errors."""
    if not form.is_valid():
        raise BadInput("invalid", message=errors_of(form))
    return form


@contextmanager
def showing_refusal(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Add any refusal in the block to the form's errors, so that the page keeps what was typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(field, str(refusal))


def errors_of(form: forms.BaseForm) -> str:
    """Return all the form's errors as one text, with each field's label before its errors."""
    errors: list[object] = []
    for name, messages in form.errors.items():
        for message in messages:
            if name in form.fields:
                errors.append(labelled(form[name].label, message))
            else:
                errors.append(message)
    return sentences(errors)


def next_url_of(request: HttpRequest) -> str:
    """Return the URL in the request's `next` parameter if it is safe, or else the home page's."""
    url = request.POST.get("next") or request.GET.get("next", "")
    return _safe_url_or_home(request, url)


def referring_url_of(request: HttpRequest) -> str:
    """Return the URL that the request came from if it is safe, or else the home page's."""
    return _safe_url_or_home(request, request.headers.get("Referer", ""))


def _safe_url_or_home(request: HttpRequest, url: str) -> str:
    is_on_this_site = url_has_allowed_host_and_scheme(url, request.get_host(), request.is_secure())
    # The URL must have a slash, or `redirect` would treat it as the name of a route.
    if is_on_this_site and "/" in url:
        return url
    return reverse("home")


def reload_or(request: DeskRequest, otherwise: HttpResponse) -> HttpResponse:
    """Tell htmx to reload the page, or return `otherwise` if the request is not from htmx.

    A reload keeps the page's filter and its scroll position.
    """
    return HttpResponseClientRefresh() if request.htmx else otherwise


def set_cookie(
    response: HttpResponse, name: str, value: str, seconds: int = SECONDS_IN_A_YEAR
) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="Lax")


def get_batch(pk: int, even_if_erased: bool = False) -> Batch:
    """Return an imported batch, or raise a 404. An erased batch is refused by default."""
    batch = get_object_or_404(Batch.objects.imported().select_related("uploader", "scanner"), pk=pk)
    return batch if even_if_erased else unerased(batch)


def get_entry(pk: int, position: int) -> Entry:
    """Return the cheque at this position in the batch `pk`, or raise a 404."""
    return get_object_or_404(get_batch(pk).entries, position=position)


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    return HttpResponse(content, content_type, headers=_attachment_headers(name))


def streamed_csv(name: str, lines: Iterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(lines, CSV, headers=_attachment_headers(name))


def _attachment_headers(name: str) -> dict[str, str]:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return {"Content-Disposition": disposition or ""}
