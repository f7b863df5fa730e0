"""Making a batch void."""

from scans.common import chain, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Desk, Person, Right, State, Step
from scans.repeats import twins
from scans.sending import rejected_numbers, sendings


def check_void(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if batch.is_void:
        raise Refused("already_void")
    if sendings.was_ever_sent(batch):
        raise Refused("already_sent")
    # Another batch may have set a repeat aside because this batch has its twin, which is the other
    # scan of that cheque. If this batch were void, the bank would get neither scan.
    repeat_elsewhere = twins.decisions_relying_on(batch).exclude(entry__batch=batch).first()
    if repeat_elsewhere:
        raise Refused("holds_twins", batch=repeat_elsewhere.entry.batch_id)


def void(actor: Person, *, batch: Batch, reason: str, revision: Revision = None) -> None:
    """Make the batch void. It stays on record, and gives no report."""
    with attempt(actor, Step.VOID, batch=batch), chain.atomic():
        Desk.locked()
        batch = lock(batch)
        if carried_out(revision, actor, Action.VOIDED, batch=batch, comment=reason.strip()):
            return
        check_void(actor, batch)
        check_revision(revision, version=batch.version)
        batch.reason = require_reason(reason, "no_reason_for_voiding")
        batch.state = State.VOID
        batch.save_revision()
        rejected_numbers.drop_outdated_alerts()
        trail.record(actor, Action.VOIDED, batch=batch, comment=batch.reason)
