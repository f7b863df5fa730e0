"""Choosing the repeats to set aside."""

from django.utils.translation import gettext_lazy as _

from scans.common.forms import IdsField, PressForm, id_field


class RangeForm(PressForm):
    first = id_field(label=_("From"))
    last = id_field(label=_("To"))
    same = IdsField(required=False)
