"""Telling people that a correction of theirs was declined, because a customer may be waiting."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from scans.models import Action, Cancellation, Event, Person

# A person is told of a declined correction for this long, which outlasts a weekend.
TOLD_FOR = timedelta(days=4)


def of(person: Person) -> QuerySet[Event]:
    """Return the recent events in which a colleague declined a correction by this person."""
    recent = Event.objects.filter(action=Action.DECLINED, at__gt=timezone.now() - TOLD_FOR)
    own_work = Cancellation.objects.filter(event__in=recent, decision__person=person)
    events = Event.objects.filter(pk__in=own_work.values("event")).exclude(actor=person)
    return events.select_related("actor", "batch", "entry").order_by("-pk")
