"""A form that was drawn before a colleague's change never undoes that change."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from scans.common import trail
from scans.common.errors import Refused

# The values that a form's page showed, by name. A script that sends none is not checked.
Shown = Mapping[str, Any] | None
Changes = dict[str, list[Any]]


class OutOfDate(Refused):
    def __init__(self, changes: Changes, shown: Mapping[str, Any]) -> None:
        super().__init__("changed_meanwhile", changes=changes)
        # The person has now been told. With this, sending the form again is their decision.
        self.shown = {**shown, **{name: now for name, (_, now) in changes.items()}}


class Merged(NamedTuple):
    values: dict[str, Any]  # What to store.
    changes: Changes  # What that changes.
    kept: Changes  # A colleague's changes to fields that this person left alone.


def merge(shown: Shown, **fields: tuple[Any, Any]) -> Merged:
    """Each field is its value now, and the value in the form. Refuse if two people changed one.

    >>> merge({"scanner": "", "counted": None}, scanner=("", "Counter"), counted=(6, None)).values
    {'scanner': 'Counter', 'counted': 6}
    """
    theirs = _changed(shown, {name: now for name, (now, _) in fields.items()})
    if clashes := {name: both for name, both in theirs.items() if fields[name][1] not in both}:
        raise OutOfDate(clashes, shown or {})
    values = {name: now if name in theirs else wanted for name, (now, wanted) in fields.items()}
    changes = trail.changes(**{name: (now, values[name]) for name, (now, _) in fields.items()})
    return Merged(values, changes, theirs)


def require_unchanged(shown: Shown, **now: Any) -> None:
    """Refuse a step if anything that it relies on has changed."""
    if changes := _changed(shown, now):
        raise OutOfDate(changes, shown or {})


def _changed(shown: Shown, now: Mapping[str, Any]) -> Changes:
    pairs = {name: (shown[name], value) for name, value in now.items() if shown and name in shown}
    return trail.changes(**pairs)
