"""Choosing days, and the batches of some days and a scanner."""

from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.forms.fields import Form, date_field
from scans.models import Batch, Scanner
from scans.models.batches import BatchQuerySet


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


class ScannerField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """A scanner by a name that it has or had, so that a bookmark outlives a renaming."""

    def __init__(self) -> None:
        super().__init__(
            Scanner.objects.all(),
            label=_("Scanner"),
            required=False,
            to_field_name="name",
            empty_label=_("Any"),
        )

    def to_python(self, value: str | None) -> Scanner | None:
        scanner: Scanner | None = Scanner.objects.named(value) if value else None
        if value and scanner is None:
            raise forms.ValidationError(_("There is no scanner of that name."))
        return scanner


class ScopeForm(DatesForm):
    """The batches that a list is about."""

    scanner = ScannerField()
    unnamed = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def batches(self) -> BatchQuerySet:
        wanted = self.cleaned_data
        batches: BatchQuerySet = Batch.objects.imported().of_days(wanted["since"], wanted["until"])
        if wanted["scanner"] or wanted["unnamed"]:
            return batches.filter(scanner=wanted["scanner"])
        return batches

    @property
    def query(self) -> dict[str, str]:
        """For a link that keeps the scope."""
        names = ScopeForm.base_fields
        return {name: self.data[name] for name in names if self.cleaned_data.get(name)}
