"""The forms for closing a day, and for opening it again."""

from django import forms

from scans.common.forms import ReasonForm, RevisionForm


class CloseForm(RevisionForm):
    day = forms.DateField()


class ReopenDayForm(CloseForm, ReasonForm):
    pass
