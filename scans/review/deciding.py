"""Decisions on single cheques, and second thoughts about them."""

import re

from django.db import transaction

from scans.common import decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import BadInput, Forbidden, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.decoder.checksum import InvalidNumber, is_valid, parse_number
from scans.decoder.report import UNREADABLE
from scans.lib.digits import compact
from scans.models import (
    Action,
    Basis,
    Decision,
    Desk,
    Entry,
    Event,
    Outcome,
    Person,
    Right,
    Step,
)
from scans.repeats import twins
from scans.review import claims

# How far back the undo key looks for a decision that still stands.
UNDO_REACH = 50
NEED_A_REASON = (Outcome.UNRESOLVED, Outcome.SET_ASIDE)


class Conflict(Refused):
    """The cheque changed after this person saw it."""


def number_for(entry: Entry, outcome: Outcome, typed: str) -> str:
    """Return the nine digits to store for this outcome, or refuse what was typed.

    A legible cheque that is called invalid bears its reading, unless the person typed another.
    """
    if outcome == Outcome.UNRESOLVED:
        return ""
    if outcome == Outcome.SET_ASIDE:
        return UNREADABLE
    if outcome == Outcome.INVALID and entry.status == "ERR" and typed in ("", entry.preselection):
        return entry.reading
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


def check_reason(outcome: Outcome, note: str) -> None:
    """Refuse a number that was keyed into the box for the reason."""
    if outcome in NEED_A_REASON and re.fullmatch("[0-9]{7,}", compact(note)):
        raise BadInput("number_as_reason")


def decide(
    actor: Person,
    *,
    entry: Entry,
    last_decision_id: int,
    outcome: Outcome,
    number: str = "",
    note: str = "",
    on_paper: bool = False,
) -> Decision:
    """Store the person's decision on one cheque.

    `last_decision_id` is the cheque's from when the person looked at it. A newer one is a conflict.
    """
    with attempt(actor, Step.DECIDE, entry=entry):
        number = number_for(entry, outcome, number)
        if outcome == Outcome.UNRESOLVED:
            note = require_reason(note, "no_reason_for_unresolved")
        elif outcome == Outcome.SET_ASIDE:
            note = require_reason(note, "no_reason_for_setting_aside")
        probability = next((c.probability for c in entry.candidates if c.number == number), None)
        basis = Basis.PAPER if on_paper else Basis.SCAN if probability is None else Basis.SUGGESTION

        with transaction.atomic():
            if outcome == Outcome.SET_ASIDE:
                Desk.locked()
            decisions.check_decide(actor, batch := lock(entry.batch))
            if newer := _newer_decision(entry, last_decision_id):
                ours = (actor.pk, outcome, number, note)
                if (newer.person_id, newer.outcome, newer.number, newer.note) == ours:
                    return newer  # The same request, sent again.
                raise _conflict(newer)
            twin = _twin_for_setting_aside(entry) if outcome == Outcome.SET_ASIDE else None
            event = trail.record(actor, Action.DECIDED, entry=entry)
            new = NewDecision(entry.pk, number, basis, probability, twin)
            decisions.write(batch, event, outcome, [new], note)
    return entry.decisions.get(event=event)


def _twin_for_setting_aside(entry: Entry) -> int | None:
    twins.check_no_twin_among(entry.batch, [entry.pk])
    if repeat := twins.holding(entry):
        return twins.surviving_twins(repeat, [entry.position]).get(entry.position)
    return twins.twin_beside(entry)


def last_undoable(person: Person) -> Decision | None:
    """The person's latest decision on a single cheque that can still be undone."""
    recent = Decision.objects.filter(person=person).order_by("-pk")[:UNDO_REACH]
    singly = Decision.objects.filter(pk__in=recent, event__action=Action.DECIDED)
    return singly.undoable().select_related("entry").order_by("-pk").first()


def what_to_undo(person: Person, event: Event) -> Event:
    """The event, or the person's decision before it if a colleague has since had its cheque."""
    overtaken = event.entry and event.entry.decision and event.entry.decision.person != person
    if not overtaken or event.actor != person:
        return event
    if done := trail.just_did(person, Action.UNDONE, data__event__lte=event.pk):
        return Event.objects.get(pk=done.data["event"])  # A second press goes no further back.
    earlier = last_undoable(person)
    return earlier.event if earlier else event


def undo(actor: Person, *, event: Event) -> int:
    """Reopen the cheques that the event decided, and return how many.

    Those on which a later decision has replaced it are left alone. Repeats are put back as they
    were, since most of them never needed a decision.
    """
    with attempt(actor, Step.UNDO, batch=event.batch), transaction.atomic():
        if event.actor != actor or event.batch is None:
            raise Forbidden("not_your_decision")
        decisions.check_decide(actor, batch := lock(event.batch))
        if done := trail.just_did(actor, Action.UNDONE, data__event=event.pk):
            return int(done.data["cheques"])
        new = [NewDecision(pk) for pk in event.decisions.undoable().values_list("entry", flat=True)]
        if not new:
            raise Refused("nothing_to_undo")
        data = {"event": event.pk, "cheques": len(new)}
        undoing = trail.record(actor, Action.UNDONE, batch=batch, entry=event.entry, data=data)
        if event.action == Action.SET_ASIDE_REPEATS:
            decisions.cancel(batch, undoing, event.decisions.undoable())
        else:
            decisions.write(batch, undoing, Outcome.REOPENED, new)
        if event.entry_id:
            claims.take(actor, event.entry_id)
        return len(new)


def check_reopen(person: Person, entry: Entry) -> None:
    decisions.check_decide(person, entry.batch)
    if entry.is_open:
        raise Refused("already_open")


def check_send_back(person: Person, entry: Entry) -> None:
    check_right(person, Right.APPROVE)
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


@transaction.atomic
def _open_again(
    actor: Person, entry: Entry, last_decision_id: int, action: Action, note: str
) -> None:
    batch = lock(entry.batch)
    entry = batch.entries.get(pk=entry.pk)
    if entry.is_open and trail.just_did(actor, action, entry=entry, decisions__note=note):
        return
    check = check_send_back if action == Action.SENT_BACK else check_reopen
    check(actor, entry)
    if newer := _newer_decision(entry, last_decision_id):
        raise _conflict(newer)
    event = trail.record(actor, action, entry=entry)
    decisions.write(batch, event, Outcome.REOPENED, [NewDecision(entry.pk)], note)


def _newer_decision(entry: Entry, last_decision_id: int) -> Decision | None:
    now = Entry.objects.only("decision").get(pk=entry.pk)
    if now.last_decision_id == last_decision_id:
        return None
    if now.decision is None or now.decision.pk < last_decision_id:
        raise Conflict("put_back_meanwhile")
    return now.decision


def _conflict(newer: Decision) -> Conflict:
    if newer.is_reopening:
        return Conflict("reopened_meanwhile", person=newer.person.username)
    if newer.sets_aside:
        return Conflict("set_aside_meanwhile", person=newer.person.username)
    person, line = newer.person.username, newer.report_line
    if newer.basis == Basis.PAPER:
        return Conflict("decided_on_paper_meanwhile", person=person, line=line)
    return Conflict("decided_meanwhile", person=person, line=line)
