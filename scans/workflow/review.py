"""Decisions on single entries, and second thoughts about them."""

from django.db import transaction

from scans.decoder.checksum import InvalidNumber, is_valid, parse_number
from scans.models import Action, Basis, Decision, Entry, Event, Outcome, Person, Right
from scans.workflow import decisions
from scans.workflow.decisions import NewDecision
from scans.workflow.guard import Forbidden, Refused, lock_unapproved, needs, require_reason

# How far back the undo key looks for a decision that still stands.
UNDO_REACH = 50


class Conflict(Refused):
    """The entry changed after this person saw it."""

    def __init__(self, newer: Decision) -> None:
        if newer.outcome == Outcome.REOPENED:
            done = "reopened this cheque"
        else:
            done = f"decided this cheque as {newer.report_line}"
        super().__init__(f"{newer.person} has {done} in the meantime. Yours was not saved.")


def number_for(outcome: Outcome, typed: str) -> str:
    """The nine digits to store, if they suit the outcome."""
    if outcome == Outcome.UNRESOLVED:
        return ""
    if not typed.strip():
        raise InvalidNumber("Type the number, or pick a suggestion.")
    number = parse_number(typed)
    if outcome == Outcome.CORRECTED and not is_valid(number):
        raise InvalidNumber(f"{number} fails the checksum.")
    if outcome == Outcome.INVALID and is_valid(number):
        raise InvalidNumber(f"{number} passes the checksum, so it is not an invalid number.")
    return number


@needs(Right.REVIEW)
def decide(
    actor: Person,
    *,
    entry: Entry,
    seen: int,
    outcome: Outcome,
    number: str = "",
    note: str = "",
    on_paper: bool = False,
) -> Decision:
    """`seen` is the entry's `seen` from when the person looked at it."""
    try:
        number = number_for(outcome, number)
    except InvalidNumber as fault:
        raise Refused(str(fault)) from None
    if outcome == Outcome.UNRESOLVED:
        note = require_reason(note, "for leaving it unresolved")
    probability = next((c.probability for c in entry.candidates if c.number == number), None)
    basis = Basis.PAPER if on_paper else Basis.SCAN if probability is None else Basis.SUGGESTION

    with transaction.atomic():
        batch = lock_unapproved(entry.batch)
        if newer := _newer_decision(entry, seen):
            ours = (actor.pk, outcome, number, note)
            if (newer.person_id, newer.outcome, newer.number, newer.note) == ours:
                return newer  # The same request, sent again.
            raise Conflict(newer)
        event = Event.objects.create(actor=actor, action=Action.DECIDED, batch=batch, entry=entry)
        decisions.write(
            batch, event, outcome, [NewDecision(entry.pk, number, basis, probability)], note
        )
    return entry.decisions.get(event=event)


def last_undoable(person: Person) -> Decision | None:
    recent = Decision.objects.filter(person=person).order_by("-pk")[:UNDO_REACH]
    singly = Decision.objects.filter(pk__in=recent, event__action=Action.DECIDED)
    return singly.undoable().select_related("entry").order_by("-pk").first()


@needs(Right.REVIEW)
@transaction.atomic
def undo(actor: Person, *, event: Event) -> int:
    """Reopen what the event decided, except where a later decision has replaced it."""
    if event.actor != actor or event.batch is None:
        raise Forbidden(
            "Only the person who made a decision can undo it. Reopen the entry instead."
        )
    batch = lock_unapproved(event.batch)
    rulings = [NewDecision(pk) for pk in event.decisions.undoable().values_list("entry", flat=True)]
    if not rulings:
        raise Refused("There is nothing to undo: that decision no longer stands.")
    undoing = Event.objects.create(
        actor=actor,
        action=Action.UNDONE,
        batch=batch,
        entry=event.entry,
        detail=f"Event {event.pk}."
        if event.entry
        else f"Event {event.pk}: {len(rulings):,} entries.",
    )
    decisions.write(batch, undoing, Outcome.REOPENED, rulings)
    return len(rulings)


@needs(Right.REVIEW)
def reopen(actor: Person, *, entry: Entry, seen: int, note: str = "") -> None:
    _open_again(actor, entry, seen, Action.REOPENED, note)


@needs(Right.APPROVE)
def send_back(actor: Person, *, entry: Entry, seen: int, note: str) -> None:
    _open_again(actor, entry, seen, Action.SENT_BACK, require_reason(note, "for sending it back"))


@transaction.atomic
def _open_again(actor: Person, entry: Entry, seen: int, action: Action, note: str) -> None:
    batch = lock_unapproved(entry.batch)
    if batch.entries.filter(pk=entry.pk, is_open=True).exists():
        raise Refused("This cheque is already open.")
    if newer := _newer_decision(entry, seen):
        raise Conflict(newer)
    event = Event.objects.create(actor=actor, action=action, batch=batch, entry=entry)
    decisions.write(batch, event, Outcome.REOPENED, [NewDecision(entry.pk)], note)


def _newer_decision(entry: Entry, seen: int) -> Decision | None:
    latest = entry.decisions.order_by("pk").last()
    return latest if latest and latest.pk != seen else None
