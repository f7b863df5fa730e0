"""The result of a spot check, and what follows when one misses.

A spot check is a cheque that would be sure, but was drawn at random to be keyed from the paper with
its suggestion hidden. It misses if the keyed number is not that suggestion.
"""

from django.db.models import Q

from scans.common import decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Problem
from scans.intake import alerts
from scans.models import Action, Basis, Entry, Outcome, Person
from scans.models.cheque_filters import DECIDED, SPOT_CHECK_NOT_MADE, SURE


def result_of(entry: Entry, outcome: Outcome, basis: Basis, number: str) -> str:
    """Return the result that this decision gives the spot check: "agreed", "missed" or "not_made".

    The result is empty if the cheque is no spot check, or if the decision changes nothing. A
    decision with a number reveals the suggestion, so only the first such decision can agree. Once a
    spot check has missed, no later decision changes its result.
    """
    has_already_missed = entry.paper_agrees is False
    if not entry.is_spot_check or has_already_missed or outcome == Outcome.SET_ASIDE:
        return ""
    if basis == Basis.PAPER and number != entry.suggestion:
        return "missed"
    has_already_agreed = entry.paper_agrees is True
    if has_already_agreed:
        return ""
    was_revealed = entry.decisions.filter(basis=Basis.SUGGESTION).exists()
    if basis == Basis.PAPER and not was_revealed:
        return "agreed"
    return "not_made"


def follow_up_miss(actor: Person, entry: Entry) -> None:
    """Make the batch's sure cheques need the paper, and add an alert.

    Cheques that were already accepted as sure are reopened. The caller holds the batch's lock.
    """
    batch = entry.batch
    taken_on_suggestion = DECIDED & Q(decision__basis=Basis.SUGGESTION)
    taken_as_sure = taken_on_suggestion & (Q(is_sure=True) | SPOT_CHECK_NOT_MADE)
    to_reopen = batch.entries.filter(SURE | taken_as_sure).order_by("position")
    reopenings = [NewDecision(pk) for pk in to_reopen.values_list("pk", flat=True)]
    if reopenings:
        data = {"position": entry.position, "cheques": len(reopenings)}
        event = trail.record(actor, Action.SPOT_CHECK_MISSED, batch=batch, data=data)
        decisions.write_many(batch, event, Outcome.REOPENED, reopenings)
    decisions.end_sureness(batch)
    code = "spot_check_missed" if batch.scanner else "spot_check_missed_unnamed"
    miss = Problem(code, scanner=batch.scanner_name, position=entry.position, batch=batch.pk)
    alerts.add(("spot check", entry.pk), miss, batch=batch)
