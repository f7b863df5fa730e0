"""Finding the cheque that a customer asks about, and what the bank was told of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from string import digits

import numpy as np
from django.db.models import Prefetch, QuerySet, prefetch_related_objects

from scans.decoder.checksum import is_valid
from scans.decoder.strokes import as_array
from scans.models import Batch, Entry, Report
from scans.models.cheque_filters import FROM_THE_PAPER
from scans.models.entries import prefetch_rejections, prefetch_steps
from scans.ranking.misreadings import KEPT, misreadings_of, odds_of
from scans.sending import holdings
from scans.sending.holdings import Holdings

LOOK_BACK = timedelta(days=90)
MOST_LISTED = 50
# People misread and mistype too, so a number that was keyed from the paper is not ruled out.
IF_KEYED = 0.01
LIKELY = 0.05
# With more of a number unknown, nearly any scan could be it.
MOST_UNKNOWN = 3
FEWEST_READINGS = 100


@dataclass(frozen=True)
class Match:
    entry: Entry
    pattern: str
    held: Holdings
    is_likely: bool = False  # As a misreading.

    def _bears(self, line: str) -> bool:
        return bool(re.match(self.pattern.replace("?", "."), line))

    @property
    def posted(self) -> str:
        """The line that the bank holds for it, if it holds one."""
        sent = self.held.sent_as(self.entry)
        return sent.line if sent else ""

    @property
    def differs_at_bank(self) -> bool:
        return self.held.differs_in(self.entry)

    @property
    def report(self) -> Report | None:
        return next(iter(self.entry.batch.reports.all()), None)

    @property
    def superseded_version(self) -> int | None:
        """The last version that had the number, if the latest no longer has it."""
        latest = self.entry.batch.version
        had_it = [each for each in range(1, latest + 1) if self._bears(self.entry.line_in(each))]
        return had_it[-1] if had_it and had_it[-1] < latest else None

    @property
    def is_replaced(self) -> bool:
        """Whether the number is only that of a decision which no longer stands."""
        lines = (self.entry.reading, self.entry.report_line, self.posted)
        return not any(map(self._bears, lines))


def matches(entries: Sequence[Entry], pattern: str) -> list[Match]:
    held = _load_details(entries)
    return [Match(entry, pattern, held[entry.batch_id]) for entry in entries]


def _load_details(entries: Sequence[Entry]) -> dict[int, Holdings]:
    """Load what each cheque's row says of it, and return what the bank holds of each batch."""
    prefetch_related_objects(
        entries,
        prefetch_steps(),
        prefetch_rejections(),
        Prefetch("batch__reports", Report.objects.newest_first()),
    )
    return holdings.of_each(entry.batch for entry in entries)


def numbers_fitting(pattern: str) -> list[str]:
    """The valid ones, if there are any.

    >>> numbers_fitting("28942161?")
    ['289421616']
    """
    places = (digits if each == "?" else each for each in pattern)
    numbers = list(map("".join, product(*places)))
    return [number for number in numbers if is_valid(number)] or numbers


def is_cut_short(pattern: str) -> bool:
    """Whether so many numbers fit that only the likeliest misreadings of each are tried."""
    return len(numbers_fitting(pattern)) > 1


def could_bear(pattern: str, batches: QuerySet[Batch]) -> tuple[list[Match], int]:
    """The likeliest scans that could be a misreading of such a number, and how many there are."""
    numbers = numbers_fitting(pattern)
    kept = max(KEPT // len(numbers), FEWEST_READINGS)
    readings = {reading for number in numbers for reading in misreadings_of(number, kept)}
    misread = Entry.objects.filter(reading__in=readings).among(batches).values("pk")
    suggesting = Entry.objects.filter(batch__in=batches).suggesting(pattern).values("pk")
    near = misread.union(suggesting)
    exact = Entry.objects.with_number(pattern).values("pk")
    found = Entry.objects.filter(pk__in=near).exclude(pk__in=exact).order_by("-pk")
    rows = list(found.annotate(keyed=FROM_THE_PAPER).values_list("pk", "strokes", "keyed"))
    cells = as_array(b"".join(strokes for _, strokes, _ in rows))
    odds = np.array([odds_of(number, cells) for number in numbers])
    scores = odds.sum(axis=0) * [IF_KEYED if is_keyed else 1 for *_, is_keyed in rows]
    best = np.argsort(-scores, kind="stable")[:MOST_LISTED]
    loaded = Entry.objects.for_lists().in_bulk(rows[at][0] for at in best)
    held = _load_details(list(loaded.values()))
    likeliest = []
    for at in best:
        entry, number = loaded[rows[at][0]], numbers[odds[:, at].argmax()]
        likeliest.append(Match(entry, number, held[entry.batch_id], scores[at] >= LIKELY))
    return likeliest, len(rows)
