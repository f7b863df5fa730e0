"""Choosing days to look at, and closing one."""

from datetime import date
from typing import Any

from django import forms

from scans.common.forms import DatesForm, ReasonForm, RevisionForm


class DaysForm(DatesForm):
    def add_prefix(self, field_name: str) -> Any:
        return {"since": "from", "until": "to"}.get(field_name, field_name)

    def days(self, present: date) -> tuple[date, date]:
        """A first day alone runs up to the present one. A last day alone is that day."""
        since, until = self.cleaned_data["since"], self.cleaned_data["until"]
        return since or until or present, until or max(since or present, present)


class CloseForm(RevisionForm):
    day = forms.DateField()


class ReopenDayForm(CloseForm, ReasonForm):
    pass
