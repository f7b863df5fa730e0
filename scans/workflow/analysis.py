"""What intake works out about a scan before it stores anything."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np

from scans.decoder import repair
from scans.decoder.checksum import numbers_of
from scans.decoder.ranking import rank
from scans.decoder.rates import Floats, learn_rates
from scans.decoder.register import Numbers, learn_prior, unlisted_clean
from scans.decoder.repeats import UNKNOWN, Bundle
from scans.decoder.report import Status, statuses_of
from scans.decoder.scan import Form, Scan
from scans.decoder.strokes import characters_of
from scans.lib.text import printable
from scans.models import Register
from scans.models.batches import dump_notice

ENTRY_COLUMNS = (
    *("batch_id", "position", "line", "strokes", "form", "reading", "status"),
    *("flagged", "is_open", "ambiguous", "suggestion", "confidence"),
)
_STATUS_NAMES = np.array([status.name for status in Status], object)


class ScanAnalysis:
    """Which entries are flagged, and how their numbers are ranked."""

    def __init__(self, scan: Scan, register: Register | None) -> None:
        self.scan = scan
        self.characters = characters_of(scan.cells)
        self.statuses = statuses_of(self.characters)
        self.rates = learn_rates(scan.cells)
        self.prior = learn_prior(register.numbers, scan.cells) if register else None
        self.flagged = (self.statuses != Status.OK) | (scan.forms != Form.GRID)
        if register and register.complete:
            self.flagged |= unlisted_clean(register.numbers, scan.cells)[0]
        self.ambiguous = np.zeros(len(scan), bool)
        self.ambiguous[self.flagged] = repair.are_ambiguous(scan.cells[self.flagged])

    @cached_property
    def _likeliest(self) -> tuple[Numbers, Floats]:
        """Each cheque's likeliest number, and its chance if it is a suggestion."""
        numbers = np.where(self.flagged, UNKNOWN, numbers_of(self.characters)).astype(np.uint32)
        chances = np.full(len(numbers), np.nan)
        rankings = rank(self.scan.cells[self.flagged], self.rates, self.prior, best=1)
        for index, ranking in zip(np.flatnonzero(self.flagged).tolist(), rankings, strict=True):
            if ranking:
                numbers[index], chances[index] = int(ranking[0].number), ranking[0].probability
        return numbers, chances

    def bundle(self) -> Bundle:
        return Bundle(self._likeliest[0], lambda: self.scan.cells)

    def batch_fields(self) -> dict[str, object]:
        """The values of the batch's fields that follow from its scan."""
        counts = {
            "err_count": int((self.statuses == Status.ERR).sum()),
            "ill_count": int((self.statuses == Status.ILL).sum()),
            "ambiguous_count": int(self.ambiguous.sum()),
        }
        return {
            "notices": [dump_notice(notice) for notice in self.scan.notices],
            "remarks": [printable(remark) for remark in self.scan.remarks],
            "rates": asdict(self.rates),
            "register_weight": self.prior.weight if self.prior else 1,
            "entry_count": len(self.scan),
            "flagged_count": int(self.flagged.sum()),
            "open_count": int(self.flagged.sum()),
            **counts,
            **{f"open_{name}": count for name, count in counts.items()},
        }

    def entry_rows(self, batch_id: int, start: int, stop: int) -> Sequence[Sequence[object]]:
        """The values of `ENTRY_COLUMNS` for the entries from `start` up to `stop`."""
        part = slice(start, stop)
        cells, flagged = self.scan.cells[part], self.flagged[part]
        suggestions: list[str] = [""] * len(cells)
        confidences: list[float | None] = [None] * len(cells)
        numbers, chances = (each[part] for each in self._likeliest)
        for index in np.flatnonzero(~np.isnan(chances)).tolist():
            suggestions[index], confidences[index] = f"{numbers[index]:09}", float(chances[index])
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
            self.ambiguous[part].tolist(),
            suggestions,
            confidences,
        )
        return list(zip(*columns, strict=True))
