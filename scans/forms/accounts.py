"""Django's own forms for signing in and for passwords, in the desk's words.

None of them is saved: the workflow does that, so that the trail has it.
"""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import password_validation
from django.utils.translation import gettext_lazy as _

from scans.forms.fields import Form, ShownField
from scans.models import Person
from scans.workflow import staff
from scans.workflow.errors import Refused
from scans.workflow.old_pages import OutOfDate

if TYPE_CHECKING:
    CreationForm = auth_forms.BaseUserCreationForm[Person]
    ModelForm = forms.ModelForm[Person]
else:
    CreationForm, ModelForm = auth_forms.BaseUserCreationForm, forms.ModelForm


class SignInForm(Form, auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": _("The username or the password is wrong."),
    }


class NewPasswordMixin:
    def reword(self, password: forms.Field, confirmation: forms.Field) -> None:
        password.help_text = _("At least 10 characters, and not a common one.")
        confirmation.label, confirmation.help_text = _("Type it again"), ""

    def validate_password_for_user(self, *args: Any, **options: Any) -> None:
        """The workflow judges the password, so that the trail has a refusal."""


class FirstRunForm(NewPasswordMixin, CreationForm):
    four_eyes = forms.BooleanField(
        label=_("Four eyes: a second person approves each batch"),
        help_text=_("Turn this off only if you work alone. Each report will say so."),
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


class PasswordForm(NewPasswordMixin, Form, auth_forms.PasswordChangeForm):
    error_messages = {
        **auth_forms.PasswordChangeForm.error_messages,
        "password_incorrect": _("That is not your current password."),
    }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["old_password"].label = _("Current password")
        self.reword(self.fields["new_password1"], self.fields["new_password2"])


class PersonForm(ModelForm):
    """For admin."""

    new_password = forms.CharField(
        label=_("New password"),
        strip=False,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    shown = ShownField()

    class Meta:
        model = Person
        fields = ["username", "role", "is_active"]
        field_classes = {"username": auth_forms.UsernameField}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk:
            self.fields["new_password"].help_text = _("Leave it empty to keep their password.")
            shown = {"role": self.instance.role, "is_active": self.instance.is_active}
            self.initial["shown"] = ShownField.sign(shown)
        else:
            self.fields["new_password"].required = True

    def clean(self) -> None:
        """The workflow checks this too, but could not keep what was typed."""
        super().clean()
        data = {name: self.cleaned_data.get(name) for name in ("role", "is_active", "shown")}
        if self.instance.pk and data["role"]:
            try:
                staff.merge_person(self.instance, **data)  # type: ignore[arg-type]
            except OutOfDate as refusal:
                self.data = {**self.data.dict(), "shown": ShownField.sign(refusal.shown)}  # type: ignore[attr-defined]
                raise forms.ValidationError(str(refusal)) from None

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        try:
            staff.check_username_is_free(username)
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return username

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            person = Person(username=self.cleaned_data.get("username", self.instance.username))
            password_validation.validate_password(password, person)
        return str(password)
