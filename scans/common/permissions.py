"""Checking a person's right, and keeping a record of what they were refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scans.common.errors import Forbidden, Refused
from scans.common.trail import record_refusal
from scans.models import Person, Right, Step

_REFUSALS = {
    Right.READ: "may_not_read",
    Right.REVIEW: "may_not_review",
    Right.INSPECT: "may_not_inspect",
    Right.APPROVE: "may_not_approve",
    Right.AUDIT: "may_not_audit",
    Right.MANAGE: "may_not_manage",
}


@contextmanager
def attempt(actor: Person, step: Step, right: Right, **about: Any) -> Iterator[None]:
    """Check the person's right, and record any refusal from the block.

    Open the transaction inside this block, or its rollback would take the record along. `about`
    goes to `record_refusal`.
    """
    try:
        if not actor.is_active:
            raise Forbidden("deactivated", person=actor.username)
        if not actor.may(right):
            raise Forbidden(_REFUSALS[right], role=actor.role)
        yield
    except Refused as refusal:
        record_refusal(actor, step, refusal, **about)
        raise


def require(actor: Person, step: Step, right: Right, **about: Any) -> None:
    """Check the person's right, and record the refusal if they lack it."""
    with attempt(actor, step, right, **about):
        pass
