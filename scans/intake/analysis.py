"""What intake works out about a scanner file (a `Scan`) before it stores anything.

A reading is *clean* if it is legible and passes the checksum. A cheque is *flagged* if it needs a
decision. A number is *listed* if the register has it.
"""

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


class Ranked(NamedTuple):
    """The columns of an `Entry` that follow from ranking its possible numbers."""

    ambiguous: bool = False  # More than one number is likely.
    suggestion: str = ""
    confidence: float | None = None
    ranking: str | None = None
    is_sure: bool = False
    is_spot_check: bool = False


ENTRY_COLUMNS = (
    "batch_id",
    "position",
    "line",
    "strokes",
    "form",
    "reading",
    "status",
    "flagged",
    "is_open",
    *Ranked._fields,
)
_STATUS_NAMES = np.array([status.name for status in Status], object)


def draw(one_in: int) -> bool:
    """Draw at random whether a sure cheque becomes a spot check. Nobody can foresee the draw."""
    are_spot_checks_on = one_in > 0
    return are_spot_checks_on and randbelow(one_in) == 0


class ScanAnalysis:
    """Which cheques are flagged, and how their numbers are ranked."""

    def __init__(self, scan: Scan, desk: Desk, scanner_name: str) -> None:
        self.scan = scan
        self.desk = desk
        self.register = desk.current_register()
        self.characters = characters_of(scan.cells)
        self.statuses = statuses_of(self.characters)
        self.lessons = Lessons(
            scan.cells,
            history.sightings(),
            self.register.numbers if self.register else None,
            history.earlier_scans(scanner_name),
        )
        has_unusual_layout = scan.forms != Form.GRID
        may_be_misread_though_clean = self.lessons.worth_a_look()
        self.flagged = ~self.lessons.is_clean | has_unusual_layout | may_be_misread_though_clean
        self.rejected_numbers = history.rejected_numbers()  # The bank has rejected these accounts.
        if self.rejected_numbers:
            rejected = [int(number) for number in self.rejected_numbers]
            self.flagged |= np.isin(numbers_of(self.characters), rejected)
        if self.register and self.register.complete:
            is_unlisted, _clean_count = unlisted_clean(self.register.numbers, scan.cells)
            self.flagged |= is_unlisted

    @cached_property
    def _ranked(self) -> dict[int, Ranked]:
        """The ranking of each flagged cheque that has a suggestion, by its index in the scan."""
        cells = self.scan.cells[self.flagged]
        rates = self.lessons.rates
        prior = self.lessons.prior
        indexes = np.flatnonzero(self.flagged).tolist()
        repairs_of_each = repair.candidates_of_each(cells, *repair.Rule)
        rankings = rank_including(cells, repairs_of_each, rates, prior)
        ranked = {}
        for index, repairs, candidates in zip(indexes, repairs_of_each, rankings, strict=True):
            if candidates:
                offered = worth_offering(candidates, repairs)
                ranked[index] = self._rank_one(index, candidates[0], offered)
        return ranked

    def _rank_one(self, index: int, best: Candidate, offered: list[Candidate]) -> Ranked:
        ranking = self._ranking_as_json(index, offered)
        may_be_sure = self._may_be_sure(index, best)
        is_spot_check = may_be_sure and draw(self.desk.spot_check_one_in)
        return Ranked(
            ambiguous=len(plausible(offered)) > 1,
            suggestion=best.number,
            confidence=best.probability,
            ranking=ranking,
            is_sure=may_be_sure and not is_spot_check,
            is_spot_check=is_spot_check,
        )

    def _ranking_as_json(self, index: int, offered: list[Candidate]) -> str:
        """The value of `Entry.ranking`: for each candidate, a list of a `Suggestion`'s fields."""
        reading = self.characters[index].tobytes().decode()
        times_seen = self.lessons.times_seen([candidate.number for candidate in offered], reading)
        suggestions = []
        for candidate, times in zip(offered, times_seen, strict=True):
            fields = [*candidate, times]
            if candidate.number in self.rejected_numbers:
                fields.append(True)  # This is `was_rejected`, which is left out if it is false.
            suggestions.append(fields)
        return json.dumps(suggestions)

    def _may_be_sure(self, index: int, best: Candidate) -> bool:
        """Whether the best candidate needs no look at the paper, leaving spot checks aside."""
        is_likely_enough = best.probability >= self.desk.threshold
        if not is_likely_enough:
            return False
        # A clean reading was flagged because of some sign of a fault, so its cheque is never sure.
        if self.statuses[index] == Status.OK:
            return False
        if best.number in self.rejected_numbers:
            return False
        if self.register and self.register.complete:
            return bool(best.listed)
        return True

    @cached_property
    def numbers(self) -> Numbers:
        """Each cheque's likeliest number, or `UNKNOWN` if it has none."""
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
        cells = self.scan.cells
        register = self.register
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
        """The values of `ENTRY_COLUMNS` for the cheques from index `start` up to `stop`."""
        part = slice(start, stop)
        cells = self.scan.cells[part]
        flagged = self.flagged[part]
        # NumPy's `view` turns each cheque's nine bytes into one value, without a loop in Python.
        strokes = cells.view("V9").ravel().tolist()
        readings = self.characters[part].view("S9").ravel().astype(str).tolist()
        unranked = Ranked()
        rankings = (self._ranked.get(index, unranked) for index in range(start, stop))
        columns = (
            [batch_id] * len(cells),
            range(start + 1, stop + 1),  # Positions count from 1.
            self.scan.lines[part].tolist(),
            strokes,
            self.scan.forms[part].tolist(),
            readings,
            _STATUS_NAMES[self.statuses[part]].tolist(),
            flagged.tolist(),
            flagged.tolist(),  # Each flagged cheque starts as open.
            *zip(*rankings, strict=True),
        )
        return list(zip(*columns, strict=True))
