"""What people have decided about cheques.

A decision is never changed, but a later decision can replace it. `Entry.decision` points at the
cheque's present decision, which is said to *stand*.

A batch's *version* is that of its latest report, and is 0 before the first approval. So a decision
is approved once the batch's version has reached the decision's version, unless it was cancelled.
"""

from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from scans.decoder.report import decided_line
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.batches import UNAPPROVED, State
from scans.models.outcomes import SCANNED_TWICE, WITH_A_NUMBER, Outcome
from scans.models.patterns import pattern_index
from scans.models.people import Person

# The data of a decision's event has this key if the decision sends a rejected cheque again. The
# key's value is the id of the rejection's event.
PRESENTS_AGAIN = "presents_again"
# The data of a decision's event has this key if the number was keyed for an approved cheque whose
# scans disagreed.
SETTLES_SCANS = "settles_scans"


class Basis(models.TextChoices):
    """Where a decision's number came from."""

    PAPER = "paper", _("keyed from the paper")
    SUGGESTION = "suggestion", _("taken on suggestion")
    SCAN = "scan", _("without the paper")


class DecisionQuerySet(WriteOnceQuerySet["Decision"]):
    def undoable(self) -> Self:
        """Keep the decisions that still stand, and are not yet part of a report.

        A decision is left out if its cheque has been given up on, or returned to its customer.
        """
        not_returned = self.exclude(entry__rejections__returned__isnull=False)
        return not_returned.filter(
            giving_up=None,
            entry__decision=F("pk"),
            entry__is_open=False,
            entry__batch__state__in=UNAPPROVED,
            version__gt=F("entry__batch__version"),
        )

    def uncancelled(self) -> Self:
        return self.filter(cancellation=None)

    def approved(self) -> Self:
        """Keep the decisions that gave a line of their batch's latest report."""
        return self.filter(_is_in_the_latest_report())

    def in_force(self) -> Self:
        """Keep the decisions that stand now, or that gave a line of their batch's latest report.

        The decisions of void batches are left out.
        """
        in_force = Q(entry__decision=F("pk")) | _is_in_the_latest_report()
        return self.filter(in_force).exclude(entry__batch__state=State.VOID)


def _is_in_the_latest_report() -> Q:
    """Match each cheque's last decision among those that have been approved."""
    in_a_report = Q(cancellation=None, version__lte=F("entry__batch__version"))
    later = Decision.objects.filter(in_a_report, entry=OuterRef("entry"), pk__gt=OuterRef("pk"))
    return Q(in_a_report, ~Exists(later))


class Decision(WriteOnce):
    """What one person decided about one cheque. Reopening a cheque is stored as a decision too."""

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
    # The basis alone does not prove that a number was keyed, because releases 1 and 2 stored
    # "paper" for anything that was saved while the box "I have the paper" was ticked.
    keyed = models.BooleanField(_("keyed"), db_default=False)
    probability = models.FloatField(
        _("chance"), null=True, help_text=_("Of the number, if it was suggested.")
    )
    unlisted = models.BooleanField(_("missing from a complete register"), null=True)
    note = models.TextField(_("note"), blank=True)
    person = models.ForeignKey(
        Person, models.PROTECT, related_name="+", db_index=False, verbose_name=_("person")
    )
    at = models.DateTimeField(_("when"))
    # A repeat's twin is the other scan of the same cheque, which goes to the bank in its place.
    twin = models.ForeignKey(
        "Entry", models.PROTECT, null=True, related_name="+", db_index=False, verbose_name=_("twin")
    )

    objects: ClassVar = DecisionQuerySet.as_manager()

    class Meta:
        verbose_name = _("decision")
        verbose_name_plural = _("decisions")
        constraints = [models.UniqueConstraint(fields=["event", "entry"], name="once_per_event")]
        indexes = [
            pattern_index("number", "decision_by_number"),
            models.Index(fields=["person", "id"], name="decision_by_person"),
            models.Index(fields=["outcome", "id"], name="decision_by_outcome"),
            models.Index(fields=["id"], condition=Q(note__gt=""), name="decision_with_note"),
            models.Index(fields=["twin"], condition=Q(twin__isnull=False), name="decision_by_twin"),
        ]

    def __str__(self) -> str:
        return _("Decision {id}").format(id=self.pk)

    @property
    def report_line(self) -> str:
        return decided_line(self.entry.reading, self.number)

    @property
    def is_hidden(self) -> bool:
        """Whether its number is the suggestion of a spot check that is yet to be keyed."""
        return self.is_on_suggestion and self.entry.hides_suggestions

    @property
    def is_reopening(self) -> bool:
        return self.outcome == Outcome.REOPENED

    @property
    def is_undo(self) -> bool:
        return self.event.action == "undone"

    @property
    def sets_aside(self) -> bool:
        return self.outcome == Outcome.SET_ASIDE

    @property
    def sets_aside_a_repeat(self) -> bool:
        if not self.sets_aside:
            return False
        return self.twin_id is not None or self.note.startswith(SCANNED_TWICE)

    @property
    def leaves_unresolved(self) -> bool:
        return self.outcome == Outcome.UNRESOLVED

    @property
    def changes_to_unlisted(self) -> bool:
        """Whether its number differs from the scan, and is missing from a complete register."""
        return bool(self.unlisted) and self.number != self.entry.reading

    @property
    def is_unlike_scan(self) -> bool:
        """Whether its number is from the paper, but is very unlikely given the scan."""
        is_from_the_paper = self.basis == Basis.PAPER and self.number.isdigit()
        return is_from_the_paper and self.entry.is_unlike(self.number)

    @property
    def is_on_suggestion(self) -> bool:
        return self.basis == Basis.SUGGESTION

    @property
    def basis_in_words(self) -> str:
        """Where its number came from, in words, or "" for an outcome without a number."""
        if self.outcome not in WITH_A_NUMBER:
            return ""
        if self.basis == Basis.PAPER and not self.keyed:
            return gettext("with “I have the paper” ticked")
        return self.get_basis_display()

    @property
    def summary(self) -> str:
        """What was decided, in a word or two."""
        was_made_after_approval = self.version > 1
        if self.outcome == Outcome.CORRECTED and was_made_after_approval:
            return gettext("Corrected")
        if self.outcome == Outcome.CORRECTED:
            is_as_scanned = self.number == self.entry.reading
            return gettext("Confirmed") if is_as_scanned else gettext("Repaired")
        if self.is_reopening:
            return self.event.get_action_display()
        return self.get_outcome_display()


class Cancellation(WriteOnce):
    """Marks a decision as never made, so that its cheque is as it was before."""

    decision = models.OneToOneField(Decision, models.PROTECT, primary_key=True)
    event = models.ForeignKey("Event", models.PROTECT, related_name="cancellations")

    objects: ClassVar = WriteOnceQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Cancellation of decision {self.decision_id}"


class GivingUp(models.Model):
    """An approver's statement that an unresolved cheque will never be found.

    The statement belongs to the decision and not to the cheque. So if a later decision leaves the
    cheque unresolved too, the cheque is no longer given up on.
    """

    decision = models.OneToOneField(
        Decision, models.PROTECT, primary_key=True, related_name="giving_up"
    )
    event = models.ForeignKey("Event", models.PROTECT, related_name="+", db_index=False)

    def __str__(self) -> str:
        return f"Giving up on decision {self.decision_id}"
