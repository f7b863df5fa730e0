"""Decisions on single cheques, and second thoughts about them."""

import re

from django.db.models import Exists, OuterRef, QuerySet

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

# How far back the undo key looks for a step that still stands.
UNDO_REACH = 50
STEPS_IN_REVIEW = (Action.DECIDED, Action.ACCEPTED_SURE)
STEPS_ON_MANY = (Action.ACCEPTED_SURE, Action.LEFT_THE_REST, Action.SET_ASIDE_REPEATS)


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

    `last_decision_id` is the cheque's from when the person looked at it. A newer one is a conflict,
    unless it gave the very number that the person has keyed. A number that may come from the wrong
    paper, or that a spot check does not expect, must also be the one that was `keyed_before`.
    Without the paper, a spot check's suggestion is picked `unseen`.
    """
    pick = entry.suggestion if unseen else pick
    # Outside the attempt, so that a typing slip is not recorded as a refusal.
    number = number_to_store(outcome, pick or number)
    if ENDINGS[outcome].takes_a_number:
        basis = Basis.SUGGESTION if pick else Basis.PAPER
    else:
        basis = Basis.SCAN
        note = _reason(outcome, note)

    with attempt(actor, Step.DECIDE, entry=entry), chain.atomic():
        if outcome == Outcome.SET_ASIDE:
            Desk.locked()
        entry = lock_with_batch(entry)
        if made := already_made(actor, entry, last_decision_id, outcome, number, note):
            return made
        decisions.check_decide(actor, entry.batch)
        if not (basis == Basis.PAPER and _is_decided_as(entry, number)):
            _check_unchanged(entry, last_decision_id)
        decisions.check_not_returned(entry.batch, [entry.pk])
        if basis == Basis.SUGGESTION and not unseen:
            _check_suggested(entry, number)
        result = spot_checks.result_of(entry, outcome, basis, number)
        if basis == Basis.PAPER and number != keyed_before:
            _check_expected(entry, number, result)
        twin = _twin_for_setting_aside(entry, note) if outcome == Outcome.SET_ASIDE else None
        answered = rejections.answered_by_keying(entry, number)
        facts = {
            "spot_check": result,
            "correction": is_correction,
            PRESENTS_AGAIN: answered and answered.event_id,
            SETTLES_SCANS: basis == Basis.PAPER and disagreements.concern_approved(entry),
        }
        data = {name: fact for name, fact in facts.items() if fact}
        decision = decisions.write_one(
            entry,
            trail.record(actor, Action.DECIDED, entry=entry, data=data),
            outcome,
            number=number,
            basis=basis,
            keyed=basis == Basis.PAPER,
            probability=next((c.probability for c in entry.ranked if c.number == number), None),
            twin_id=twin,
            note=note,
        )
        if result == "missed" and not entry.batch.version:  # Else the others have been approved.
            spot_checks.follow_up_miss(actor, entry)
        return decision


def already_made(
    actor: Person, entry: Entry, last_decision_id: int, outcome: Outcome, number: str, note: str
) -> Decision | None:
    """The decision of this very request, if it was sent before from the same page.

    The revision of a form about one cheque is the last decision that it showed.
    """
    made = entry.decision
    if made is None or made.pk <= last_decision_id:
        return None
    asked = (actor.pk, outcome, number, note)
    return made if (made.person_id, made.outcome, made.number, made.note) == asked else None


def _is_decided_as(entry: Entry, number: str) -> bool:
    decision = entry.current_decision
    return decision is not None and decision.number == number


def _check_suggested(entry: Entry, number: str) -> None:
    if all(each.number != number for each in entry.candidates):
        raise BadInput("not_suggested", number=number)


def _check_expected(entry: Entry, number: str, spot_check: str) -> None:
    check_right_paper(entry, number)
    if spot_check == "missed":
        raise KeyAgain("spot_check_differs", number=number, position=entry.position)


def number_to_store(outcome: Outcome, typed: str) -> str:
    """Refuse a typed number that does not fit the outcome."""
    stored_number = ENDINGS[outcome].stored_number
    if stored_number is not None:
        return stored_number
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


def _reason(outcome: Outcome, note: str) -> str:
    if not note.strip():
        raise BadInput(ENDINGS[outcome].refusal_without_reason)
    if re.fullmatch("[0-9]{7,}", compact(note)):
        raise BadInput("number_as_reason")
    return note.strip()


def _twin_for_setting_aside(entry: Entry, note: str) -> int | None:
    # A slip that is no cheque may have all its scans set aside.
    if not note.startswith(reasons.NO_CHEQUE):
        twin = twins.twin_of(entry, was_scanned_twice=note.startswith(SCANNED_TWICE))
        if twin:
            return twin
    twins.check_is_no_twin(entry)
    return None


def last_undoable(person: Person) -> Event | None:
    """The person's latest step in Review that can still be undone."""
    recent = Event.objects.filter(actor=person).order_by("-pk")[:UNDO_REACH]
    steps = _undoable(Event.objects.filter(pk__in=recent, action__in=STEPS_IN_REVIEW))
    in_review = steps.exclude(data__has_key="correction")
    return in_review.select_related("batch", "entry__decision").last()


def undoable_on_many(person: Person, batch: Batch) -> list[Event]:
    """Of each kind, the person's latest step on many of the batch's cheques that can be undone."""
    steps = _undoable(batch.events.filter(action__in=STEPS_ON_MANY, actor=person))
    return list({step.action: step for step in steps}.values())


def _undoable(events: QuerySet[Event]) -> QuerySet[Event]:
    stands = Decision.objects.undoable().filter(event=OuterRef("pk"))
    return events.filter(Exists(stands)).order_by("pk")


def undo(actor: Person, *, event: Event) -> int:
    """Reopen the cheques that the event decided, and return how many.

    Those on which a later decision has replaced it are left alone. Repeats are put back as they
    were, since most of them never needed a decision.
    """
    with attempt(actor, Step.UNDO, batch=event.batch), chain.atomic():
        if event.actor != actor or event.batch is None:
            raise Forbidden("not_your_decision")
        decisions.check_decide(actor, batch := lock(event.batch))
        new = [NewDecision(pk) for pk in event.decisions.undoable().values_list("entry", flat=True)]
        if not new:
            if done := batch.events.filter(action=Action.UNDONE, data__event=event.pk).last():
                return int(done.data["cheques"])
            raise Refused("nothing_to_undo")
        data = {"event": event.pk, "cheques": len(new)}
        undoing = trail.record(actor, Action.UNDONE, batch=batch, entry=event.entry, data=data)
        if event.action == Action.SET_ASIDE_REPEATS:
            decisions.cancel(batch, undoing, event.decisions.undoable())
        elif event.entry_id:
            decisions.write_one(batch.entries.get(pk=event.entry_id), undoing, Outcome.REOPENED)
        else:
            decisions.write(batch, undoing, Outcome.REOPENED, new)
        return len(new)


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
    check = check_send_back if action == Action.SENT_BACK else check_reopen
    check(actor, entry)
    _check_unchanged(entry, last_decision_id)
    decisions.write_one(
        entry, trail.record(actor, action, entry=entry), Outcome.REOPENED, note=note
    )


def _check_unchanged(entry: Entry, last_decision_id: int) -> None:
    if entry.last_decision_id == last_decision_id:
        return
    if (newer := entry.decision) is None or newer.pk < last_decision_id:
        raise Conflict("put_back_meanwhile")
    person = newer.person.username
    if newer.is_reopening:
        raise Conflict("reopened_meanwhile", person=person)
    if newer.sets_aside:
        raise Conflict("set_aside_meanwhile", person=person)
    code = "decided_on_paper_meanwhile" if newer.keyed else "decided_meanwhile"
    raise Conflict(code, person=person, line=newer.report_line)
