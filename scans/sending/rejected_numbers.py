"""What happens to other unsent cheques for an account once the bank has rejected a cheque for it.

A *new* batch is a batch that has never been approved. In a new batch, such a cheque needs the
paper. In an approved batch the cheque gets an alert, as no approved line changes by itself.
"""

from collections.abc import Collection, Iterable, Mapping

from django.db.models import F, Q

from scans.common import decisions, trail
from scans.common.errors import Problem
from scans.common.wording import reasons
from scans.intake import alerts
from scans.models import (
    Action,
    Alert,
    Basis,
    Batch,
    Decision,
    Entry,
    Outcome,
    Person,
    Rejection,
    State,
)
from scans.models.batches import UNAPPROVED
from scans.sending import holdings

ALERT = "rejected_number_approved"
# A batch's version counts its approvals.
_NEVER_APPROVED = Q(state__in=UNAPPROVED, version=0)


def lock_with_new_batches(batch: Batch) -> dict[int, Batch]:
    """Lock this batch and the new batches, which `follow_up` may change. Return them all by id.

    One query locks them all in the order of their ids, which causes no deadlock.
    """
    new_ids = Batch.objects.filter(_NEVER_APPROVED).values("pk")
    own_id = Batch.objects.filter(pk=batch.pk).values("pk")
    wanted = Batch.objects.filter(pk__in=new_ids.union(own_id))
    return {locked.pk: locked for locked in wanted.order_by("pk").select_for_update(no_key=True)}


def follow_up(actor: Person, rejections: Iterable[Rejection], locked: Mapping[int, Batch]) -> int:
    """Deal with the other cheques for these accounts, and return how many now need the paper."""
    by_number = {rejection.number: rejection for rejection in rejections}
    _alert_about_approved(by_number)
    new_batches = {pk: batch for pk, batch in locked.items() if _is_new(batch)}
    return _send_to_paper(actor, by_number.keys(), new_batches)


def _is_new(batch: Batch) -> bool:
    return batch.is_unapproved and batch.version == 0


def _send_to_paper(actor: Person, numbers: Collection[str], batches: Mapping[int, Batch]) -> int:
    """Reopen the cheques that would go to these accounts without a look at their paper.

    Return how many there are.
    """
    read_cleanly = Q(is_open=False, decision=None, reading__in=numbers)
    taken_on_suggestion = Q(decision__basis=Basis.SUGGESTION, decision__number=F("suggestion"))
    sure = Q(is_sure=True, suggestion__in=numbers) & (Q(is_open=True) | taken_on_suggestion)
    entries = list(
        Entry.objects.filter(read_cleanly | sure, batch__in=list(batches)).order_by("pk")
    )
    for entry in entries:
        entry.batch = batches[entry.batch_id]
        event = trail.record(actor, Action.SENT_TO_PAPER, entry=entry)
        decisions.write_one(entry, event, Outcome.REOPENED, note=reasons.NUMBER_REJECTED)
    return len(entries)


def _alert_about_approved(by_number: Mapping[str, Rejection]) -> None:
    """Add an alert for each approved line that is still to go to one of these accounts."""
    by_reading = Entry.objects.filter(reading__in=by_number.keys()).values("pk")
    by_decision = Decision.objects.filter(number__in=by_number.keys()).values("entry")
    unsent = Batch.objects.filter(due_count__gt=0).exclude(state=State.VOID)
    entries = Entry.objects.filter(pk__in=by_reading.union(by_decision)).among(unsent)
    found = list(entries.select_related("batch").with_history())
    holdings_by_batch = holdings.of_each(entry.batch for entry in found)
    for entry in found:
        line = entry.line_in(entry.batch.version)
        rejection = by_number.get(line)
        sent = holdings_by_batch[entry.batch_id].sent_as(entry)
        is_still_to_go = sent is None or sent.line != line
        if rejection and is_still_to_go:
            facts = {"batch": entry.batch_id, "position": entry.position, "rejection": rejection.pk}
            alerts.add((ALERT, *facts.values()), Problem(ALERT, **facts), batch=entry.batch)


def drop_outdated_alerts() -> None:
    """Delete an alert if its line was corrected, its batch is void, or its rejection is gone."""
    for alert in Alert.objects.open().filter(code=ALERT):
        entries = Entry.objects.select_related("batch")
        entry = entries.get(batch=alert.batch_id, position=alert.values["position"])
        line = entry.line_in(entry.batch.version)
        rejection = Rejection.objects.filter(pk=alert.values["rejection"], number=line)
        if entry.batch.is_void or not rejection.exists():
            alert.delete()
