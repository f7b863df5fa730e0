"""Uploading, and dealing with alerts."""

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, IdsField, PressForm, id_field, note_field
from scans.models.scanners import LONGEST_NAME


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.Field):
    """Passes the files on unchecked, because the reader accepts or refuses each file separately."""

    widget = FilesInput

    def to_python(self, value: list[UploadedFile] | None) -> list[UploadedFile]:
        return value or []


class DetailsForm(Form):
    scanner = forms.CharField(
        label=_("Scanner name"),
        max_length=LONGEST_NAME,
        required=False,
        widget=forms.TextInput({"list": "scanner-names", "autocomplete": "off"}),
    )
    counted = id_field(label=_("Cheques counted"), required=False)


class UploadForm(DetailsForm):
    files = FilesField(label=_("Scanner files"), required=False)  # type: ignore[assignment]
    # The text is not stripped, as that would shift the top row of its first cheque.
    text = forms.CharField(
        label=_("Scanner text"),
        required=False,
        strip=False,
        widget=forms.Textarea(
            {"rows": 8, "wrap": "off", "spellcheck": "false", "data-draft": True}
        ),
    )
    # To upload the same cheques again, a person gives a reason. `copies` has the ids of the batches
    # that already hold those cheques, as the page named them.
    reason = note_field(label=_("Reason"))
    copies = IdsField(required=False)
    # This batch was the newest when the page was drawn. It lets `uploads` recognise a second press.
    newest_batch = id_field(required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        file_count = len(data.get("files", ()))
        if data.get("text", "").strip():
            file_count += 1  # Pasted text counts as one more file.
        if file_count == 0 and not self.errors:
            raise forms.ValidationError(_("Choose a file, or paste scanner text."))
        if file_count > 1 and data.get("reason"):
            raise forms.ValidationError(
                _("A reason belongs to one file. Send that file by itself.")
            )
        if file_count > 1 and data.get("counted") is not None:
            raise forms.ValidationError(
                _(
                    "A count belongs to one file. "
                    "Leave it out here, and give it on each batch's page."
                )
            )


class AlertsForm(PressForm):
    alerts = IdsField(required=False)
    note = note_field(label=_("What was done"))
