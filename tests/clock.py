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
    """Not by replacing `timezone.now`, which the models' defaults have already taken."""

    class Clock(type):
        def now(cls, tz):
            return now()

        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    monkeypatch.setattr(timezone, "datetime", Clock("datetime", (), {}))
