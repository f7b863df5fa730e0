"""Setting up a new desk, and the page of a person's own user account."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from scans.common.views import DeskRequest, allow, revision_of, showing_refusal
from scans.models import Desk, Method, Right, SecondFactor
from scans.staff import people, sign_on
from scans.staff.forms.passwords import ChangePasswordForm, FirstRunForm
from scans.staff.views.sign_in import let_in


def _first_run_token() -> str:
    return salted_hmac("first-run", "", algorithm="sha256").hexdigest()[:32]


def first_run_path() -> str:
    """Return the URL path that sets up a new desk. Nobody can guess it without the secret key."""
    return reverse("first_run", args=[_first_run_token()])


@login_not_required
@sensitive_post_parameters()
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    """Add the desk's first administrator, and sign them in."""
    if not constant_time_compare(token, _first_run_token()):
        raise Http404
    if people.is_set_up():
        return redirect("home")
    form = FirstRunForm(request.POST or None)
    if form.is_valid():
        with showing_refusal(form):
            data = form.cleaned_data
            admin = people.set_up_desk(
                username=data["username"], password=data["password1"], four_eyes=data["four_eyes"]
            )
            let_in(request, admin, Method.FIRST_RUN)
            return redirect("home")
    return render(request, "staff/first_run.html", {"form": form})


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    """Show the person's own account, and change their password."""
    person = request.user
    desk = Desk.current()
    if request.POST:
        # The refusal cannot be shown as an error of the form, because the page hides the form from
        # anybody who may not use a password.
        people.check_use_password(person)
    revision = revision_of(request)
    typed = request.POST.get("new_password1", "")
    if people.has_already_set(actor=person, person=person, password=typed, revision=revision):
        # The form would refuse a second press, whose "current" password is now the old one.
        return redirect("home")
    form = ChangePasswordForm(person, request.POST or None)
    if form.is_valid():
        with showing_refusal(form, "new_password1"):
            password = form.cleaned_data["new_password1"]
            people.change_own_password(person, password=password, revision=revision)
            update_session_auth_hash(request, person)
            messages.success(request, _("Your password is changed."))
            return redirect("home")
    context = {
        "form": form,
        "desk": desk,
        "uses_password": people.uses_password(person),
        "factor": SecondFactor.objects.filter(user=person).first(),
        "has_sign_on": settings.OIDC is not None,
        "identity": sign_on.identity_of(person),
    }
    return render(request, "staff/account.html", context)
