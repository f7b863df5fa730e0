from datetime import UTC, datetime

from django.utils import timezone


def stop_at(moment, monkeypatch):
    """Not by replacing `timezone.now`, which the models' defaults have already taken."""

    class Stopped(type):
        def now(cls, tz):
            return moment.astimezone(UTC)

        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    monkeypatch.setattr(timezone, "datetime", Stopped("datetime", (), {}))
