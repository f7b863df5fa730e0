"""The rules for the work, and for signing in."""

from django.conf import settings
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned
from scans.models import Desk, Person, Right
from scans.setup import rules
from scans.setup.forms import RulesForm, SignInRulesForm


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit_rules(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        rules.set_rules(request.user, **cleaned(RulesForm, request.POST))
        messages.success(request, _("The rules are saved."))
        return redirect("settings")
    desk = Desk.current()
    threshold_in_percent = f"{100 * desk.threshold:g}"
    form = RulesForm(initial=model_to_dict(desk) | {"threshold": threshold_in_percent})
    return render(request, "setup/rules.html", {"form": form, "shown": rules.rules_of(desk)})


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit_sign_in_rules(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        rules.set_sign_in_rules(request.user, **cleaned(SignInRulesForm, request.POST))
        messages.success(request, _("The rules for signing in are saved."))
        return redirect("settings")
    desk = Desk.current()
    form = SignInRulesForm(initial=model_to_dict(desk))
    # Passwords can be turned off only with the bank's sign-on, but can always be turned back on.
    can_switch_passwords = bool(settings.OIDC) or desk.passwords_off
    if not can_switch_passwords:
        del form.fields["passwords_off"]
    context = {
        "form": form,
        "shown": rules.sign_in_rules_of(desk),
        "unlinked": _unlinked_usernames(),
    }
    return render(request, "setup/signing_in.html", context)


def _unlinked_usernames() -> list[str]:
    """Return the usernames of the active staff who are not linked to the bank's sign-on."""
    if not settings.OIDC:
        return []
    staff = Person.objects.filter(is_active=True)
    return [person.username for person in staff.exclude(identities__issuer=settings.OIDC.issuer)]
