"""What the faults in a scanner's batches say about the scanner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scans.decoder.strokes import LENGTH, STROKES, Cells
from scans.lib.text import Translate
from scans.ranking.rates import Floats, Rates, count_faults
from scans.ranking.scans import Scans

# A rate stands out from this on. A typical scanner loses a stroke in 0.5 % of digits.
NOTICEABLE = 0.015
# A scanner has got worse if its faults come this many times as often as they used to.
TIMES_THE_USUAL = 2
# Fewer faults than this may be chance.
FEWEST_FAULTS = 8
ROUNDS = 4


@dataclass(frozen=True)
class Faults:
    """Counts, which can be added. An average of small batches' rates would lean to the defaults."""

    lost: Floats  # By stroke: how often it was lost, and how often a digit had it.
    gained: Floats  # By stroke: how often it was gained, and how often a digit lacked it.
    wiped: Floats  # How many digits were wiped, and how many there were.

    @classmethod
    def count(cls, cells: Cells, rates: Rates) -> "Faults":
        """Start from the batch's rates, and let them go wherever its scans lead."""
        sample, rates = Scans.sample_of(cells), Rates(rates.lost, rates.gained, rates.wiped)
        for _ in range(ROUNDS):
            faults = cls(*count_faults(sample, rates)[:3])
            rates = (faults + cls.implied_by(rates, 1)).rates()
        return faults

    @classmethod
    def implied_by(cls, rates: Rates, cheques: int) -> "Faults":
        digits = LENGTH * cheques
        lost, gained = ([each, np.ones(len(STROKES))] for each in (rates.lost, rates.gained))
        # A digit has about seven in ten of the strokes.
        parts = (0.7 * np.array(lost), 0.3 * np.array(gained), np.array([rates.wiped, 1]))
        return cls(*(digits * part for part in parts))

    @classmethod
    def load(cls, stored: Sequence[Any]) -> "Faults":
        return cls(*map(np.array, stored))

    def dump(self) -> list[Any]:
        return [part.round(2).tolist() for part in (self.lost, self.gained, self.wiped)]

    def __add__(self, other: "Faults") -> "Faults":
        return Faults(self.lost + other.lost, self.gained + other.gained, self.wiped + other.wiped)

    def rates(self, fewest: int = 0) -> Rates:
        """A rate that rests on fewer faults than `fewest` is given as 0."""
        lost, gained, wiped = (
            (faults / np.maximum(chances, 1) * (faults >= fewest)).tolist()
            for faults, chances in (self.lost, self.gained, self.wiped)
        )
        return Rates(tuple(lost), tuple(gained), wiped)

    @property
    def share_lost(self) -> float:
        return float(self.lost[0].sum() / max(1, self.lost[1].sum()))

    @property
    def share_gained(self) -> float:
        return float(self.gained[0].sum() / max(1, self.gained[1].sum()))

    def are_worse_than(self, usual: "Faults") -> bool:
        """Whether any stroke, or all together, fail clearly more often."""
        for now, before in ((self.lost, usual.lost), (self.gained, usual.gained)):
            now, before = (np.column_stack((each, each.sum(axis=1))) for each in (now, before))
            expected = now[1] * (before[0] + 1) / np.maximum(before[1], 1)
            if (now[0] > TIMES_THE_USUAL * expected + FEWEST_FAULTS + 2 * expected**0.5).any():
                return True
        return False


def findings(rates: Rates, gettext: Translate = str) -> list[str]:
    """
    >>> findings(Rates(lost=(0.002, 0.002, 0.06, 0.002, 0.002, 0.002, 0.002)))
    ['The middle stroke is lost in 6 % of digits that have it.']
    >>> findings(Rates(gained=(0.02,) * 7))
    ['Strokes of every kind appear in about 2 % of digits that lack them.']
    """
    lost = (
        gettext("The {stroke} stroke is lost in {share} of digits that have it."),
        gettext("Strokes of every kind are lost in about {share} of digits that have them."),
    )
    gained = (
        gettext("The {stroke} stroke appears in {share} of digits that lack it."),
        gettext("Strokes of every kind appear in about {share} of digits that lack them."),
    )
    sentences = []
    for chances, (of_one, of_all) in ((rates.lost, lost), (rates.gained, gained)):
        floor, lowest, middle = NOTICEABLE, *np.sort(chances)[[1, 3]]
        if middle >= NOTICEABLE and lowest >= middle / 2:
            sentences.append(of_all.format(share=f"{100 * middle:.0f} %"))
            floor = TIMES_THE_USUAL * middle
        sentences += [
            of_one.format(stroke=gettext(stroke.name), share=f"{100 * rate:.0f} %")
            for stroke, rate in zip(STROKES, chances, strict=True)
            if rate >= floor
        ]
    if rates.wiped >= NOTICEABLE / 3:
        wiped = gettext("{share} of digits are wiped whole.")
        sentences.append(wiped.format(share=f"{100 * rates.wiped:.1f} %"))
    return sentences
