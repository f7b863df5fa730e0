"""The forms for approving and declining, and for a batch's details and shortfall."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import (
    ByBatchField,
    Form,
    IdsField,
    ReasonRevisionForm,
    RevisionForm,
    id_field,
    note_field,
)
from scans.intake.forms import DetailsForm
from scans.models import Batch, Whereabouts


class ChangeDetailsForm(DetailsForm, RevisionForm):
    pass


class ShortfallForm(RevisionForm):
    whereabouts = forms.ChoiceField(
        label=_("What became of the missing paper?"), choices=Whereabouts
    )
    cheques = id_field(label=_("How many of the missing cheques"))
    found_in = id_field(label=_("The other batch"), required=False)
    reason = note_field(label=_("Reason"))

    def clean_found_in(self) -> Batch | None:
        return Batch.objects.filter(pk=self.cleaned_data["found_in"]).first()


class ApprovalForm(RevisionForm):
    acknowledged = forms.BooleanField(required=False)
    count_explanation = note_field(label=_("Why the count differs"))
    repeats_explanation = note_field(label=_("Why they are not repeats"))


class DeclineForm(ReasonRevisionForm):
    position = id_field(required=False)


class TogetherForm(Form):
    revision = ByBatchField()
    batches = IdsField(required=False)
