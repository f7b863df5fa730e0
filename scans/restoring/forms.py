"""Giving the desk the bank's files, and saying what the bank holds."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, ReasonPressForm, StepForm
from scans.intake.forms import FilesField
from scans.lib.digits import narrow
from scans.restoring.settling import Answer, batches_in_question


class BankFilesForm(Form):
    bank_files = FilesField(
        label=_("Files that the bank got"),
        help_text=_("Reports, changed lines, or the zips that they were downloaded in."),
        error_messages={"required": _("Choose at least one file.")},
    )


class VouchForm(StepForm):
    name = forms.CharField(max_length=255, required=False)
    are_still_unposted = forms.BooleanField(required=False)


class SettleForm(ReasonPressForm):
    """It has a field for each batch that is in question now. The step notices a missing answer."""

    others = forms.CharField(max_length=500, required=False)
    is_complete = forms.BooleanField(required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.names = {batch.pk: f"batch-{batch.pk}" for batch in batches_in_question()}
        choices = [(each, each) for each in Answer]
        for name in self.names.values():
            self.fields[name] = forms.ChoiceField(choices=choices, required=False)

    def clean_others(self) -> list[int]:
        typed = re.findall(r"[^\s,;、]+", narrow(self.cleaned_data["others"]))
        if not all(re.fullmatch("[0-9]{1,9}", each) for each in typed):
            raise forms.ValidationError(_("Name the other batches by their numbers, as in 3, 12."))
        return [int(each) for each in typed]

    def clean(self) -> dict[str, Any]:
        given = {pk: self.cleaned_data.pop(name, "") for pk, name in self.names.items()}
        answers = {pk: Answer(answer) for pk, answer in given.items() if answer}
        answers |= dict.fromkeys(self.cleaned_data.pop("others", ()), Answer.KEEP_BACK)
        return self.cleaned_data | {"answers": answers}
