"""The forms for the desk's rules, its working day and its scanners."""

import re
from typing import Any, Self

from django import forms
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from scans.common.forms import Form, ModelsField, RevisionForm, date_field
from scans.lib.working_days import DayRange
from scans.models import Desk, Route, Scanner
from scans.models.scanners import LONGEST_NAME, tidy_name

# A row in the table of holidays is of one of two kinds: a holiday, or an extra working day.
HOLIDAY = ""
WORKED = "worked"

# A date before this year is taken for a typing mistake.
FIRST_YEAR = 2020
# A date more than this many years after the present year is taken for a typing mistake too.
YEARS_AHEAD = 5
# One row of the table of holidays can span at most this many days.
MOST_DAYS_PER_ROW = 31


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
            "Below it, a cheque needs the paper. At 100, every misread cheque does. "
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
        help_text=_("Otherwise each correction is listed until somebody has handed it on."),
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


class DayRangeForm(Form):
    """One row of the table of holidays. An empty row is ignored."""

    name = forms.CharField(
        label=pgettext_lazy("of a holiday", "Name"), max_length=60, required=False
    )
    first = date_field(label=_("From"))
    last = date_field(label=_("To"))
    kind = forms.ChoiceField(
        label=_("Kind"), choices={HOLIDAY: _("Holiday"), WORKED: _("Working day")}, required=False
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = field.label

    def clean(self) -> None:
        if self.errors:
            return
        first = self.cleaned_data["first"]
        last = self.cleaned_data["last"]
        name = self.cleaned_data["name"]
        if first or last:
            # A row with only one date is that single day.
            days = DayRange(first or last, last or first, tidy_name(name))
            self.cleaned_data["days"] = days
            self._check(days)
        elif name:
            message = _("“{name}” has no date. To take it out, clear its name too.")
            raise forms.ValidationError(message.format(name=name))

    def _check(self, days: DayRange) -> None:
        latest_year = timezone.localdate().year + YEARS_AHEAD
        if days.first.year < FIRST_YEAR or days.last.year > latest_year:
            message = _("{days}: the year must be from {first} to {last}.")
            raise forms.ValidationError(
                message.format(days=days, first=FIRST_YEAR, last=latest_year)
            )
        if days.first > days.last:
            message = _("{days}: the first day is after the last.")
            raise forms.ValidationError(message.format(days=days))
        day_count = (days.last - days.first).days + 1
        if day_count > MOST_DAYS_PER_ROW:
            message = _("{days}: one row can have {most} days at most.")
            raise forms.ValidationError(message.format(days=days, most=MOST_DAYS_PER_ROW))


class BaseDayRanges(forms.BaseFormSet):  # type: ignore[type-arg]
    """The table of holidays and extra working days."""

    @classmethod
    def get_default_prefix(cls) -> str:
        return "days"

    @classmethod
    def of(cls, desk: Desk) -> Self:
        rows = [(days, HOLIDAY) for days in desk.holiday_ranges]
        rows += [(days, WORKED) for days in desk.extra_ranges]
        return cls(initial=[days._asdict() | {"kind": kind} for days, kind in sorted(rows)])

    def earlier_years(self) -> list[DayRangeForm]:
        this_year = timezone.localdate().year
        return [row for row in self.initial_forms if row.initial["last"].year < this_year]

    def from_this_year(self) -> list[DayRangeForm]:
        earlier = self.earlier_years()
        return [row for row in self if row not in earlier]

    def ranges(self, kind: str) -> list[DayRange]:
        """Return the days of the filled rows of this kind."""
        filled_rows = (row for row in self.cleaned_data if "days" in row)
        return [row["days"] for row in filled_rows if row["kind"] == kind]


DayRanges = forms.formset_factory(DayRangeForm, BaseDayRanges, extra=3)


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
        # The desk stores ISO numbers, in which Monday is 1. Django counts from 0.
        choices=[(index + 1, name) for index, name in WEEKDAYS.items()],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


class PeriodForm(Form):
    keep_days = forms.IntegerField(
        label=_("Keep finished batches for this many days"),
        help_text=_(
            "After that time, “bankocr erase” removes their account numbers for good. Suggestions "
            "learn from the last 90 days, so it is at least that. Leave it empty to erase nothing."
        ),
        max_value=36_500,
        required=False,
    )


class KeepingForm(PeriodForm, RevisionForm):
    pass


class NoChequesForm(Form):
    day = forms.DateField()
    no_cheques = forms.BooleanField(required=False)


class MoveForm(RevisionForm):
    day = forms.DateField()


class ScannerListForm(RevisionForm):
    expected = ModelsField(
        Scanner.objects.in_use(),
        required=False,
        error_messages={"invalid_choice": _("A scanner was merged or retired. Reload the page.")},
    )
    names = forms.CharField(
        label=_("New scanners"),
        help_text=_(
            "Type or paste their names, one on each line. The name of a scanner's branch will "
            "do. A file is then expected from each on every working day."
        ),
        max_length=20_000,
        required=False,
        widget=forms.Textarea({"rows": 5, "data-draft": True}),
    )

    def clean_names(self) -> list[str]:
        lines = [line.strip() for line in self.cleaned_data["names"].splitlines() if line.strip()]
        # A single line may hold several names, as a row of a spreadsheet or as a typed list.
        names = re.split("[\t,;，；、]", lines[0]) if len(lines) == 1 else lines
        for name in names:
            if "\t" in name:
                raise forms.ValidationError(_("That has several columns. Paste only the names."))
            if len(name) > LONGEST_NAME:
                message = _("A name can have {most} characters at most: {name}")
                raise forms.ValidationError(message.format(most=LONGEST_NAME, name=name))
        return [name for name in map(tidy_name, names) if name]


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
