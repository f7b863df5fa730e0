from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from scans.models.decisions import Decision, Outcome
from scans.models.reports import Report


class Ending(models.TextChoices):
    CORRECTED = "corrected", _("Corrected since")
    RETURNED = "returned", _("Returned to the customer")


class RejectionQuerySet(models.QuerySet["Rejection"]):
    def open(self) -> Self:
        return self.filter(ending="")

    def unconfirmed(self) -> Self:
        """Nobody has since keyed the number from the paper of any cheque."""
        keyed = Decision.objects.filter(keyed=True, outcome=Outcome.CORRECTED).in_force()
        since = keyed.filter(number=OuterRef("number"), event__gt=OuterRef("event"))
        return self.exclude(Exists(since))


class Rejection(models.Model):
    """The bank would not post a cheque to the account that it was sent."""

    entry = models.ForeignKey("Entry", models.PROTECT, related_name="rejections", db_index=False)
    report = models.ForeignKey(Report, models.PROTECT, related_name="+", db_index=False)
    number = models.CharField(max_length=9)
    # It has the bank's reason, as its comment.
    event = models.ForeignKey("Event", models.PROTECT, related_name="+", db_index=False)
    ending = models.CharField(max_length=10, choices=Ending, blank=True, db_index=True)

    objects: ClassVar = RejectionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "report"], name="rejected_once")]

    def __str__(self) -> str:
        return f"Rejection {self.pk}"

    @property
    def is_being_corrected(self) -> bool:
        return not self.ending and (self.entry.is_open or self.entry.report_line != self.number)

    @property
    def returning(self) -> models.Model | None:
        """The event in which somebody said that its customer has it back."""
        steps = self.entry.batch.events.filter(entry=self.entry, action="returned")
        return steps.order_by("pk").last() if self.ending == Ending.RETURNED else None
