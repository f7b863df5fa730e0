"""Choosing days to look at, and closing one."""

from django import forms

from scans.common.forms import ReasonForm, RevisionForm


class CloseForm(RevisionForm):
    day = forms.DateField()


class ReopenDayForm(CloseForm, ReasonForm):
    pass
