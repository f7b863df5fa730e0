from typing import ClassVar, Self

from django.db import models
from django.db.models import F
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from scans.decoder.report import decided_line
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.batches import UNAPPROVED
from scans.models.people import Person


class Outcome(models.TextChoices):
    CORRECTED = "corrected", _("Corrected or confirmed")
    INVALID = "invalid", _("Invalid on the cheque")
    UNRESOLVED = "unresolved", _("Left unresolved")
    # It says nothing of the number: it only cancels the decision before it.
    REOPENED = "reopened", _("Reopened")


class Basis(models.TextChoices):
    PAPER = "paper", _("checked on paper")
    SUGGESTION = "suggestion", _("taken on suggestion")
    SCAN = "scan", _("without the paper")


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
    entry = models.ForeignKey(
        "Entry", models.PROTECT, related_name="decisions", verbose_name=_("cheque")
    )
    # One event may hold many decisions, which are then undone together.
    event = models.ForeignKey(
        "Event", models.PROTECT, related_name="decisions", db_index=False, verbose_name=_("event")
    )
    version = models.PositiveIntegerField(
        _("version"), help_text=_("Of the first report that can hold it.")
    )
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome)
    number = models.CharField(_("number"), max_length=9, blank=True)
    basis = models.CharField(_("basis"), max_length=10, choices=Basis, blank=True)
    probability = models.FloatField(
        _("chance"), null=True, help_text=_("Of the number, if it was suggested.")
    )
    note = models.TextField(_("note"), blank=True)
    person = models.ForeignKey(
        Person, models.PROTECT, related_name="+", db_index=False, verbose_name=_("person")
    )
    at = models.DateTimeField(_("when"))

    objects: ClassVar = DecisionQuerySet.as_manager()

    class Meta:
        verbose_name = _("decision")
        verbose_name_plural = _("decisions")
        constraints = [models.UniqueConstraint(fields=["event", "entry"], name="once_per_event")]
        indexes = [
            models.Index(fields=["number"], name="decision_by_number"),
            models.Index(fields=["person", "id"], name="decision_by_person"),
        ]

    def __str__(self) -> str:
        return _("Decision {id}").format(id=self.pk)

    @property
    def report_line(self) -> str:
        return decided_line(self.entry.reading, self.number)

    @property
    def is_reopening(self) -> bool:
        return self.outcome == Outcome.REOPENED

    @property
    def is_on_suggestion(self) -> bool:
        return self.basis == Basis.SUGGESTION

    @property
    def summary(self) -> str:
        if self.outcome == Outcome.CORRECTED:
            return (
                gettext("Confirmed") if self.number == self.entry.reading else gettext("Corrected")
            )
        return self.event.get_action_display() if self.is_reopening else self.get_outcome_display()
