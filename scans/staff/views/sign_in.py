"""Signing in with a password.

The password may be followed by further steps: giving a code, choosing a new password, or setting up
a second factor. The person is not signed in until the last step is done. Until then, the session
only notes how far the person has got.
"""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from scans.common.permissions import require
from scans.common.views import next_url_of, revision_of, showing_refusal
from scans.models import Desk, Method, Person, Right, SecondFactor, Step
from scans.staff import password_links, people, second_factor, sessions, sign_in
from scans.staff.forms.passwords import CodeForm, NewPasswordForm, SignInForm
from scans.staff.sign_in import NextStep
from scans.staff.views import second_factor as second_factor_views

PROGRESS_KEY = "signing_in"
# A person may pause this long between two steps, which is enough to install an authenticator app.
LONGEST_PAUSE_SECONDS = 15 * 60

StepView = Callable[[HttpRequest, Person], HttpResponse]


class SignInView(LoginView):
    template_name = "staff/sign_in.html"
    authentication_form = SignInForm

    def get(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        wants_to_start_again = "afresh" in request.GET
        if wants_to_start_again:
            request.session.pop(PROGRESS_KEY, None)
        return super().get(request, *args, **options)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context) | {
            "is_set_up": Person.objects.exists(),
            "has_sign_on": settings.OIDC is not None,
            "passwords_off": Desk.current().passwords_off,
        }

    def form_valid(self, form: Any) -> HttpResponse:
        person = form.get_user()
        has_further_steps = sign_in.next_step(person, Method.PASSWORD) is not None
        if has_further_steps:
            # Sign out whoever used the browser last, and note the progress in a new session.
            logout(self.request)
        return _next_step_or_let_in(self.request, person, Method.PASSWORD)


@login_not_required
def sign_in_to_admin(request: HttpRequest) -> HttpResponse:
    # Django's admin also redirects here if a signed-in person lacks the right to open admin.
    if isinstance(request.user, Person):
        require(request.user, Step.OPEN_ADMIN, Right.AUDIT)
    return SignInView.as_view()(request)  # type: ignore[return-value]


def let_in(request: HttpRequest, person: Person, method: Method) -> None:
    """Sign the person in, and record that."""
    request.session.pop(PROGRESS_KEY, None)
    login(request, person, backend="django.contrib.auth.backends.ModelBackend")
    sessions.begin(request.session)
    sign_in.record_success(person, method, sign_in.address_of(request), revision_of(request))


def _next_step_or_let_in(request: HttpRequest, person: Person, method: Method) -> HttpResponse:
    if step := sign_in.next_step(person, method):
        request.session[PROGRESS_KEY] = {
            "person": person.pk,
            "password": person.get_session_auth_hash(),
            "method": method,
            "at": time.time(),
        }
        query = {"next": next_url_of(request), "as": str(person.pk)}
        return redirect(reverse(f"sign_in_{step}", query=query))
    let_in(request, person, method)
    return redirect(next_url_of(request))


def _method_so_far(request: HttpRequest) -> Method:
    return Method(request.session[PROGRESS_KEY]["method"])


def _person_signing_in(request: HttpRequest) -> Person | None:
    """Return whoever has just given their password, if that password would still be accepted."""
    progress = request.session.get(PROGRESS_KEY)
    if not progress:
        return None
    if time.time() - progress["at"] > LONGEST_PAUSE_SECONDS:
        return None
    id_in_url = request.GET.get("as")
    if id_in_url is not None and id_in_url != str(progress["person"]):
        return None  # This page is from another person's earlier sign-in, in another tab.
    person = Person.objects.get(pk=progress["person"])
    if not person.is_active:
        return None
    if person.get_session_auth_hash() != progress["password"]:
        return None  # The password has changed since they gave it.
    return person if people.uses_password(person) else None


def _step(step: NextStep) -> Callable[[StepView], Callable[..., HttpResponse]]:
    """Guard a step's view, so that a person sees the view only if `step` is their next step."""

    def decorate(view: StepView) -> Callable[..., HttpResponse]:
        @login_not_required
        @require_http_methods(["GET", "POST"])
        @sensitive_post_parameters()
        @wraps(view)
        def guarded(request: HttpRequest) -> HttpResponse:
            if request.user.is_authenticated:
                return redirect(next_url_of(request))
            person = _person_signing_in(request)
            if person is None:
                # With "over", the sign-in page says that this sign-in is out of date.
                return redirect(reverse("login", query={"next": next_url_of(request), "over": 1}))
            method = _method_so_far(request)
            allowed_step = sign_in.next_step(person, method)
            if allowed_step is None:
                # No step is required any more. But the desk may have stopped requiring a second
                # factor after the person scanned its QR code, so they may still finish that step.
                allowed_step = NextStep.SET_UP_FACTOR
            if step != allowed_step:
                return _next_step_or_let_in(request, person, method)
            return view(request, person)

        return guarded

    return decorate


@_step(NextStep.CODE)
def ask_for_code(request: HttpRequest, person: Person) -> HttpResponse:
    form = CodeForm(request.POST or None)
    if form.is_valid():
        with showing_refusal(form, "code"):
            address = sign_in.address_of(request)
            method = second_factor.check(person, address=address, **form.cleaned_data)
            if method == Method.RECOVERY_CODE:
                _tell_of_codes_left(request, person)
            return _next_step_or_let_in(request, person, method)
    return render(request, "staff/code.html", {"form": form, "person": person})


def _tell_of_codes_left(request: HttpRequest, person: Person) -> None:
    left = len(SecondFactor.objects.get(user=person).recovery_hashes)
    message = _(
        "You used a recovery code, and have {left} left. "
        "For a new phone or new codes, choose your name at the top of the page."
    )
    messages.warning(request, message.format(left=left))


@_step(NextStep.NEW_PASSWORD)
def ask_for_new_password(request: HttpRequest, person: Person) -> HttpResponse:
    form = NewPasswordForm(person, request.POST or None)
    if form.is_valid():
        with showing_refusal(form, "new_password1"):
            password = form.cleaned_data["new_password1"]
            people.change_own_password(person, password=password, revision=revision_of(request))
            return _next_step_or_let_in(request, person, _method_so_far(request))
    return render(request, "staff/new_password.html", {"form": form, "person": person})


@login_not_required
@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
def use_link(request: HttpRequest, person_id: int, token: str) -> HttpResponse:
    """Let the owner of a one-time link choose their password, and go on to sign them in."""
    person = Person.objects.filter(pk=person_id).first()
    if person is None or not password_links.is_usable(person, token):
        if person is not None and request.user == person:
            return redirect("home")  # The link's owner is already signed in.
        # With "used", the sign-in page says that the link no longer works.
        return redirect(reverse("login", query={"used": 1}))
    form = NewPasswordForm(person, request.POST or None)
    if form.is_valid():
        with showing_refusal(form, "new_password1"):
            password = form.cleaned_data["new_password1"]
            person = password_links.use(person, token=token, password=password)
            logout(request)  # Somebody else may have used this browser last.
            return _next_step_or_let_in(request, person, Method.PASSWORD)
    context = {"form": form, "person": person, "is_by_link": True}
    return render(request, "staff/new_password.html", context)


@_step(NextStep.SET_UP_FACTOR)
def ask_for_factor(request: HttpRequest, person: Person) -> HttpResponse:
    form = CodeForm(request.POST or None)
    # `set_up_for` returns no page once the second factor is set up.
    if page := second_factor_views.set_up_for(request, person, form):
        return page
    return _next_step_or_let_in(request, person, Method.APP)
