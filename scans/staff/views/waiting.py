"""Somebody whom the bank's sign-on knows and the desk does not: an administrator says who it is."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned
from scans.models import Right
from scans.staff import sign_on
from scans.staff.forms.people import LinkForm, UsernameForm


@allow(GET=Right.MANAGE)
def show(request: DeskRequest, identity_id: int) -> HttpResponse:
    identity = sign_on.find_waiting(identity_id)
    context = {
        "identity": identity,
        "link_form": LinkForm.offered_to(request.user),
        "new_form": UsernameForm(initial={"username": ".".join(identity.username.split())}),
    }
    return render(request, "staff/waiting.html", context)


@allow(POST=Right.MANAGE)
def link(request: DeskRequest, identity_id: int) -> HttpResponse:
    identity = sign_on.link(
        request.user, identity_id=identity_id, **cleaned(LinkForm, request.POST)
    )
    return _done(request, _("{name} is linked to the account {person}."), identity, identity.person)


@allow(POST=Right.MANAGE)
def add(request: DeskRequest, identity_id: int) -> HttpResponse:
    data = cleaned(UsernameForm, request.POST)
    identity = sign_on.confirm_new(request.user, identity_id=identity_id, **data)
    return _done(request, _("{name} can now sign in, as {person}."), identity, identity.person)


@allow(POST=Right.MANAGE)
def dismiss(request: DeskRequest, identity_id: int) -> HttpResponse:
    name = sign_on.dismiss(request.user, identity_id=identity_id)
    return _done(request, _("{name} is off the list, until they try again."), name)


def _done(request: DeskRequest, message: str, name: object, person: object = "") -> HttpResponse:
    messages.success(request, message.format(name=name, person=person))
    return redirect("settings")
