"""The forms with which an administrator adds, changes and links a colleague.

To *link* a colleague is to tie their user account to their identity at the bank's sign-on.
"""

from typing import Self

from django import forms
from django.contrib.auth.forms import UsernameField
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, PersonField, PressForm, RevisionForm
from scans.models import Identity, Person, Role
from scans.models.people import LONGEST_NAME


class UsernameForm(Form):
    username = UsernameField(
        label=_("Username"),
        help_text=_("The audit trail names them by it, so it cannot be changed."),
        max_length=LONGEST_NAME,
        validators=Person._meta.get_field("username").validators,
    )


WHAT_EACH_ROLE_DOES = {
    Role.REVIEWER: _("A clerk, who uploads files, keys cheques from the paper and sends reports."),
    Role.APPROVER: _("A supervisor, who also approves the work of others and closes the day."),
    Role.AUDITOR: _("Reads everything, including the audit trail, and changes nothing."),
    Role.ADMIN: _("Does all of that, and changes the settings and the staff."),
}


def _explained_roles() -> list[tuple[str, str]]:
    markup = '<span><b>{}</b> <small class="under">{}</small></span>'
    return [
        (role, format_html(markup, role.label, explanation))
        for role, explanation in WHAT_EACH_ROLE_DOES.items()
    ]


class NameAndRoleForm(Form):
    full_name = forms.CharField(label=_("Full name"), max_length=LONGEST_NAME, required=False)
    role = forms.ChoiceField(
        label=_("Role"), choices=_explained_roles, initial=Role.REVIEWER, widget=forms.RadioSelect
    )


class NewPersonForm(PressForm, NameAndRoleForm, UsernameForm):
    pass


class PersonForm(NameAndRoleForm, RevisionForm):
    is_active = forms.BooleanField(
        label=_("Active"), help_text=Person._meta.get_field("is_active").help_text, required=False
    )


class LinkForm(Form):
    person = PersonField(Person.objects.all(), label=_("Their account"))

    @classmethod
    def offered_to(cls, actor: Person) -> Self:
        """Return a form that offers every unlinked account, apart from the actor's own."""
        linked = Identity.objects.of_provider().exclude(person=None).values("person")
        # Deactivated accounts are offered too, so that a returning colleague keeps their account.
        unlinked = Person.objects.exclude(pk__in=linked).exclude(pk=actor.pk)
        form = cls()
        form.fields["person"].queryset = unlinked  # type: ignore[attr-defined]
        return form
