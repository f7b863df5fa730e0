"""A person's own second factor."""

import textwrap

import segno
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from scans.common.revisions import carried_out
from scans.common.views import DeskRequest, allow, revision_of, showing_refusal
from scans.models import Action, Person, Right
from scans.staff import second_factor
from scans.staff.forms.passwords import CodeForm, OwnPasswordForm, SetUpSecondFactorForm
from scans.staff.second_factor import Secrets


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def set_up(request: DeskRequest) -> HttpResponse:
    form = SetUpSecondFactorForm(request.POST or None, person=request.user)
    if page := set_up_for(request, request.user, form):
        return page
    return redirect("password")


def set_up_for(request: HttpRequest, person: Person, form: CodeForm) -> HttpResponse | None:
    """Return the page to show, or None once the second factor is set up."""
    # The session keeps the new secrets, so that a reload shows the QR code that was scanned. Each
    # person has their own entry in the session, so the next person at the browser gets new secrets.
    secrets_name = f"second_factor {person.get_session_auth_hash()}"
    has_secrets = secrets_name in request.session
    if not has_secrets and carried_out(revision_of(request), person, Action.FACTOR_SET_UP):
        return None  # An earlier press has set it up.
    # The session is stored as JSON, so it gives the secrets back as a plain list.
    stored_secrets = request.session.setdefault(secrets_name, Secrets.new())
    new_secrets = Secrets(*stored_secrets)
    # Somebody who must set up a factor in order to sign in is not signed in yet.
    is_signed_in = request.user.is_authenticated
    if form.is_valid():
        with showing_refusal(form, "code"):
            code = form.cleaned_data["code"]
            second_factor.set_up(
                person,
                new=new_secrets,
                code=code,
                may_replace=is_signed_in,
                session_key=request.session.session_key,
            )
            del request.session[secrets_name]
            messages.success(
                request, _("Your second factor is set up. You are signed out everywhere else.")
            )
            return None
    factor = new_secrets.factor_for(person)
    qr_code = segno.make(factor.url_for_app(request.get_host()))
    # The picture is inline SVG, as the content security policy blocks images in data: URLs.
    picture = qr_code.svg_inline(omitsize=True, light="#fff")
    context = {
        "layout": "common/signed_in.html" if is_signed_in else "common/public.html",
        "form": form,
        "person": person,
        "picture": mark_safe(picture),
        "key": " ".join(textwrap.wrap(factor.key_to_type, width=4)),
        "recovery_codes": new_secrets.recovery_codes,
        "replaces": second_factor.id_for(person),
    }
    return render(request, "staff/second_factor.html", context)


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def remove(request: DeskRequest) -> HttpResponse:
    form = OwnPasswordForm(request.POST or None, person=request.user)
    if form.is_valid():
        with showing_refusal(form):
            second_factor.remove_own(request.user)
            messages.success(request, _("You now sign in with your password alone."))
            return redirect("password")
    return render(request, "staff/remove_factor.html", {"form": form})
