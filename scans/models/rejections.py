"""The cheques that the bank has rejected."""

from functools import cached_property
from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from scans.models.decisions import PRESENTS_AGAIN, Decision
from scans.models.outcomes import Outcome
from scans.models.sendings import NOT_RECEIVED_STATES, Sending, SentLine


def _is_open() -> Q:
    """Match the open rejections.

    A rejection is open until its cheque is returned to the customer, or the bank gets a later
    report line for that cheque.
    """
    later_lines = SentLine.objects.filter(
        sending__report__batch=OuterRef("entry__batch"),
        sending__gt=OuterRef("sending"),
        position=OuterRef("entry__position"),
    )
    at_the_bank = later_lines.exclude(sending__state__in=NOT_RECEIVED_STATES)
    return Q(~Exists(at_the_bank), returned=None)


class RejectionQuerySet(models.QuerySet["Rejection"]):
    def open(self) -> Self:
        return self.filter(_is_open())

    def returned(self) -> Self:
        return self.filter(returned__isnull=False)

    def unconfirmed(self) -> Self:
        """Leave out each rejection whose account number was later keyed from any cheque's paper."""
        keyed = Decision.objects.filter(keyed=True, outcome=Outcome.CORRECTED).in_force()
        keyed_since = keyed.filter(number=OuterRef("number"), event__gt=OuterRef("event"))
        return self.exclude(Exists(keyed_since))

    def with_state(self) -> Self:
        """Fill in `Rejection.is_open`, which would otherwise cost a query for each rejection."""
        return self.annotate(is_open=_is_open())

    def for_display(self) -> Self:
        related = self.select_related("event__actor", "returned__actor", "sending")
        return related.with_state().order_by("pk")


class Rejection(models.Model):
    """The bank refused to post a cheque to the account number that a sent file named."""

    entry = models.ForeignKey("Entry", models.PROTECT, related_name="rejections", db_index=False)
    sending = models.ForeignKey(Sending, models.PROTECT, related_name="rejections")
    number = models.CharField(max_length=9)
    # The event has the bank's reason as its comment.
    event = models.ForeignKey("Event", models.PROTECT, related_name="+", db_index=False)
    # In this event, somebody said that the cheque was returned to its customer.
    returned = models.ForeignKey(
        "Event", models.PROTECT, null=True, related_name="+", db_index=False
    )

    objects: ClassVar = RejectionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "sending"], name="rejected_once")]

    def __str__(self) -> str:
        return f"Rejection {self.pk}"

    @cached_property
    def is_open(self) -> bool:
        is_open: bool = Rejection.objects.open().filter(pk=self.pk).exists()
        return is_open

    @property
    def is_being_corrected(self) -> bool:
        """Whether the rejection is open, and its cheque is reopened or has a new report line."""
        if not self.is_open:
            return False
        return self.entry.is_open or self.entry.report_line != self.number

    @property
    def is_being_presented_again(self) -> bool:
        """Whether the cheque is to go to the bank again with the same number, and has yet to go."""
        decision = self.entry.current_decision
        if not self.is_open or decision is None:
            return False
        return bool(decision.event.data.get(PRESENTS_AGAIN) == self.event_id)
