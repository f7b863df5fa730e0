"""Saying what the bank received or rejected, and that an export folder is new."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, PressForm, ReasonForm, StepForm, id_field


class ReceiptForm(PressForm):
    was_received = forms.BooleanField(required=False)


class FolderForm(PressForm):
    folder = forms.CharField(strip=False)


class SentFileForm(Form):
    sending = id_field(required=False)


class RejectionListForm(Form):
    text = forms.CharField(
        label=_("Paste the rejected lines"),
        help_text=_("Each row has the name of the file that was sent, the line and the reason."),
        required=False,
        widget=forms.Textarea(
            {
                "rows": 7,
                "wrap": "off",
                "placeholder": "batch-7-monday-v1.txt, 12, …",
                "data-draft": True,
            }
        ),
    )
    file = forms.FileField(label=_("Or choose a file: CSV, text or .xlsx"), required=False)

    def clean(self) -> None:
        if bool(self.cleaned_data.get("text")) == bool(self.files.get("file")):
            raise forms.ValidationError(_("Either paste a list or choose a file."))


class RejectForm(StepForm):
    is_still_unposted = forms.BooleanField(required=False)


class RejectionForm(PressForm):
    rejection = id_field()


class WithdrawRejectionForm(RejectionForm, ReasonForm):
    pass
