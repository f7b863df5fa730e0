"""Deciding cheques."""

from typing import NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, IdsField, id_field, note_field
from scans.common.wording import reasons
from scans.models import Outcome
from scans.review.claims import Kind


class ReopenForm(Form):
    last_decision_id = id_field()
    note = note_field(label=_("Note"))


class Choice(NamedTuple):
    """An outcome, with any stock reason."""

    outcome: Outcome
    label: object
    reason: str = ""


CHOICES = {
    "corrected": Choice(Outcome.CORRECTED, _("Save")),
    "invalid": Choice(Outcome.INVALID, _("Save as invalid")),
    "unresolved": Choice(Outcome.UNRESOLVED, _("Save as unresolved")),
    "set_aside": Choice(Outcome.SET_ASIDE, _("Save as set aside")),
    "not_in_bundle": Choice(Outcome.UNRESOLVED, _("Save as unresolved"), reasons.NOT_IN_BUNDLE),
    "illegible": Choice(Outcome.UNRESOLVED, _("Save as unresolved"), reasons.ILLEGIBLE),
    "no_cheque": Choice(Outcome.SET_ASIDE, _("Save as set aside"), reasons.NO_CHEQUE),
    "scanned_twice": Choice(Outcome.SET_ASIDE, _("Save as set aside"), reasons.SCANNED_TWICE),
}


class DecisionForm(ReopenForm):
    # Checked by the rules, so that a wrong number stays in its box.
    number = forms.CharField(label=_("Account number"), max_length=100, required=False)
    pick = forms.CharField(max_length=9, required=False)
    outcome = forms.ChoiceField(choices=[(name, name) for name in CHOICES], required=False)
    # The colleague's decision that the person has seen, and has chosen to replace.
    overrule = id_field(required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("pick"):
            data |= {"number": data["pick"], "outcome": ""}
        data["outcome"] = data.get("outcome") or "corrected"


class EntryChoiceForm(Form):
    entry = forms.IntegerField(label=_("Cheque"), min_value=1)


class EventChoiceForm(Form):
    event = forms.IntegerField(min_value=1)


class ReviewChoiceForm(Form):
    batch = id_field(label=_("Batch"), required=False)
    cheque = id_field(label=_("Cheque"), required=False)
    kind = forms.ChoiceField(choices=[(kind, kind) for kind in Kind], required=False)


class BulkAcceptForm(Form):
    accept = IdsField(required=False)
    offered = IdsField(required=False)
    last = id_field()
