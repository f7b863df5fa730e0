"""Approving a batch, and changing its details."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import ByBatchField, Form, IdsField, RevisionForm, note_field
from scans.intake.forms import DetailsForm


class ChangeDetailsForm(DetailsForm, RevisionForm):
    pass


class ApprovalForm(RevisionForm):
    acknowledged = forms.BooleanField(required=False)
    count_explanation = note_field(label=_("Why the count differs"))
    repeats_explanation = note_field(label=_("Why they are not repeats"))


class TogetherForm(Form):
    revision = ByBatchField()
    batches = IdsField(required=False)
