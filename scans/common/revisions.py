"""Keeping an old page from undoing a colleague's change, and a second press from repeating a step.

Each form carries a revision in a hidden field: the values that its page showed, and the time at
which that page was drawn. `check_revision` compares those values with the present ones.
`carried_out` looks in the audit trail for the same step by the same person since that time.
"""

from collections.abc import Mapping
from typing import Any

from scans.common import trail
from scans.common.errors import Refused
from scans.models import Action, Event, Person

# A revision maps names to the values that a page showed. A caller that has no page passes None.
Revision = Mapping[str, Any] | None
DRAWN_AT = "drawn_at"


class OutOfDate(Refused):
    """Something has changed since the form's page was drawn.

    The person is shown the page as it is now, and can repeat the step from there.
    """


def check_revision(shown: Revision, **now: Any) -> None:
    """Refuse a step if anything that it relies on has changed since its page was drawn."""
    if shown is None:
        return
    changes = trail.changes(shown, now)
    if changes:
        raise OutOfDate("page_out_of_date", changes=changes)


def carried_out(shown: Revision, actor: Person, action: Action, **facts: object) -> Event | None:
    """Return the step's event, if the person has already taken this step since the page was drawn.

    `facts` are filters that the event must match. An event from before the page was drawn does not
    count, because the person then means to take the step again.
    """
    if not shown or DRAWN_AT not in shown:
        return None
    later_events = Event.objects.filter(at__gt=shown[DRAWN_AT], actor=actor, action=action)
    event: Event | None = later_events.filter(**facts).order_by("at").first()
    return event
