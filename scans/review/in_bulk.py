"""Many decisions in one step. Each is still that person's own, and `deciding.undo` reverses all."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from scans.common import decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Revision, check_revision
from scans.models import Action, Basis, Batch, Decision, Desk, Event, Outcome, Person, Step

BULK_STEPS = (Action.ACCEPTED_IN_BULK, Action.LEFT_THE_REST, Action.SET_ASIDE_REPEATS)
SECOND_LOOKS = (Action.REOPENED, Action.REOPENED_UNRESOLVED, Action.SENT_BACK)


def check_review(person: Person, batch: Batch) -> None:
    decisions.check_decide(person, batch)
    if not batch.open_count:
        raise Refused("nothing_open")


def leave_the_rest(actor: Person, *, batch: Batch, reason: str, revision: Revision = None) -> int:
    """Leave unresolved every open cheque that no colleague holds, and return how many."""
    with attempt(actor, Step.LEAVE_THE_REST, batch=batch), transaction.atomic():
        reason = require_reason(reason, "no_reason_for_the_rest")
        batch = lock(batch)
        free = batch.entries.free_for(actor).select_for_update(no_key=True).order_by("position")
        new = [NewDecision(pk, basis=Basis.SCAN) for pk in free.values_list("pk", flat=True)]
        done = trail.just_did(actor, Action.LEFT_THE_REST, batch=batch, comment=reason)
        if done and not new:
            return done.decisions.count()
        check_review(actor, batch)
        check_revision(revision, reopenings=reopenings(batch))
        if not new:
            raise Refused("nothing_open")
        data = {"cheques": len(new)}
        event = trail.record(actor, Action.LEFT_THE_REST, batch=batch, data=data, comment=reason)
        decisions.write(batch, event, Outcome.UNRESOLVED, new, reason)
        return len(new)


def reopenings(batch: Batch) -> int:
    """How often somebody has asked for a second look at a cheque of the batch."""
    return batch.events.filter(action__in=SECOND_LOOKS).count()


def check_accept_in_bulk(person: Person, batch: Batch) -> None:
    decisions.check_decide(person, batch)
    if not Desk.current().sure_sheet:
        raise Refused("bulk_accept_off")


def accept_suggestions(actor: Person, *, batch: Batch, positions: Collection[int]) -> int:
    """Accept the sure suggestions at these positions, and return how many.

    Cheques that somebody has claimed or decided in the meantime are left alone.
    """
    with attempt(actor, Step.ACCEPT_IN_BULK, batch=batch), transaction.atomic():
        check_accept_in_bulk(actor, batch := lock(batch))
        chosen = batch.entries.free_for(actor).filter(position__in=positions)
        # The person has ticked again what they had unticked.
        own_doubts = Q(decision__event__action=Action.DOUBTED, decision__person=actor)
        decisions.trust_again(batch, chosen.filter(own_doubts))
        ticked = chosen.sure()
        new = [
            NewDecision(entry.pk, entry.suggestion, Basis.SUGGESTION, entry.confidence)
            for entry in ticked.select_for_update(no_key=True, of=["self"]).order_by("position")
        ]
        if new:
            data = {"cheques": len(new)}
            event = trail.record(actor, Action.ACCEPTED_IN_BULK, batch=batch, data=data)
            decisions.write(batch, event, Outcome.CORRECTED, new)
        elif done := trail.just_did(actor, Action.ACCEPTED_IN_BULK, batch=batch):
            return done.decisions.filter(entry__position__in=positions).count()
        return len(new)


def doubt(actor: Person, *, batch: Batch, positions: Collection[int]) -> None:
    """Mark sure suggestions that the person has unticked, so that nobody takes them unchecked."""
    with attempt(actor, Step.ACCEPT_IN_BULK, batch=batch), transaction.atomic():
        decisions.check_decide(actor, batch := lock(batch))
        for entry in batch.entries.sure().filter(is_open=True, position__in=positions):
            event = trail.record(actor, Action.DOUBTED, entry=entry)
            decisions.write(batch, event, Outcome.REOPENED, [NewDecision(entry.pk)])


def last_undoable(person: Person, batch: Batch) -> dict[str, Event]:
    """By action: the person's latest bulk step in the batch that can still be undone."""
    stands = Decision.objects.undoable().filter(event=OuterRef("pk"))
    steps = batch.events.filter(Exists(stands), action__in=BULK_STEPS, actor=person)
    return {step.action: step for step in steps.order_by("pk")}
