"""What intake works out about a scan before it stores anything."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from secrets import randbelow
from typing import NamedTuple

import numpy as np

from scans.decoder import repair
from scans.decoder.checksum import numbers_of
from scans.decoder.report import Status, statuses_of
from scans.decoder.scan import Form, Scan
from scans.decoder.strokes import characters_of
from scans.intake import history
from scans.lib.text import printable
from scans.models import Batch, Desk, LikeliestNumbers
from scans.models.batches import dump_notice
from scans.ranking.candidates import Candidate, plausible, rank_including, worth_offering
from scans.ranking.faults import Faults
from scans.ranking.lessons import Lessons
from scans.ranking.prior import Numbers, learn_prior, unlisted_clean
from scans.repeats.search import UNKNOWN

ENTRY_COLUMNS = (
    *("batch_id", "position", "line", "strokes", "form", "reading", "status"),
    *("flagged", "is_open", "ambiguous", "suggestion", "confidence", "ranking"),
    *("is_sure", "is_spot_check"),
)
_STATUS_NAMES = np.array([status.name for status in Status], object)


class Ranked(NamedTuple):
    """The last six of `ENTRY_COLUMNS`."""

    ambiguous: bool = False  # More than one number is likely.
    suggestion: str = ""
    confidence: float | None = None
    ranking: str | None = None
    is_sure: bool = False
    is_spot_check: bool = False


def draw(one_in: int) -> bool:
    """Whether a sure cheque becomes a spot check. Nobody can foresee it."""
    return one_in > 0 and randbelow(one_in) == 0


class ScanAnalysis:
    """Which entries are flagged, and how their numbers are ranked."""

    def __init__(self, scan: Scan, desk: Desk, scanner_name: str) -> None:
        self.scan, self.desk, self.register = scan, desk, (register := desk.current_register())
        self.characters = characters_of(scan.cells)
        self.statuses = statuses_of(self.characters)
        self.lessons = Lessons(
            scan.cells,
            history.sightings(),
            register.numbers if register else None,
            history.earlier_scans(scanner_name),
        )
        self.flagged = (
            ~self.lessons.is_clean | (scan.forms != Form.GRID) | self.lessons.worth_a_look()
        )
        self.rejected = history.rejected_numbers()
        if self.rejected:
            self.flagged |= np.isin(numbers_of(self.characters), [*map(int, self.rejected)])
        if register and register.complete:
            self.flagged |= unlisted_clean(register.numbers, scan.cells)[0]

    @cached_property
    def _ranked(self) -> dict[int, Ranked]:
        """By index, for the flagged entries that have a suggestion."""
        cells, rates, prior = self.scan.cells[self.flagged], self.lessons.rates, self.lessons.prior
        indexes = np.flatnonzero(self.flagged).tolist()
        by_rule = repair.candidates_of_each(cells, *repair.Rule)
        rankings = zip(indexes, by_rule, rank_including(cells, by_rule, rates, prior), strict=True)
        return {
            at: self._to_keep(at, found[0], worth_offering(found, rule))
            for at, rule, found in rankings
            if found
        }

    def _to_keep(self, index: int, best: Candidate, offered: list[Candidate]) -> Ranked:
        reading = self.characters[index].tobytes().decode()
        times = self.lessons.times_seen([each.number for each in offered], reading)
        stored = [[*each, seen] for each, seen in zip(offered, times, strict=True)]
        ranking = json.dumps(
            [[*each, True] if each[0] in self.rejected else each for each in stored]
        )
        # A clean reading is flagged only when something speaks against it.
        is_sure = best.probability >= self.desk.threshold and self.statuses[index] != Status.OK
        is_sure &= best.number not in self.rejected
        ranked = Ranked(len(plausible(offered)) > 1, best.number, best.probability, ranking)
        if not is_sure or (self.register and self.register.complete and not best.listed):
            return ranked
        is_drawn = draw(self.desk.spot_check_one_in)
        return ranked._replace(is_sure=not is_drawn, is_spot_check=is_drawn)

    @cached_property
    def numbers(self) -> Numbers:
        """Each cheque's likeliest."""
        numbers = np.where(self.lessons.is_clean, numbers_of(self.characters), UNKNOWN)
        for index, ranked in self._ranked.items():
            if not self.lessons.is_clean[index]:
                numbers[index] = int(ranked.suggestion)
        return numbers.astype("<u4")

    def likeliest_numbers(self, batch: Batch) -> LikeliestNumbers:
        clean = np.packbits(self.lessons.is_clean).tobytes()
        return LikeliestNumbers(batch=batch, packed=self.numbers.tobytes(), clean=clean)

    def batch_fields(self) -> dict[str, object]:
        """The values of the batch's fields that follow from its scan alone."""
        cells, register = self.scan.cells, self.register
        return {
            "notices": [dump_notice(notice) for notice in self.scan.notices],
            "remarks": [printable(remark) for remark in self.scan.remarks],
            "rates": asdict(self.lessons.rates),
            "faults": Faults.count(cells, self.lessons.rates).dump(),
            "register_weight": learn_prior(register.numbers, cells).weight if register else 1,
            "threshold": self.desk.threshold,
            "entry_count": len(self.scan),
        }

    def entry_rows(self, batch_id: int, start: int, stop: int) -> Sequence[Sequence[object]]:
        """The values of `ENTRY_COLUMNS` for the entries from `start` up to `stop`."""
        part, unranked = slice(start, stop), Ranked()
        cells, flagged = self.scan.cells[part], self.flagged[part]
        columns = (
            [batch_id] * len(cells),
            range(start + 1, stop + 1),
            self.scan.lines[part].tolist(),
            cells.view("V9").ravel().tolist(),
            self.scan.forms[part].tolist(),
            self.characters[part].view("S9").ravel().astype(str).tolist(),
            _STATUS_NAMES[self.statuses[part]].tolist(),
            flagged.tolist(),
            flagged.tolist(),
            *zip(*(self._ranked.get(at, unranked) for at in range(start, stop)), strict=True),
        )
        return list(zip(*columns, strict=True))
