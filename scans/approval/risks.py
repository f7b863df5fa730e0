"""Which decisions an approver should look at. All others are routine.

The database works out each decision's risk, so that a large batch can be filtered and counted by
risk. A decision that fits several risks gets the first that `_risk_of_decision` lists.

A repeat's *twin* is the other scan of the same cheque. The twin goes to the bank instead of the
repeat. A scan *read clean* if it was neither ERR nor ILL.
"""

from typing import NamedTuple

from django.db import models
from django.db.models import Case, Count, Exists, F, OuterRef, Q, Subquery, Sum, Value, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact, LessThan
from django.utils.translation import gettext_lazy as _

from scans.lib.rates import one_in
from scans.models import Action, Basis, Batch, Decision, Outcome
from scans.models.cheque_filters import SPOT_CHECK_MISSED, SPOT_CHECK_NOT_MADE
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
    SPOT_CHECK_MISSED = 10, _("The spot check missed")
    SPOT_CHECK_NOT_MADE = 11, _("Spot check not made")
    SCANS_DIFFER = 12, _("Its other scan differs")
    MOVED = 13, _("Moved to another account")
    PRESENTED_AGAIN = 14, _("Presented again")
    AGREEING_REPEAT = 15, _("Agrees with its twin")
    UNLIKELY = 16, _("Another number was far likelier")


# A keyed number is risky if its chance was below LOW_CHANCE, and the best suggestion was at least
# FAR_LIKELIER times as likely.
LOW_CHANCE = 0.05
FAR_LIKELIER = 10


IS_ROUTINE = Q(risk=Risk.NONE)
# The approval page folds all repeats that agree with their twins into one line, so that the other
# decisions are easy to see.
IS_FOLDED = Q(risk=Risk.AGREEING_REPEAT)
IS_RISKY = ~IS_ROUTINE & ~IS_FOLDED


class Totals(NamedTuple):
    """How many of a batch's decisions there are of each kind."""

    risky: int
    routine: int
    agreeing_repeats: int
    keyed: int
    spot_checks: int
    on_suggestion: int
    expected_wrong: float  # This many of the `on_suggestion` decisions are expected to be wrong.

    @property
    def one_wrong_in(self) -> int:
        return one_in(self.on_suggestion, self.expected_wrong)

    @property
    def decided(self) -> int:
        return self.risky + self.routine + self.agreeing_repeats


def decided_in(batch: Batch) -> EntryQuerySet:
    """Return the batch's decided cheques, each with its `risk`.

    For a correction, these are only the cheques that were decided in that correction.
    """
    # `batch.version` is that of the latest report. An unapproved batch is preparing the next one.
    version = batch.version + 1 if batch.is_unapproved else batch.version
    risk = _risk_of_decision(batch, version)
    decided: EntryQuerySet = batch.entries.decided().annotate(risk=risk)
    is_a_correction = version > 1
    if is_a_correction:
        return decided.filter(decision__version=version)
    return decided


def _risk_of_decision(batch: Batch, version: int) -> Case:
    """Return the expression for a cheque's risk in this version of the batch's report."""
    differs_from_reading = ~Q(decision__number=F("reading"))
    was_not_suggested = Q(decision__probability=None)
    sent_back = Decision.objects.filter(entry=OuterRef("pk"), event__action=Action.SENT_BACK)
    unsure = Q(is_sure=False) | Q(decision__probability__lt=batch.threshold)
    risks_of_a_correction = []
    if version > 1:
        risks_of_a_correction = [
            When(decision__event__data__has_key=PRESENTS_AGAIN, then=Risk.PRESENTED_AGAIN),
            When(_is_moved(version), then=Risk.MOVED),
        ]
    return Case(
        *risks_of_a_correction,
        When(_is_a_repeat_unlike_its_twin(), then=Risk.SCANS_DIFFER),
        When(_is_an_agreeing_repeat(batch), then=Risk.AGREEING_REPEAT),
        When(decision__twin__isnull=False, then=Risk.REPEAT),
        When(decision__outcome=Outcome.SET_ASIDE, then=Risk.SET_ASIDE),
        When(_has_a_repeat_unlike_it(), then=Risk.SCANS_DIFFER),
        When(SPOT_CHECK_MISSED, then=Risk.SPOT_CHECK_MISSED),
        When(Q(is_sure=False) & Exists(sent_back), then=Risk.SENT_BACK),
        When(differs_from_reading & Q(status="OK"), then=Risk.CHANGED_CLEAN),
        When(decision__outcome=Outcome.INVALID, then=Risk.INVALID),
        When(decision__outcome=Outcome.UNRESOLVED, then=Risk.UNRESOLVED),
        When(SPOT_CHECK_NOT_MADE, then=Risk.SPOT_CHECK_NOT_MADE),
        When(differs_from_reading & was_not_suggested, then=Risk.NOT_SUGGESTED),
        When(_is_keyed_against_the_odds(), then=Risk.UNLIKELY),
        When(unsure & ~Q(decision__basis=Basis.PAPER), then=Risk.UNSURE),
        When(decision__unlisted=True, then=Risk.UNLISTED),
        default=Risk.NONE,
        output_field=models.IntegerField(),
    )


def _is_a_repeat_unlike_its_twin() -> Q:
    """Match a repeat that read clean, although its twin gives the bank another number or none."""
    reads_clean_and_twin_is_done = Q(status="OK", decision__twin__is_open=False)
    # "Lower or higher" is used for "not equal", because a negated equality would also match a twin
    # that has no decision, and so has a null number.
    twin_number_is_lower = Q(decision__twin__decision__number__lt=F("reading"))
    twin_number_is_higher = Q(decision__twin__decision__number__gt=F("reading"))
    twin_is_no_repeat = Q(decision__twin__decision__twin=None)
    return (
        reads_clean_and_twin_is_done
        & (twin_number_is_lower | twin_number_is_higher)
        & twin_is_no_repeat
    )


def _has_a_repeat_unlike_it() -> Exists:
    """Match a cheque whose repeat read clean, although the bank gets another number or none."""
    clean_repeats = Decision.objects.in_force().filter(twin=OuterRef("pk"), entry__status="OK")
    return Exists(clean_repeats.exclude(entry__reading=OuterRef("decision__number")))


def _is_keyed_against_the_odds() -> Q:
    """Match a cheque that was keyed as an unlikely number, although another was far likelier."""
    # A number that was not suggested has no stored chance. `confidence` is the best suggestion's.
    keyed_chance = Coalesce("decision__probability", 0.0)
    is_low = Q(LessThan(keyed_chance, LOW_CHANCE))
    return is_low & Q(decision__basis=Basis.PAPER, confidence__gte=FAR_LIKELIER * keyed_chance)


def _is_an_agreeing_repeat(batch: Batch) -> Q:
    """Match a repeat that `twins.set_aside` set aside, unless a person had to confirm it."""
    steps = batch.events.filter(action=Action.SET_ASIDE_REPEATS, data__has_key="same")
    # "same" lists the uncertain repeats that a person confirmed to be the same cheque.
    confirmed_positions: list[int] = []
    for data in steps.values_list("data", flat=True):
        confirmed_positions.extend(data["same"])
    set_aside_in_such_a_step = Q(decision__event__action=Action.SET_ASIDE_REPEATS)
    return set_aside_in_such_a_step & ~Q(position__in=confirmed_positions)


def _is_moved(version: int) -> Q:
    """Match a cheque that had one account in the previous version, and has another in this one."""
    earlier = Decision.objects.uncancelled().filter(entry=OuterRef("pk"), version__lt=version)

    def previous(column: str, if_never_decided: object) -> Coalesce:
        last = Subquery(earlier.order_by("-pk").values(column)[:1])
        return Coalesce(last, if_never_decided, output_field=models.CharField())

    # The outcome CORRECTED gives a cheque an account. So does a clean reading with no decision.
    previous_outcome = previous("outcome", if_never_decided=Value(Outcome.CORRECTED))
    previous_number = previous("number", if_never_decided=F("reading"))
    had_an_account = Q(Exact(previous_outcome, Outcome.CORRECTED))
    has_an_account = Q(decision__outcome=Outcome.CORRECTED)
    return had_an_account & has_an_account & ~Q(decision__number=previous_number)


def totals_of(batch: Batch) -> Totals:
    on_suggestion = Q(decision__basis=Basis.SUGGESTION)
    sums = decided_in(batch).aggregate(
        risky=Count("pk", filter=IS_RISKY),
        routine=Count("pk", filter=IS_ROUTINE),
        agreeing_repeats=Count("pk", filter=IS_FOLDED),
        keyed=Count("pk", filter=Q(decision__keyed=True)),
        spot_checks=Count("pk", filter=Q(is_spot_check=True) & ~SPOT_CHECK_NOT_MADE),
        on_suggestion=Count("pk", filter=on_suggestion),
        expected_wrong=Sum(1.0 - F("decision__probability"), filter=on_suggestion, default=0.0),
    )
    return Totals(**sums)
