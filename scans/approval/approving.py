"""Approving a batch, which freezes its report."""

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

Kept = list[dict[str, object]]  # The runs of repeats that are not set aside.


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
    if not batch.is_unapproved:
        raise Refused("already_approved") if batch.is_approved else Refused("already_void")
    if four_eyes.blocks_approval_by(person, batch):
        raise Forbidden("four_eyes")
    if batch.open_count:
        raise Refused("still_open")
    if amendments.changes_nothing(batch):
        raise Refused("nothing_changed")
    if batch.lacks_count:
        raise Refused("count_missing")
    if not batch.version and (disputed := disagreements.of(batch)):
        position = min(each.scan.position for each in disputed.values())
        raise Refused("needs_the_paper", position=position)


def approve(actor: Person, *, batch: Batch, revision: Revision = None, **answers: Any) -> Report:
    """Freeze the batch's next report. `answers` holds the fields of `Answers`."""
    with attempt(actor, Step.APPROVE, batch=batch):
        # Built before the lock is taken. The revision proves that nothing moved meanwhile.
        built_from = unerased(Batch.objects.get(pk=batch.pk))
        content = draft_report(built_from)
        numbers = finding.decided_numbers(built_from)
        if not why_not(check_approve, actor, built_from):
            _compare_again(built_from, numbers)
        with chain.atomic():
            Desk.locked()
            batch = lock(batch)
            # An amendment that was opened since must not look as if it were approved too.
            done = batch.is_approved and carried_out(revision, actor, Action.APPROVED, batch=batch)
            if done and done.report and not done.report.is_superseded:
                return done.report
            check_approve(actor, batch)
            check_revision(revision, revision=batch.revision)
            check_revision({"revision": built_from.revision}, revision=batch.revision)
            kept = [repeat.facts() for repeat in twins.unsettled(batch)]
            _check_answers(batch, given := Answers(**answers), kept)
            LikeliestNumbers.objects.filter(batch=batch).update(packed=numbers.tobytes())
            return _freeze(actor, batch, content, given, kept)


def _compare_again(batch: Batch, numbers: Numbers) -> None:
    if found := finding.find_again(batch, numbers):
        with chain.atomic():
            if (now := lock(batch)).revision == batch.revision:  # Or a second press stored them.
                Repeat.objects.bulk_create(found)
                now.save_revision()
        raise Refused("repeats_just_found")


def explanation_of_repeats(batch: Batch, kept: Kept) -> str:
    """What an approver has already said of these very runs."""
    data = batch.events.approvals().order_by("pk").values_list("data", flat=True).last() or {}
    is_said = all(each in data.get("repeats", ()) for each in kept)
    return str(data.get("repeats_explanation", "")) if is_said else ""


def _check_answers(batch: Batch, answers: Answers, kept: Kept) -> None:
    """An amendment's approver answers for its changes, and not for the file again."""
    if not batch.version and batch.warnings_to_acknowledge and not answers.acknowledged:
        raise Refused("warnings_not_acknowledged")
    paper = batch.paper_sum
    if not batch.version and paper.differs and not answers.count_explanation.strip():
        raise Refused("count_not_explained", counted=paper.counted, found=paper.scanned)
    if kept and not (answers.repeats_explanation.strip() or explanation_of_repeats(batch, kept)):
        raise Refused("repeats_not_explained")


def _freeze(actor: Person, batch: Batch, content: bytes, answers: Answers, kept: Kept) -> Report:
    held, before = sendings.latest(batch), Report.objects.without_content().of(batch)
    paper = batch.paper_sum
    count_explanation = answers.count_explanation.strip() if paper.differs else ""
    repeats_explanation = answers.repeats_explanation.strip() or explanation_of_repeats(batch, kept)
    report: Report = Report.objects.create(
        batch=batch,
        version=batch.version + 1,
        content=content,
        sha256=hashlib.sha256(content).hexdigest(),
        approver=actor,
        four_eyes=batch.is_under_four_eyes,
        count_explanation=before.count_explanation if before else count_explanation,
        amendment_reason=batch.reason,
        amends=held.report if held else None,
    )
    chain.add(report.pk, "report")
    if not batch.version:
        batch.approved_scanner_name = batch.scanner_name
    batch.state, batch.version, batch.reason = State.APPROVED, report.version, ""
    data = {
        "version": report.version,
        "sha256": report.sha256,
        "four_eyes": report.four_eyes,
        "acknowledged": [] if before else list(map(dump_notice, batch.warnings_to_acknowledge)),
        "repeats": kept,
        "repeats_explanation": repeats_explanation if kept else "",
        "count_differs": bool(report.count_explanation),
        "paper": paper._asdict(),
    }
    batch.save_revision()
    holdings.recount(batch)
    trail.record(actor, Action.APPROVED, report=report, data=data, comment=report.count_explanation)
    disagreements.note(batch)
    recovering.recover(actor, batch)
    rejected_numbers.drop_outdated_alerts()
    return report
