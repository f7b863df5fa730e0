"""Approving several routine batches in one step. Each gets its own approval and report."""

from collections.abc import Iterator, Mapping

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from scans.approval import approving, risks
from scans.common.errors import Refused
from scans.common.permissions import attempt, why_not
from scans.models import Batch, Person, Step
from scans.repeats import twins

MOST_LISTED = 100


def reasons_to_look(batch: Batch) -> Iterator[str]:
    """Yield each reason why the batch is not routine, and has to be approved on its own page."""
    if batch.is_being_amended:
        yield _("It is a correction.")
        return
    if batch.duplicate_of_id:
        yield _("Its file was taken although it was here already.")
    if batch.warnings:
        yield _("There is a warning about its file.")
    paper = batch.paper_sum
    if paper.differs:
        yield _("Its count differs from the file.")
    if paper.accounted_for:
        yield _("It was short of cheques, which somebody has accounted for.")
    if _was_recounted(batch):
        yield _("Its count was changed.")
    if twins.unsettled(batch):
        yield _("Some of its cheques seem to have been scanned twice.")
    if count := risks.decided_in(batch).filter(~risks.IS_ROUTINE).count():
        words = ngettext(
            "{count:,} decision needs a look.", "{count:,} decisions need a look.", count
        )
        yield words.format(count=count)


def _was_recounted(batch: Batch) -> bool:
    """Whether somebody changed a count that the batch already had."""
    for event in batch.events.detail_changes().filter(data__has_key="counted"):
        old_count, _new_count = event.data["counted"]
        if old_count is not None:
            return True
    return False


def check_routine(person: Person, batch: Batch) -> None:
    approving.check_approve(person, batch)
    first_reason = next(reasons_to_look(batch), None)
    if first_reason is not None:
        raise Refused("not_routine")


def waiting_batches(person: Person) -> dict[Batch, list[str]]:
    """Map each waiting batch to the reasons why this person cannot approve it with the others.

    A batch that can be approved with the others has an empty list.
    """
    waiting = Batch.objects.awaiting_approval().select_related("scanner", "uploader")
    reasons = {}
    for batch in waiting.order_by("day", "pk")[:MOST_LISTED]:
        refusal = why_not(approving.check_approve, person, batch)
        reasons[batch] = [str(refusal)] if refusal else list(reasons_to_look(batch))
    return reasons


def approve_each(
    actor: Person, revisions: Mapping[int, int]
) -> Iterator[tuple[Batch, Refused | None]]:
    """Approve each batch, and yield the batch with its refusal, or with None if it is approved.

    `revisions` maps each batch's id to the revision that the person's page showed.
    """
    for batch in Batch.objects.filter(pk__in=revisions).order_by("pk"):
        shown_revision = revisions[batch.pk]
        try:
            if not _is_second_press(actor, batch, shown_revision):
                with attempt(actor, Step.APPROVE, batch=batch):
                    check_routine(actor, batch)
                approving.approve(actor, batch=batch, revision={"revision": shown_revision})
        except Refused as refusal:
            yield batch, refusal
        else:
            yield batch, None


def _is_second_press(actor: Person, batch: Batch, shown_revision: int) -> bool:
    """Whether this person's own approval is all that has changed since their page was drawn."""
    is_approved_by_actor = batch.is_approved and batch.reports.filter(approver=actor).exists()
    # An approval raises the revision by exactly one.
    return is_approved_by_actor and batch.revision == shown_revision + 1
