"""The forms that upload a register's file as a draft, and that confirm the draft."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, RevisionForm, id_field


class ConfirmRegisterForm(RevisionForm):
    draft_id = id_field()


class RegisterForm(Form):
    file = forms.FileField(
        label=_("Register file"), help_text=_("Text, CSV or .xlsx."), allow_empty_file=True
    )
    column = forms.IntegerField(label=_("Column, if asked for"), min_value=1, required=False)
    complete = forms.BooleanField(
        label=_("It is complete: a cheque whose number is not in it needs the paper"),
        required=False,
    )
