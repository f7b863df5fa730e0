"""Which decisions an approver should look at. All others are routine."""

from typing import NamedTuple

from django.db import models
from django.db.models import Case, Count, Exists, F, OuterRef, Q, Subquery, Sum, Value, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact, LessThan
from django.utils.translation import gettext_lazy as _

from scans.lib.rates import one_in
from scans.models import Action, Basis, Batch, Decision, Outcome
from scans.models.cheque_filters import MISSED, NOT_CHECKED
from scans.models.decisions import PRESENTS_AGAIN
from scans.models.entries import EntryQuerySet


class Risk(models.IntegerChoices):
    NONE = 0, ""
    SENT_BACK = 1, _("Was sent back")
    SET_ASIDE = 2, _("Set aside")
    CHANGED_CLEAN = 3, _("Changed from a valid reading")
    NOT_SUGGESTED = 4, _("Not among the suggestions")
    INVALID = 5, _("Invalid on the cheque")
    UNSURE = 6, _("Needed the paper")
    UNLISTED = 7, _("Not in the register")
    UNRESOLVED = 8, _("Unresolved")
    REPEAT = 9, _("Set aside as a repeat")
    MISSED = 10, _("The spot check missed")
    NOT_CHECKED = 11, _("Spot check not made")
    SCANS_DIFFER = 12, _("Its other scan differs")
    MOVED = 13, _("Moved to another account")
    PRESENTED_AGAIN = 14, _("Presented again")
    AGREEING_REPEAT = 15, _("Agrees with its twin")
    UNLIKELY = 16, _("Another number was far likelier")


# A keyed number below this chance is risky, if a suggestion was so many times as likely.
LOW_CHANCE = 0.05
FAR_LIKELIER = 10


IS_ROUTINE = Q(risk=Risk.NONE)
# One line stands for all of these, so that they bury no other decision.
IS_FOLDED = Q(risk=Risk.AGREEING_REPEAT)
IS_RISKY = ~IS_ROUTINE & ~IS_FOLDED


class Totals(NamedTuple):
    """Of a batch's decisions."""

    risky: int
    routine: int
    agreeing_repeats: int
    keyed: int
    spot_checks: int
    on_suggestion: int
    expected_wrong: float  # Of those that were taken on suggestion.

    @property
    def one_wrong_in(self) -> int:
        return one_in(self.on_suggestion, self.expected_wrong)

    @property
    def decided(self) -> int:
        return self.risky + self.routine + self.agreeing_repeats


def decided_in(batch: Batch) -> EntryQuerySet:
    """The batch's decided cheques, each with its `risk`. An amendment has only its own."""
    version = batch.version + batch.is_unapproved
    changed = ~Q(decision__number=F("reading"))
    sent_back = Decision.objects.filter(entry=OuterRef("pk"), event__action=Action.SENT_BACK)
    unsure = Q(is_sure=False) | Q(decision__probability__lt=batch.threshold)
    # The scan that was set aside read clean, but the bank gets another number, or none.
    repeats = Decision.objects.in_force().filter(twin=OuterRef("pk"), entry__status="OK")
    unlike_repeat = repeats.exclude(entry__reading=OuterRef("decision__number"))
    twin_number = "decision__twin__decision__number"  # A negation would also match a null.
    unlike_twin = Q(status="OK", decision__twin__is_open=False) & (
        Q((f"{twin_number}__lt", F("reading"))) | Q((f"{twin_number}__gt", F("reading")))
    )
    of_amendments = [
        When(decision__event__data__has_key=PRESENTS_AGAIN, then=Risk.PRESENTED_AGAIN),
        When(_is_moved(version), then=Risk.MOVED),
    ]
    risk = Case(
        *(of_amendments if version > 1 else []),
        When(unlike_twin & Q(decision__twin__decision__twin=None), then=Risk.SCANS_DIFFER),
        When(_is_an_agreeing_repeat(batch), then=Risk.AGREEING_REPEAT),
        When(decision__twin__isnull=False, then=Risk.REPEAT),
        When(decision__outcome=Outcome.SET_ASIDE, then=Risk.SET_ASIDE),
        When(Exists(unlike_repeat), then=Risk.SCANS_DIFFER),
        When(MISSED, then=Risk.MISSED),
        When(Q(is_sure=False) & Exists(sent_back), then=Risk.SENT_BACK),
        When(changed & Q(status="OK"), then=Risk.CHANGED_CLEAN),
        When(decision__outcome=Outcome.INVALID, then=Risk.INVALID),
        When(decision__outcome=Outcome.UNRESOLVED, then=Risk.UNRESOLVED),
        When(NOT_CHECKED, then=Risk.NOT_CHECKED),
        When(changed & Q(decision__probability=None), then=Risk.NOT_SUGGESTED),
        When(_is_keyed_against_the_odds(), then=Risk.UNLIKELY),
        When(unsure & ~Q(decision__basis=Basis.PAPER), then=Risk.UNSURE),
        When(decision__unlisted=True, then=Risk.UNLISTED),
        default=Risk.NONE,
        output_field=models.IntegerField(),
    )
    decided: EntryQuerySet = batch.entries.decided().annotate(risk=risk)
    return decided.filter(decision__version=version) if version > 1 else decided


def _is_keyed_against_the_odds() -> Q:
    chance = Coalesce("decision__probability", 0.0)
    is_low = Q(LessThan(chance, LOW_CHANCE))
    return is_low & Q(decision__basis=Basis.PAPER, confidence__gte=FAR_LIKELIER * chance)


def _is_an_agreeing_repeat(batch: Batch) -> Q:
    """It was set aside with the others, and not on somebody's word that it is the same cheque."""
    steps = batch.events.filter(action=Action.SET_ASIDE_REPEATS, data__has_key="same")
    said = [position for data in steps.values_list("data", flat=True) for position in data["same"]]
    return Q(decision__event__action=Action.SET_ASIDE_REPEATS) & ~Q(position__in=said)


def _is_moved(version: int) -> Q:
    """The version before this one gave the cheque an account, and this one gives it another."""
    earlier = Decision.objects.uncancelled().filter(entry=OuterRef("pk"), version__lt=version)

    def then(column: str, if_clean: object) -> Coalesce:
        last = Subquery(earlier.order_by("-pk").values(column)[:1])
        return Coalesce(last, if_clean, output_field=models.CharField())

    had_one = Q(Exact(then("outcome", Value(Outcome.CORRECTED)), Outcome.CORRECTED))
    has_one = Q(decision__outcome=Outcome.CORRECTED)
    return had_one & has_one & ~Q(decision__number=then("number", F("reading")))


def totals_of(batch: Batch) -> Totals:
    on_suggestion = Q(decision__basis=Basis.SUGGESTION)
    sums = decided_in(batch).aggregate(
        risky=Count("pk", filter=IS_RISKY),
        routine=Count("pk", filter=IS_ROUTINE),
        agreeing_repeats=Count("pk", filter=IS_FOLDED),
        keyed=Count("pk", filter=Q(decision__keyed=True)),
        spot_checks=Count("pk", filter=Q(is_spot_check=True) & ~NOT_CHECKED),
        on_suggestion=Count("pk", filter=on_suggestion),
        expected_wrong=Sum(1.0 - F("decision__probability"), filter=on_suggestion, default=0.0),
    )
    return Totals(**sums)
