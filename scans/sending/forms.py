"""Forms that say what the bank received or rejected, and that an export folder is new."""

from django import forms

from scans.common.forms import Form, PressForm, ReasonForm, ReasonRevisionForm, id_field


class ReceiptForm(PressForm):
    was_received = forms.BooleanField(required=False)


class FolderForm(PressForm):
    folder = forms.CharField(strip=False)


class SentFileForm(Form):
    sending = id_field(required=False)


class RejectForm(ReasonRevisionForm):
    """Records a new rejection."""

    is_still_unposted = forms.BooleanField(required=False)


class ChosenRejectionForm(PressForm):
    """Names a rejection that is already recorded."""

    rejection = id_field()


class WithdrawRejectionForm(ChosenRejectionForm, ReasonForm):
    pass
