"""What an administrator says about a colleague. The workflow saves it, so that the trail has it."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import UsernameField
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from scans.common.errors import Refused
from scans.common.forms import Form, PersonField, ShownField
from scans.common.revisions import OutOfDate
from scans.models import Desk, Identity, Person
from scans.models.people import LONGEST_NAME
from scans.staff import people, second_factor, sign_on
from scans.staff.forms.passwords import AGAIN, PASSWORD_RULES, password_field

if TYPE_CHECKING:
    ModelForm = forms.ModelForm[Person]
else:
    ModelForm = forms.ModelForm

EDITABLE = ("full_name", "role", "is_active")


def free_username(username: str) -> str:
    try:
        people.check_username_is_free(username)
    except Refused as refusal:
        raise forms.ValidationError(str(refusal)) from None
    return username


class PersonForm(ModelForm):
    """For admin."""

    new_password = password_field(
        _("New password"),
        "new-password",
        required=False,
        help_text=format_lazy("{} {}", PASSWORD_RULES, _("They must change it when they sign in.")),
    )
    new_password_again = password_field(AGAIN, "new-password", required=False)
    reset_second_factor = forms.BooleanField(
        label=_("Reset their second factor"),
        help_text=_("For a lost phone. It signs them out. Make sure that they asked for it."),
        required=False,
    )
    unlink = forms.BooleanField(
        label=_("Unlink their sign-on"),
        help_text=_("For a wrong link. It signs them out."),
        required=False,
    )
    shown = ShownField()

    class Meta:
        model = Person
        fields = ["username", *EDITABLE]
        field_classes = {"username": UsernameField}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        person = self.instance
        if not person.pk:
            self.fields["new_password"].required = not Desk.current().passwords_off
            return
        self.fields["new_password_again"].help_text = _("Leave both empty to keep their password.")
        identity = sign_on.identity_of(person)
        if identity and "role" in self.fields:
            self.fields["role"].help_text = _("The bank's sign-on sets it at each sign-in.")
        links = {
            "second_factor": second_factor.id_for(person),
            "identity": identity and identity.pk,
        }
        shown = {name: getattr(person, name) for name in EDITABLE}
        self.initial["shown"] = ShownField.sign(shown | links)

    @property
    def wanted(self) -> dict[str, Any]:
        """A script that sends no full name leaves it alone."""
        names = (name for name in EDITABLE if name != "full_name" or name in self.data)
        return {name: self.cleaned_data[name] for name in names if name in self.cleaned_data}

    def clean(self) -> None:
        """The workflow checks this too, but could not keep what was typed."""
        super().clean()
        if self.instance.pk:
            try:
                shown = self.cleaned_data.get("shown")
                people.merge_person(self.instance, shown=shown, **self.wanted)
            except OutOfDate as refusal:
                self.data = {**self.data.dict(), "shown": ShownField.sign(refusal.shown)}  # type: ignore[attr-defined]
                raise forms.ValidationError(str(refusal)) from None

    def clean_username(self) -> str:
        return free_username(self.cleaned_data["username"])

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            person = Person(username=self.cleaned_data.get("username", self.instance.username))
            password_validation.validate_password(password, person)
        return str(password)

    def clean_new_password_again(self) -> None:
        # A script makes no typing mistakes, and sends only the first.
        first = self.data.get("new_password", "")
        if self.data.get("new_password_again", first) != first:
            raise forms.ValidationError(_("The two passwords differ."))


class LinkForm(Form):
    person = PersonField(
        Person.objects.none(),
        label=_("Their account"),
        error_messages={"invalid_choice": _("That account has just been linked.")},
    )

    def __init__(self, *args: Any, actor: Person) -> None:
        super().__init__(*args)
        linked = Identity.objects.of_provider().exclude(person=None).values("person")
        # Leavers too, or one who comes back would get a second account.
        unlinked = Person.objects.exclude(pk__in=linked).exclude(pk=actor.pk)
        self.fields["person"].queryset = unlinked  # type: ignore[attr-defined]


class NewPersonForm(Form):
    username = UsernameField(
        label=_("Username"),
        help_text=_("The audit trail names them by it, so it cannot be changed."),
        max_length=LONGEST_NAME,
        validators=Person._meta.get_field("username").validators,
    )

    def clean_username(self) -> str:
        return free_username(self.cleaned_data["username"])
