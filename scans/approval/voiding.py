"""Making a batch void."""

from django.db import transaction

from scans.common import trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Shown, require_unchanged
from scans.models import Action, Batch, Desk, Person, Right, State, Step
from scans.repeats import twins
from scans.sending import sendings


def can_void(batch: Batch) -> bool:
    """Whether the batch is one to void: not once its report has been sent."""
    return not batch.is_void and not sendings.was_ever_sent(batch)


def void(actor: Person, *, batch: Batch, reason: str, shown: Shown = None) -> None:
    """Make the batch void. It stays on record, and gives no report."""
    with attempt(actor, Step.VOID, Right.APPROVE, batch=batch), transaction.atomic():
        Desk.locked()
        batch = lock(batch)
        if not can_void(batch):
            raise Refused("already_void") if batch.is_void else Refused("already_sent")
        require_unchanged(shown, version=batch.version)
        if relying := twins.relying_on(batch).exclude(entry__batch=batch).first():
            raise Refused("holds_twins", batch=relying.entry.batch_id)
        batch.state, batch.reason = State.VOID, require_reason(reason, "no_reason_for_voiding")
        batch.entries.filter(claimed_by__isnull=False).release()
        batch.save_revision()
        trail.record(actor, Action.VOIDED, batch=batch, comment=batch.reason)
