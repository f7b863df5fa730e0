"""Deciding cheques."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.forms.fields import Form, IdsField, id_field, note_field
from scans.models import Outcome


class ReopenForm(Form):
    last_decision_id = id_field()
    note = note_field(label=_("Note"))

    def add_prefix(self, field_name: str) -> Any:
        # Programs that were written against release 1 post it under this name.
        return "seen" if field_name == "last_decision_id" else field_name


class DecisionForm(ReopenForm):
    # Checked by the workflow, so that a wrong number stays in its box.
    number = forms.CharField(label=_("Account number"), max_length=100, required=False)
    pick = forms.CharField(max_length=9, required=False)
    outcome = forms.ChoiceField(
        choices=[choice for choice in Outcome.choices if choice[0] != Outcome.REOPENED],
        required=False,
    )


class EntryChoiceForm(Form):
    entry = forms.IntegerField(label=_("Cheque"), min_value=1)


class EventChoiceForm(Form):
    event = forms.IntegerField(min_value=1)


class ReviewChoiceForm(Form):
    batch = id_field(label=_("Batch"), required=False)
    cheque = id_field(label=_("Cheque"), required=False)


class BulkAcceptForm(Form):
    accept = IdsField(required=False)
    last = id_field()


class RangeForm(Form):
    first = id_field(label=_("From"))
    last = id_field(label=_("To"))
