"""The forms with which an administrator tells a restored desk what the bank holds.

The desk has forgotten the files that it sent after its backup. To *keep back* a batch is to send
nothing of it until the desk knows which of its lines the bank holds.
"""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, PressForm, ReasonPressForm, ReasonRevisionForm
from scans.intake.forms import FilesField
from scans.lib.digits import items_in
from scans.restoring.settling import Answer


class BankFilesForm(Form):
    bank_files = FilesField(
        label=_("Files that the bank got"),
        help_text=_("Reports, changed lines, or the zips that they were downloaded in."),
        error_messages={"required": _("Choose at least one file.")},
    )


class VouchForm(ReasonRevisionForm):
    """A person's word in place of a batch's forgotten files. See `sending.recovering.vouch`."""

    name = forms.CharField(max_length=255, required=False)
    are_still_unposted = forms.BooleanField(required=False)


class BatchNumbersField(forms.CharField):
    def clean(self, value: str | None) -> list[int]:
        typed = items_in(super().clean(value))
        is_missing = self.required and not typed
        are_all_numbers = all(re.fullmatch("[0-9]{1,9}", item) for item in typed)
        if is_missing or not are_all_numbers:
            raise forms.ValidationError(_("Name the batches by their numbers, as in 3, 12."))
        return [int(item) for item in typed]


class KeepBackForm(PressForm):
    batches = BatchNumbersField(label=_("Batches"), max_length=500)


class SettleForm(ReasonPressForm):
    """The answers for the batches that the page showed, each in a field named `batch-<id>`.

    The fields are made from what was posted, so only `settling.settle` notices a missing answer.
    `others` names further batches to keep back, which the page did not show.
    """

    others = BatchNumbersField(max_length=500, required=False)
    is_complete = forms.BooleanField(required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        choices = [(answer, answer) for answer in Answer]
        self.field_names_by_batch: dict[int, str] = {}
        for name in self.data:
            if found := re.fullmatch("batch-(?P<id>[1-9][0-9]{0,8})", name):
                self.field_names_by_batch[int(found["id"])] = name
                self.fields[name] = forms.ChoiceField(choices=choices, required=False)

    def clean(self) -> dict[str, Any]:
        """Replace the batches' fields and `others` with `answers`, keyed by batch id."""
        answers: dict[int, Answer] = {}
        for pk, name in self.field_names_by_batch.items():
            if answer := self.cleaned_data.pop(name, ""):
                answers[pk] = Answer(answer)
        for pk in self.cleaned_data.pop("others", ()):
            answers[pk] = Answer.KEEP_BACK
        return self.cleaned_data | {"answers": answers}
