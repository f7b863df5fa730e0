"""What an administrator says about a colleague."""

from typing import Any, Self

from django import forms
from django.contrib.auth.forms import UsernameField
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, PersonField, PressForm, RevisionForm
from scans.models import Desk, Identity, Person, Role
from scans.models.people import LONGEST_NAME
from scans.staff.forms.passwords import AGAIN, PASSWORD_RULES, password_field


class UsernameForm(Form):
    username = UsernameField(
        label=_("Username"),
        help_text=_("The audit trail names them by it, so it cannot be changed."),
        max_length=LONGEST_NAME,
        validators=Person._meta.get_field("username").validators,
    )


class NameAndRoleForm(Form):
    full_name = forms.CharField(label=_("Full name"), max_length=LONGEST_NAME, required=False)
    role = forms.ChoiceField(label=_("Role"), choices=Role)


class TheirPasswordForm(PressForm):
    password = password_field(
        _("New password"),
        "new-password",
        help_text=format_lazy("{} {}", PASSWORD_RULES, _("They must change it when they sign in.")),
    )
    again = password_field(AGAIN, "new-password")

    def clean(self) -> None:
        if self.cleaned_data.pop("again", None) != self.cleaned_data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))


class NewPersonForm(TheirPasswordForm, NameAndRoleForm, UsernameForm):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if Desk.current().passwords_off:
            del self.fields["password"], self.fields["again"]


class PersonForm(NameAndRoleForm, RevisionForm):
    is_active = forms.BooleanField(
        label=_("Active"), help_text=Person._meta.get_field("is_active").help_text, required=False
    )


class LinkForm(Form):
    person = PersonField(Person.objects.all(), label=_("Their account"))

    @classmethod
    def offered_to(cls, actor: Person) -> Self:
        linked = Identity.objects.of_provider().exclude(person=None).values("person")
        # Leavers too, or one who comes back would get a second account.
        unlinked = Person.objects.exclude(pk__in=linked).exclude(pk=actor.pk)
        form = cls()
        form.fields["person"].queryset = unlinked  # type: ignore[attr-defined]
        return form
