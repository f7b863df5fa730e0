"""Opening an approved batch again, and closing it again if nothing came of that."""

from scans.common import chain, decisions, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.lib.paging import in_pieces
from scans.models import (
    Action,
    Batch,
    Decision,
    Outcome,
    Person,
    Report,
    Right,
    State,
    Step,
)
from scans.models.decisions import SETTLES_SCANS, DecisionQuerySet
from scans.repeats import disagreements
from scans.sending import holdings


def check_amend(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if not batch.is_approved:
        raise Refused("not_approved")


def amend(actor: Person, *, batch: Batch, reason: str, revision: Revision = None) -> None:
    """Open an approved batch again, for a new version of its report."""
    with attempt(actor, Step.AMEND, batch=batch), chain.atomic():
        batch = lock(batch)
        reason = reason.strip()
        if carried_out(revision, actor, Action.AMENDMENT_OPENED, batch=batch, comment=reason):
            return
        check_amend(actor, batch)
        check_revision(revision, version=batch.version)
        open_amendment(actor, batch, reason)


def open_amendment(actor: Person, batch: Batch, reason: str) -> None:
    """The batch's lock is held, and `check_amend` has passed."""
    batch.state, batch.reason = State.READY, require_reason(reason, "no_reason_for_amending")
    batch.save_revision()
    report = Report.objects.without_content().of(batch)
    trail.record(actor, Action.AMENDMENT_OPENED, report=report, comment=batch.reason)


def changes_nothing(batch: Batch) -> bool:
    """Whether the batch is being amended, and each decided cheque stands as it was approved."""
    if not batch.is_being_amended or _sends_a_line_again(batch):
        return False
    if _made_since(batch).undoable().filter(event__data__has_key=SETTLES_SCANS).exists():
        return False
    ruling = ("outcome", "number")
    earlier = Decision.objects.approved().filter(entry__in=_made_since(batch).values("entry"))
    approved = {entry: rest for entry, *rest in earlier.values_list("entry", *ruling)}
    standing = in_pieces(_made_since(batch).undoable(), "entry", "entry__reading", *ruling)
    return all(
        now == approved.get(entry, [Outcome.CORRECTED, reading])
        for entry, reading, *now in standing
    )


def _sends_a_line_again(batch: Batch) -> bool:
    """A decision on a cheque that the bank has not posted counts, even if its line stays."""
    if not (batch.open_rejection_count or batch.differing_count):
        return False
    held = holdings.of(batch)
    return not set(held.compare(batch.version + 1).due) <= set(held.compare().due)


def check_withdraw(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if not batch.is_being_amended:
        raise Refused("not_being_amended")
    if not changes_nothing(batch):
        raise Refused("amendment_in_use")


def withdraw(actor: Person, *, batch: Batch, revision: Revision = None) -> None:
    """Close an amendment that changes nothing, so that the approved version stands again."""
    with attempt(actor, Step.WITHDRAW_AMENDMENT, batch=batch), chain.atomic():
        batch = lock(batch)
        report = Report.objects.without_content().of(batch)
        if carried_out(revision, actor, Action.AMENDMENT_WITHDRAWN, batch=batch):
            return
        check_withdraw(actor, batch)
        check_revision(revision, revision=batch.revision)
        event = trail.record(actor, Action.AMENDMENT_WITHDRAWN, report=report)
        decisions.cancel(batch, event, _made_since(batch))
        batch.state, batch.reason = State.APPROVED, ""
        batch.save_revision()
        disagreements.note(batch)


def _made_since(batch: Batch) -> DecisionQuerySet:
    since = Decision.objects.filter(event__batch=batch, version__gt=batch.version)
    return since.uncancelled()
