"""The forms that choose which days, batches and numbers to look at."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MinValueValidator
from django.utils.translation import gettext_lazy as _

from scans.common.forms import DatesForm, Form, IdsField, PatternField, id_field
from scans.models import Batch, Scanner, State
from scans.models.batches import BatchQuerySet


class ScannerField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """Finds a scanner by its present or a former name, so that old bookmarks still work."""

    def __init__(self) -> None:
        super().__init__(
            Scanner.objects.all(),
            label=_("Scanner"),
            required=False,
            to_field_name="name",
            empty_label=_("Any"),
        )

    def to_python(self, value: str | None) -> Scanner | None:
        if not value:
            return None
        scanner: Scanner | None = Scanner.objects.named(value)
        if scanner is None:
            raise forms.ValidationError(_("There is no scanner of that name."))
        return scanner


class ScopeForm(DatesForm):
    """Narrows a list to the batches of some days and of one scanner."""

    scanner = ScannerField()
    # This asks for the batches that have no scanner.
    unnamed = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def batches(self) -> BatchQuerySet:
        wanted = self.cleaned_data
        batches: BatchQuerySet = Batch.objects.imported().of_days(wanted["since"], wanted["until"])
        if wanted["scanner"] or wanted["unnamed"]:
            return batches.filter(scanner=wanted["scanner"])
        return batches

    @property
    def query(self) -> dict[str, str]:
        """The query parameters with which a link keeps this scope."""
        names = ScopeForm.base_fields
        return {name: self.data[name] for name in names if self.cleaned_data.get(name)}


SHOWN_STATES = [(state, label) for state, label in State.choices if state != State.IMPORTING]
# These are further filters for the Batches page, to which the Today page links. Batches shows a tab
# for one of them only while that filter is in use.
STAGES = {
    "live": _("Not void"),
    "unfinished": _("Unfinished"),
    "unsent": _("Not yet sent"),
    "sent": _("Sent"),
}


class BatchFilterForm(ScopeForm):
    state = forms.ChoiceField(choices=SHOWN_STATES + list(STAGES.items()), required=False)
    name = forms.CharField(max_length=255, required=False)


class AccuracyForm(Form):
    to = forms.DateField(required=False, validators=[MinValueValidator(date(2000, 1, 1))])
    scanner = ScannerField()


class UnresolvedForm(Form):
    batch = id_field(label=_("Batch"), required=False)


class RowsForm(Form):
    row = IdsField(required=False)


class SearchForm(ScopeForm):
    q = PatternField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if not Scanner.objects.exists():
            self.fields["scanner"].widget = forms.HiddenInput()


class CheckForm(Form):
    text = forms.CharField(
        label=_("Numbers or scanner text"),
        strip=False,
        required=False,
        widget=forms.Textarea(
            {
                "id": "text",
                "rows": 14,
                "wrap": "off",
                "spellcheck": "false",
                "autocomplete": "off",
                "autofocus": True,
            }
        ),
    )
