"""Approving a batch, which freezes its report.

Building the report and searching once more for repeats are slow for a large batch, so both are done
before any lock is taken. Under the lock, the batch's revision proves that nothing has changed.

A *run* is a stretch of cheques that seem to be repeats. A run is *kept* if the batch is approved
although the run was not set aside.

`batch.version` counts the batch's approvals. `batch.revision` is a number that rises with each
change that an approver needs to see. The argument `revision` is not that number, but a mapping of
the values that the approver's page showed, with that number under the key "revision".
"""

import hashlib
from dataclasses import dataclass
from typing import Any

from scans.approval import amendments, four_eyes
from scans.common import chain, trail
from scans.common.errors import Forbidden, Refused
from scans.common.locks import lock, unerased
from scans.common.permissions import attempt, check_right, why_not
from scans.common.revisions import Revision, carried_out, check_revision
from scans.decoder.report import render
from scans.lib.paging import in_pieces
from scans.models import (
    Action,
    Batch,
    Desk,
    LikeliestNumbers,
    Person,
    Repeat,
    Report,
    Right,
    State,
    Step,
)
from scans.models.batches import dump_notice
from scans.ranking.prior import Numbers
from scans.repeats import disagreements, finding, twins
from scans.sending import holdings, recovering, rejected_numbers, sendings

# This holds `Repeat.facts()` for each kept run, which is what the approval's event records.
KeptRepeats = list[dict[str, object]]


def draft_report(batch: Batch) -> bytes:
    """Build the report that approval would freeze now."""
    decided = in_pieces(batch.entries.decided(), "position", "decision__number")
    return render(batch.cells(), decided)


@dataclass(frozen=True)
class Answers:
    """What the approver says to a batch's warnings."""

    acknowledged: bool = False
    count_explanation: str = ""
    repeats_explanation: str = ""


def check_approve(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if batch.is_approved:
        raise Refused("already_approved")
    if not batch.is_unapproved:
        raise Refused("already_void")
    if four_eyes.blocks_approval_by(person, batch):
        raise Forbidden("four_eyes")
    if batch.open_count:
        raise Refused("still_open")
    if amendments.changes_nothing(batch):
        raise Refused("nothing_changed")
    if batch.lacks_count:
        raise Refused("count_missing")
    is_first_approval = batch.version == 0
    if is_first_approval:
        _check_scans_agree(batch)


def _check_scans_agree(batch: Batch) -> None:
    """Refuse while two scans of one cheque disagree about its account number."""
    if disputed := disagreements.of(batch):
        position = min(disagreement.scan.position for disagreement in disputed.values())
        raise Refused("needs_the_paper", position=position)


def approve(actor: Person, *, batch: Batch, revision: Revision = None, **answers: Any) -> Report:
    """Freeze the batch's next report. `answers` holds the fields of `Answers`."""
    with attempt(actor, Step.APPROVE, batch=batch):
        built_from = unerased(Batch.objects.get(pk=batch.pk))
        content = draft_report(built_from)
        numbers = finding.decided_numbers(built_from)
        may_approve = why_not(check_approve, actor, built_from) is None
        # Any refusal is raised later, under the lock, once a second press has been ruled out.
        if may_approve:
            _check_no_new_repeats(built_from, numbers)
        with chain.atomic():
            Desk.locked()
            batch = lock(batch)
            if report := _already_frozen(actor, batch, revision):
                return report
            amendments.check_not_just_declined(batch)
            check_approve(actor, batch)
            # The batch must not have changed since the page was drawn.
            check_revision(revision, revision=batch.revision)
            # Nor may the batch have changed since the report was built.
            when_built = {"revision": built_from.revision}
            check_revision(when_built, revision=batch.revision)
            kept = [repeat.facts() for repeat in twins.unsettled(batch)]
            given_answers = Answers(**answers)
            _check_answers(batch, given_answers, kept)
            LikeliestNumbers.objects.filter(batch=batch).update(packed=numbers.tobytes())
            return _freeze(actor, batch, content, given_answers, kept)


def _already_frozen(actor: Person, batch: Batch, revision: Revision) -> Report | None:
    """If this request is a second press on the same page, return the report of the first press."""
    # A correction may have been opened since the first press. Returning the earlier report would
    # make that correction seem approved.
    if not batch.is_approved:
        return None
    approval = carried_out(revision, actor, Action.APPROVED, batch=batch)
    if approval and approval.report and not approval.report.is_superseded:
        return approval.report
    return None


def _check_no_new_repeats(batch: Batch, numbers: Numbers) -> None:
    """If the decided numbers reveal new repeats, store those and refuse the approval."""
    found = finding.find_again(batch, numbers)
    if not found:
        return
    with chain.atomic():
        locked = lock(batch)
        # Store the repeats only if the batch is unchanged. Otherwise two presses could store them.
        if locked.revision == batch.revision:
            Repeat.objects.bulk_create(found)
            locked.save_revision()
    raise Refused("repeats_just_found")


def explanation_of_repeats(batch: Batch, kept: KeptRepeats) -> str:
    """Return the last approver's explanation of the repeats, if it covered every kept run."""
    approvals = batch.events.approvals().order_by("pk")
    last_approval = approvals.values_list("data", flat=True).last() or {}
    explained = last_approval.get("repeats", ())
    if all(run in explained for run in kept):
        return str(last_approval.get("repeats_explanation", ""))
    return ""


def _given_or_earlier_explanation(batch: Batch, answers: Answers, kept: KeptRepeats) -> str:
    return answers.repeats_explanation.strip() or explanation_of_repeats(batch, kept)


def _check_answers(batch: Batch, answers: Answers, kept: KeptRepeats) -> None:
    """Refuse if the approver has left a warning unanswered.

    The approver of a correction is not asked again about the scanner file or the count.
    """
    is_first_approval = batch.version == 0
    if is_first_approval and batch.warnings_to_acknowledge and not answers.acknowledged:
        raise Refused("warnings_not_acknowledged")
    paper = batch.paper_sum
    if is_first_approval and paper.differs and not answers.count_explanation.strip():
        raise Refused("count_not_explained", counted=paper.counted, found=paper.scanned)
    if kept and not _given_or_earlier_explanation(batch, answers, kept):
        raise Refused("repeats_not_explained")


def _freeze(
    actor: Person, batch: Batch, content: bytes, answers: Answers, kept: KeptRepeats
) -> Report:
    """Store the report, mark the batch as approved, and record the approval."""
    last_sending = sendings.latest(batch)
    previous_report = Report.objects.without_content().of(batch)
    paper = batch.paper_sum
    acknowledged: list[dict[str, Any]]
    if previous_report:
        count_explanation = previous_report.count_explanation
        acknowledged = []
    else:
        count_explanation = answers.count_explanation.strip() if paper.differs else ""
        acknowledged = [dump_notice(notice) for notice in batch.warnings_to_acknowledge]
    repeats_explanation = _given_or_earlier_explanation(batch, answers, kept)

    report: Report = Report.objects.create(
        batch=batch,
        version=batch.version + 1,
        content=content,
        sha256=hashlib.sha256(content).hexdigest(),
        approver=actor,
        four_eyes=batch.is_under_four_eyes,
        count_explanation=count_explanation,
        amendment_reason=batch.reason,
        amends=last_sending.report if last_sending else None,
    )
    chain.add(report.pk, "report")

    is_first_approval = batch.version == 0
    if is_first_approval:
        batch.approved_scanner_name = batch.scanner_name
    batch.state = State.APPROVED
    batch.version = report.version
    batch.reason = ""  # The report now holds the reason for any correction.
    batch.save_revision()
    holdings.recount(batch)

    data = {
        "version": report.version,
        "sha256": report.sha256,
        "four_eyes": report.four_eyes,
        "acknowledged": acknowledged,
        "repeats": kept,
        "repeats_explanation": repeats_explanation if kept else "",
        "count_differs": bool(report.count_explanation),
        "paper": paper._asdict(),
    }
    trail.record(actor, Action.APPROVED, report=report, data=data, comment=report.count_explanation)
    disagreements.mark_repeats(batch)
    recovering.recover(actor, batch)
    rejected_numbers.drop_outdated_alerts()
    return report
