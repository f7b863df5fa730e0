"""Deciding a single cheque, undoing a step, and reopening a cheque or sending it back."""

import re

from django.db.models import Exists, OuterRef, QuerySet

from scans.approval import amendments
from scans.common import chain, decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import BadInput, Forbidden, Refused, require_reason
from scans.common.locks import lock, lock_with_batch
from scans.common.permissions import attempt, check_right
from scans.common.wording import reasons
from scans.decoder.checksum import InvalidNumber, is_valid, parse_number
from scans.lib.digits import compact
from scans.models import (
    Action,
    Basis,
    Batch,
    Decision,
    Desk,
    Entry,
    Event,
    Outcome,
    Person,
    Right,
    Step,
)
from scans.models.decisions import PRESENTS_AGAIN, SETTLES_SCANS
from scans.models.outcomes import ENDINGS, SCANNED_TWICE
from scans.repeats import disagreements, twins
from scans.review import spot_checks
from scans.review.wrong_paper import KeyAgain, check_right_paper
from scans.sending import rejections

# The undo key looks through this many of the person's latest events for a step that can be undone.
UNDO_REACH = 50
STEPS_IN_REVIEW = (Action.DECIDED, Action.ACCEPTED_SURE)
STEPS_ON_MANY = (Action.ACCEPTED_SURE, Action.LEFT_THE_REST, Action.SET_ASIDE_REPEATS)
# A reason like this is most likely an account number that was keyed into the wrong box.
_LOOKS_LIKE_A_NUMBER = re.compile("[0-9]{7,}")


class Conflict(Refused):
    """The cheque changed after this person saw it."""


def decide(
    actor: Person,
    *,
    entry: Entry,
    last_decision_id: int,
    outcome: Outcome = Outcome.CORRECTED,
    number: str = "",
    pick: str = "",
    unseen: bool = False,
    keyed_before: str = "",
    note: str = "",
    is_correction: bool = False,
) -> Decision:
    """Store the person's decision on one cheque: a keyed number, a picked suggestion or a reason.

    `last_decision_id` is the cheque's last decision that the person's page showed. A newer decision
    is a conflict, unless that decision gave the same number that the person has keyed.

    A number that may come from the wrong paper, or that a spot check does not expect, has to be
    keyed twice. `keyed_before` is the number from the first time.

    `number` is a keyed account number, and `pick` is one that was chosen from the suggestions.
    `unseen` picks a spot check's hidden suggestion, for a person who does not have the paper.
    """
    if unseen:
        pick = entry.suggestion
    # The input is checked before the attempt, so that a typing slip is not recorded as a refusal.
    number = number_to_store(outcome, pick or number)
    if ENDINGS[outcome].takes_a_number:
        basis = Basis.SUGGESTION if pick else Basis.PAPER
    else:
        basis = Basis.SCAN
        note = _reason_to_store(outcome, note)
    is_keyed = basis == Basis.PAPER

    with attempt(actor, Step.DECIDE, entry=entry), chain.atomic():
        if outcome == Outcome.SET_ASIDE:
            Desk.locked()  # Setting aside needs this lock, which comes before any batch's.
        entry = lock_with_batch(entry)
        if made := already_made(actor, entry, last_decision_id, outcome, number, note):
            return made
        amendments.check_not_just_declined(entry.batch)
        decisions.check_decide(actor, entry.batch)
        confirms_current_number = is_keyed and _is_decided_as(entry, number)
        if not confirms_current_number:
            _check_unchanged(entry, last_decision_id)
        decisions.check_not_returned(entry.batch, [entry.pk])
        if basis == Basis.SUGGESTION and not unseen:
            _check_suggested(entry, number)
        spot_check = spot_checks.result_of(entry, outcome, basis, number)
        is_second_keying = number == keyed_before
        if is_keyed and not is_second_keying:
            _check_keying_once_is_enough(entry, number, spot_check)
        twin_id = _twin_for_setting_aside(entry, note) if outcome == Outcome.SET_ASIDE else None

        data = _event_data(
            entry, number, spot_check, is_keyed=is_keyed, is_correction=is_correction
        )
        event = trail.record(actor, Action.DECIDED, entry=entry, data=data)
        decision = decisions.write_one(
            entry,
            event,
            outcome,
            number=number,
            basis=basis,
            keyed=is_keyed,
            probability=_probability_of(entry, number),
            twin_id=twin_id,
            note=note,
        )
        # A miss makes the other sure cheques need the paper, unless they have been approved.
        was_ever_approved = entry.batch.version > 0
        if spot_check == "missed" and not was_ever_approved:
            spot_checks.follow_up_miss(actor, entry)
        return decision


def _event_data(
    entry: Entry, number: str, spot_check: str, *, is_keyed: bool, is_correction: bool
) -> dict[str, object]:
    """Return the data of a decision's event, which holds only the facts that apply."""
    data: dict[str, object] = {}
    was_ever_approved = entry.batch.version > 0
    if spot_check:
        data["spot_check"] = spot_check
    if is_correction:
        data["correction"] = True
    elif was_ever_approved:
        # This correction was made in Review, where it can be undone. It gets a key of its own,
        # because `last_undoable` skips the events that have the key "correction".
        data["correction_in_review"] = True
    if rejection := rejections.rejection_presented_again(entry, number):
        data[PRESENTS_AGAIN] = rejection.event_id
    if is_keyed and disagreements.needs_paper_though_approved(entry):
        data[SETTLES_SCANS] = True
    return data


def _probability_of(entry: Entry, number: str) -> float | None:
    """Return the chance that the ranking gave this number, or None if it was not suggested."""
    for suggestion in entry.ranked:
        if suggestion.number == number:
            return suggestion.probability
    return None


def already_made(
    actor: Person, entry: Entry, last_decision_id: int, outcome: Outcome, number: str, note: str
) -> Decision | None:
    """If this request is a second press on the same page, return the first press's decision.

    A form about one cheque needs no revision to show a second press, because the form sends the id
    of the last decision that its page showed.
    """
    made = entry.decision
    if made is None or made.pk <= last_decision_id:
        return None
    asked = (actor.pk, outcome, number, note)
    stored = (made.person_id, made.outcome, made.number, made.note)
    return made if stored == asked else None


def _is_decided_as(entry: Entry, number: str) -> bool:
    decision = entry.current_decision
    return decision is not None and decision.number == number


def _check_suggested(entry: Entry, number: str) -> None:
    suggested_numbers = [candidate.number for candidate in entry.candidates]
    if number not in suggested_numbers:
        raise BadInput("not_suggested", number=number)


def _check_keying_once_is_enough(entry: Entry, number: str, spot_check: str) -> None:
    check_right_paper(entry, number)
    if spot_check == "missed":
        raise KeyAgain("spot_check_differs", number=number, position=entry.position)


def number_to_store(outcome: Outcome, typed: str) -> str:
    """Return the number that the decision stores. Refuse a number that does not fit the outcome."""
    fixed_number = ENDINGS[outcome].stored_number  # None means that the person gives the number.
    if fixed_number is not None:
        return fixed_number
    if not typed.strip():
        raise BadInput("no_number")
    try:
        number = parse_number(typed)
    except InvalidNumber as error:
        raise BadInput.because_of(error) from error
    if outcome == Outcome.CORRECTED and not is_valid(number):
        raise BadInput("fails_checksum", number=number)
    if outcome == Outcome.INVALID and is_valid(number):
        raise BadInput("passes_checksum", number=number)
    return number


def _reason_to_store(outcome: Outcome, note: str) -> str:
    if not note.strip():
        raise BadInput(ENDINGS[outcome].refusal_without_reason)
    if _LOOKS_LIKE_A_NUMBER.fullmatch(compact(note)):
        raise BadInput("number_as_reason")
    return note.strip()


def _twin_for_setting_aside(entry: Entry, note: str) -> int | None:
    """Return the id of the scan that the bank gets in place of this one, if there is one."""
    # The bank must get one scan of each cheque. A slip that is no cheque needs no such twin.
    is_a_cheque = not note.startswith(reasons.NO_CHEQUE)
    if is_a_cheque:
        twin_id = twins.twin_of(entry, was_scanned_twice=note.startswith(SCANNED_TWICE))
        if twin_id:
            return twin_id
    twins.check_is_no_twin(entry)
    return None


def last_undoable(person: Person) -> Event | None:
    """Return the person's latest step in Review that can still be undone."""
    recent = Event.objects.filter(actor=person).order_by("-pk")[:UNDO_REACH]
    steps = _undoable(Event.objects.filter(pk__in=recent, action__in=STEPS_IN_REVIEW))
    in_review = steps.exclude(data__has_key="correction")
    return in_review.select_related("batch", "entry__decision").last()


def undoable_on_many(person: Person, batch: Batch) -> list[Event]:
    """Return the person's steps on many cheques that can be undone: the latest of each kind."""
    steps = _undoable(batch.events.filter(action__in=STEPS_ON_MANY, actor=person))
    latest_by_action = {step.action: step for step in steps}
    return list(latest_by_action.values())


def _undoable(events: QuerySet[Event]) -> QuerySet[Event]:
    """Return those of the events that have a decision that can be undone, oldest first."""
    undoable_decisions = Decision.objects.undoable().filter(event=OuterRef("pk"))
    return events.filter(Exists(undoable_decisions)).order_by("pk")


def undo(actor: Person, *, event: Event) -> int:
    """Reopen the cheques that the event decided, and return how many.

    A cheque that has a later decision is left alone. Repeats that were set aside are not reopened
    but put back as they were, since most of them never needed a decision.
    """
    with attempt(actor, Step.UNDO, batch=event.batch), chain.atomic():
        if event.actor != actor or event.batch is None:
            raise Forbidden("not_your_decision")
        batch = lock(event.batch)
        decisions.check_decide(actor, batch)
        entry_ids = event.decisions.undoable().values_list("entry", flat=True)
        reopenings = [NewDecision(pk) for pk in entry_ids]
        if not reopenings:
            earlier_undo = batch.events.filter(action=Action.UNDONE, data__event=event.pk).last()
            if earlier_undo:
                return int(earlier_undo.data["cheques"])
            raise Refused("nothing_to_undo")
        data = {"event": event.pk, "cheques": len(reopenings)}
        undoing = trail.record(actor, Action.UNDONE, batch=batch, entry=event.entry, data=data)
        if event.action == Action.SET_ASIDE_REPEATS:
            decisions.cancel(batch, undoing, event.decisions.undoable())
        elif event.entry_id:
            decisions.write_one(batch.entries.get(pk=event.entry_id), undoing, Outcome.REOPENED)
        else:
            decisions.write_many(batch, undoing, Outcome.REOPENED, reopenings)
        return len(reopenings)


def check_reopen(person: Person, entry: Entry) -> None:
    decisions.check_decide(person, entry.batch)
    if entry.is_open:
        raise Refused("already_open")
    if entry.stands_as_approved:
        raise Refused("batch_approved")
    decisions.check_not_returned(entry.batch, [entry.pk])


def check_send_back(person: Person, entry: Entry) -> None:
    check_right(person, Right.APPROVE)
    if person.works_alone:
        raise Refused("works_alone")
    check_reopen(person, entry)


def reopen(actor: Person, *, entry: Entry, last_decision_id: int, note: str = "") -> None:
    """Put a decided or clean cheque back in the queue for review."""
    with attempt(actor, Step.REOPEN, entry=entry):
        _open_again(actor, entry, last_decision_id, Action.REOPENED, note)


def send_back(actor: Person, *, entry: Entry, last_decision_id: int, note: str) -> None:
    """Reopen a cheque as an approver, with a note on what to check."""
    with attempt(actor, Step.SEND_BACK, entry=entry):
        note = require_reason(note, "no_reason_for_sending_back")
        _open_again(actor, entry, last_decision_id, Action.SENT_BACK, note)


@chain.atomic()
def _open_again(
    actor: Person, entry: Entry, last_decision_id: int, action: Action, note: str
) -> None:
    entry = lock_with_batch(entry)
    if already_made(actor, entry, last_decision_id, Outcome.REOPENED, "", note):
        return
    if action == Action.SENT_BACK:
        check_send_back(actor, entry)
    else:
        check_reopen(actor, entry)
    _check_unchanged(entry, last_decision_id)
    event = trail.record(actor, action, entry=entry)
    decisions.write_one(entry, event, Outcome.REOPENED, note=note)


def _check_unchanged(entry: Entry, last_decision_id: int) -> None:
    """Raise a conflict that says what has happened to the cheque since the person saw it."""
    if entry.last_decision_id == last_decision_id:
        return
    newer = entry.decision
    if newer is None or newer.pk < last_decision_id:
        # The decision that the person saw has been cancelled.
        raise Conflict("put_back_meanwhile")
    person = newer.person.username
    if newer.is_reopening:
        raise Conflict("reopened_meanwhile", person=person)
    if newer.sets_aside:
        raise Conflict("set_aside_meanwhile", person=person)
    code = "decided_on_paper_meanwhile" if newer.keyed else "decided_meanwhile"
    raise Conflict(code, person=person, line=newer.report_line)
