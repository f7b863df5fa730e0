"""What a person can say of a cheque's paper. Review's keys and a correction offer the same."""

from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from scans.common.wording import reasons
from scans.models import Outcome
from scans.models.outcomes import ENDINGS, SCANNED_TWICE


class Choice(NamedTuple):
    outcome: Outcome
    label: object
    stock_reason: str = ""
    key: int | None = None  # In Review, "-" and this digit choose it.

    @property
    def takes_a_number(self) -> bool:
        return ENDINGS[self.outcome].takes_a_number

    @property
    def needs_own_reason(self) -> bool:
        return not (self.takes_a_number or self.stock_reason)

    def note_with(self, own_words: str) -> str:
        return f"{self.stock_reason} {own_words.strip()}".strip()


# By the value that a form sends.
CHOICES = {
    "": Choice(Outcome.CORRECTED, _("It bears this number")),
    "invalid": Choice(Outcome.INVALID, _("Invalid on the cheque: save it as I keyed it"), key=1),
    "not_in_bundle": Choice(
        Outcome.UNRESOLVED, _("Not in the bundle: leave it unresolved"), reasons.NOT_IN_BUNDLE, 2
    ),
    "illegible": Choice(
        Outcome.UNRESOLVED, _("Illegible on paper too: leave it unresolved"), reasons.ILLEGIBLE, 3
    ),
    "no_cheque": Choice(Outcome.SET_ASIDE, _("No cheque: set it aside"), reasons.NO_CHEQUE, 4),
    "scanned_twice": Choice(Outcome.SET_ASIDE, _("Scanned twice: set it aside"), SCANNED_TWICE, 5),
    "unresolved": Choice(Outcome.UNRESOLVED, _("Leave unresolved")),
    "set_aside": Choice(Outcome.SET_ASIDE, _("Set aside")),
}
