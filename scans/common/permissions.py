"""Who may take a step, and keeping a record of what they were refused.

A step that depends on a state has one `check_…` function, which raises the reason why the step may
not be taken. The step calls that function under its lock. The step's button calls the same function
through `why_not`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from scans.common.errors import Forbidden, Refused
from scans.common.trail import record_refusal
from scans.models import Person, Right, Step


def check_right(person: Person, right: Right) -> None:
    """Refuse unless the person is active and has this right."""
    if not person.is_active:
        raise Forbidden("deactivated", person=person.username)
    if not person.may(right):
        raise Forbidden(f"may_not_{right}", role=person.role)


def why_not(check: Callable[..., None], person: Person, *args: object) -> Refused | None:
    """Return the refusal that the check raises, or None if it passes. Nothing is recorded."""
    try:
        check(person, *args)
    except Refused as refusal:
        return refusal
    return None


@contextmanager
def attempt(actor: Person, step: Step, right: Right | None = None, **about: Any) -> Iterator[None]:
    """If the block raises a refusal, record the refusal in the audit trail and raise it again.

    If `right` is given, it is checked before the block runs. A step gives `right` if it has no
    `check_…` function of its own.
    `about` is passed on to `record_refusal`.

    Open the transaction inside this block. Otherwise the rollback would undo the record too.
    """
    try:
        if right:
            check_right(actor, right)
        yield
    except Refused as refusal:
        record_refusal(actor, step, refusal, **about)
        raise


def require(actor: Person, step: Step, right: Right, **about: Any) -> None:
    """Check the person's right, and record the refusal if they lack it."""
    with attempt(actor, step, right, **about):
        pass
