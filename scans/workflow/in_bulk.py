"""Many decisions in one step. Each is still that person's own, and `review.undo` reverses all."""

from collections.abc import Collection

from django.db import transaction

from scans.models import Action, Basis, Batch, Desk, Event, Outcome, Person, Right
from scans.workflow import decisions
from scans.workflow.decisions import NewDecision
from scans.workflow.guard import Refused, lock_unapproved, needs, require_reason


@needs(Right.REVIEW)
@transaction.atomic
def leave_the_rest(actor: Person, *, batch: Batch, reason: str) -> int:
    reason = require_reason(reason, "for leaving the rest as scanned")
    batch = lock_unapproved(batch)
    free = batch.entries.free_for(actor).select_for_update(no_key=True).order_by("position")
    rulings = [NewDecision(pk, basis=Basis.SCAN) for pk in free.values_list("pk", flat=True)]
    if not rulings:
        raise Refused("Nothing is open, apart from what colleagues are working on.")
    detail = f"{len(rulings):,} entries: {reason}"
    event = Event.objects.create(
        actor=actor, action=Action.LEFT_THE_REST, batch=batch, detail=detail
    )
    decisions.write(batch, event, Outcome.UNRESOLVED, rulings, reason)
    return len(rulings)


@needs(Right.REVIEW)
@transaction.atomic
def accept_suggestions(actor: Person, *, batch: Batch, positions: Collection[int]) -> int:
    """Entries that somebody has claimed or decided since the sheet was shown are left alone."""
    if not Desk.current().sure_sheet:
        raise Refused("The sheet of sure suggestions is turned off on this desk.")
    batch = lock_unapproved(batch)
    ticked = batch.entries.free_for(actor).sure().filter(position__in=positions)
    rulings = [
        NewDecision(entry.pk, entry.suggestion, Basis.SUGGESTION, entry.confidence)
        for entry in ticked.select_for_update(no_key=True).order_by("position")
    ]
    if rulings:
        event = Event.objects.create(
            actor=actor,
            action=Action.ACCEPTED_SHEET,
            batch=batch,
            detail=f"{len(rulings)} entries.",
        )
        decisions.write(batch, event, Outcome.CORRECTED, rulings)
    return len(rulings)


def last_undoable(person: Person, batch: Batch, action: Action) -> Event | None:
    for event in batch.events.filter(action=action, actor=person).order_by("-pk")[:5]:
        if event.decisions.undoable().exists():
            return event
    return None
