"""First run, signing in, and a person's own password."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from scans.forms.accounts import FirstRunForm, PasswordForm, SignInForm
from scans.models import Person, Right, Step
from scans.views.common import DeskRequest, allow
from scans.workflow import staff
from scans.workflow.errors import Refused
from scans.workflow.permissions import require

sign_in = LoginView.as_view(
    template_name="accounts/sign_in.html",
    authentication_form=SignInForm,
    extra_context={"is_set_up": Person.objects.exists},
)


@login_not_required
def sign_in_to_admin(request: HttpRequest) -> HttpResponse:
    # Admin sends people here whom it will not let in, though they are signed in.
    if isinstance(request.user, Person):
        require(request.user, Step.OPEN_ADMIN, Right.AUDIT)
    return sign_in(request)  # type: ignore[return-value]


def _token() -> str:
    return salted_hmac("first-run", "", algorithm="sha256").hexdigest()[:32]


def first_run_path() -> str:
    """It works until somebody has an account, and only those who know the secret key have it."""
    return reverse("first_run", args=[_token()])


@login_not_required
@sensitive_post_parameters()
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    if Person.objects.exists() or not constant_time_compare(token, _token()):
        raise Http404
    form = FirstRunForm(request.POST or None)
    if form.is_valid():
        data = form.cleaned_data
        try:
            admin = staff.set_up_desk(
                username=data["username"], password=data["password1"], four_eyes=data["four_eyes"]
            )
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            login(request, admin, backend="django.contrib.auth.backends.ModelBackend")
            return redirect("home")
    return render(request, "accounts/first_run.html", {"form": form})


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def change_password(request: DeskRequest) -> HttpResponse:
    form = PasswordForm(request.user, request.POST or None)
    if form.is_valid():
        try:
            staff.change_own_password(request.user, password=form.cleaned_data["new_password1"])
        except Refused as refusal:
            form.add_error("new_password1", str(refusal))
        else:
            update_session_auth_hash(request, request.user)
            messages.success(request, _("Your password is changed."))
            return redirect("home")
    return render(request, "accounts/password.html", {"form": form})
