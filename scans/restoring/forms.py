"""Giving the desk the bank's files, and saying what the bank holds."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, ReasonPressForm, StepForm
from scans.intake.forms import FilesField
from scans.restoring.settling import Answer, batches_in_question


class BankFilesForm(Form):
    bank_files = FilesField(
        label=_("Files that the bank got"),
        help_text=_("Reports, changed lines, or the zips that they were downloaded in."),
        error_messages={"required": _("Choose at least one file.")},
    )


class VouchForm(StepForm):
    name = forms.CharField(max_length=255, required=False)


class SettleForm(ReasonPressForm):
    """It has a field for each batch that is in question now. The step notices a missing answer."""

    is_complete = forms.BooleanField(required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.names = {batch.pk: f"batch-{batch.pk}" for batch in batches_in_question()}
        choices = [(each, each) for each in Answer]
        for name in self.names.values():
            self.fields[name] = forms.ChoiceField(choices=choices, required=False)

    def clean(self) -> dict[str, Any]:
        given = {pk: self.cleaned_data.pop(name, "") for pk, name in self.names.items()}
        answers = {pk: Answer(answer) for pk, answer in given.items() if answer}
        return self.cleaned_data | {"answers": answers}
