"""Stock reasons, which the desk supplies so that a person need not type them.

They are stored in English, as part of the evidence, and are translated when they are shown.
"""

from django.utils.translation import gettext, gettext_noop

from scans.models.outcomes import SCANNED_TWICE

NOT_IN_BUNDLE = gettext_noop("The cheque is not in the bundle.")
ILLEGIBLE = gettext_noop("The number is illegible on the cheque too.")
NO_CHEQUE = gettext_noop("It is no cheque.")
TO_FIND_NUMBERS = gettext_noop("To find the numbers of its unresolved cheques.")
NUMBER_REJECTED = gettext_noop("The bank has rejected this number.")
SCANS_DISAGREE = gettext_noop("Its two scans bear different numbers.")

_STOCK_REASONS = (
    NOT_IN_BUNDLE,
    ILLEGIBLE,
    NO_CHEQUE,
    SCANNED_TWICE,
    TO_FIND_NUMBERS,
    NUMBER_REJECTED,
    SCANS_DISAGREE,
)


def describe_reason(reason: str) -> str:
    """Translate any stock reason at the start of `reason`. A person's own words stay as typed."""
    for stock in _STOCK_REASONS:
        if reason.startswith(stock):
            return gettext(stock) + reason.removeprefix(stock)
    return reason
