"""A form that was drawn before a colleague's change never undoes that change."""

from collections.abc import Mapping
from typing import Any

from scans.common import trail
from scans.common.errors import Refused

# The state that a form's page showed, by name. A caller that has no page gives none.
Revision = Mapping[str, Any] | None


class OutOfDate(Refused):
    """The person is shown the page as it is now, from which the same step goes through."""


def check_revision(shown: Revision, **now: Any) -> None:
    """Refuse a step if anything that it relies on has changed since its page was drawn."""
    if shown is not None and (changes := trail.changes(shown, now)):
        raise OutOfDate("page_out_of_date", changes=changes)
