"""What a rejection means for other cheques that are about to go to the same account."""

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
_NEVER_APPROVED = Q(state__in=UNAPPROVED, version=0)


def lock_with_new_batches(batch: Batch) -> dict[int, Batch]:
    """Lock it and all that `follow_up` may change, in the one order that causes no deadlock."""
    wanted = (
        Batch.objects.filter(_NEVER_APPROVED)
        .values("pk")
        .union(Batch.objects.filter(pk=batch.pk).values("pk"))
    )
    locked = Batch.objects.filter(pk__in=wanted).order_by("pk").select_for_update(no_key=True)
    return {each.pk: each for each in locked}


def follow_up(actor: Person, rejections: Iterable[Rejection], locked: Mapping[int, Batch]) -> int:
    """Return how many cheques this sends to the paper."""
    by_number = {each.number: each for each in rejections}
    _alert_about_approved(by_number)
    new = {pk: batch for pk, batch in locked.items() if batch.is_unapproved and not batch.version}
    return _send_to_paper(actor, by_number.keys(), new)


def _send_to_paper(actor: Person, numbers: Collection[str], new: Mapping[int, Batch]) -> int:
    """These cheques would go to such an account without a look at their paper."""
    clean = Q(is_open=False, decision=None, reading__in=numbers)
    accepted = Q(decision__basis=Basis.SUGGESTION, decision__number=F("suggestion"))
    sure = Q(is_sure=True, suggestion__in=numbers) & (Q(is_open=True) | accepted)
    entries = list(Entry.objects.filter(clean | sure, batch__in=list(new)).order_by("pk"))
    for entry in entries:
        entry.batch = new[entry.batch_id]
        event = trail.record(actor, Action.SENT_TO_PAPER, entry=entry)
        decisions.write_one(entry, event, Outcome.REOPENED, note=reasons.NUMBER_REJECTED)
    return len(entries)


def _alert_about_approved(by_number: Mapping[str, Rejection]) -> None:
    """No approved line changes by itself, so a person has to look at each that is still to go."""
    read = Entry.objects.filter(reading__in=by_number.keys()).values("pk")
    decided = Decision.objects.filter(number__in=by_number.keys()).values("entry")
    unsent = Batch.objects.filter(due_count__gt=0).exclude(state=State.VOID)
    entries = Entry.objects.filter(pk__in=read.union(decided)).among(unsent)
    found = list(entries.select_related("batch").with_steps())
    held = holdings.of_each(entry.batch for entry in found)
    for entry in found:
        line = entry.line_in(entry.batch.version)
        rejection, sent = by_number.get(line), held[entry.batch_id].sent_as(entry)
        if rejection and (sent is None or sent.line != line):
            facts = {"batch": entry.batch_id, "position": entry.position, "rejection": rejection.pk}
            alerts.add((ALERT, *facts.values()), Problem(ALERT, **facts), batch=entry.batch)


def drop_outdated_alerts() -> None:
    """An alert goes with a correction of its line, a void, or the withdrawal of its rejection."""
    for alert in Alert.objects.open().filter(code=ALERT):
        entries = Entry.objects.select_related("batch")
        entry = entries.get(batch=alert.batch_id, position=alert.values["position"])
        line = entry.line_in(entry.batch.version)
        rejection = Rejection.objects.filter(pk=alert.values["rejection"], number=line)
        if entry.batch.is_void or not rejection.exists():
            alert.delete()
