"""The desk's rules and its account register."""

from decimal import Decimal

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.forms.fields import Form, ShownForm, id_field
from scans.models import Route


class RulesForm(ShownForm):
    four_eyes = forms.BooleanField(
        label=_("Four eyes: whoever uploads a batch or decides in it cannot approve it"),
        required=False,
    )
    sure_sheet = forms.BooleanField(
        label=_("Let reviewers accept a page of sure suggestions together"), required=False
    )
    threshold = forms.DecimalField(
        label=_("A suggestion is sure from this chance, in per cent"),
        help_text=_("Below it, a cheque needs the paper. Each batch keeps the value that it had."),
        min_value=90,
        max_value=Decimal("99.9"),
        decimal_places=1,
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

    def clean_threshold(self) -> float | None:
        percent = self.cleaned_data["threshold"]
        return None if percent is None else float(percent / 100)


class ConfirmRegisterForm(ShownForm):
    draft_id = id_field()


class RegisterForm(Form):
    file = forms.FileField(
        label=_("Register file"), help_text=_("Text, CSV or .xlsx."), allow_empty_file=True
    )
    column = forms.IntegerField(label=_("Column, if asked for"), min_value=1, required=False)
    complete = forms.BooleanField(
        label=_("It is complete: flag every clean reading that is not in it"), required=False
    )
