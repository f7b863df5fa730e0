"""A form carries a revision: what its page showed, and when that page was drawn.

So an old page never undoes a colleague's change, and a second press never does a step twice.
"""

from collections.abc import Mapping
from typing import Any

from scans.common import trail
from scans.common.errors import Refused
from scans.models import Action, Event, Person

# The state that a form's page showed, by name. A caller that has no page gives none.
Revision = Mapping[str, Any] | None
DRAWN_AT = "drawn_at"


class OutOfDate(Refused):
    """The person is shown the page as it is now, from which the same step goes through."""


def check_revision(shown: Revision, **now: Any) -> None:
    """Refuse a step if anything that it relies on has changed since its page was drawn."""
    if shown is not None and (changes := trail.changes(shown, now)):
        raise OutOfDate("page_out_of_date", changes=changes)


def carried_out(shown: Revision, actor: Person, action: Action, **facts: object) -> Event | None:
    """The event of this very request, if the person has sent it before from the same page.

    The same step from a page that was drawn after that event is a new request.
    """
    if not shown or DRAWN_AT not in shown:
        return None
    since = Event.objects.filter(at__gt=shown[DRAWN_AT], actor=actor, action=action)
    event: Event | None = since.filter(**facts).order_by("at").first()
    return event
