"""The desk's rules and its account register."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.forms.fields import ShownForm
from scans.models import Route


class RulesForm(ShownForm):
    four_eyes = forms.BooleanField(
        label=_("Four eyes: whoever uploads a batch or decides in it cannot approve it"),
        required=False,
    )
    sure_sheet = forms.BooleanField(
        label=_("Let reviewers accept a page of sure suggestions together"), required=False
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


class RegisterForm(ShownForm):
    file = forms.FileField(label=_("Register file"), allow_empty_file=True)
    column = forms.IntegerField(label=_("Column, if asked for"), min_value=1, required=False)
    complete = forms.BooleanField(
        label=_("It is complete: flag every clean reading that is not in it"), required=False
    )
