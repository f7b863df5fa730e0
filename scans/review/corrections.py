"""Correcting one cheque of an approved report, in one step that opens the amendment too."""

from scans.approval import amendments, four_eyes
from scans.common import chain, decisions
from scans.common.errors import BadInput, Forbidden, Refused
from scans.common.locks import lock_with_batch
from scans.common.permissions import attempt, check_right
from scans.models import Decision, Entry, Outcome, Person, Right, Step
from scans.repeats import disagreements
from scans.review import deciding
from scans.sending import holdings


def check_correct(person: Person, entry: Entry) -> None:
    check_right(person, Right.REVIEW)
    if entry.batch.is_void:
        raise Refused("batch_void")
    if not entry.batch.version:
        raise Refused("not_approved")
    if entry.is_open:
        raise Refused("already_open")
    decisions.check_not_returned(entry.batch, [entry.pk])
    if (repeat := entry.current_decision) and repeat.twin_id:
        raise Refused("correcting_a_repeat")
    others = four_eyes.possible_approvers(entry.batch).exclude(pk=person.pk)
    if entry.batch.is_under_four_eyes and not others.exists():
        raise Forbidden("nobody_left_to_approve")


def correct(
    actor: Person,
    *,
    entry: Entry,
    last_decision_id: int,
    number: str,
    reason: str,
    keyed_before: str = "",
) -> Decision:
    """Store the number that the person has keyed from the paper. It still needs its approval.

    If the bank has rejected the cheque's number, keying that very number presents it again.
    """
    number, reason = deciding.checked_number(Outcome.CORRECTED, number), reason.strip()
    if not reason:
        raise BadInput("no_reason_for_amending")
    with attempt(actor, Step.CORRECT, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        asked = (last_decision_id, Outcome.CORRECTED, number, reason)
        if made := deciding.already_made(actor, entry, *asked):
            return made
        check_correct(actor, entry)
        is_wanted = disagreements.concern_approved(entry) or _awaits_a_decision(entry)
        if entry.report_line == number and not is_wanted:
            raise Refused("same_number")
        if entry.batch.is_approved:
            amendments.open_amendment(actor, entry.batch, reason)
        return deciding.decide(
            actor,
            entry=entry,
            last_decision_id=last_decision_id,
            number=number,
            keyed_before=keyed_before,
            note=reason,
            is_correction=True,
        )


def _awaits_a_decision(entry: Entry) -> bool:
    """Whether the bank has not posted the cheque's line, and would not be sent it as things are."""
    held = holdings.of(entry.batch)
    draft = held.compare(entry.batch.version + 1)
    if any(change.position == entry.position for change in draft.due):
        return False
    differs = any(change.position == entry.position for change in draft.differing)
    return differs or entry.position in held.open_rejections
