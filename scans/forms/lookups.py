"""Searching, checking numbers, and filtering the audit trail."""

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from scans.forms.fields import Form, PatternField, id_field
from scans.models import Action, Event, Person


class SearchForm(Form):
    q = PatternField(required=False)


class CheckForm(Form):
    text = forms.CharField(
        label=_("Numbers or scanner text"),
        strip=False,
        required=False,
        widget=forms.Textarea(
            {
                "id": "text",
                "rows": 14,
                "wrap": "off",
                "spellcheck": "false",
                "autocomplete": "off",
                "autofocus": True,
            }
        ),
    )


class TrailForm(Form):
    person = forms.ModelChoiceField(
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
    # The pattern keeps a mistaken ID number out of the address.
    account = PatternField(
        label=_("Account"),
        required=False,
        widget=forms.TextInput({"pattern": r"([ .\-]*[^ .\-]){9} *"}),
    )
    since = forms.DateField(
        label=_("From"), required=False, widget=forms.DateInput({"type": "date"})
    )
    until = forms.DateField(label=_("To"), required=False, widget=forms.DateInput({"type": "date"}))

    def events(self) -> QuerySet[Event]:
        if not self.is_valid():
            return Event.objects.none()
        wanted, events = self.cleaned_data, Event.objects.all()
        if wanted["person"]:
            events = events.involving(wanted["person"])
        if wanted["account"]:
            events = events.for_account(wanted["account"])
        tests = {
            "action": wanted["action"] or None,
            "batch": wanted["batch"],
            "at__date__gte": wanted["since"],
            "at__date__lte": wanted["until"],
        }
        return events.filter(**{test: value for test, value in tests.items() if value is not None})
