"""A sentence for each value that can change. A *change* is a pair: the old value and the new value.

The sentences describe the changes that an event records, and what has changed since a page was
drawn.
"""

from collections.abc import Callable, Mapping
from typing import Any

from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext as _

from scans.common.wording.punctuation import listed, sentences
from scans.models import Role, Route

# A describer takes the old value and the new one, and returns a sentence.
Describer = Callable[[Any, Any], str]


def describe_changes(changes: Mapping[str, Any]) -> str:
    """Return a sentence for each change, in a fixed order. Unknown names are left out.

    >>> describe_changes({"counted": [None, 6], "four_eyes": [True, False]})
    'Cheques counted: none → 6. Four eyes: off.'
    """
    described = []
    for name, describe in _describers().items():
        if name in changes:
            old, new = changes[name]
            described.append(describe(old, new))
    return sentences(described)


def describe_role(role: str) -> str:
    return Role(role).label.lower()


def _describers() -> dict[str, Describer]:
    """Return the describers by the value's name. They are made anew in the current language."""
    return {
        "scanner": _from_to(_("Scanner: {old} → {new}.")),
        "counted": _from_to(_("Cheques counted: {old} → {new}.")),
        "role": _from_to(_("Role: {old} → {new}."), describe_role),
        "full_name": _from_to(_("Full name: {old} → {new}.")),
        "second_factor": _from_to(_("They have set up a new second factor.")),
        "identity": _from_to(_("They have been linked to another sign-on.")),
        "subject": _from_to(_("Another sign-on was chosen, in another tab.")),
        "second_factor_required": _on_or_off(
            _("A second factor is required."), _("A second factor is optional.")
        ),
        "passwords_off": _on_or_off(_("Passwords: off."), _("Passwords: on.")),
        "is_active": _on_or_off(_("Reactivated."), _("Deactivated.")),
        "four_eyes": _on_or_off(_("Four eyes: on."), _("Four eyes: off.")),
        "bulk_accept": _on_or_off(_("Sure suggestions: on."), _("Sure suggestions: off.")),
        "route": _describe_route,
        "bank_collects_amended": _on_or_off(
            _("The bank's system collects corrections."), _("Staff hand on corrections.")
        ),
        "threshold": _from_to(_("Threshold: {old} → {new}."), _percentage),
        "spot_check_one_in": _from_to(_("Sure cheques for each spot check: {old} → {new}.")),
        "count_required": _on_or_off(_("A count is required."), _("A count is optional.")),
        "cut_off": _from_to(_("Cut-off: {old} → {new}.")),
        "working_days": _from_to(_("Working days: {old} → {new}."), _weekdays),
        "holidays": _added_and_removed(_("Holidays added: {new}. Removed: {old}.")),
        "extra_days": _added_and_removed(_("Other working days added: {new}. Removed: {old}.")),
        "keep_days": _describe_keep_days,
        "expected": _from_to(_("Files are expected from: {old} → {new}."), listed),
        "day": _from_to(_("Working day: {old} → {new}.")),
        "batches": _from_to(_("The day's batches: {old} → {new}.")),
        "open_items": _from_to(_("The day's open items have changed.")),
        "closing": _from_to(_("The day was opened again, and closed anew.")),
        "name": _from_to(_("Name: {old} → {new}.")),
        "retired": _on_or_off(_("Retired."), _("In use again.")),
        "approved": _on_or_off(
            _("The batch is approved, so this would be a correction."),
            _("A correction was begun."),
        ),
        "register": _from_to(_("Register: {old} → {new}.")),
        "version": _from_to(_("Version {new} was approved.")),
        "revision": _from_to(_("Somebody has worked on the batch.")),
        "reopenings": _from_to(_("A cheque was reopened or sent back.")),
        "sent_in": _from_to(_("The bank has since been sent another line for it, in {new}.")),
        "forgotten": _from_to(_("The desk has learnt more about this batch's files.")),
        "unposted": _from_to(_("Rejected cheques: {old} → {new}."), listed),
        "hold": _from_to(_("The batch was put on hold anew.")),
        "sure": _from_to(_("Sure cheques: {old} → {new}.")),
        "holder": _from_to(_("{new} has the cheque now.")),
    }


def _describe_route(old: str | None, new: str) -> str:
    if new == Route.EXPORT:
        return _("Reports go by export.")
    return _("Reports go by download.")


def _describe_keep_days(old: int | None, new: int | None) -> str:
    if new:
        return _("Finished batches are kept for {days:,} days.").format(days=new)
    return _("Finished batches are kept for ever.")


def _percentage(share: float) -> str:
    return f"{100 * share:g} %"


def _weekdays(digits: str) -> str:
    """Name the days in a string such as "12345", in which 1 is Monday."""
    return listed(WEEKDAYS_ABBR[int(digit) - 1] for digit in digits)  # Django's Monday is 0.


def _from_to(sentence: str, describe_value: Callable[[Any], object] = str) -> Describer:
    """Make a describer that fills in the sentence's {old} and {new}, where it has them."""

    def in_words(value: Any) -> object:
        if value in (None, "", []):
            return _("none")
        return describe_value(value)

    return lambda old, new: sentence.format(old=in_words(old), new=in_words(new))


def _added_and_removed(sentence: str) -> Describer:
    """Make a describer for a list. {old} is the removed items, and {new} is the added items."""
    fill_in = _from_to(sentence, listed)

    def describe(old: Any, new: Any) -> str:
        before = set(old or ())
        after = set(new)
        removed = sorted(before - after)
        added = sorted(after - before)
        return fill_in(removed, added)

    return describe


def _on_or_off(on: str, off: str) -> Describer:
    """Make a describer that chooses a sentence by whether the new value is true."""
    return lambda old, new: on if new else off
