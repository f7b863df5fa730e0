"""Finding the cheque that a customer asks about, and what the bank was told of it.

The *pattern* is the account number that is searched for, with "?" for each unknown digit.

The cheque may have been misread. So the search also works out the likeliest misreadings of the
number, and looks them up. The scans that it finds are ranked by their *score*, which says how well
the number explains the scan.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from string import digits
from typing import NamedTuple

import numpy as np
from django.db.models import Prefetch, QuerySet, prefetch_related_objects

from scans.decoder.checksum import is_valid
from scans.decoder.strokes import as_array
from scans.models import Batch, Entry, Report
from scans.models.cheque_filters import FROM_THE_PAPER
from scans.models.entries import prefetch_history, prefetch_rejections
from scans.ranking.misreadings import MOST_MISREADINGS, misreadings_of, odds_of
from scans.sending import holdings
from scans.sending.holdings import Holdings

LOOK_BACK = timedelta(days=90)
MOST_LISTED = 50
# A cheque's score is multiplied by this if its number was keyed from the paper. The weight is not
# 0, because people misread and mistype too.
WEIGHT_IF_KEYED = 0.01
# A scan with at least this score is probably a misreading of the number.
LIKELY_FROM = 0.05
# With more unknown digits than this, nearly any scan could be the number.
MOST_UNKNOWN = 3
# At least this many misreadings of each number are tried, even if many numbers fit the pattern.
FEWEST_READINGS = 100


@dataclass(frozen=True)
class Match:
    """A cheque that a search has found."""

    entry: Entry
    pattern: str
    held: Holdings  # This is what the bank holds of the cheque's batch.
    is_likely: bool = False  # The scan is probably a misreading of the number.

    def _has_the_number(self, line: str) -> bool:
        return bool(re.match(self.pattern.replace("?", "."), line))

    @property
    def line_at_bank(self) -> str:
        """The line that the bank holds for this cheque, or "" if the bank holds none."""
        sent = self.held.sent_as(self.entry)
        return sent.line if sent else ""

    @property
    def differs_at_bank(self) -> bool:
        return self.held.differs_in(self.entry)

    @property
    def report(self) -> Report | None:
        """The batch's latest report. The reports were prefetched, newest first."""
        return next(iter(self.entry.batch.reports.all()), None)

    @property
    def superseded_version(self) -> int | None:
        """The last version of the report that had the number, if a later version dropped it."""
        latest = self.entry.batch.version
        versions_with_number = [
            version
            for version in range(1, latest + 1)
            if self._has_the_number(self.entry.line_in(version))
        ]
        if not versions_with_number or latest in versions_with_number:
            return None
        return versions_with_number[-1]

    @property
    def is_replaced(self) -> bool:
        """Whether the cheque was found only through a decision that has since been replaced."""
        lines = (self.entry.reading, self.entry.report_line, self.line_at_bank)
        return not any(self._has_the_number(line) for line in lines)


def matches(entries: Sequence[Entry], pattern: str) -> list[Match]:
    held = _load_details(entries)
    return [Match(entry, pattern, held[entry.batch_id]) for entry in entries]


def _load_details(entries: Sequence[Entry]) -> dict[int, Holdings]:
    """Prefetch what the results show of each cheque, and return what the bank holds, by batch."""
    prefetch_related_objects(
        entries,
        prefetch_history(),
        prefetch_rejections(),
        Prefetch("batch__reports", Report.objects.newest_first()),
    )
    return holdings.of_each(entry.batch for entry in entries)


def numbers_fitting(pattern: str) -> list[str]:
    """Return the valid numbers that fit the pattern or, if none is valid, all that fit.

    >>> numbers_fitting("28942161?")
    ['289421616']
    """
    choices_by_place = [digits if character == "?" else character for character in pattern]
    numbers = ["".join(choice) for choice in product(*choices_by_place)]
    valid_numbers = [number for number in numbers if is_valid(number)]
    return valid_numbers or numbers


def is_cut_short(pattern: str) -> bool:
    """Whether several numbers fit the pattern, so that fewer misreadings of each are tried."""
    return len(numbers_fitting(pattern)) > 1


class _Candidate(NamedTuple):
    pk: int
    strokes: bytes
    is_keyed: bool


def near_matches(pattern: str, batches: QuerySet[Batch]) -> tuple[list[Match], int]:
    """Return the scans that are likeliest to be a misreading of a number that fits the pattern.

    The second value counts all the scans that could be such a misreading, listed or not.
    """
    numbers = numbers_fitting(pattern)
    candidates = _candidates(pattern, numbers, batches)
    cells = as_array(b"".join(candidate.strokes for candidate in candidates))
    weights = [WEIGHT_IF_KEYED if candidate.is_keyed else 1 for candidate in candidates]

    # The odds have a row for each number, and a column for each candidate.
    odds = np.array([odds_of(number, cells) for number in numbers])
    scores = odds.sum(axis=0) * weights
    best_indexes = np.argsort(-scores, kind="stable")[:MOST_LISTED]

    entries = Entry.objects.for_lists().in_bulk(candidates[index].pk for index in best_indexes)
    held = _load_details(list(entries.values()))
    likeliest = []
    for index in best_indexes:
        entry = entries[candidates[index].pk]
        best_number = numbers[odds[:, index].argmax()]
        is_likely = scores[index] >= LIKELY_FROM
        likeliest.append(Match(entry, best_number, held[entry.batch_id], is_likely))
    return likeliest, len(candidates)


def _candidates(pattern: str, numbers: list[str], batches: QuerySet[Batch]) -> list[_Candidate]:
    """Return the cheques that could bear one of the numbers.

    Either the cheque's reading is a likely misreading of one of the numbers, or the cheque has a
    suggestion that fits the pattern.

    Exact matches are left out, as the page lists them separately.
    """
    readings_per_number = max(MOST_MISREADINGS // len(numbers), FEWEST_READINGS)
    readings = {
        reading for number in numbers for reading in misreadings_of(number, readings_per_number)
    }
    misread = Entry.objects.filter(reading__in=readings).among(batches).values("pk")
    suggesting = Entry.objects.filter(batch__in=batches).suggesting(pattern).values("pk")
    near = misread.union(suggesting)
    exact = Entry.objects.with_number(pattern).values("pk")
    found = Entry.objects.filter(pk__in=near).exclude(pk__in=exact).order_by("-pk")
    rows = found.annotate(keyed=FROM_THE_PAPER).values_list("pk", "strokes", "keyed")
    return [_Candidate._make(row) for row in rows]
