"""Ways to stop or move the time that Django tells."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone


def stop_at(moment, monkeypatch):
    _tell_the_time_with(lambda: moment.astimezone(UTC), monkeypatch)


def movable(monkeypatch):
    """Let the clock run on, and return a function that moves it ahead."""
    moves = []
    _tell_the_time_with(lambda: datetime.now(UTC) + sum(moves, timedelta()), monkeypatch)
    return moves.append


def _tell_the_time_with(now, monkeypatch):
    """Make `timezone.now` return what this function does.

    The models' defaults already hold the real `timezone.now`, so replacing it would miss them.
    The `datetime` class that it asks is replaced instead.
    """

    # This is a metaclass, so that real datetimes still pass for instances of the replacement.
    class Clock(type):
        def now(cls, tz):
            return now()

        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    monkeypatch.setattr(timezone, "datetime", Clock("datetime", (), {}))
