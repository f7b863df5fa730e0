"""The form that chooses which repeats to set aside."""

from django.utils.translation import gettext_lazy as _

from scans.common.forms import IdsField, PressForm, id_field


class RangeForm(PressForm):
    """A range of positions, and the cheques that a person ticked as the same as their twins."""

    first = id_field(label=_("From"))
    last = id_field(label=_("To"))
    same = IdsField(required=False)
