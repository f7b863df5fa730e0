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
    was_never_approved = batch.version == 0
    if was_never_approved:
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
    choice: Choice = CHOICES[""],  # The default says that the cheque bears the keyed number.
    number: str = "",
    keyed_before: str = "",
    is_no_repeat: bool = False,
) -> Decision:
    """Store what the person has found on the paper, as a correction that still needs approval.

    If the bank has rejected the cheque's number and the person keys that same number, the cheque
    is presented to the bank again. To correct a cheque that was set aside as the repeat of another
    scan, the person has to confirm `is_no_repeat`. `deciding.decide` explains `keyed_before`.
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
            Desk.locked()  # Setting aside needs the desk's lock, taken before the batch's lock.
        entry = lock_with_batch(entry)
        from_earlier_press = deciding.already_made(
            actor, entry, last_decision_id, choice.outcome, number, note
        )
        if from_earlier_press:
            return from_earlier_press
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
    return disagreements.needs_paper_though_approved(entry) or _is_unposted_and_not_due(entry)


def _is_unposted_and_not_due(entry: Entry) -> bool:
    """Whether the bank has not posted the cheque's line, and the next report would not send it."""
    at_bank = holdings.of(entry.batch)
    next_version = entry.batch.version + 1
    comparison = at_bank.compare(next_version)
    would_be_sent = any(change.position == entry.position for change in comparison.due)
    if would_be_sent:
        return False
    bank_has_other_line = any(change.position == entry.position for change in comparison.differing)
    return bank_has_other_line or entry.position in at_bank.open_rejections


def correct_several(
    actor: Person,
    *,
    batch: Batch,
    positions: Collection[int],
    reason: str,
    revision: Revision = None,
) -> None:
    """Reopen these cheques, so that each is keyed from the paper on the Review page."""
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
        earlier_press = carried_out(revision, actor, Action.SET_ASIDE_REPEATS, batch=batch)
        if earlier_press is None:
            amendments.open_if_approved(actor, batch, SCANNED_TWICE)
        return twins.set_aside(actor, repeat=repeat, **choice)
