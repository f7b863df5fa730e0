"""The fields and forms that several subjects share."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from django import forms
from django.core import signing
from django.utils.translation import gettext_lazy as _

from scans.common.errors import BadInput
from scans.decoder.report import UNREADABLE
from scans.lib.digits import compact, unquoted
from scans.models import Person

LARGEST_ID = 2**31 - 1
LONGEST_NOTE = 500


class Form(forms.Form):
    """The base of the desk's forms, whose labels end without a colon."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""


def note_field(**options: Any) -> forms.CharField:
    return forms.CharField(max_length=LONGEST_NOTE, required=False, **options)


def date_field(**options: Any) -> forms.DateField:
    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")
    return forms.DateField(required=False, widget=widget, **options)


def id_field(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=LARGEST_ID, **options)


class RevisionField(forms.Field):
    """A hidden field with the values that the form's page showed, as `revisions.py` explains.

    The values are signed, because a refusal copies them into the audit trail.
    """

    widget = forms.HiddenInput

    @staticmethod
    def sign(values: Mapping[str, object]) -> str:
        return signing.Signer(salt="revision").sign_object(values)

    def clean(self, value: str | None) -> Any:
        if not value and not self.required:
            return None
        try:
            return signing.Signer(salt="revision").unsign_object(value or "")
        except signing.BadSignature:
            raise BadInput("no_revision") from None


class ByBatchField(RevisionField):
    """A revision that maps each batch's id to a figure that the page showed for that batch."""

    def clean(self, value: str | None) -> dict[int, int]:
        shown = super().clean(value).get("batches")
        if shown is None:
            raise BadInput("no_revision")
        return dict(shown)


class RevisionForm(Form):
    """A form for a step that must be refused if its page is out of date."""

    revision = RevisionField()


class PressForm(Form):
    """A form for a step that relies on nothing that its page showed.

    Its revision serves only to recognise a second press of the button.
    """

    revision = RevisionField(required=False)


class IdsField(forms.Field):
    """A list of ids in hidden inputs."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[int]:
        return [id_field().clean(text) for text in value or ()]


class ModelsField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    """A choice of several rows. The ids are checked first, because SQLite fails on a huge id."""

    def clean(self, value: list[str] | None) -> Any:
        ids = IdsField(required=False).clean(value)
        return super().clean(ids)


class PersonField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, person: Person) -> str:
        return person.both_names


class PatternField(forms.CharField):
    """An account number in which "?" stands for any digit. A report's line is accepted too."""

    # The browser checks for exactly nine digits or question marks, of normal or full width, with
    # any other characters around them. So an ID card's number, typed by mistake, enters no URL.
    html_pattern = "[^0-9?０-９？]*([0-9?０-９？][^0-9?０-９？]*){9}"

    def to_python(self, value: str | None) -> str:
        typed = compact(unquoted(value or ""))
        pattern = re.sub("(?i)(ERR|ILL)$", "", typed)  # A report's line may end with a status.
        if len(re.findall(r"[0-9?]{9}", pattern)) > 1:
            raise forms.ValidationError(_("Search for one account number at a time."))
        if pattern and not re.fullmatch(r"[0-9?]{9}", pattern):
            raise forms.ValidationError(_("Give all nine places, with ? for any digit."))
        has_only_question_marks = pattern == UNREADABLE
        if has_only_question_marks:
            raise forms.ValidationError(
                _("That would match every cheque. Give at least one digit.")
            )
        return pattern


class DatesForm(Form):
    since = date_field(label=_("From"))
    until = date_field(label=_("To"))

    def clean(self) -> None:
        since = self.cleaned_data.get("since")
        until = self.cleaned_data.get("until")
        if since and until and since > until:
            raise forms.ValidationError(_("The first day is after the last. Swap the two dates."))


class DaysForm(DatesForm):
    """A range of days, whose fields are called "from" and "to" in the URL."""

    def add_prefix(self, field_name: str) -> Any:
        return {"since": "from", "until": "to"}.get(field_name, field_name)

    def days(self, present: date) -> tuple[date, date]:
        """Return the first and the last day of the range.

        If only `since` is given, the range runs up to `present`. If only `until` is given, the
        range is that one day.
        """
        since = self.cleaned_data["since"]
        until = self.cleaned_data["until"]
        if since and until:
            return since, until
        if since:
            return since, max(since, present)
        if until:
            return until, until
        return present, present


class ReasonForm(Form):
    reason = note_field(label=_("Reason"))


class ReasonRevisionForm(ReasonForm, RevisionForm):
    """A form for a step that takes a reason, and is refused if its page is out of date."""


class ReasonPressForm(ReasonForm, PressForm):
    """A form for a step that takes a reason, and relies on nothing that its page showed."""
