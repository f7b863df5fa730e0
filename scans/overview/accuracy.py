"""How often the paper agreed with the desk's suggestions, over twelve months.

Only the stored counts of those months' batches are read, so older batches cost nothing. A *miss* is
a spot check that found a wrong suggestion.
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
    """The counts of some batches, and what their spot checks prove."""

    # This share of the sure cheques should be right.
    promised: float
    checked: int = 0  # This many spot checks were made.
    missed: int = 0  # This many spot checks found a wrong suggestion.
    unchecked: int = 0  # This many spot checks were drawn, but not made.
    reviewed: int = 0  # This many cheques are in batches whose review is finished.
    decided_one_by_one: int = 0  # This many of the reviewed cheques were decided one by one.
    sent: int = 0
    corrected: int = 0
    rejected: int = 0

    @cached_property
    def proved_share_right(self) -> float:
        """The share of sure cheques that the checks show to be right, at the least."""
        return binomial.proved_share_right(self.checked, self.missed)

    @cached_property
    def checks_still_needed(self) -> int:
        """How many more checks without a miss would show that the promised share is right."""
        return binomial.checks_still_needed(self.promised, self.checked, self.missed)

    @cached_property
    def falls_short(self) -> bool:
        """Whether there are too many misses for the promised share to be right."""
        return binomial.is_share_disproved(self.promised, self.checked, self.missed)

    @property
    def is_conclusive(self) -> bool:
        """Whether the checks have either proved or disproved the promised share.

        Until then, a low `proved_share_right` only means that there were few checks.
        """
        return self.falls_short or self.checks_still_needed == 0

    @property
    def share_decided_one_by_one(self) -> float:
        return self.decided_one_by_one / max(1, self.reviewed)


class Band(NamedTuple):
    """The keyed cheques whose first suggestion had a chance in this range.

    `keyed` counts those cheques. `agreed` is the share of them whose paper bore the suggestion, and
    `expected` is the share that the chances predicted.
    """

    start: float
    end: float
    keyed: int
    expected: float
    agreed: float


def _month_of(date_field: str) -> Left:
    """Return an expression for the field's month, as YYYY-MM.

    On SQLite, `TruncMonth` would call Python for each row.
    """
    return Left(Cast(date_field, CharField()), len("YYYY-MM"))


def _start_of_twelve_months(last: date) -> date:
    """Return the first day of the twelve calendar months that end with this day's month."""
    if last.month == 12:
        return date(last.year, 1, 1)
    return date(last.year - 1, last.month + 1, 1)


class Accuracy:
    """The figures of the twelve months up to a day, for one scanner or for all."""

    def __init__(self, last: date, scanner: Scanner | None, promised: float) -> None:
        self.promised = promised
        self.first = _start_of_twelve_months(last)
        self.last = last
        batches = Batch.objects.imported().of_days(self.first, last)
        self._batches = batches.filter(scanner=scanner) if scanner else batches
        self._agreements = Agreement.objects.filter(batch__in=self._batches)

        # The keys of each counter are fields of `Figures`.
        self._total: Counter[str] = Counter()
        self._months: dict[date, Counter[str]] = defaultdict(Counter)
        self._scanners: dict[int | None, Counter[str]] = defaultdict(Counter)
        for sums in self._batch_sums() + self._spot_check_sums():
            year_and_month = sums.pop("month")
            month = date.fromisoformat(f"{year_and_month}-01")
            scanner_id = sums.pop("scanner")
            self._total.update(sums)
            self._months[month].update(sums)
            self._scanners[scanner_id].update(sums)

    def _batch_sums(self) -> list[dict[str, Any]]:
        """Return the sums of the batches' counters, for each scanner and month."""
        is_reviewed = Q(state__in=(State.READY, State.APPROVED))
        return list(
            self._batches.not_void()
            .values("scanner", month=_month_of("day"))
            .annotate(
                unchecked=Sum("unchecked_count"),
                reviewed=Sum("entry_count", filter=is_reviewed, default=0),
                decided_one_by_one=Sum("touched_count", filter=is_reviewed, default=0),
                sent=Sum("entry_count", filter=BANK_HOLDS_IT, default=0),
                corrected=Sum("corrected_count"),
                rejected=Sum("rejected_count"),
            )
        )

    def _spot_check_sums(self) -> list[dict[str, Any]]:
        """Return the checks and the misses, for each scanner and month.

        Void batches count too, because voiding must not hide a miss.
        """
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
        """Each scanner's figures, with the most misses first. None stands for no scanner name."""
        scanners: list[Scanner | None] = [*Scanner.objects.all(), None]
        figures: dict[Scanner | None, Figures] = {}
        for scanner in scanners:
            scanner_id = scanner.pk if scanner else None
            if scanner_id in self._scanners:
                figures[scanner] = Figures(self.promised, **self._scanners[scanner_id])
        most_misses_first = sorted(figures, key=lambda scanner: -figures[scanner].missed)
        return [(scanner, figures[scanner]) for scanner in most_misses_first]

    @cached_property
    def bands(self) -> list[Band]:
        by_band = self._agreements.values_list("band").order_by("band")
        rows = by_band.annotate(Sum("keyed"), Sum("expected"), Sum("agreed"))
        ends = (*BANDS[1:], 1)  # Each band ends where the next begins.
        return [
            Band(
                start=BANDS[band],
                end=ends[band],
                keyed=keyed,
                expected=expected / keyed,
                agreed=agreed / keyed,
            )
            for band, keyed, expected, agreed in rows
        ]
