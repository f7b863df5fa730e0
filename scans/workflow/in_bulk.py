"""Many decisions in one step. Each is still that person's own, and `review.undo` reverses all."""

from collections.abc import Collection

from django.db import transaction

from scans.models import Action, Basis, Batch, Desk, Event, Outcome, Person, Right, Step
from scans.workflow import decisions, trail
from scans.workflow.decisions import NewDecision
from scans.workflow.errors import Refused, require_reason
from scans.workflow.locks import lock_unapproved
from scans.workflow.permissions import attempt

# How many of a person's bulk steps are looked through for one that can still be undone.
UNDO_REACH = 5


def leave_the_rest(actor: Person, *, batch: Batch, reason: str) -> int:
    """Leave unresolved every open cheque that no colleague holds, and return how many."""
    with attempt(actor, Step.LEAVE_THE_REST, Right.REVIEW, batch=batch), transaction.atomic():
        reason = require_reason(reason, "no_reason_for_the_rest")
        batch = lock_unapproved(batch)
        free = batch.entries.free_for(actor).select_for_update(no_key=True).order_by("position")
        new = [NewDecision(pk, basis=Basis.SCAN) for pk in free.values_list("pk", flat=True)]
        if not new:
            raise Refused("nothing_open")
        data = {"cheques": len(new)}
        event = trail.record(actor, Action.LEFT_THE_REST, batch=batch, data=data, comment=reason)
        decisions.write(batch, event, Outcome.UNRESOLVED, new, reason)
        return len(new)


def accept_suggestions(actor: Person, *, batch: Batch, positions: Collection[int]) -> int:
    """Accept the sure suggestions at these positions, and return how many.

    Cheques that somebody has claimed or decided in the meantime are left alone.
    """
    with attempt(actor, Step.ACCEPT_IN_BULK, Right.REVIEW, batch=batch), transaction.atomic():
        if not Desk.current().sure_sheet:
            raise Refused("bulk_accept_off")
        batch = lock_unapproved(batch)
        ticked = batch.entries.free_for(actor).sure().filter(position__in=positions)
        new = [
            NewDecision(entry.pk, entry.suggestion, Basis.SUGGESTION, entry.confidence)
            for entry in ticked.select_for_update(no_key=True).order_by("position")
        ]
        if new:
            data = {"cheques": len(new)}
            event = trail.record(actor, Action.ACCEPTED_IN_BULK, batch=batch, data=data)
            decisions.write(batch, event, Outcome.CORRECTED, new)
        return len(new)


def last_undoable(person: Person, batch: Batch, action: Action) -> Event | None:
    """The person's latest bulk step of this kind in the batch that can still be undone."""
    event: Event
    for event in batch.events.filter(action=action, actor=person).order_by("-pk")[:UNDO_REACH]:
        if event.decisions.undoable().exists():
            return event
    return None
