"""Who may take a step, and keeping a record of what they were refused.

A step that depends on a state has one `check_…` function, which raises the reason why it may not be
taken. The step calls it under its lock, and its button asks it through `why_not`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from scans.common.errors import Forbidden, Refused
from scans.common.trail import record_refusal
from scans.models import Person, Right, Step


def check_right(person: Person, right: Right) -> None:
    if not person.is_active:
        raise Forbidden("deactivated", person=person.username)
    if not person.may(right):
        raise Forbidden(f"may_not_{right}", role=person.role)


def why_not(check: Callable[..., None], person: Person, *things: object) -> Refused | None:
    try:
        check(person, *things)
    except Refused as refusal:
        return refusal
    return None


@contextmanager
def attempt(actor: Person, step: Step, right: Right | None = None, **about: Any) -> Iterator[None]:
    """Record any refusal from the block. A step with no check of its own names its right here.

    Open the transaction inside this block, or its rollback would take the record along. `about`
    goes to `record_refusal`.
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
