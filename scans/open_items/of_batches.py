"""The open items that belong to a batch. An *open item* is something that waits for a person.

A batch is *kept back* if a restore has left it unknown which of its lines the bank holds. Its
item is of the kind `KEPT_BACK`.

The kind `CANNOT_BE_SENT`, which the pages call "held back", is a different one. It is for a batch
that is approved and unsent and has no file to send now, when no other item says why.
"""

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

# An item of one of these kinds already says why its batch is approved and not yet sent.
_KINDS_THAT_EXPLAIN_A_DELAY = (
    kinds.KEPT_BACK,
    kinds.NOT_RECEIVED,
    kinds.SCANS_DISAGREE,
    kinds.TO_EXPORT,
)


def find(desk: Desk, batches: BatchQuerySet) -> Iterator[Item]:
    """Yield the open items of these batches."""
    yield from _to_review(batches)
    yield from _repeats_to_compare(batches)
    yield from _to_approve(desk, batches)
    yield from _to_get_to_the_bank(desk, batches)
    yield from _lines_to_settle(batches)
    yield from _missing_and_unresolved_cheques(batches)
    yield from _alerts(batches)


def _for_listing(batches: BatchQuerySet, since: Action | None = None) -> BatchQuerySet:
    """Return the batches in order, with the fields that the list shows.

    If `since` names an action, each batch gets an attribute `since`. The attribute holds the time
    of the batch's last event with that action, or the time of upload if there is no such event.
    """
    listed = batches.select_related("scanner").defer(*BULKY_FIELDS).order_by("pk")
    if since is None:
        return listed
    events = Event.objects.filter(batch=OuterRef("pk"), action=since).values("batch")
    last_event_at = Subquery(events.annotate(last=Max("at")).values("last"))
    return listed.annotate(since=Coalesce(last_event_at, "uploaded_at"))


def _item(kind: Kind, batch: Batch, **facts: Any) -> Item:
    """Make an item for a batch from `_for_listing`. By default the wait began with the upload."""
    since: datetime = getattr(batch, "since", batch.uploaded_at)
    return Item(kind, since, batch, **facts)


def _to_review(batches: BatchQuerySet) -> Iterator[Item]:
    holders = defaultdict(list)  # For each batch's id, the people who are reviewing its bundle.
    for part in claims.current_parts():
        holders[part.batch.pk].append(part.holder)
    for batch in _for_listing(batches.to_review(), since=Action.AMENDMENT_OPENED):
        if batch.paper_count:
            yield _item(kinds.TO_KEY, batch, count=batch.paper_count, holders=holders[batch.pk])
        elif batch.sure_count:
            yield _item(kinds.TO_ACCEPT, batch, count=batch.sure_count)
        else:
            yield _item(kinds.TO_COUNT, batch, holders=holders[batch.pk])


def _repeats_to_compare(batches: BatchQuerySet) -> Iterator[Item]:
    repeats = twins.to_compare()
    for batch in _for_listing(batches.filter(pk__in=repeats)):
        yield _item(kinds.REPEATS, batch, subject=repeats[batch.pk])


def _to_approve(desk: Desk, batches: BatchQuerySet) -> Iterator[Item]:
    awaiting = list(_for_listing(batches.awaiting_approval(), since=Action.AMENDMENT_OPENED))
    if not awaiting:
        return
    approvers = set(Person.objects.approvers().values_list("pk", flat=True))
    barred = _barred_by_four_eyes(desk, awaiting)
    for batch in awaiting:
        possible_approvers = approvers - barred[batch.pk]
        if possible_approvers:
            yield _item(kinds.TO_APPROVE, batch, barred=barred[batch.pk])
        else:
            yield _item(kinds.NO_APPROVER, batch)


def _barred_by_four_eyes(desk: Desk, batches: list[Batch]) -> defaultdict[int, set[int]]:
    """Map each batch's id to the ids of the people who worked on it, and so may not approve it."""
    under_four_eyes = [batch for batch in batches if batch.four_eyes or desk.four_eyes]
    work = Batch.worked_on_by.through.objects.filter(batch__in=under_four_eyes)
    barred: defaultdict[int, set[int]] = defaultdict(set)
    for batch_id, person_id in work.values_list("batch", "person"):
        barred[batch_id].add(person_id)
    return barred


def _to_get_to_the_bank(desk: Desk, batches: BatchQuerySet) -> Iterator[Item]:
    """Yield what stands between approved batches and the bank.

    A batch is *due* if it has a file to send now.
    """
    items = [*_files_on_their_way(batches), *_scans_that_disagree(batches), *_kept_back(batches)]
    yield from items

    unsent = _for_listing(batches.unsent(), since=Action.APPROVED)
    if not unsent:
        return
    due_ids = set(sendings.queue().values_list("pk", flat=True))
    explained = {item.batch for item in items if item.kind in _KINDS_THAT_EXPLAIN_A_DELAY}
    for batch in unsent:
        if batch.pk in due_ids:
            yield _item(_kind_of_a_due_batch(desk), batch)
        elif batch not in explained:
            yield _item(kinds.CANNOT_BE_SENT, batch)


def _kind_of_a_due_batch(desk: Desk) -> Kind:
    if desk.is_restored:
        return kinds.KEPT_BACK
    if desk.sends_by_export:
        return kinds.TO_EXPORT
    return kinds.TO_SEND


def _files_on_their_way(batches: BatchQuerySet) -> Iterator[Item]:
    unsettled = Sending.objects.unsettled().filter(report__batch__in=batches)
    for sending in unsettled.for_display().select_related("report__batch__scanner").order_by("pk"):
        if sending.is_said_not_received:
            kind = kinds.NOT_RECEIVED
        elif sending.is_to_hand_on:
            kind = kinds.TO_HAND_ON
        else:
            # The next export has to deliver the file, or to remove it from the export folder.
            kind = kinds.TO_EXPORT
        # The approver who said that a file was not received may not confirm that statement too.
        barred = [sending.said_not_received_by_id] if sending.said_not_received_by_id else []
        batch = sending.report.batch
        yield Item(kind, sending.at, batch, name=sending.file, subject=sending, barred=barred)


def _scans_that_disagree(batches: BatchQuerySet) -> Iterator[Item]:
    found = disagreements.in_approved_batches().values()
    counts = Counter(disagreement.scan.batch_id for disagreement in found)
    for batch in _for_listing(batches.filter(pk__in=counts)):
        yield _item(kinds.SCANS_DISAGREE, batch, count=counts[batch.pk])


def _kept_back(batches: BatchQuerySet) -> Iterator[Item]:
    kept_back_ids = [batch.pk for batch in forgotten.kept_back()]
    for batch in _for_listing(batches.filter(pk__in=kept_back_ids)):
        yield _item(kinds.KEPT_BACK, batch)


def _lines_to_settle(batches: BatchQuerySet) -> Iterator[Item]:
    """Yield the items for cheques that the bank has rejected, or whose line differs at the bank.

    A cheque that was decided again after its rejection is left out while its batch has yet to be
    approved or sent, because the batch then has an item of its own.
    """
    to_settle = {batch.pk: batch for batch in _for_listing(batches.with_lines_to_settle())}
    unsent = Batch.objects.filter(pk__in=to_settle).exclude(IS_SENT)
    # A greater event id means that the cheque's decision came after the rejection.
    is_being_corrected = Q(entry__batch__in=unsent, entry__decision__event__gt=F("event"))
    rejections = Rejection.objects.open().filter(sending__report__batch__in=to_settle)
    to_list = rejections.exclude(is_being_corrected)
    # Group the rejections by batch. `annotate` adds its two values to each batch's row.
    by_batch = to_list.values_list("entry__batch")
    totals = by_batch.annotate(Count("pk"), Min("event__at")).order_by("entry__batch")
    for batch_id, count, first_rejected_at in totals:
        yield Item(kinds.REJECTED, first_rejected_at, to_settle[batch_id], count=count)
    for batch in to_settle.values():
        if batch.differing_count:
            yield _item(kinds.DIFFERS_AT_BANK, batch, count=batch.differing_count)


def _missing_and_unresolved_cheques(batches: BatchQuerySet) -> Iterator[Item]:
    for batch in _for_listing(batches.with_missing_cheques()):
        yield _item(kinds.SHORTFALL, batch, count=batch.missing_count)
    for batch in _for_listing(batches.with_unresolved()):
        yield _item(kinds.UNRESOLVED, batch, count=batch.reopenable_count)


def _alerts(batches: BatchQuerySet) -> Iterator[Item]:
    alerts = Alert.objects.open().filter(batch__in=batches).select_related("batch__scanner")
    for alert in alerts.order_by("pk"):
        yield Item(kinds.ALERT, alert.at, alert.batch, subject=alert)
