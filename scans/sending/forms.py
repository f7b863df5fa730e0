"""Saying whether the bank received a report."""

from django import forms

from scans.common.forms import Form


class ReceiptForm(Form):
    was_received = forms.BooleanField(required=False)
