"""How the work on a cheque can end. Lists, figures, counters and Review all read this table."""

from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from scans.decoder.report import UNREADABLE

# A scan that is set aside with this reason is a repeat, even if its twin is not known.
SCANNED_TWICE = gettext_noop("It was scanned twice.")


class Outcome(models.TextChoices):
    CORRECTED = "corrected", _("Repaired or confirmed")
    INVALID = "invalid", _("Invalid on the cheque")
    UNRESOLVED = "unresolved", _("Left unresolved")
    # A scan is set aside if it shows no cheque, or shows one that was already scanned.
    SET_ASIDE = "set_aside", _("Set aside")
    # Reopening says nothing about the account number. It only ends the previous decision.
    REOPENED = "reopened", _("Reopened")


class Ending(NamedTuple):
    """What follows from an outcome that leaves nothing more to do with a cheque."""

    # Counters, URLs, CSV columns and the sheets of closed days use this name, so it never changes.
    name: str
    heading: object
    word: object  # This word follows a figure, as in "3 unresolved".
    # If the ending takes no account number, its decisions store this text as their number.
    stored_number: str | None = None
    # If the ending needs a reason, a decision without a reason is refused with this code.
    refusal_without_reason: str = ""
    needs_follow_up: bool = False  # A day's balance shows the ending's figure as a warning.

    @property
    def counter(self) -> str:
        """The name of the batch's field that counts the cheques with this ending."""
        return f"{self.name}_count"

    @property
    def takes_a_number(self) -> bool:
        return self.stored_number is None


ENDINGS: dict[str, Ending] = {
    Outcome.CORRECTED: Ending("valid", _("Valid"), _("valid")),
    Outcome.INVALID: Ending("invalid", _("Invalid on the cheque"), _("invalid")),
    Outcome.UNRESOLVED: Ending(
        "unresolved",
        _("Unresolved"),
        _("unresolved"),
        stored_number="",
        refusal_without_reason="no_reason_for_unresolved",
        needs_follow_up=True,
    ),
    Outcome.SET_ASIDE: Ending(
        "set_aside",
        _("Set aside"),
        _("set aside"),
        stored_number=UNREADABLE,
        refusal_without_reason="no_reason_for_setting_aside",
    ),
}
WITH_A_NUMBER = [outcome for outcome, ending in ENDINGS.items() if ending.takes_a_number]
