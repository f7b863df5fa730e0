"""Sessions that end twelve hours after their sign-in, however busy their person is.

The desk hears only at a sign-in that the bank's sign-on has taken somebody's groups away.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import SessionBase
from django.utils import timezone

LONGEST = timedelta(hours=12)
BEGAN_AT = "began_at"


class SessionStore(db.SessionStore):
    def get_expiry_date(self, **options: Any) -> datetime:
        when_idle = super().get_expiry_date(**options)
        if BEGAN_AT not in self:
            return when_idle
        return min(when_idle, datetime.fromtimestamp(self[BEGAN_AT], UTC) + LONGEST)


def begin(session: SessionBase) -> None:
    session[BEGAN_AT] = timezone.now().timestamp()
