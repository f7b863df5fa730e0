"""Telling people that a correction of theirs was declined, because a customer may be waiting."""

from collections import defaultdict

from scans.models import Action, Decision, Entry, Event, Person

MOST_CHEQUES_TOLD = 100


def unseen_by(person: Person) -> dict[Event, list[Entry]]:
    """Return each decline of the person's corrections that they have not dismissed, oldest first.

    Each comes with the cheques whose correction it cancelled.
    """
    declines = Event.objects.filter(action=Action.DECLINED, pk__gt=person.last_decline_seen)
    by_colleagues = declines.exclude(actor=person)
    cancelled = Decision.objects.filter(cancellation__event__in=by_colleagues, person=person)
    cancelled = cancelled.select_related("entry__batch", "cancellation__event__actor")
    cheques: dict[Event, list[Entry]] = defaultdict(list)
    for decision in cancelled.order_by("cancellation__event", "entry")[:MOST_CHEQUES_TOLD]:
        of_this_decline = cheques[decision.cancellation.event]
        if decision.entry not in of_this_decline:
            of_this_decline.append(decision.entry)
    return dict(cheques)


def dismiss(person: Person, *, up_to_event_id: int) -> None:
    """Stop telling the person of this decline and of earlier ones. An old page undoes nothing."""
    is_behind = Person.objects.filter(pk=person.pk, last_decline_seen__lt=up_to_event_id)
    is_behind.update(last_decline_seen=up_to_event_id)
