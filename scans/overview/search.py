"""Finding the cheque that a customer asks about, and what the bank was told of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import Prefetch, prefetch_related_objects

from scans.decoder.report import decided_line
from scans.decoder.strokes import as_array
from scans.models import Decision, Entry, Report
from scans.models.entries import FROM_THE_PAPER, EntryQuerySet
from scans.ranking.misreadings import misreadings_of, odds_of

LOOK_BACK = timedelta(days=90)
MOST_LISTED = 50
# People misread and mistype too, so a number that was keyed from the paper is not ruled out.
IF_KEYED = 0.01


@dataclass(frozen=True)
class Match:
    entry: Entry
    pattern: str

    @cached_property
    def _decisions(self) -> list[Decision]:
        return sorted(self.entry.decisions.all(), key=lambda decision: decision.pk)

    def _line_in(self, version: int) -> str:
        then = [each for each in self._decisions if each.version <= version]
        reading = self.entry.reading
        return decided_line(reading, then[-1].number) if then else self.entry.scanned_line

    def _bears(self, line: str) -> bool:
        return bool(re.match(self.pattern.replace("?", "."), line))

    @property
    def posted(self) -> str:
        """Its line in the report that the bank holds, if it holds one."""
        held = self.entry.batch.fetched_version
        return self._line_in(held) if held else ""

    @property
    def report(self) -> Report | None:
        return next(iter(self.entry.batch.reports.all()), None)

    @property
    def superseded_version(self) -> int | None:
        """The last version that had the number, if the latest no longer has it."""
        latest = self.entry.batch.version
        had_it = [each for each in range(1, latest + 1) if self._bears(self._line_in(each))]
        return had_it[-1] if had_it and had_it[-1] < latest else None

    @property
    def is_replaced(self) -> bool:
        """Whether the number is only that of a decision which no longer stands."""
        lines = (self.entry.reading, self.entry.report_line, self.posted)
        return not any(map(self._bears, lines))


def matches(entries: Sequence[Entry], pattern: str) -> list[Match]:
    """Each cheque with what its row says of it, in a fixed number of queries."""
    prefetch_related_objects(
        entries,
        Prefetch("decisions", Decision.objects.uncancelled()),
        Prefetch("batch__reports", Report.objects.newest_first()),
    )
    return [Match(entry, pattern) for entry in entries]


def could_bear(number: str, entries: EntryQuerySet) -> tuple[list[Entry], int]:
    """The likeliest scans that could be a misreading of the number, and how many there are."""
    near = Entry.objects.filter(reading__in=misreadings_of(number)).values("pk")
    decided_so = Decision.objects.filter(number=number).values("entry")
    found = entries.filter(pk__in=near).exclude(pk__in=decided_so).order_by("-pk")
    rows = list(found.annotate(keyed=FROM_THE_PAPER).values_list("pk", "strokes", "keyed"))
    odds = odds_of(number, as_array(b"".join(strokes for _, strokes, _ in rows)))
    scores = {
        pk: odd * (IF_KEYED if is_keyed else 1)
        for (pk, _, is_keyed), odd in zip(rows, odds, strict=True)
    }
    best = sorted(scores, key=lambda pk: -scores[pk])[:MOST_LISTED]
    loaded = Entry.objects.for_lists().in_bulk(best)
    return [loaded[pk] for pk in best], len(rows)
