"""Sessions that end twelve hours after the sign-in, even if the person is still active.

The bank's single sign-on puts a person in groups, and those groups decide the person's role. The
desk learns of a change to the groups only when the person signs in, so everybody has to sign in
again from time to time.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import SessionBase
from django.utils import timezone

LONGEST_SESSION = timedelta(hours=12)
BEGAN_AT = "began_at"


class SessionStore(db.SessionStore):
    def get_expiry_date(self, **options: Any) -> datetime:
        idle_expiry = super().get_expiry_date(**options)
        if BEGAN_AT not in self:
            return idle_expiry
        began_at = datetime.fromtimestamp(self[BEGAN_AT], UTC)
        return min(idle_expiry, began_at + LONGEST_SESSION)


def begin(session: SessionBase) -> None:
    """Start the session's twelve hours."""
    session[BEGAN_AT] = timezone.now().timestamp()
