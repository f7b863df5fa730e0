"""Uploading, finding and approving batches."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.forms.days import ScopeForm
from scans.forms.fields import FilesField, Form, IdsField, ShownForm, id_field, note_field
from scans.models import State
from scans.models.scanners import LONGEST_NAME

SHOWN_STATES = [choice for choice in State.choices if choice[0] != State.IMPORTING]
# Links from Today lead to these. They have a tab only while they are shown.
STAGES = {
    "live": _("Not void"),
    "unfinished": _("Unfinished"),
    "unsent": _("Not yet sent"),
    "sent": _("Sent"),
}


class DetailsForm(Form):
    scanner = forms.CharField(
        label=_("Scanner name"),
        max_length=LONGEST_NAME,
        required=False,
        widget=forms.TextInput({"list": "scanner-names", "autocomplete": "off"}),
    )
    counted = id_field(label=_("Cheques counted"), required=False)


class ChangeDetailsForm(DetailsForm, ShownForm):
    pass


class UploadForm(DetailsForm):
    files = FilesField(label=_("Scanner files"), required=False)  # type: ignore[assignment]
    # Stripping would shift the first entry's top row.
    text = forms.CharField(
        label=_("Scanner text"),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "wrap": "off", "spellcheck": "false"}),
    )
    reason = note_field(label=_("Reason"))
    copies = IdsField(required=False)
    # It is one of several that the page sends one by one, so it must not lead to its batch.
    in_list = forms.BooleanField(required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        count = len(data.get("files", ())) + bool(data.get("text", "").strip())
        if not count and not self.errors:
            raise forms.ValidationError(_("Choose a file, or paste scanner text."))
        if count > 1 and data.get("reason"):
            raise forms.ValidationError(
                _("A reason belongs to one file. Send that file by itself.")
            )
        if count > 1 and data.get("counted") is not None:
            raise forms.ValidationError(
                _(
                    "A count belongs to one file. "
                    "Leave it out here, and give it on each batch's page."
                )
            )


class BatchFilterForm(ScopeForm):
    state = forms.ChoiceField(choices=SHOWN_STATES + list(STAGES.items()), required=False)
    name = forms.CharField(max_length=255, required=False)


class RowsForm(Form):
    row = IdsField(required=False)
    typed_in = id_field(required=False)  # The row that keeps its box, whatever became of it.


class ReasonForm(Form):
    reason = note_field(label=_("Reason"))


class StepForm(ReasonForm, ShownForm):
    pass


class ApprovalForm(Form):
    revision = id_field()
    acknowledged = forms.BooleanField(required=False)
    count_explanation = note_field(label=_("Why the count differs"))
    repeats_explanation = note_field(label=_("Why they are not repeats"))


class ReceiptForm(Form):
    was_received = forms.BooleanField(required=False)


class AlertsForm(Form):
    alerts = IdsField(required=False)
    note = note_field(label=_("What was done"))
