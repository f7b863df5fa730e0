"""Dismissing an item."""

from django import forms

from scans.common.forms import Form
from scans.open_items.kinds import TO_SET_UP


class DismissForm(Form):
    kind = forms.ChoiceField(choices=[(kind.key, kind.key) for kind in TO_SET_UP])
