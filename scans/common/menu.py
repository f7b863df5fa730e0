"""The pages of the main menu."""

from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from scans.models import Person, Right

MOST_IN_THE_MENU = 6


class Page(NamedTuple):
    route: str
    label: object
    right: Right = Right.READ


PAGES = (
    Page("home", _("Batches")),
    Page("review", _("Review"), Right.REVIEW),
    Page("today", _("Today")),
    Page("sent", pgettext_lazy("link", "Sent")),
    Page("audit", _("Audit trail"), Right.AUDIT),
    Page("settings", _("Settings"), Right.MANAGE),
    Page("accuracy", _("Accuracy")),
    Page("check", _("Check a number")),
)


def pages_for(person: Person) -> tuple[list[Page], list[Page]]:
    """Return the pages in the person's menu, and the allowed pages that do not fit into the menu.

    The Batches page links to the pages that do not fit.
    """
    allowed = [page for page in PAGES if person.may(page.right)]
    return allowed[:MOST_IN_THE_MENU], allowed[MOST_IN_THE_MENU:]
