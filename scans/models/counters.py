"""A batch's counters. With them, lists of batches and the Today page need not read any cheque.

A counter of cheques is declared with the condition that those cheques meet, and `aggregates` turns
the conditions into a query. Only `common/counters.py` writes the counters.
"""

from typing import Any, cast

from django.db import models
from django.db.models import Aggregate, Count, F, Q, Sum
from django.utils.translation import gettext_lazy as _

from scans.models import cheque_filters as filters
from scans.models.outcomes import ENDINGS, Ending, Outcome


def _counter(label: Any, cheques: Q | None = None) -> int:
    """Return a field that remembers the condition on the cheques that it counts, if there is one.

    The return type is `int`, because the field's value on a batch is an `int`.
    """
    field: Any = models.PositiveIntegerField(label, default=0)
    field.cheques = cheques
    return cast(int, field)


class Counters(models.Model):
    # These counters never change after the upload.
    flagged_count = _counter(_("needed a person"), Q(flagged=True))
    err_count = _counter("ERR", filters.FILTERS["err"])
    ill_count = _counter("ILL", filters.FILTERS["ill"])
    ambiguous_count = _counter(_("ambiguous"), filters.FILTERS["ambiguous"])

    # These counters change with the decisions.
    open_count = _counter(_("to do"), filters.OPEN)
    paper_count = _counter(_("need the paper"), filters.NEEDS_THE_PAPER)
    decided_count = _counter(_("decided"), filters.DECIDED)
    valid_count = _counter(_("valid"), filters.VALID)
    invalid_count = _counter(_("invalid"), filters.decided_as(Outcome.INVALID))
    unresolved_count = _counter(_("unresolved"), filters.UNRESOLVED)
    # A cheque is *given up* when an approver states that it will never be found.
    given_up_count = _counter(_("unresolved and given up"), filters.GIVEN_UP)
    set_aside_count = _counter(_("set aside"), filters.decided_as(Outcome.SET_ASIDE))
    repeat_count = _counter(_("set aside as repeats"), filters.REPEATED)
    touched_count = _counter(_("decided one by one"), filters.DECIDED_ONE_BY_ONE)
    unchecked_count = _counter(_("spot checks not made"), filters.CHECK_PASSED_OVER)
    # This many of the open sure cheques are expected to have a wrong suggestion.
    expected_wrong = models.FloatField(default=0, editable=False, db_column="sure_doubt")

    # `sending.holdings.Holdings.counts` works these counters out from the files that the bank has.
    sent_count = _counter(_("lines that the bank holds"))
    postable_count = _counter(_("of those, with an account"))
    due_count = _counter(_("lines to send"))
    differing_count = _counter(_("lines that differ at the bank"))
    open_rejection_count = _counter(_("rejected and not settled"))
    rejected_count = _counter(_("rejected by the bank"))
    corrected_count = _counter(_("sent lines corrected later"))

    class Meta:
        abstract = True

    @property
    def sure_count(self) -> int:
        return self.open_count - self.paper_count

    @property
    def resolved_count(self) -> int:
        """How many cheques are decided, not counting the unresolved cheques."""
        return self.decided_count - self.unresolved_count

    @property
    def reopenable_count(self) -> int:
        """How many cheques are unresolved and not given up."""
        return self.unresolved_count - self.given_up_count

    @property
    def workload(self) -> int:
        """How many cheques need a decision, or have got one."""
        return self.open_count + self.decided_count

    def counts_by_ending(self) -> list[tuple[Ending, int]]:
        return [(ending, getattr(self, ending.counter)) for ending in ENDINGS.values()]


# This maps each counter's name to the condition on the cheques that it counts.
COUNTED_CHEQUES: dict[str, Q] = {
    field.name: cheques
    for field in Counters._meta.fields
    if (cheques := getattr(field, "cheques", None))
}


def aggregates() -> dict[str, Aggregate]:
    """Return the aggregates that tell how much a set of cheques adds to each counter."""
    counts = {name: Count("pk", filter=cheques) for name, cheques in COUNTED_CHEQUES.items()}
    expected_wrong = Sum(1.0 - F("confidence"), filter=filters.SURE, default=0.0)
    return counts | {"expected_wrong": expected_wrong}
