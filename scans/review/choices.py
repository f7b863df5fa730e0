"""What a person can say about a paper cheque. Review and the correction form both offer these."""

from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from scans.common.wording import reasons
from scans.models import Outcome
from scans.models.outcomes import ENDINGS, SCANNED_TWICE


class Choice(NamedTuple):
    outcome: Outcome
    label: object
    stock_reason: str = ""  # This reason is stored without the person having to type it.
    key: int | None = None  # In Review, typing "-" and then this digit makes the choice.

    @property
    def takes_a_number(self) -> bool:
        return ENDINGS[self.outcome].takes_a_number

    @property
    def needs_own_reason(self) -> bool:
        return not (self.takes_a_number or self.stock_reason)

    def note_with(self, own_words: str) -> str:
        """Return the decision's note: the stock reason, followed by the person's own words."""
        return f"{self.stock_reason} {own_words.strip()}".strip()


# This maps the value that a form sends to the choice that the value stands for.
CHOICES = {
    "": Choice(Outcome.CORRECTED, _("It bears the valid number that I have keyed")),
    "invalid": Choice(Outcome.INVALID, _("Invalid on the cheque: save it as I keyed it"), key=1),
    "not_in_bundle": Choice(
        Outcome.UNRESOLVED,
        _("Not in the bundle: leave it unresolved"),
        stock_reason=reasons.NOT_IN_BUNDLE,
        key=2,
    ),
    "illegible": Choice(
        Outcome.UNRESOLVED,
        _("Illegible on paper too: leave it unresolved"),
        stock_reason=reasons.ILLEGIBLE,
        key=3,
    ),
    "no_cheque": Choice(
        Outcome.SET_ASIDE,
        _("No cheque: set it aside, as with a slip"),
        stock_reason=reasons.NO_CHEQUE,
        key=4,
    ),
    "scanned_twice": Choice(
        Outcome.SET_ASIDE, _("Scanned twice: set it aside"), stock_reason=SCANNED_TWICE, key=5
    ),
    "unresolved": Choice(Outcome.UNRESOLVED, _("Leave unresolved")),
    "set_aside": Choice(Outcome.SET_ASIDE, _("Set aside")),
}
