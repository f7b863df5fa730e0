"""Cheques that the bank would not post. Each ends as corrected, or as returned to its customer."""

from django.db.models import Q

from scans.common import chain, decisions, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock, lock_with_batch
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, check_revision
from scans.common.wording import reasons
from scans.models import (
    Action,
    Basis,
    Batch,
    Ending,
    Entry,
    Outcome,
    Person,
    Rejection,
    Report,
    Right,
    Step,
)
from scans.models.batches import UNAPPROVED
from scans.models.entries import EntryQuerySet
from scans.sending import sendings


def as_sent(entry: Entry, report: Report | None = None) -> tuple[Report, str]:
    """The number that this report's file gave the cheque, or else the last file that had it."""
    lines = {each.version: line for each, line in entry.approved_lines()}
    for sent in sendings.standing(entry.batch).reverse():
        line = lines[sent.report.version]
        has_it = sent.baseline is None or lines[sent.baseline.version] != line
        if has_it and report in (None, sent.report):
            if not line.isdigit():
                raise Refused("line_has_no_account")
            return sent.report, line
    raise Refused("line_not_sent")


def check_record_rejection(person: Person, entry: Entry, report: Report | None = None) -> None:
    check_right(person, Right.REVIEW)
    if entry.rejections.filter(report=as_sent(entry, report)[0]).exists():
        raise Refused("already_rejected")


def reject(actor: Person, *, entry: Entry, reason: str, revision: Revision = None) -> None:
    """Record that the bank rejected the number that it was last sent for this cheque."""
    with attempt(actor, Step.RECORD_REJECTION, entry=entry):
        if not trail.just_did(actor, Action.REJECTED, entry=entry, comment=reason.strip()):
            record(actor, entry, reason, revision=revision)


@chain.atomic()
def record(
    actor: Person,
    entry: Entry,
    reason: str,
    report: Report | None = None,
    revision: Revision = None,
) -> int:
    """Return how many cheques of new batches this sends to the paper."""
    reason = require_reason(reason, "no_reason_for_rejection")
    report, number = as_sent(entry, report)
    affected = {entry.batch_id, *_taken_unseen(number).values_list("batch", flat=True)}
    locked = {pk: lock(Batch(pk=pk)) for pk in sorted(affected)}
    entry = (batch := locked[entry.batch_id]).entries.get(pk=entry.pk)
    check_revision(revision, version=batch.fetched_version)
    check_record_rejection(actor, entry, report)
    for other in (others := _taken_unseen(number).filter(batch__in=locked).order_by("pk")):
        other.batch = locked[other.batch_id]
        event = trail.record(actor, Action.SENT_TO_PAPER, entry=other)
        decisions.write_one(other, event, Outcome.REOPENED, note=reasons.NUMBER_REJECTED)
    event = trail.record(actor, Action.REJECTED, entry=entry, report=report, comment=reason)
    entry.rejections.create(report=report, number=number, event=event)
    _count(batch, 1)
    end_corrected(batch)
    return len(others)


def _taken_unseen(number: str) -> EntryQuerySet:
    """The cheques of new batches that would go to this account without a look at their paper."""
    clean = Q(is_open=False, decision=None, reading=number)
    sure = Q(is_sure=True, suggestion=number) & (
        Q(is_open=True) | Q(decision__basis=Basis.SUGGESTION, decision__number=number)
    )
    new = Batch.objects.filter(state__in=UNAPPROVED, version=0)
    entries: EntryQuerySet = Entry.objects.filter(clean | sure, batch__in=new)
    return entries


def _count(batch: Batch, by: int) -> None:
    batch.rejected_count += by
    batch.save(update_fields=["rejected_count"])


def end_corrected(batch: Batch) -> None:
    """End those whose cheque has another line in the latest report. The batch's lock is held."""
    for each in Rejection.objects.open().filter(entry__batch=batch) if batch.rejected_count else ():
        if each.entry.approved_lines()[0][1] != each.number:
            each.ending = Ending.CORRECTED
            each.save()


def check_not_returned(entry: Entry) -> None:
    """Its customer has the paper, and may pay it in again."""
    if entry.batch.rejected_count and entry.rejections.filter(ending=Ending.RETURNED).exists():
        raise Refused("cheque_returned")


def check_return(person: Person, rejection: Rejection) -> None:
    check_right(person, Right.REVIEW)
    if rejection.ending:
        raise Refused("no_longer_listed")
    if rejection.is_being_corrected:
        raise Refused("being_corrected")


def return_to_customer(actor: Person, *, entry: Entry, rejection: int) -> None:
    """Take the cheque off the list. No report changes, as the bank has posted nothing."""
    with attempt(actor, Step.END_REJECTION, entry=entry), chain.atomic():
        found = _find(entry := lock_with_batch(entry), rejection)
        if not trail.just_did(actor, Action.RETURNED, entry=entry):
            check_return(actor, found)
            found.ending = Ending.RETURNED
            found.save()
            trail.record(actor, Action.RETURNED, entry=entry)


def check_withdraw_rejection(person: Person, rejection: Rejection) -> None:
    check_right(person, Right.REVIEW)
    if rejection.ending == Ending.CORRECTED:
        raise Refused("no_longer_listed")


def withdraw(actor: Person, *, entry: Entry, rejection: int, reason: str) -> None:
    """Take back a rejection that was recorded by mistake. The trail keeps both steps."""
    with attempt(actor, Step.END_REJECTION, entry=entry), chain.atomic():
        entry, reason = lock_with_batch(entry), require_reason(reason, "no_reason_for_withdrawing")
        if not trail.just_did(actor, Action.REJECTION_WITHDRAWN, entry=entry, comment=reason):
            check_withdraw_rejection(actor, found := _find(entry, rejection))
            found.delete()
            _count(entry.batch, -1)
            trail.record(actor, Action.REJECTION_WITHDRAWN, entry=entry, comment=reason)


def _find(entry: Entry, pk: int) -> Rejection:
    found: Rejection | None = entry.rejections.filter(pk=pk).first()
    if found is None:
        raise Refused("no_longer_listed")
    return found
