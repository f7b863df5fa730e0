"""Choosing the repeats to set aside."""

from django.utils.translation import gettext_lazy as _

from scans.common.forms import Form, IdsField, id_field


class RangeForm(Form):
    first = id_field(label=_("From"))
    last = id_field(label=_("To"))
    same = IdsField(required=False)
