"""Leaving a batch's open cheques as they were scanned, when time has run out.

Several people can key one bundle. Each then *holds* a *part* of it, as `claims.py` describes.
"""

from scans.common import chain, decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Basis, Batch, Outcome, Person, Step
from scans.models.entries import EntryQuerySet
from scans.review import claims

# Each of these actions asks for a second look at a cheque.
SECOND_LOOKS = (
    Action.REOPENED,
    Action.REOPENED_UNRESOLVED,
    Action.SENT_BACK,
    Action.SENT_TO_PAPER,
    Action.SPOT_CHECK_MISSED,
)


def check_leave_the_rest(person: Person, batch: Batch) -> None:
    decisions.check_decide(person, batch)
    if batch.open_count == 0:
        raise Refused("nothing_open")


def leave_the_rest(actor: Person, *, batch: Batch, reason: str, revision: Revision = None) -> int:
    """Leave unresolved every open cheque that no colleague holds, and return how many."""
    with attempt(actor, Step.LEAVE_THE_REST, batch=batch), chain.atomic():
        reason = require_reason(reason, "no_reason_for_the_rest")
        batch = lock(batch)
        earlier_press = carried_out(
            revision, actor, Action.LEFT_THE_REST, batch=batch, comment=reason
        )
        if earlier_press:
            return earlier_press.decisions.count()
        free_ids = _open_and_free(actor, batch).values_list("pk", flat=True)
        new_decisions = [NewDecision(pk, basis=Basis.SCAN) for pk in free_ids]
        check_leave_the_rest(actor, batch)
        check_revision(revision, reopenings=reopenings(batch))
        if not new_decisions:
            raise Refused("held_by_colleagues", names=holders(actor, batch))
        data = {"cheques": len(new_decisions)}
        event = trail.record(actor, Action.LEFT_THE_REST, batch=batch, data=data, comment=reason)
        decisions.write_many(batch, event, Outcome.UNRESOLVED, new_decisions, reason)
        return len(new_decisions)


def _open_and_free(person: Person, batch: Batch) -> EntryQuerySet:
    """Return the batch's open cheques, without those in parts that colleagues are keying."""
    cheques: EntryQuerySet = batch.entries.filter(is_open=True).order_by("position")
    for part in held_by_colleagues(person, claims.parts_of(batch)):
        cheques = cheques.exclude(position__range=(part.first, part.last))
    return cheques


def held_by_colleagues(person: Person, parts: list[claims.Part]) -> list[claims.Part]:
    """Return the parts of the bundle that others are still keying."""
    return [part for part in parts if part.holder != person and part.count_to_key() > 0]


def holders(person: Person, batch: Batch) -> list[str]:
    """Return the usernames of the colleagues who are still keying the bundle."""
    parts = held_by_colleagues(person, claims.parts_of(batch))
    return [part.holder.username for part in parts]


def reopenings(batch: Batch) -> int:
    """Count how often somebody has asked for a second look at a cheque of the batch."""
    return batch.events.filter(action__in=SECOND_LOOKS).count()
