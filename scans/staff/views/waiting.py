"""Somebody whom the bank's sign-on knows and the desk does not: an administrator says who it is."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.errors import Refused
from scans.common.views import DeskRequest, allow, valid
from scans.models import Identity, Right
from scans.staff import sign_on
from scans.staff.forms.people import LinkForm, NewPersonForm


def _waiting(identity_id: int) -> Identity:
    identity: Identity | None = Identity.objects.waiting().filter(pk=identity_id).first()
    if identity is None:
        raise Refused("no_longer_waiting")
    return identity


@allow(GET=Right.MANAGE)
def show(request: DeskRequest, identity_id: int) -> HttpResponse:
    identity = _waiting(identity_id)
    context = {
        "identity": identity,
        "link_form": LinkForm(actor=request.user),
        "new_form": NewPersonForm(initial={"username": ".".join(identity.username.split())}),
    }
    return render(request, "staff/waiting.html", context)


@allow(POST=Right.MANAGE)
def link(request: DeskRequest, identity_id: int) -> HttpResponse:
    identity = _waiting(identity_id)
    person = valid(LinkForm(request.POST, actor=request.user)).cleaned_data["person"]
    sign_on.link(request.user, identity=identity, person=person)
    return _done(request, _("{name} is linked to the account {person}."), identity, person)


@allow(POST=Right.MANAGE)
def add(request: DeskRequest, identity_id: int) -> HttpResponse:
    identity = _waiting(identity_id)
    data = valid(NewPersonForm(request.POST)).cleaned_data
    person = sign_on.confirm_new(request.user, identity=identity, **data)
    return _done(request, _("{name} can now sign in, as {person}."), identity, person)


@allow(POST=Right.MANAGE)
def dismiss(request: DeskRequest, identity_id: int) -> HttpResponse:
    sign_on.dismiss(request.user, identity=(identity := _waiting(identity_id)))
    return _done(request, _("{name} is off the list, until they try again."), identity)


def _done(request: DeskRequest, message: str, name: object, person: object = "") -> HttpResponse:
    messages.success(request, message.format(name=name, person=person))
    return redirect("settings")
