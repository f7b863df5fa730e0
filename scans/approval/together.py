"""Approving several routine batches in one step. Each gets its own approval and report."""

from collections.abc import Iterator, Mapping

from scans.approval import approving, four_eyes, risks
from scans.common.errors import Refused
from scans.common.permissions import attempt, why_not
from scans.models import Batch, Person, Step
from scans.repeats import twins

MOST_LISTED = 100


def check_routine(person: Person, batch: Batch) -> None:
    """Refuse a batch whose own page would show its approver anything to think about."""
    approving.check_approve(person, batch)
    recounts = batch.events.detail_changes().filter(data__has_key="counted")
    paper = batch.paper_sum
    if (
        batch.is_being_amended
        or batch.duplicate_of_id
        or paper.differs
        or paper.accounted_for
        or batch.warnings
        or any(event.data["counted"][0] is not None for event in recounts)
        or twins.unsettled(batch)
        or risks.decided_in(batch).filter(~risks.IS_ROUTINE).exists()
    ):
        raise Refused("not_routine")


def routine_for(person: Person) -> list[Batch]:
    waiting = four_eyes.awaiting(person).select_related("scanner", "uploader")[:MOST_LISTED]
    return [batch for batch in waiting if not why_not(check_routine, person, batch)]


def approve_each(
    actor: Person, revisions: Mapping[int, int]
) -> Iterator[tuple[Batch, Refused | None]]:
    """Approve each batch at the revision that was listed, and yield it with any refusal."""
    for batch in Batch.objects.filter(pk__in=revisions).order_by("pk"):
        shown = revisions[batch.pk]
        is_mine = batch.is_approved and batch.reports.filter(approver=actor).exists()
        try:
            if not (is_mine and batch.revision == shown + 1):  # Or this is a second press.
                with attempt(actor, Step.APPROVE, batch=batch):
                    check_routine(actor, batch)
                approving.approve(actor, batch=batch, revision={"revision": shown})
        except Refused as refusal:
            yield batch, refusal
        else:
            yield batch, None
