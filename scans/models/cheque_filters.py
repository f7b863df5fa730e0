"""The conditions on a cheque that queries, indexes and counters share."""

from django.db.models import F, Q

from scans.models.outcomes import SCANNED_TWICE, Outcome

OPEN = Q(is_open=True)
DECIDED = Q(is_open=False, decision__isnull=False)
NEEDS_THE_PAPER = Q(is_open=True, is_sure=False)
SURE = Q(is_open=True, is_sure=True)
# Each filter has a partial index, so its pages are as quick in a huge batch as in a small one.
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


_NEEDED_NO_DECISION = Q(is_open=False, decision=None)
VALID = _NEEDED_NO_DECISION | decided_as(Outcome.CORRECTED)
UNRESOLVED = decided_as(Outcome.UNRESOLVED)
# Somebody has said that this cheque's number will never be found.
GIVEN_UP = UNRESOLVED & Q(decision__giving_up__isnull=False)
# A repeat's twin is the other scan of the same cheque.
_NAMES_ITS_TWIN = Q(decision__twin__isnull=False)
_SAYS_SCANNED_TWICE = Q(decision__note__startswith=SCANNED_TWICE)
REPEATED = decided_as(Outcome.SET_ASIDE) & (_NAMES_ITS_TWIN | _SAYS_SCANNED_TWICE)
DECIDED_ONE_BY_ONE = DECIDED & Q(decision__event__action="decided")

# Releases 1 and 2 put a sure suggestion into the clerk's box in advance. The clerk may have saved
# such a number without reading the paper, even if the decision's stored basis is "paper".
_WAS_PREFILLED = Q(
    decision__keyed=False, decision__number=F("suggestion"), confidence__gte=F("batch__threshold")
)
FROM_THE_PAPER = Q(decision__basis="paper", decision__outcome=Outcome.CORRECTED) & ~_WAS_PREFILLED

# A spot check is not made until somebody keys the number, which sets `paper_agrees`.
SPOT_CHECK_NOT_MADE = Q(is_spot_check=True, paper_agrees=None)
# A spot check has missed if the keyed number is not the suggestion.
SPOT_CHECK_MISSED = Q(is_spot_check=True, paper_agrees=False)
# A spot check was passed over if its cheque has a decision, but the check was not made. A reopened
# cheque still counts, and a cheque that is set aside does not.
CHECK_PASSED_OVER = (
    SPOT_CHECK_NOT_MADE & Q(decision__isnull=False) & ~Q(decision__outcome=Outcome.SET_ASIDE)
)
