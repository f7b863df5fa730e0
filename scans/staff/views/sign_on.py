"""Sending a browser to the bank's sign-on provider, and receiving it when it comes back.

Each trip to the provider has a *purpose*, which the session keeps meanwhile. The purpose is
`{"next": page}` for signing in, and `{"link": person_id}` for linking one's own staff account
to one's identity at the provider. A *visitor* is the person whom the provider's answer describes.
"""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET

from scans.common.errors import Refused
from scans.common.forms import RevisionForm
from scans.common.views import DeskRequest, allow, cleaned, next_url_of, set_cookie, showing_refusal
from scans.lib.oidc import Provider, ProviderError
from scans.models import Desk, Method, Person, Right
from scans.staff import sign_in, sign_on
from scans.staff.forms.passwords import OwnPasswordForm
from scans.staff.sign_on import Visitor
from scans.staff.views.sign_in import let_in

# This cookie marks a browser that somebody has used. The provider must then ask who is there, or
# the next person would be signed on as the previous person. The cookie lasts a year, and all desks
# on a host share it.
USED_COOKIE = "sign_on_used"
# The session keeps a visitor under this key until the person has confirmed the link.
VISITOR_TO_LINK = "sign_on_to_link"
_STATUS_BY_REFUSAL = {
    "sign_on_out_of_date": 400,
    "provider_down": 502,
    "provider_answer_wrong": 502,
}
# After these refusals, the page does not suggest signing in with a password instead.
_TURNED_AWAY = ("no_group", "deactivated", "provider_refused", "groups_left_out")


def _provider() -> Provider:
    provider: Provider | None = settings.OIDC
    if provider is None:
        raise Http404
    return provider


@login_not_required
@require_GET  # The content security policy would block a form's redirect to the provider.
def start(request: HttpRequest) -> HttpResponse:
    was_used_before = USED_COOKIE in request.COOKIES
    return _send_to_provider(request, {"next": next_url_of(request)}, ask_again=was_used_before)


@allow(GET=Right.READ)
def start_linking(request: DeskRequest) -> HttpResponse:
    # The browser may still be signed in at the provider as a colleague.
    return _send_to_provider(request, {"link": request.user.pk}, ask_again=True)


def _send_to_provider(
    request: HttpRequest, purpose: dict[str, object], ask_again: bool
) -> HttpResponse:
    back_to = request.build_absolute_uri(reverse("sign_on_callback"))
    try:
        url = _provider().start(request, back_to=back_to, ask_again=ask_again, purpose=purpose)
    except ProviderError as error:
        return _problem_page(request, Refused.because_of(error), purpose)
    response = redirect(url)
    set_cookie(response, USED_COOKIE, "1")
    return response


@login_not_required
@require_GET
def sign_out_at_provider(request: HttpRequest) -> HttpResponse:
    """Send the browser to the provider's own page for signing out.

    Otherwise a provider such as Keycloak would go on asking for the previous person's password, and
    would accept no other username.
    """
    try:
        return redirect(_provider().sign_out_url())
    except ProviderError as error:
        return _problem_page(request, Refused.because_of(error), purpose={})


class SignOutView(LogoutView):
    def post(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        response = super().post(request, *args, **options)
        set_cookie(response, USED_COOKIE, "1")
        return response


@login_not_required
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    """Take the provider's answer, and sign the visitor in or go on to link their account."""
    provider = _provider()
    address = sign_in.address_of(request)
    purpose = provider.purpose_of(request)
    if not purpose or _links_another_account(request, purpose):
        return _problem_page(request, Refused("sign_on_out_of_date"), purpose={})
    try:
        # If the provider refused the scope "groups", the browser tries again without that scope.
        if retry_url := provider.start_without_groups(request):
            return redirect(retry_url)
        visitor = Visitor.of(provider, provider.finish(request))
        if "link" in purpose and isinstance(request.user, Person):
            sign_on.check_own_link(request.user, visitor=visitor)
            request.session[VISITOR_TO_LINK] = visitor
            return redirect("confirm_link")
        person = sign_on.admit(visitor, address=address)
        let_in(request, person, Method.SIGN_ON)
    except ProviderError as error:
        failure = Refused.because_of(error)
        sign_in.record_failure(None, Method.SIGN_ON, address, failure)
        return _problem_page(request, failure, purpose)
    except Refused as refusal:
        # `sign_on.admit` ends all sessions of a person who has no role, which may include this one.
        is_session_stored = request.session.exists(request.session.session_key or "")
        if not is_session_stored:
            logout(request)
        return _problem_page(request, refusal, purpose, name=str(visitor.identity()))
    return redirect(purpose["next"])


def _links_another_account(request: HttpRequest, purpose: dict[str, object]) -> bool:
    """Whether the trip was to link the account of somebody who is no longer signed in here."""
    return "link" in purpose and purpose["link"] != request.user.pk


def _problem_page(
    request: HttpRequest, refusal: Refused, purpose: dict[str, object], name: str = ""
) -> HttpResponse:
    context = {
        "refusal": refusal,
        "name": name,
        "is_linking": "link" in purpose,
        "next": purpose.get("next", reverse("home")),
        "offers_password": refusal.code not in _TURNED_AWAY and not Desk.current().passwords_off,
    }
    status = _STATUS_BY_REFUSAL.get(refusal.code, 403)
    return render(request, "staff/sign_on_problem.html", context, status=status)


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def confirm_link(request: DeskRequest) -> HttpResponse:
    if VISITOR_TO_LINK not in request.session:
        return redirect("password")
    visitor = Visitor(*request.session[VISITOR_TO_LINK])
    form = OwnPasswordForm(request.POST or None, person=request.user)
    if form.is_valid():
        with showing_refusal(form):
            revision = cleaned(RevisionForm, request.POST)["revision"]
            sign_on.link_own(request.user, visitor=visitor, revision=revision)
            del request.session[VISITOR_TO_LINK]
            messages.success(
                request, _("Your account is linked. From now on, use the bank's sign-on.")
            )
            return redirect("password")
    context = {"form": form, "identity": visitor.identity()}
    return render(request, "staff/confirm_link.html", context)
