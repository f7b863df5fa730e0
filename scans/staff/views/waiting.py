"""The pages on which an administrator links, adds or dismisses somebody who is waiting.

The bank's sign-on knows such a person, but the desk does not yet know which account is theirs.
"""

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
    suggested_username = ".".join(identity.username.split())  # A username can have no spaces.
    context = {
        "identity": identity,
        "link_form": LinkForm.offered_to(request.user),
        "new_form": UsernameForm(initial={"username": suggested_username}),
    }
    return render(request, "staff/waiting.html", context)


@allow(POST=Right.MANAGE)
def link(request: DeskRequest, identity_id: int) -> HttpResponse:
    data = cleaned(LinkForm, request.POST)
    identity = sign_on.link(request.user, identity_id=identity_id, **data)
    message = _("{name} is linked to the account {person}.")
    messages.success(request, message.format(name=identity, person=identity.person))
    return redirect("settings")


@allow(POST=Right.MANAGE)
def add(request: DeskRequest, identity_id: int) -> HttpResponse:
    data = cleaned(UsernameForm, request.POST)
    identity = sign_on.confirm_new(request.user, identity_id=identity_id, **data)
    message = _("{name} can now sign in, as {person}.")
    messages.success(request, message.format(name=identity, person=identity.person))
    return redirect("settings")


@allow(POST=Right.MANAGE)
def dismiss(request: DeskRequest, identity_id: int) -> HttpResponse:
    name = sign_on.dismiss(request.user, identity_id=identity_id)
    messages.success(request, _("{name} is off the list, until they try again.").format(name=name))
    return redirect("settings")
