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


class Form(forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""


def note_field(**options: Any) -> forms.CharField:
    return forms.CharField(max_length=500, required=False, **options)


def date_field(**options: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(required=False, widget=widget, **options)


def id_field(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=LARGEST_ID, **options)


class RevisionField(forms.Field):
    """What a form's page showed. It is signed, because a refusal puts it in the audit trail."""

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
    """A figure that the page showed for each of several batches, by the batch's number."""

    def clean(self, value: str | None) -> dict[int, int]:
        shown = super().clean(value).get("batches")
        if shown is None:
            raise BadInput("no_revision")
        return dict(shown)


class RevisionForm(Form):
    revision = RevisionField()


class PressForm(Form):
    """For a step that relies on nothing in its page. Its revision only tells a second press."""

    revision = RevisionField(required=False)


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[int]:
        return [id_field().clean(each) for each in value or ()]


class ModelsField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def clean(self, value: list[str] | None) -> Any:
        return super().clean(IdsField(required=False).clean(value))  # SQLite fails on a huge id.


class PersonField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, person: Person) -> str:
        return person.both_names


class PatternField(forms.CharField):
    """An account number in which "?" stands for any digit. A report line will do."""

    # For the browser. It keeps a mistaken ID number out of the address.
    html_pattern = "[^0-9?０-９？]*([0-9?０-９？][^0-9?０-９？]*){9}"

    def to_python(self, value: str | None) -> str:
        pattern = re.sub("(?i)(ERR|ILL)$", "", compact(unquoted(value or "")))
        if len(re.findall(r"[0-9?]{9}", pattern)) > 1:
            raise forms.ValidationError(_("Search for one account number at a time."))
        if pattern and not re.fullmatch(r"[0-9?]{9}", pattern):
            raise forms.ValidationError(_("Give all nine places, with ? for any digit."))
        if pattern == UNREADABLE:
            raise forms.ValidationError(
                _("That would match every cheque. Give at least one digit.")
            )
        return pattern


class DatesForm(Form):
    since = date_field(label=_("From"))
    until = date_field(label=_("To"))

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            raise forms.ValidationError(_("The first day is after the last. Swap the two dates."))


class DaysForm(DatesForm):
    def add_prefix(self, field_name: str) -> Any:
        return {"since": "from", "until": "to"}.get(field_name, field_name)

    def days(self, present: date) -> tuple[date, date]:
        """A first day alone runs up to the present one. A last day alone is that day."""
        since, until = self.cleaned_data["since"], self.cleaned_data["until"]
        return since or until or present, until or max(since or present, present)


class ReasonForm(Form):
    reason = note_field(label=_("Reason"))


class StepForm(ReasonForm, RevisionForm):
    pass


class ReasonPressForm(ReasonForm, PressForm):
    pass
