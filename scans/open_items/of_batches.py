"""The open items that belong to a batch."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Count, F, Max, Min, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from scans.models import Action, Alert, Batch, Desk, Event, Person, Rejection, Sending
from scans.models.batches import BULKY_FIELDS, IS_SENT, BatchQuerySet
from scans.open_items import kinds
from scans.open_items.items import Item, Kind
from scans.repeats import disagreements, twins
from scans.review import claims
from scans.sending import forgotten, sendings

# Each of these says why a batch that is approved has yet to be sent.
_KEEP_A_REPORT_WAITING = (
    kinds.KEPT_BACK,
    kinds.NOT_RECEIVED,
    kinds.SCANS_DISAGREE,
    kinds.TO_EXPORT,
)


def find(desk: Desk, batches: BatchQuerySet) -> Iterator[Item]:
    yield from _to_review(batches)
    yield from _to_approve(desk, batches)
    yield from _to_get_to_the_bank(desk, batches)
    yield from _rejected(batches)
    yield from _other_cheques(batches)
    alerts = Alert.objects.open().filter(batch__in=batches).select_related("batch__scanner")
    for alert in alerts.order_by("pk"):
        yield Item(kinds.ALERT, alert.at, alert.batch, subject=alert)


def _listed(batches: BatchQuerySet, since: Action | None = None) -> BatchQuerySet:
    """Each batch gets the time `since` its last such event, or else since its upload."""
    listed = batches.select_related("scanner").defer(*BULKY_FIELDS).order_by("pk")
    if since is None:
        return listed
    events = Event.objects.filter(batch=OuterRef("pk"), action=since).values("batch")
    last = Subquery(events.annotate(last=Max("at")).values("last"))
    return listed.annotate(since=Coalesce(last, "uploaded_at"))


def _waiting(kind: Kind, batch: Batch, **facts: Any) -> Item:
    since: datetime = getattr(batch, "since", batch.uploaded_at)
    return Item(kind, since, batch, **facts)


def _to_review(batches: BatchQuerySet) -> Iterator[Item]:
    holders = defaultdict(list)
    for part in claims.current_parts():
        holders[part.batch.pk].append(part.holder)
    for batch in _listed(batches.to_review(), since=Action.AMENDMENT_OPENED):
        if batch.paper_count:
            yield _waiting(kinds.TO_KEY, batch, count=batch.paper_count, holders=holders[batch.pk])
        elif batch.sure_count:
            yield _waiting(kinds.TO_ACCEPT, batch, count=batch.sure_count)
        else:
            yield _waiting(kinds.TO_COUNT, batch, holders=holders[batch.pk])
    repeats = twins.to_compare()
    for batch in _listed(batches.filter(pk__in=repeats)):
        yield _waiting(kinds.REPEATS, batch, subject=repeats[batch.pk])


def _to_approve(desk: Desk, batches: BatchQuerySet) -> Iterator[Item]:
    awaiting = list(_listed(batches.awaiting_approval(), since=Action.AMENDMENT_OPENED))
    if not awaiting:
        return
    approvers = set(Person.objects.approvers().values_list("pk", flat=True))
    under_four_eyes = [batch for batch in awaiting if batch.four_eyes or desk.four_eyes]
    work = Batch.worked_on_by.through.objects.filter(batch__in=under_four_eyes)
    barred = defaultdict(set)
    for batch_id, person_id in work.values_list("batch", "person"):
        barred[batch_id].add(person_id)
    for batch in awaiting:
        if approvers - barred[batch.pk]:
            yield _waiting(kinds.TO_APPROVE, batch, barred=barred[batch.pk])
        else:
            yield _waiting(kinds.NO_APPROVER, batch)


def _to_get_to_the_bank(desk: Desk, batches: BatchQuerySet) -> Iterator[Item]:
    items = [*_files_on_their_way(batches), *_scans_that_disagree(batches)]
    kept_back = [batch.pk for batch in forgotten.kept_back()]
    items += [_waiting(kinds.KEPT_BACK, each) for each in _listed(batches.filter(pk__in=kept_back))]
    yield from items

    unsent = _listed(batches.unsent(), since=Action.APPROVED)
    due = set(sendings.queue().values_list("pk", flat=True)) if unsent else set()
    explained = {item.batch for item in items if item.kind in _KEEP_A_REPORT_WAITING}
    for batch in unsent:
        if batch.pk in due:
            yield _waiting(_way_to_the_bank(desk), batch)
        elif batch not in explained:
            yield _waiting(kinds.HELD_BACK, batch)


def _way_to_the_bank(desk: Desk) -> Kind:
    if desk.is_restored:
        return kinds.KEPT_BACK
    return kinds.TO_EXPORT if desk.sends_by_export else kinds.TO_SEND


def _files_on_their_way(batches: BatchQuerySet) -> Iterator[Item]:
    files = Sending.objects.unsettled().filter(report__batch__in=batches)
    for file in files.for_display().select_related("report__batch__scanner").order_by("pk"):
        if file.is_said_not_received:
            kind = kinds.NOT_RECEIVED
        elif file.is_to_hand_on:
            kind = kinds.TO_HAND_ON
        else:
            kind = kinds.TO_EXPORT
        # Whoever says that a file was not received cannot confirm that as well.
        barred = [file.said_not_received_by_id] if file.said_not_received_by_id else []
        yield Item(kind, file.at, file.report.batch, name=file.file, subject=file, barred=barred)


def _scans_that_disagree(batches: BatchQuerySet) -> Iterator[Item]:
    found = disagreements.in_approved_batches().values()
    counts = Counter(each.scan.batch_id for each in found)
    for batch in _listed(batches.filter(pk__in=counts)):
        yield _waiting(kinds.SCANS_DISAGREE, batch, count=counts[batch.pk])


def _rejected(batches: BatchQuerySet) -> Iterator[Item]:
    """A cheque that has been keyed since waits with its batch, to be approved or sent."""
    to_settle = {batch.pk: batch for batch in _listed(batches.with_lines_to_settle())}
    unsent = Batch.objects.filter(pk__in=to_settle).exclude(IS_SENT)
    is_on_its_way = Q(entry__batch__in=unsent, entry__decision__event__gt=F("event"))
    rejections = Rejection.objects.open().filter(sending__report__batch__in=to_settle)
    by_batch = rejections.exclude(is_on_its_way).values_list("entry__batch")
    facts = by_batch.annotate(Count("pk"), Min("event__at"))
    for pk, count, since in facts.order_by("entry__batch"):
        yield Item(kinds.REJECTED, since, to_settle[pk], count)
    for batch in to_settle.values():
        if batch.differing_count:
            yield _waiting(kinds.DIFFERS_AT_BANK, batch, count=batch.differing_count)


def _other_cheques(batches: BatchQuerySet) -> Iterator[Item]:
    for batch in _listed(batches.with_missing_cheques()):
        yield _waiting(kinds.SHORTFALL, batch, count=batch.missing_count)
    for batch in _listed(batches.with_unresolved()):
        yield _waiting(kinds.UNRESOLVED, batch, count=batch.reopenable_count)
