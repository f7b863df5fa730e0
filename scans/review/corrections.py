"""Correcting cheques of an approved report.

There is no separate step that opens a correction. Each step here opens a correction, unless the
batch already has an open one.
"""

from collections.abc import Collection
from typing import Any

from scans.approval import amendments, four_eyes
from scans.common import chain, decisions, trail
from scans.common.errors import BadInput, Forbidden, Refused, require_reason
from scans.common.locks import lock, lock_with_batch
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import Action, Batch, Decision, Desk, Entry, Outcome, Person, Right, Step
from scans.models.outcomes import SCANNED_TWICE
from scans.repeats import disagreements, twins
from scans.repeats.comparing import Comparison
from scans.review import deciding
from scans.review.choices import CHOICES, Choice
from scans.sending import holdings


def check_batch_can_be_corrected(person: Person, batch: Batch) -> None:
    check_right(person, Right.REVIEW)
    if batch.is_void:
        raise Refused("batch_void")
    if not batch.version:
        raise Refused("not_approved")


def check_decide_a_correction(person: Person, batch: Batch) -> None:
    """Refuse if nobody would be left to approve the correction. Its author cannot approve it."""
    check_batch_can_be_corrected(person, batch)
    other_approvers = four_eyes.possible_approvers(batch).exclude(pk=person.pk)
    if batch.is_under_four_eyes and not other_approvers.exists():
        raise Forbidden("nobody_left_to_approve")


def check_correct(person: Person, entry: Entry) -> None:
    check_decide_a_correction(person, entry.batch)
    if entry.is_open:
        raise Refused("already_open")
    decisions.check_not_returned(entry.batch, [entry.pk])


def correct(
    actor: Person,
    *,
    entry: Entry,
    last_decision_id: int,
    reason: str,
    choice: Choice = CHOICES[""],
    number: str = "",
    keyed_before: str = "",
    is_no_repeat: bool = False,
) -> Decision:
    """Store what the person has found on the paper, as a correction that still needs approval.

    If the bank has rejected the cheque's number, keying that very number presents it again.
    """
    # The input is checked before the attempt, so that a typing slip is not recorded as a refusal.
    if number.strip() and not choice.takes_a_number:
        raise BadInput("number_without_use")
    number = deciding.number_to_store(choice.outcome, number)
    if not reason.strip():
        raise BadInput("no_reason_for_amending")
    note = choice.note_with(reason)

    with attempt(actor, Step.CORRECT, entry=entry), chain.atomic():
        if choice.outcome == Outcome.SET_ASIDE:
            Desk.locked()  # Setting aside needs this lock, which comes before any batch's.
        entry = lock_with_batch(entry)
        made = deciding.already_made(actor, entry, last_decision_id, choice.outcome, number, note)
        if made:
            return made
        check_correct(actor, entry)
        if entry.has_a_twin and not is_no_repeat:
            raise Refused("correcting_a_repeat")
        is_unchanged = entry.outcome_and_number == (choice.outcome, number)
        if is_unchanged and not _needs_deciding_again(entry):
            raise Refused("same_number" if choice.takes_a_number else "same_outcome")
        amendments.open_if_approved(actor, entry.batch, note)
        return deciding.decide(
            actor,
            entry=entry,
            last_decision_id=last_decision_id,
            outcome=choice.outcome,
            number=number,
            keyed_before=keyed_before,
            note=note,
            is_correction=True,
        )


def _needs_deciding_again(entry: Entry) -> bool:
    """Whether a new decision has an effect, even if it gives the same outcome and number."""
    return disagreements.needs_paper_though_approved(entry) or _awaits_a_decision(entry)


def _awaits_a_decision(entry: Entry) -> bool:
    """Whether the bank has not posted the cheque's line, and the next report would not send it."""
    held = holdings.of(entry.batch)
    against_draft = held.compare(entry.batch.version + 1)
    if any(change.position == entry.position for change in against_draft.due):
        return False
    differs = any(change.position == entry.position for change in against_draft.differing)
    return differs or entry.position in held.open_rejections


def correct_several(
    actor: Person,
    *,
    batch: Batch,
    positions: Collection[int],
    reason: str,
    revision: Revision = None,
) -> None:
    """Give these cheques to Review, where each is keyed from the paper."""
    with attempt(actor, Step.CORRECT, batch=batch), chain.atomic():
        reason = require_reason(reason, "no_reason_for_amending")
        batch = lock(batch)
        entries = list(batch.entries.filter(position__in=positions).order_by("position"))
        if len(entries) < len(set(positions)):
            raise BadInput("beyond_the_batch", last=batch.entry_count)
        to_open = [entry for entry in entries if not _is_already_opened(revision, actor, entry)]
        if not to_open:
            return
        check_batch_can_be_corrected(actor, batch)
        check_revision(revision, version=batch.version)
        amendments.open_if_approved(actor, batch, reason)
        for entry in to_open:
            if entry.has_a_twin:
                raise Refused("repeat_among_several", position=entry.position)
            event = trail.record(actor, Action.REOPENED, entry=entry)
            decisions.write_one(entry, event, Outcome.REOPENED, note=reason)


def _is_already_opened(revision: Revision, actor: Person, entry: Entry) -> bool:
    """Whether the cheque is open, or an earlier press on the same page has reopened it."""
    return entry.is_open or bool(carried_out(revision, actor, Action.REOPENED, entry=entry))


def set_aside_repeats(actor: Person, *, repeat: Comparison, **choice: Any) -> int:
    """Set aside repeats that were approved as separate cheques, and return how many.

    `choice` is passed on to `twins.set_aside`.
    """
    with attempt(actor, Step.CORRECT, batch=repeat.batch), chain.atomic():
        Desk.locked()
        batch = lock(repeat.batch)
        check_decide_a_correction(actor, batch)
        revision = choice.get("revision")
        if not carried_out(revision, actor, Action.SET_ASIDE_REPEATS, batch=batch):
            amendments.open_if_approved(actor, batch, SCANNED_TWICE)
        return twins.set_aside(actor, repeat=repeat, **choice)
