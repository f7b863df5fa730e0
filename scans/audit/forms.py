"""Filtering the audit trail."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import DatesForm, PatternField, PersonField, id_field
from scans.models import Action, Event, Person


class TrailForm(DatesForm):
    person = PersonField(
        Person.objects.all(),
        label=_("Person"),
        required=False,
        to_field_name="username",
        empty_label=_("Anyone"),
    )
    action = forms.ChoiceField(
        label=_("Action"), choices=[("", _("Any")), *Action.choices], required=False
    )
    batch = id_field(label=_("Batch"), required=False)
    account = PatternField(
        label=_("Account"),
        required=False,
        widget=forms.TextInput({"pattern": PatternField.html_pattern}),
    )
    event = id_field(required=False, widget=forms.HiddenInput)

    field_order = ["person", "action", "batch", "account"]

    def events(self) -> Any:
        """The events that match the filters. An invalid form matches none."""
        if not self.is_valid():
            return Event.objects.none()
        wanted = self.cleaned_data
        events = Event.objects.all()
        if wanted["person"]:
            events = events.involving(wanted["person"])
        if wanted["account"]:
            events = events.for_account(wanted["account"])
        if wanted["since"] or wanted["until"]:
            events = events.between(wanted["since"], wanted["until"])
        if wanted["action"]:
            events = events.filter(action=wanted["action"])
        if wanted["batch"] is not None:
            events = events.filter(batch=wanted["batch"])
        if wanted["event"] is not None:
            events = events.filter(pk=wanted["event"])
        return events
