"""What the paper says of the desk's suggestions, over twelve months.

It reads only the counts that those months' batches keep, so older ones cost nothing.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import CharField, F, Q, Sum
from django.db.models.functions import Cast, Left

from scans.lib import binomial
from scans.models import Agreement, Batch, Scanner, State
from scans.models.agreements import BANDS
from scans.models.batches import BANK_HOLDS_IT


@dataclass(frozen=True)
class Figures:
    promised: float  # The share of sure cheques that should be right.
    checked: int = 0
    missed: int = 0
    unchecked: int = 0
    reviewed: int = 0  # The cheques of batches that have none open,
    touched: int = 0  # and those of them that somebody decided one by one.
    sent: int = 0
    corrected: int = 0
    rejected: int = 0

    @cached_property
    def least_right(self) -> float:
        return binomial.least_right(self.checked, self.missed)

    @cached_property
    def more_checks(self) -> int:
        return binomial.more_to_show(self.promised, self.checked, self.missed)

    @cached_property
    def falls_short(self) -> bool:
        return binomial.is_below(self.promised, self.checked, self.missed)

    @property
    def is_conclusive(self) -> bool:
        """Until then, the least share that is right says more of the checks than of the cheques."""
        return self.falls_short or not self.more_checks

    @property
    def share_touched(self) -> float:
        return self.touched / max(1, self.reviewed)


class Band(NamedTuple):
    """The keyed cheques whose first suggestion had a chance in this range."""

    start: float
    end: float
    keyed: int
    expected: float
    agreed: float


def _month_of(day: str) -> Left:
    """As YYYY-MM. On SQLite, `TruncMonth` would call Python for each row."""
    return Left(Cast(day, CharField()), 7)


class Accuracy:
    def __init__(self, last: date, scanner: Scanner | None, promised: float) -> None:
        self.promised, self.last = promised, last
        self.first = date(last.year - 1 + last.month // 12, last.month % 12 + 1, 1)
        batches = Batch.objects.imported().of_days(self.first, last)
        self._batches = batches.filter(scanner=scanner) if scanner else batches
        self._agreements = Agreement.objects.filter(batch__in=self._batches)

        self._total: Counter[str] = Counter()
        self._months: dict[date, Counter[str]] = defaultdict(Counter)
        self._scanners: dict[int | None, Counter[str]] = defaultdict(Counter)
        for sums in (*self._of_batches(), *self._of_spot_checks()):
            month, pk = date.fromisoformat(f"{sums.pop('month')}-01"), sums.pop("scanner")
            for tally in (self._total, self._months[month], self._scanners[pk]):
                tally.update(sums)

    def _of_batches(self) -> list[dict[str, Any]]:
        is_reviewed = Q(state__in=(State.READY, State.APPROVED))
        return list(
            self._batches.not_void()
            .values("scanner", month=_month_of("day"))
            .annotate(
                unchecked=Sum("unchecked_count"),
                reviewed=Sum("entry_count", filter=is_reviewed, default=0),
                touched=Sum("touched_count", filter=is_reviewed, default=0),
                sent=Sum("entry_count", filter=BANK_HOLDS_IT, default=0),
                corrected=Sum("corrected_count"),
                rejected=Sum("rejected_count"),
            )
        )

    def _of_spot_checks(self) -> list[dict[str, Any]]:
        """Those of void batches count too, or voiding would hide a miss."""
        return list(
            self._agreements.filter(of_spot_checks=True)
            .values(month=_month_of("batch__day"), scanner=F("batch__scanner"))
            .annotate(checked=Sum("keyed"), missed=Sum(F("keyed") - F("agreed")))
        )

    @cached_property
    def total(self) -> Figures:
        return Figures(self.promised, **self._total)

    @cached_property
    def by_month(self) -> list[tuple[date, Figures]]:
        newest_first = sorted(self._months, reverse=True)
        return [(month, Figures(self.promised, **self._months[month])) for month in newest_first]

    @cached_property
    def by_scanner(self) -> list[tuple[Scanner | None, Figures]]:
        """Those with most misses first."""
        named = {each.pk: each for each in Scanner.objects.all()}
        rows = (
            (named.get(pk or 0), Figures(self.promised, **self._scanners[pk]))
            for pk in (*named, None)
            if pk in self._scanners
        )
        return sorted(rows, key=lambda row: -row[1].missed)

    @cached_property
    def bands(self) -> list[Band]:
        sums = self._agreements.values_list("band").order_by("band")
        rows = sums.annotate(Sum("keyed"), Sum("expected"), Sum("agreed"))
        ends = (*BANDS[1:], 1)
        return [
            Band(BANDS[band], ends[band], keyed, expected / keyed, agreed / keyed)
            for band, keyed, expected, agreed in rows
        ]
