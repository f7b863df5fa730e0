"""Giving the desk the bank's files, and saying what the bank holds."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, PressForm, ReasonPressForm, StepForm
from scans.intake.forms import FilesField
from scans.lib.digits import items_in
from scans.restoring.settling import Answer


class BankFilesForm(Form):
    bank_files = FilesField(
        label=_("Files that the bank got"),
        help_text=_("Reports, changed lines, or the zips that they were downloaded in."),
        error_messages={"required": _("Choose at least one file.")},
    )


class VouchForm(StepForm):
    name = forms.CharField(max_length=255, required=False)
    are_still_unposted = forms.BooleanField(required=False)


class BatchNumbersField(forms.CharField):
    def clean(self, value: str | None) -> list[int]:
        typed = items_in(super().clean(value))
        is_missing = self.required and not typed
        if is_missing or not all(re.fullmatch("[0-9]{1,9}", each) for each in typed):
            raise forms.ValidationError(_("Name the batches by their numbers, as in 3, 12."))
        return [int(each) for each in typed]


class KeepBackForm(PressForm):
    batches = BatchNumbersField(label=_("Batches"), max_length=500)


class SettleForm(ReasonPressForm):
    """It takes an answer for each batch that its page showed. The step notices a missing one."""

    others = BatchNumbersField(max_length=500, required=False)
    is_complete = forms.BooleanField(required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        matches = (re.fullmatch("batch-([1-9][0-9]{0,8})", name) for name in self.data)
        self.names = {int(found[1]): found[0] for found in matches if found}
        choices = [(each, each) for each in Answer]
        for name in self.names.values():
            self.fields[name] = forms.ChoiceField(choices=choices, required=False)

    def clean(self) -> dict[str, Any]:
        given = {pk: self.cleaned_data.pop(name, "") for pk, name in self.names.items()}
        answers = {pk: Answer(answer) for pk, answer in given.items() if answer}
        answers |= dict.fromkeys(self.cleaned_data.pop("others", ()), Answer.KEEP_BACK)
        return self.cleaned_data | {"answers": answers}
