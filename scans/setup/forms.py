"""The desk's rules, its working day and its scanners."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from scans.common.forms import Form, ModelsField, PressForm, RevisionForm
from scans.lib.digits import items_in
from scans.models import Route, Scanner
from scans.models.scanners import LONGEST_NAME


class RulesForm(RevisionForm):
    four_eyes = forms.BooleanField(
        label=_("Four eyes: whoever uploads a batch or decides in it cannot approve it"),
        required=False,
    )
    count_required = forms.BooleanField(
        label=_("A batch needs the count of its bundle before it is approved"), required=False
    )
    threshold = forms.DecimalField(
        label=_("A suggestion is sure from this chance, in per cent"),
        help_text=_(
            "Below it, a cheque needs the paper. At 100, every flagged cheque does. "
            "Each batch keeps the value that it had."
        ),
        min_value=90,
        max_value=100,
        decimal_places=1,
        required=False,
    )
    spot_check_one_in = forms.IntegerField(
        label=_("Spot checks: one sure cheque in"),
        help_text=_(
            "They are drawn at random at each upload, and keyed from the paper. At 0 there are "
            "none, and nothing shows whether sure cheques are right."
        ),
        min_value=0,
        max_value=10_000,
        required=False,
    )
    route = forms.ChoiceField(
        label=_("How reports reach the bank"),
        choices=Route,
        required=False,
        widget=forms.RadioSelect,
        help_text=_(
            "Until you choose, downloads count, and the first export chooses export. "
            "Switching sends nothing twice."
        ),
    )
    bank_collects_amended = forms.BooleanField(
        label=_("The bank's system also collects changed lines from the export's folder “amended”"),
        help_text=_("Otherwise each amendment is listed until somebody has handed it on."),
        required=False,
    )

    def clean_threshold(self) -> float | None:
        percent = self.cleaned_data["threshold"]
        return None if percent is None else float(percent / 100)


class SignInRulesForm(RevisionForm):
    second_factor_required = forms.BooleanField(
        label=_("Everybody who signs in with a password needs a second factor"),
        help_text=_("Whoever has none sets up an authenticator app at their next sign-in."),
        required=False,
    )
    passwords_off = forms.BooleanField(
        label=_("Turn passwords off, so that everybody uses the bank's sign-on"),
        help_text=_("If it fails, “bankocr manage allowpasswords” on the server turns them on."),
        required=False,
    )


class DatesField(forms.CharField):
    """Any number of dates. The year comes first, as any other order can be read in two ways."""

    widget = forms.Textarea({"rows": 3, "placeholder": "2027-01-01  2027-05-03"})

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, max_length=20_000, **options)

    def prepare_value(self, value: Any) -> Any:
        return "  ".join(value) if isinstance(value, list) else value

    def clean(self, value: str | None) -> list[date]:
        return list(map(self._date, items_in(super().clean(value))))

    def _date(self, word: str) -> date:
        with suppress(ValueError):
            if found := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)日?", word):
                return date(*map(int, found.groups()))
        message = _("“{word}” is no date. Write each like 2027-01-31.")
        raise forms.ValidationError(message.format(word=word[:40]))


class WorkingDayForm(RevisionForm):
    cut_off = forms.TimeField(
        label=_("Cut-off"),
        help_text=_(
            "A batch that arrives later belongs to the next working day. 00:00 is the day's end. "
            "With no cut-off, it belongs to the day of its upload. A change applies to today too, "
            "unless that is closed, but makes no batch late that came in time."
        ),
        required=False,
        widget=forms.TimeInput({"type": "time"}, "%H:%M"),
    )
    working_days = forms.MultipleChoiceField(
        label=_("Working days"),
        choices=[(index + 1, name) for index, name in WEEKDAYS.items()],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    holidays = DatesField(
        label=_("Holidays"), help_text=_("Give each date by itself, with its year first.")
    )
    extra_days = DatesField(label=_("Other working days, such as a Saturday that is worked"))
    expected = ModelsField(
        Scanner.objects.in_use(),
        label=_("A file is expected on each working day from"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"invalid_choice": _("A scanner was merged or retired. Reload the page.")},
    )


class KeepingForm(RevisionForm):
    keep_days = forms.IntegerField(
        label=_("Keep finished batches for this many days"),
        help_text=_(
            "Leave it empty to keep them for ever. After that time, “bankocr erase” removes their "
            "account numbers, which cannot be undone. It is at least 90 days, as history needs."
        ),
        max_value=36_500,
        required=False,
    )


class NoChequesForm(Form):
    day = forms.DateField()
    no_cheques = forms.BooleanField(required=False)


class MoveForm(RevisionForm):
    day = forms.DateField()


class NewScannerForm(PressForm):
    name = forms.CharField(label=_("New scanner"), max_length=LONGEST_NAME)


class ScannerForm(RevisionForm):
    name = forms.CharField(
        label=pgettext_lazy("of a scanner", "Name"),
        max_length=LONGEST_NAME,
        help_text=_("The old name goes on working. Approved evidence keeps the name that it had."),
    )
    is_retired = forms.BooleanField(
        label=_("Retired: it is no longer offered, and no file is expected from it"), required=False
    )


class MergeForm(RevisionForm):
    into = forms.ModelChoiceField(
        Scanner.objects.all(),
        label=_("It is the same scanner as"),
        error_messages={"invalid_choice": _("A scanner was merged or retired. Reload the page.")},
    )

    def __init__(self, *args: Any, among: QuerySet[Scanner] | None = None) -> None:
        super().__init__(*args)
        if among is not None:
            self.fields["into"].queryset = among  # type: ignore[attr-defined]
