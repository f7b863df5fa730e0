"""The forms for approving a batch, declining a correction, and a batch's details and shortfall.

A *shortfall* is the cheques that were counted in a bundle, but not scanned with it.
"""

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
    acknowledged = forms.BooleanField(required=False)  # The approver has seen the batch's warnings.
    count_explanation = note_field(label=_("Why the count differs"))
    repeats_explanation = note_field(label=_("Why they are not repeats"))


class DeclineForm(ReasonRevisionForm):
    position = id_field(required=False)  # Without a position, every correction is declined.


class TogetherForm(Form):
    """Approves several batches at once. `batches` holds the ids of the ticked batches."""

    revision = ByBatchField()
    batches = IdsField(required=False)
