"""A batch as a whole: its control total, approval, amendment and voiding."""

import hashlib

from django.db import transaction

from scans.decoder.report import render
from scans.models import Action, Batch, Decision, Event, Export, Person, Report, Right, State
from scans.workflow.guard import Forbidden, Refused, lock, lock_unapproved, needs, require_reason


def draft_report(batch: Batch) -> bytes:
    decided = batch.entries.decided().values_list("position", "decision__number")
    return render(batch.cells(), decided.iterator(10_000))


@needs(Right.REVIEW)
@transaction.atomic
def change_details(actor: Person, *, batch: Batch, scanner: str, counted: int | None) -> None:
    batch = lock_unapproved(batch)
    if batch.version:
        raise Refused("The scanner and the count were fixed by the first approval.")
    changes = [
        f"{label}: {'none' if old is None else old} → {'none' if new is None else new}."
        for label, old, new in (
            ("Scanner", batch.scanner or None, scanner or None),
            ("Cheques counted", batch.counted, counted),
        )
        if old != new
    ]
    if changes:
        batch.scanner, batch.counted = scanner, counted
        _save(actor, batch, Action.DETAILS_CHANGED, " ".join(changes))


@needs(Right.APPROVE)
def approve(
    actor: Person,
    *,
    batch: Batch,
    revision: int,
    acknowledged: bool = False,
    count_explanation: str = "",
) -> Report:
    """`revision` is the batch's from when the approver's page was drawn."""
    batch = Batch.objects.get(pk=batch.pk)
    _check_approval(actor, batch, revision, acknowledged, count_explanation)
    # Built before the lock is taken. The second check proves that nothing moved meanwhile.
    content = draft_report(batch)
    with transaction.atomic():
        batch = lock(batch)
        _check_approval(actor, batch, revision, acknowledged, count_explanation)
        report: Report = Report.objects.create(
            batch=batch,
            version=batch.version + 1,
            content=content,
            sha256=hashlib.sha256(content).hexdigest(),
            approver=actor,
            four_eyes=batch.needs_four_eyes,
            count_explanation=count_explanation.strip() if batch.count_differs else "",
            amendment_reason=batch.reason,
            amends=batch.report_that_left(),
        )
        batch.state, batch.version, batch.reason = State.APPROVED, report.version, ""
        _save(actor, batch, Action.APPROVED, _describe(report), report)
    return report


def _check_approval(
    actor: Person, batch: Batch, revision: int, acknowledged: bool, count_explanation: str
) -> None:
    if not batch.is_unapproved:
        raise Refused(f"This batch is already {batch.state}.")
    if batch.bars(actor):
        raise Forbidden(
            "Four eyes: you uploaded this batch or decided in it, so you cannot approve it."
        )
    if batch.revision != revision:
        raise Refused(
            "The batch changed after you opened this page. Look at it again, then approve."
        )
    if batch.open_count:
        raise Refused("Some entries are still open.")
    if batch.grave_notices and not acknowledged:
        raise Refused("Acknowledge the notices that could hide a cheque.")
    if batch.count_differs and not count_explanation.strip():
        raise Refused(
            f"Explain why {batch.counted:,} cheques were counted "
            f"but the file holds {batch.entry_count:,}."
        )


def _describe(report: Report) -> str:
    parts = [f"Version {report.version}, SHA-256 {report.sha256}."]
    if not report.four_eyes:
        parts.append("The four-eyes rule was off.")
    parts += [f"Acknowledged: {notice.message}" for notice in report.batch.grave_notices]
    if report.count_explanation:
        parts.append(f"The count differs: {report.count_explanation}")
    return " ".join(parts)


@needs(Right.APPROVE)
@transaction.atomic
def void(actor: Person, *, batch: Batch, reason: str) -> None:
    batch = lock(batch)
    if batch.state == State.VOID:
        raise Refused("This batch is already void.")
    if batch.has_left():
        raise Refused("Its report has already left the desk, so it can be amended but not voided.")
    batch.state, batch.reason = State.VOID, require_reason(reason, "for voiding the batch")
    batch.entries.filter(claimed_by__isnull=False).release()
    _save(actor, batch, Action.VOIDED, batch.reason)


@needs(Right.APPROVE)
@transaction.atomic
def amend(actor: Person, *, batch: Batch, reason: str) -> None:
    batch = lock(batch)
    if batch.state != State.APPROVED:
        raise Refused("Only an approved batch can be amended.")
    if Export.objects.filter(report__batch=batch, finished=False).exists():
        raise Refused("Its export is under way or was interrupted. Run the export again first.")
    batch.state, batch.reason = State.READY, require_reason(reason, "for the amendment")
    _save(actor, batch, Action.AMENDMENT_OPENED, batch.reason, batch.latest_report())


def can_withdraw_amendment(batch: Batch) -> bool:
    since = Decision.objects.filter(event__batch=batch, version__gt=batch.version)
    return batch.is_being_amended and not since.exists()


@needs(Right.APPROVE)
@transaction.atomic
def withdraw_amendment(actor: Person, *, batch: Batch) -> None:
    batch = lock(batch)
    if not can_withdraw_amendment(batch):
        raise Refused("Only an amendment in which no entry was touched can be withdrawn.")
    batch.state, batch.reason = State.APPROVED, ""
    _save(actor, batch, Action.AMENDMENT_WITHDRAWN, "", batch.latest_report())


def _save(
    actor: Person, batch: Batch, action: Action, detail: str, report: Report | None = None
) -> None:
    batch.revision += 1
    batch.save()
    Event.objects.create(actor=actor, action=action, batch=batch, report=report, detail=detail)
