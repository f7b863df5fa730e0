"""Django's own forms for signing in and for passwords, in the desk's words."""

from typing import TYPE_CHECKING, Any, NoReturn

from django import forms
from django.contrib.auth import forms as auth_forms
from django.utils.translation import gettext_lazy as _

from scans.common.errors import Refused
from scans.common.forms import Form
from scans.models import Desk, Method, Person
from scans.staff import people, sign_in

# These two forms are generic only in Django's type stubs.
if TYPE_CHECKING:
    CreationForm = auth_forms.BaseUserCreationForm[Person]
    SetPasswordForm = auth_forms.SetPasswordForm[Person]
else:
    CreationForm = auth_forms.BaseUserCreationForm
    SetPasswordForm = auth_forms.SetPasswordForm

PASSWORD_RULES = _(
    "Use at least 10 characters. "
    "It must not be a common password, all digits, or like the username."
)
CONFIRMATION_LABEL = _("Type it again")


def password_field(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


class SignInForm(Form, auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": _("The username or the password is wrong."),
    }

    def clean(self) -> dict[str, Any]:
        if Desk.current().passwords_off:
            self.refuse(Refused("passwords_off"))
        return super().clean()

    def confirm_login_allowed(self, user: Any) -> None:
        """Refuse a password that may no longer be used.

        Django calls this only for the right password, so somebody who guesses learns nothing.
        """
        try:
            people.check_use_password(user)
        except Refused as refusal:
            self.refuse(refusal)

    def refuse(self, refusal: Refused) -> NoReturn:
        """Record the failed sign-in, and make the refusal an error of the form."""
        person = Person.objects.named(self.cleaned_data.get("username", ""))
        sign_in.record_failure(person, Method.PASSWORD, sign_in.address_of(self.request), refusal)
        raise forms.ValidationError(str(refusal))


class CodeForm(Form):
    code = forms.CharField(
        label=_("Code"),
        max_length=30,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True}),
    )


class OwnPasswordForm(Form):
    """Asks for the password again, so that a passer-by cannot take a step at an unlocked screen."""

    password = password_field(_("Current password"), "current-password")

    def __init__(self, *args: Any, person: Person) -> None:
        super().__init__(*args)
        self.person = person

    def clean_password(self) -> None:
        if not self.person.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError(_("That is not your current password."))


class SetUpSecondFactorForm(CodeForm, OwnPasswordForm):
    field_order = ["code", "password"]


class NewPasswordMixin:
    def reword(self, password: forms.Field, confirmation: forms.Field) -> None:
        password.help_text = PASSWORD_RULES
        confirmation.label = CONFIRMATION_LABEL
        confirmation.help_text = ""

    def validate_password_for_user(self, *args: Any, **options: Any) -> None:
        """Leave the check of the password to `staff.people`, so the trail records a refusal."""


class FirstRunForm(NewPasswordMixin, CreationForm):
    four_eyes = forms.BooleanField(
        label=_("Four eyes: a second person approves each batch"),
        help_text=_("Turn this off only if you work alone. Each approval is marked so."),
        initial=True,
        required=False,
    )

    class Meta:
        model = Person
        fields = ["username"]
        field_classes = {"username": auth_forms.UsernameField}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, label_suffix="", **options)
        self.reword(self.fields["password1"], self.fields["password2"])


class NewPasswordForm(NewPasswordMixin, Form, SetPasswordForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.reword(self.fields["new_password1"], self.fields["new_password2"])


class ChangePasswordForm(NewPasswordForm, auth_forms.PasswordChangeForm):
    error_messages = {
        **auth_forms.PasswordChangeForm.error_messages,
        "password_incorrect": _("That is not your current password."),
    }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["old_password"].label = _("Current password")
