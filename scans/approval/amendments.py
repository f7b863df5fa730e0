"""Opening an approved batch again, and closing it again if nothing came of that."""

from django.db import transaction

from scans.common import decisions, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Shown, require_unchanged
from scans.models import (
    Action,
    Batch,
    Decision,
    Outcome,
    Person,
    Report,
    Right,
    Sending,
    State,
    Step,
)
from scans.models.decisions import DecisionQuerySet


def amend(actor: Person, *, batch: Batch, reason: str, shown: Shown = None) -> None:
    """Open an approved batch again, for a new version of its report."""
    with attempt(actor, Step.AMEND, Right.APPROVE, batch=batch), transaction.atomic():
        batch = lock(batch)
        if not batch.is_approved:
            raise Refused("not_approved")
        require_unchanged(shown, version=batch.version)
        open_amendment(actor, batch, reason)


def open_amendment(actor: Person, batch: Batch, reason: str) -> None:
    """The batch is approved and its lock is held, and the person's right has been checked."""
    if Sending.objects.filter(report__batch=batch, finished=False).exists():
        raise Refused("export_under_way")
    batch.state, batch.reason = State.READY, require_reason(reason, "no_reason_for_amending")
    batch.save_revision()
    report = Report.objects.without_content().of(batch)
    trail.record(actor, Action.AMENDMENT_OPENED, report=report, comment=batch.reason)


def changes_nothing(batch: Batch) -> bool:
    """Whether the batch is being amended, and each decided cheque stands as it was approved."""
    if not batch.is_being_amended:
        return False
    ruling = ("outcome", "number")
    earlier = Decision.objects.approved().filter(entry__in=_made_since(batch).values("entry"))
    approved = {entry: rest for entry, *rest in earlier.values_list("entry", *ruling)}
    standing = _made_since(batch).undoable().values_list("entry", "entry__reading", *ruling)
    return all(
        now == approved.get(entry, [Outcome.CORRECTED, reading])
        for entry, reading, *now in standing.iterator()
    )


def withdraw(actor: Person, *, batch: Batch, shown: Shown = None) -> None:
    """Close an amendment that changes nothing, so that the approved version stands again."""
    with attempt(actor, Step.WITHDRAW_AMENDMENT, Right.APPROVE, batch=batch), transaction.atomic():
        batch = lock(batch)
        if not batch.is_being_amended:
            raise Refused("not_being_amended")
        require_unchanged(shown, revision=batch.revision)
        if not changes_nothing(batch):
            raise Refused("amendment_in_use")
        report = Report.objects.without_content().of(batch)
        event = trail.record(actor, Action.AMENDMENT_WITHDRAWN, report=report)
        decisions.cancel(batch, event, _made_since(batch))
        batch.state, batch.reason = State.APPROVED, ""
        batch.save_revision()


def _made_since(batch: Batch) -> DecisionQuerySet:
    since = Decision.objects.filter(event__batch=batch, version__gt=batch.version)
    return since.uncancelled()
