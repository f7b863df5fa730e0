"""Forms turn a request into typed values. The rules are the workflow's."""

import re
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UsernameField
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet

from scans.decoder.report import UNREADABLE
from scans.lib.digits import compact
from scans.models import Action, Event, Outcome, Person, State

LARGEST_ID = 2**31 - 1


def note_field(label: str = "Reason") -> forms.CharField:
    return forms.CharField(label=label, max_length=500, required=False)


def id_field(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=LARGEST_ID, **options)


def password_field(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


class Form(forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[int]:
        return [id_field().clean(each) for each in value or ()]


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.Field):
    """Takes the files as they are: each gets its own verdict from the reader."""

    widget = FilesInput

    def to_python(self, value: list[UploadedFile] | None) -> list[UploadedFile]:
        return value or []


class PatternField(forms.CharField):
    def to_python(self, value: str | None) -> str:
        pattern = compact(value or "")
        if pattern and not re.fullmatch(r"[0-9?]{9}", pattern):
            raise forms.ValidationError("Give all nine places, with ? for any digit.")
        if pattern == UNREADABLE:
            raise forms.ValidationError("That would match every cheque. Give at least one digit.")
        return pattern


class DetailsForm(Form):
    scanner = forms.CharField(label="Scanner name", max_length=80, required=False)
    counted = id_field(label="Cheques counted", required=False)


class UploadForm(DetailsForm):
    files = FilesField(label="Scanner files", required=False)  # type: ignore[assignment]
    # Stripping would shift the first entry's top row.
    text = forms.CharField(
        label="Scanner text",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "wrap": "off", "spellcheck": "false", "data-keep": ""}),
    )
    reason = note_field()
    copies = IdsField(required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        count = len(data.get("files", ())) + bool(data.get("text", "").strip())
        if not count and not self.errors:
            raise forms.ValidationError("Choose a file, or paste scanner text.")
        if count > 1 and data.get("counted") is not None:
            raise forms.ValidationError(
                "A count belongs to one file. Leave it out here, and give it on each batch's page."
            )


class ReasonForm(Form):
    reason = note_field()


class ReopenForm(Form):
    seen = id_field()
    note = note_field("Note")


class DecisionForm(ReopenForm):
    # Checked by the workflow, so that a wrong number stays in its box.
    number = forms.CharField(max_length=100, required=False)
    pick = forms.CharField(max_length=9, required=False)
    outcome = forms.ChoiceField(
        choices=[choice for choice in Outcome.choices if choice[0] != Outcome.REOPENED],
        required=False,
    )


class EntryChoiceForm(Form):
    entry = forms.IntegerField(min_value=1)


class EventChoiceForm(Form):
    event = forms.IntegerField(min_value=1)


class ReviewChoiceForm(Form):
    batch = id_field(required=False)
    cheque = id_field(required=False)


class SheetForm(Form):
    accept = IdsField(required=False)
    last = id_field()


class ApprovalForm(Form):
    revision = id_field()
    acknowledged = forms.BooleanField(required=False)
    count_explanation = note_field("Why the count differs")


class BatchFilterForm(Form):
    state = forms.ChoiceField(choices=State.choices[1:], required=False)
    name = forms.CharField(max_length=255, required=False)


class SearchForm(Form):
    q = PatternField(required=False)


class CheckForm(Form):
    text = forms.CharField(strip=False, required=False, max_length=100_000)


class TrailForm(Form):
    person = forms.ModelChoiceField(
        Person.objects.all(), required=False, to_field_name="username", empty_label="Anyone"
    )
    action = forms.ChoiceField(choices=[("", "Any"), *Action.choices], required=False)
    batch = id_field(required=False)
    # The pattern keeps a mistaken ID number out of the address.
    account = PatternField(
        required=False, widget=forms.TextInput({"pattern": r"([ .\-]*[^ .\-]){9} *"})
    )
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def events(self) -> QuerySet[Event]:
        if not self.is_valid():
            return Event.objects.none()
        wanted, events = self.cleaned_data, Event.objects.all()
        if wanted["person"]:
            events = events.involving(wanted["person"])
        if wanted["account"]:
            events = events.for_account(wanted["account"])
        tests = {
            "action": wanted["action"] or None,
            "batch": wanted["batch"],
            "at__date__gte": wanted["since"],
            "at__date__lte": wanted["until"],
        }
        return events.filter(**{test: value for test, value in tests.items() if value is not None})


class RulesForm(Form):
    four_eyes = forms.BooleanField(
        label="Four eyes: whoever uploads a batch or decides in it cannot approve it",
        required=False,
    )
    sure_sheet = forms.BooleanField(
        label="Let reviewers accept a sheet of sure suggestions together", required=False
    )


class RegisterForm(Form):
    file = forms.FileField(label="Register file", allow_empty_file=True)
    column = forms.IntegerField(label="Column, if asked for", min_value=1, required=False)
    complete = forms.BooleanField(
        label="It is complete: flag every clean reading that is not in it", required=False
    )


class SignInForm(Form, AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "The username or the password is wrong.",
    }


class NewPasswordForm(Form):
    password = password_field(
        "Password", "new-password", help_text="At least 10 characters, and not a common one."
    )
    again = password_field("Type it again", "new-password")

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["password"] != self.cleaned_data["again"]:
            self.add_error("again", "The two passwords differ.")


class FirstRunForm(NewPasswordForm):
    username = UsernameField(max_length=150, widget=forms.TextInput({"autofocus": True}))
    four_eyes = forms.BooleanField(
        label="Four eyes: a second person approves each batch",
        help_text="Turn this off only if you work alone. Each report will say so.",
        initial=True,
        required=False,
    )
    field_order = ["username"]


class PasswordForm(NewPasswordForm):
    current = password_field("Current password", "current-password")
    field_order = ["current"]

    def __init__(self, person: Person, *args: Any) -> None:
        super().__init__(*args)
        self.person = person
        self.fields["password"].label = "New password"

    def clean_current(self) -> None:
        if not self.person.check_password(self.cleaned_data["current"]):
            raise forms.ValidationError("That is not your current password.")
