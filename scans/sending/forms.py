"""Saying whether the bank received a report, and that an export folder is new."""

from django import forms

from scans.common.forms import Form


class ReceiptForm(Form):
    was_received = forms.BooleanField(required=False)


class FolderForm(Form):
    folder = forms.CharField(strip=False)
