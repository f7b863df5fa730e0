"""The conditions on a cheque that queries, indexes and counters share."""

from django.db.models import F, Q

from scans.models.outcomes import SCANNED_TWICE, Outcome

OPEN = Q(is_open=True)
DECIDED = Q(is_open=False, decision__isnull=False)
NEEDS_THE_PAPER = Q(is_open=True, is_sure=False)
SURE = Q(is_open=True, is_sure=True)
# Each has a partial index, so that its pages are as quick in a huge batch as in a small one.
FILTERS = {
    "open": OPEN,
    "err": Q(status="ERR"),
    "ill": Q(status="ILL"),
    "ambiguous": Q(ambiguous=True),
    "decided": DECIDED,
    "paper": NEEDS_THE_PAPER,
}


def decided_as(outcome: Outcome) -> Q:
    return DECIDED & Q(decision__outcome=outcome)


VALID = Q(is_open=False, decision=None) | decided_as(Outcome.CORRECTED)
UNRESOLVED = decided_as(Outcome.UNRESOLVED)
GIVEN_UP = UNRESOLVED & Q(decision__giving_up__isnull=False)
REPEATED = decided_as(Outcome.SET_ASIDE) & (
    Q(decision__twin__isnull=False) | Q(decision__note__startswith=SCANNED_TWICE)
)
DECIDED_BY_ITSELF = DECIDED & Q(decision__event__action="decided")

# Releases 1 and 2 put a sure number in the box, so their word proves nothing of such a number.
_WAS_IN_THE_BOX = Q(
    decision__keyed=False, decision__number=F("suggestion"), confidence__gte=F("batch__threshold")
)
FROM_THE_PAPER = Q(decision__basis="paper", decision__outcome=Outcome.CORRECTED) & ~_WAS_IN_THE_BOX

NOT_CHECKED = Q(is_spot_check=True, paper_agrees=None)
MISSED = Q(is_spot_check=True, paper_agrees=False)
# Such a check stays not made while its cheque is open again.
CHECK_PASSED_OVER = (
    NOT_CHECKED & Q(decision__isnull=False) & ~Q(decision__outcome=Outcome.SET_ASIDE)
)
