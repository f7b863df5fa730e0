"""A batch as a whole: its count of cheques, approval, amendment and voiding."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q, Sum
from django.db.models.functions import Ln

from scans.decoder.report import render
from scans.models import Action, Basis, Batch, Decision, Export, Person, Report, Right, State, Step
from scans.models.batches import dump_notice
from scans.models.entries import Risk
from scans.workflow import delivery, four_eyes, trail
from scans.workflow.errors import Forbidden, Refused, require_reason
from scans.workflow.locks import lock, lock_unapproved
from scans.workflow.permissions import attempt


@dataclass(frozen=True)
class Totals:
    """Of a batch's decisions."""

    risky: int
    on_paper: int
    on_suggestion: int
    chance_of_error: float  # That at least one of those taken on suggestion is wrong.


def totals_of(batch: Batch) -> Totals:
    """Sum up the decisions that the approver is asked to answer for."""
    on_suggestion = Q(decision__basis=Basis.SUGGESTION)
    decided = batch.entries.decided().with_risk()
    sums = decided.aggregate(
        risky=Count("pk", filter=~Q(risk=Risk.NONE)),
        on_paper=Count("pk", filter=Q(decision__basis=Basis.PAPER)),
        on_suggestion=Count("pk", filter=on_suggestion),
        # SQL has no product, so the probabilities are multiplied by adding their logarithms.
        log_all_right=Sum(Ln("decision__probability"), filter=on_suggestion, default=0),
    )
    return Totals(chance_of_error=1 - math.exp(sums.pop("log_all_right")), **sums)


def draft_report(batch: Batch) -> bytes:
    """Build the report that approval would freeze now."""
    decided = batch.entries.decided().values_list("position", "decision__number")
    return render(batch.cells(), decided.iterator(10_000))


def can_change_details(batch: Batch) -> bool:
    """Whether the scanner and the count can still change. The first approval fixes them."""
    return batch.is_unapproved and not batch.version


def change_details(actor: Person, *, batch: Batch, scanner: str, counted: int | None) -> None:
    """Set the batch's scanner, and the number of cheques that were counted in its bundle."""
    with attempt(actor, Step.CHANGE_DETAILS, Right.REVIEW, batch=batch), transaction.atomic():
        batch = lock_unapproved(batch)
        if not can_change_details(batch):
            raise Refused("details_fixed")
        changes = trail.changes(scanner=(batch.scanner, scanner), counted=(batch.counted, counted))
        if changes:
            batch.scanner, batch.counted = scanner, counted
            _save(actor, batch, Action.DETAILS_CHANGED, data=changes)


def approve(
    actor: Person,
    *,
    batch: Batch,
    revision: int,
    acknowledged: bool = False,
    count_explanation: str = "",
) -> Report:
    """Freeze the batch's next report.

    `revision` is the batch's from when the approver's page was drawn. Any change since is refused.
    """
    with attempt(actor, Step.APPROVE, Right.APPROVE, batch=batch):
        batch = Batch.objects.get(pk=batch.pk)
        _check_approval(actor, batch, revision, acknowledged, count_explanation)
        # Built before the lock is taken. The second check proves that nothing moved meanwhile.
        content = draft_report(batch)
        with transaction.atomic():
            batch = lock(batch)
            _check_approval(actor, batch, revision, acknowledged, count_explanation)
            return _freeze(actor, batch, content, count_explanation)


def _check_approval(
    actor: Person, batch: Batch, revision: int, acknowledged: bool, count_explanation: str
) -> None:
    if not batch.is_unapproved:
        raise Refused("already_approved") if batch.is_approved else Refused("already_void")
    if four_eyes.blocks_approval_by(actor, batch):
        raise Forbidden("four_eyes")
    if batch.revision != revision:
        raise Refused("batch_changed")
    if batch.open_count:
        raise Refused("still_open")
    if batch.warnings_to_acknowledge and not acknowledged:
        raise Refused("warnings_not_acknowledged")
    if batch.count_differs and not count_explanation.strip():
        raise Refused("count_not_explained", counted=batch.counted, found=batch.entry_count)


def _freeze(actor: Person, batch: Batch, content: bytes, count_explanation: str) -> Report:
    report: Report = Report.objects.create(
        batch=batch,
        version=batch.version + 1,
        content=content,
        sha256=hashlib.sha256(content).hexdigest(),
        approver=actor,
        four_eyes=four_eyes.applies_to(batch),
        count_explanation=count_explanation.strip() if batch.count_differs else "",
        amendment_reason=batch.reason,
        amends=delivery.report_at_the_bank(batch),
    )
    batch.state, batch.version, batch.reason = State.APPROVED, report.version, ""
    data = {
        "version": report.version,
        "sha256": report.sha256,
        "four_eyes": report.four_eyes,
        "acknowledged": [dump_notice(warning) for warning in batch.warnings_to_acknowledge],
        "count_differs": batch.count_differs,
    }
    _save(actor, batch, Action.APPROVED, report=report, data=data, comment=report.count_explanation)
    return report


def can_void(batch: Batch) -> bool:
    """Whether the batch can be made void: not once somebody has its report."""
    return not batch.is_void and not delivery.is_handed_over(batch)


def void(actor: Person, *, batch: Batch, reason: str) -> None:
    """Make the batch void. It stays on record, and gives no report."""
    with attempt(actor, Step.VOID, Right.APPROVE, batch=batch), transaction.atomic():
        batch = lock(batch)
        if not can_void(batch):
            raise Refused("already_void") if batch.is_void else Refused("already_sent")
        batch.state, batch.reason = State.VOID, require_reason(reason, "no_reason_for_voiding")
        batch.entries.filter(claimed_by__isnull=False).release()
        _save(actor, batch, Action.VOIDED, comment=batch.reason)


def amend(actor: Person, *, batch: Batch, reason: str) -> None:
    """Open an approved batch again, for a new version of its report."""
    with attempt(actor, Step.AMEND, Right.APPROVE, batch=batch), transaction.atomic():
        batch = lock(batch)
        if not batch.is_approved:
            raise Refused("not_approved")
        if Export.objects.filter(report__batch=batch, finished=False).exists():
            raise Refused("export_under_way")
        batch.state, batch.reason = State.READY, require_reason(reason, "no_reason_for_amending")
        report = Report.objects.without_content().of(batch)
        _save(actor, batch, Action.AMENDMENT_OPENED, report=report, comment=batch.reason)


def can_withdraw_amendment(batch: Batch) -> bool:
    """Whether the batch is being amended, and no cheque has been touched since."""
    since = Decision.objects.filter(event__batch=batch, version__gt=batch.version)
    return batch.is_being_amended and not since.exists()


def withdraw_amendment(actor: Person, *, batch: Batch) -> None:
    """Close an amendment that touched nothing, so that the approved version stands again."""
    with attempt(actor, Step.WITHDRAW_AMENDMENT, Right.APPROVE, batch=batch), transaction.atomic():
        batch = lock(batch)
        if not can_withdraw_amendment(batch):
            raise Refused("amendment_in_use")
        batch.state, batch.reason = State.APPROVED, ""
        report = Report.objects.without_content().of(batch)
        _save(actor, batch, Action.AMENDMENT_WITHDRAWN, report=report)


def _save(
    actor: Person,
    batch: Batch,
    action: Action,
    *,
    report: Report | None = None,
    data: Mapping[str, object] | None = None,
    comment: str = "",
) -> None:
    batch.revision += 1
    batch.save()
    trail.record(actor, action, batch=batch, report=report, data=data, comment=comment)
