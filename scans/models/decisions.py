from typing import ClassVar, Self

from django.db import models
from django.db.models import F

from scans.decoder.report import decided_line
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.batches import UNAPPROVED
from scans.models.people import Person


class Outcome(models.TextChoices):
    CORRECTED = "corrected", "Corrected or confirmed"
    INVALID = "invalid", "Really bears this invalid number"
    UNRESOLVED = "unresolved", "Left unresolved"
    # Not a ruling on the number: it only sets the one before it aside.
    REOPENED = "reopened"


class Basis(models.TextChoices):
    PAPER = "paper", "checked on paper"
    SUGGESTION = "suggestion", "taken on suggestion"
    SCAN = "scan", "without the paper"


class DecisionQuerySet(WriteOnceQuerySet["Decision"]):
    def undoable(self) -> Self:
        """Still standing, and not yet part of a report."""
        return self.filter(
            entry__decision=F("pk"),
            entry__is_open=False,
            entry__batch__state__in=UNAPPROVED,
            version__gt=F("entry__batch__version"),
        )


class Decision(WriteOnce):
    entry = models.ForeignKey("Entry", models.PROTECT, related_name="decisions")
    # One event may hold many decisions, which are then undone together.
    event = models.ForeignKey("Event", models.PROTECT, related_name="decisions", db_index=False)
    version = models.PositiveIntegerField(help_text="Of the first report that can hold it.")
    outcome = models.CharField(max_length=10, choices=Outcome)
    number = models.CharField(max_length=9, blank=True)
    basis = models.CharField(max_length=10, choices=Basis, blank=True)
    probability = models.FloatField(null=True, help_text="Of the number, if it was suggested.")
    note = models.TextField(blank=True)
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField("when")

    objects: ClassVar = DecisionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["event", "entry"], name="once_per_event")]
        indexes = [
            models.Index(fields=["number"], name="decision_by_number"),
            models.Index(fields=["person", "id"], name="decision_by_person"),
        ]

    def __str__(self) -> str:
        return f"Decision {self.pk}"

    @property
    def report_line(self) -> str:
        return decided_line(self.entry.reading, self.number)

    @property
    def summary(self) -> str:
        if self.outcome == Outcome.CORRECTED:
            return "Confirmed" if self.number == self.entry.reading else "Corrected"
        if self.outcome == Outcome.REOPENED:
            return self.event.get_action_display()
        return "Invalid on the cheque" if self.outcome == Outcome.INVALID else "Left unresolved"
