from functools import cached_property
from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from scans.models.decisions import PRESENTS_AGAIN, Decision
from scans.models.outcomes import Outcome
from scans.models.sendings import NOT_RECEIVED, Sending, SentLine


def _is_open() -> Q:
    """Its cheque is not returned, and the bank has no later line for it."""
    later = SentLine.objects.filter(
        sending__report__batch=OuterRef("entry__batch"),
        sending__gt=OuterRef("sending"),
        position=OuterRef("entry__position"),
    )
    return Q(~Exists(later.exclude(sending__state__in=NOT_RECEIVED)), returned=None)


class RejectionQuerySet(models.QuerySet["Rejection"]):
    def open(self) -> Self:
        return self.filter(_is_open())

    def returned(self) -> Self:
        return self.filter(returned__isnull=False)

    def unconfirmed(self) -> Self:
        """Nobody has since keyed the number from the paper of any cheque."""
        keyed = Decision.objects.filter(keyed=True, outcome=Outcome.CORRECTED).in_force()
        since = keyed.filter(number=OuterRef("number"), event__gt=OuterRef("event"))
        return self.exclude(Exists(since))

    def with_state(self) -> Self:
        return self.annotate(is_open=_is_open())

    def for_display(self) -> Self:
        related = self.select_related("event__actor", "returned__actor", "sending")
        return related.with_state().order_by("pk")


class Rejection(models.Model):
    """The bank would not post a cheque to the account that this file gave it."""

    entry = models.ForeignKey("Entry", models.PROTECT, related_name="rejections", db_index=False)
    sending = models.ForeignKey(Sending, models.PROTECT, related_name="rejections")
    number = models.CharField(max_length=9)
    # It has the bank's reason, as its comment.
    event = models.ForeignKey("Event", models.PROTECT, related_name="+", db_index=False)
    # The event in which somebody said that the cheque's customer has it back.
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
        """Its cheque is to get another line, which the bank does not have yet."""
        return self.is_open and (self.entry.is_open or self.entry.report_line != self.number)

    @property
    def is_being_presented_again(self) -> bool:
        decision = self.entry.current_decision
        if not self.is_open or decision is None:
            return False
        return bool(decision.event.data.get(PRESENTS_AGAIN) == self.event_id)
