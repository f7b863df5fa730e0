"""Working days, in words."""

from datetime import date

from django.utils import dateformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext


def describe_day(day: date) -> str:
    """Name a day, without its year.

    >>> describe_day(date(2027, 1, 8))
    'Friday 8 January'
    """
    return dateformat.format(day, _("l j F"))


def describe_moves(count: int) -> str:
    """Say how many batches a change of the calendar has moved, or return "" if it moved none."""
    if count == 0:
        return ""
    return ngettext(
        "{count:,} batch has moved to the day that it now belongs to.",
        "{count:,} batches have moved to the day that they now belong to.",
        count,
    ).format(count=count)
