"""Sure cheques that were drawn to meet the paper, and what follows when one misses."""

from django.db.models import Q

from scans.common import decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Problem
from scans.intake import alerts
from scans.models import Action, Basis, Entry, Outcome, Person
from scans.models.cheque_filters import DECIDED, NOT_CHECKED, SURE


def result_of(entry: Entry, outcome: Outcome, basis: Basis, number: str) -> str:
    """What this decision would make of the check, if the cheque is a spot check.

    A decision with a number reveals the suggestion. So only the first can agree, and a miss stays.
    """
    if not entry.is_spot_check or entry.paper_agrees is False or outcome == Outcome.SET_ASIDE:
        return ""
    if basis == Basis.PAPER and number != entry.suggestion:
        return "missed"
    if entry.paper_agrees:
        return ""
    was_revealed = entry.decisions.filter(basis=Basis.SUGGESTION).exists()
    return "agreed" if basis == Basis.PAPER and not was_revealed else "not_made"


def follow_up_miss(actor: Person, entry: Entry) -> None:
    """Send all that the batch took for sure to the paper. Its lock is held."""
    batch = entry.batch
    taken = DECIDED & Q(decision__basis=Basis.SUGGESTION)
    unproved = batch.entries.filter(SURE | taken & (Q(is_sure=True) | NOT_CHECKED))
    new = [NewDecision(pk) for pk in unproved.order_by("position").values_list("pk", flat=True)]
    if new:
        data = {"position": entry.position, "cheques": len(new)}
        event = trail.record(actor, Action.SPOT_CHECK_MISSED, batch=batch, data=data)
        decisions.write(batch, event, Outcome.REOPENED, new)
    decisions.end_sureness(batch)
    code = "spot_check_missed" if batch.scanner else "spot_check_missed_unnamed"
    miss = Problem(code, scanner=batch.scanner_name, position=entry.position, batch=batch.pk)
    alerts.add(("spot check", entry.pk), miss, batch=batch)
