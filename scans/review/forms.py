"""Deciding cheques."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import (
    ByBatchField,
    Form,
    PressForm,
    ReasonForm,
    RevisionForm,
    id_field,
    note_field,
)
from scans.common.wording import reasons
from scans.models import Outcome, Person
from scans.models.decisions import SCANNED_TWICE


class ReopenForm(Form):
    last_decision_id = id_field()
    note = note_field(label=_("Note"))


class GiveUpForm(ReopenForm, PressForm):
    pass


# By the value of a button: its outcome, and any stock reason.
CHOICES = {
    "": (Outcome.CORRECTED, ""),
    "invalid": (Outcome.INVALID, ""),
    "unresolved": (Outcome.UNRESOLVED, ""),
    "set_aside": (Outcome.SET_ASIDE, ""),
    "not_in_bundle": (Outcome.UNRESOLVED, reasons.NOT_IN_BUNDLE),
    "illegible": (Outcome.UNRESOLVED, reasons.ILLEGIBLE),
    "no_cheque": (Outcome.SET_ASIDE, reasons.NO_CHEQUE),
    "scanned_twice": (Outcome.SET_ASIDE, SCANNED_TWICE),
}


class PickForm(Form):
    last_decision_id = id_field()
    pick = forms.CharField(max_length=9)


class ChequeForm(Form):
    entry = id_field(label=_("Cheque"))


class DecisionForm(ChequeForm, ReopenForm):
    # Checked by the rules, so that a wrong number stays in its box.
    number = forms.CharField(label=_("Account number"), max_length=100, required=False)
    keyed_before = forms.CharField(max_length=9, required=False)
    pick = forms.CharField(max_length=9, required=False)
    unseen = forms.BooleanField(required=False)
    outcome = forms.ChoiceField(choices=[(name, name) for name in CHOICES], required=False)
    # The colleague's decision that the person has seen, and has chosen to replace.
    overrule = id_field(required=False)
    # What the person had chosen when that decision got in their way.
    refused_outcome = forms.ChoiceField(choices=outcome.choices, required=False)
    refused_pick = forms.CharField(max_length=9, required=False)
    refused_unseen = forms.BooleanField(required=False)

    def clean(self) -> None:
        """Overruling makes the refused choice again, unless a number has been keyed since."""
        typed = self.cleaned_data
        if self.errors or not typed["overrule"]:
            return
        if not typed["number"]:
            typed |= {name: typed[f"refused_{name}"] for name in ("outcome", "pick", "unseen")}
        elif typed["refused_outcome"] == "invalid":
            typed["outcome"] = "invalid"


class CorrectionForm(ReasonForm):
    last_decision_id = id_field()
    number = forms.CharField(label=_("Account number"), max_length=100, required=False)
    keyed_before = forms.CharField(max_length=9, required=False)


class StepChoiceForm(Form):
    event = id_field()


class ReviewChoiceForm(Form):
    batch = id_field(label=_("Batch"), required=False)
    cheque = id_field(label=_("Cheque"), required=False)
    after = id_field(required=False)


class FurtherForm(Form):
    batch = id_field(label=_("Batch"))
    after = id_field()


class PollForm(Form):
    batch = id_field(label=_("Batch"), required=False)
    wanted = id_field(label=_("Batch"), required=False)


class StretchForm(Form):
    first = id_field(required=False)
    last = id_field(required=False)


class CountForm(RevisionForm):
    # An account number that was keyed into this box is no count.
    counted = forms.IntegerField(label=_("Cheques counted"), min_value=0, max_value=9_999_999)


class ReleaseForm(PressForm):
    holder = forms.ModelChoiceField(Person.objects.all())


class AcceptForm(Form):
    revision = ByBatchField()
