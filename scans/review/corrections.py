"""Correcting one cheque of an approved report, in one step that opens the amendment too."""

from scans.approval import amendments, four_eyes
from scans.common import chain, trail
from scans.common.errors import BadInput, Forbidden, Refused
from scans.common.locks import lock_with_batch
from scans.common.permissions import attempt, check_right
from scans.models import Action, Entry, Outcome, Person, Right, Step
from scans.review import deciding
from scans.sending import rejections


def check_correct(person: Person, entry: Entry) -> None:
    check_right(person, Right.REVIEW)
    if entry.batch.is_void:
        raise Refused("batch_void")
    if not entry.batch.version:
        raise Refused("not_approved")
    if entry.is_open:
        raise Refused("already_open")
    rejections.check_not_returned(entry)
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
) -> None:
    """Store the number that the person has keyed from the paper. It still needs its approval."""
    number, reason = deciding.checked_number(Outcome.CORRECTED, number), reason.strip()
    if not reason:
        raise BadInput("no_reason_for_amending")
    with attempt(actor, Step.CORRECT, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        is_made = entry.report_line == number
        if is_made and trail.just_did(actor, Action.DECIDED, entry=entry, decisions__note=reason):
            return
        check_correct(actor, entry)
        if is_made:
            raise Refused("same_number")
        if entry.batch.is_approved:
            amendments.open_amendment(actor, entry.batch, reason)
        deciding.decide(
            actor,
            entry=entry,
            last_decision_id=last_decision_id,
            number=number,
            keyed_before=keyed_before,
            note=reason,
            is_correction=True,
        )
