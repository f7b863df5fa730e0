"""Count the faults in a scanner's batches, and say what stands out about the scanner.

A stroke is *lost* if the digit has it and the scan lacks it, and *gained* in the opposite case. A
digit is *wiped* if the scanner has left the whole digit blank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scans.decoder.strokes import LENGTH, STROKES, Cells
from scans.lib.text import Translate
from scans.ranking.rates import Floats, Rates, count_faults
from scans.ranking.scans import Scans

# A rate this high stands out. A typical scanner loses a stroke in 0.5 % of digits.
NOTICEABLE_RATE = 0.015
NOTICEABLE_WIPED_RATE = NOTICEABLE_RATE / 3
# A rate is clearly raised if it is this many times the usual rate. The usual rate is either the
# scanner's earlier rate, or the rate of the median stroke.
TIMES_THE_USUAL = 2
# Fewer faults than this may be chance.
FEWEST_FAULTS = 8
ROUNDS = 4  # `Faults.count` counts the faults this many times.
# On average, a digit has this share of the seven strokes, and lacks the others.
SHARE_OF_STROKES_PRESENT = 0.7
SHARE_OF_STROKES_ABSENT = 0.3


@dataclass(frozen=True)
class Faults:
    """How often each fault happened, and how often it could have.

    These are counts, so that batches can be added up. An average of small batches' rates would
    lean toward the defaults.

    `lost` has two rows, by stroke: how often it was lost, and how often a digit had it.
    `gained` has two rows, by stroke: how often it was gained, and how often a digit lacked it.
    `wiped` has two values: how many digits were wiped, and how many there were.
    """

    lost: Floats
    gained: Floats
    wiped: Floats

    @classmethod
    def count(cls, cells: Cells, rates: Rates) -> "Faults":
        """Count the faults in a sample of the scans.

        The first round counts with the batch's `rates`. Each later round counts again, with the
        rates that the round before found.
        """
        sample = Scans.sample_of(cells)
        stroke_rates = Rates(rates.lost, rates.gained, rates.wiped)
        for _ in range(ROUNDS):
            counts = count_faults(sample, stroke_rates)
            faults = cls(counts.lost, counts.gained, counts.wiped)
            # Adding the counts of one cheque at the previous rates keeps every rate above zero.
            stroke_rates = (faults + cls.implied_by(stroke_rates, cheques=1)).rates()
        return faults

    @classmethod
    def implied_by(cls, rates: Rates, cheques: int) -> "Faults":
        """Return the counts that these rates would give over so many cheques."""
        digits = LENGTH * cheques
        # Each array pairs a rate with 1, which is the one opportunity for that fault.
        ones = np.ones(len(STROKES))
        lost_per_digit = SHARE_OF_STROKES_PRESENT * np.array([rates.lost, ones])
        gained_per_digit = SHARE_OF_STROKES_ABSENT * np.array([rates.gained, ones])
        wiped_per_digit = np.array([rates.wiped, 1])
        return cls(digits * lost_per_digit, digits * gained_per_digit, digits * wiped_per_digit)

    @classmethod
    def load(cls, stored: Sequence[Any]) -> "Faults":
        lost, gained, wiped = stored
        return cls(np.array(lost), np.array(gained), np.array(wiped))

    def dump(self) -> list[Any]:
        return [counts.round(2).tolist() for counts in (self.lost, self.gained, self.wiped)]

    def __add__(self, other: "Faults") -> "Faults":
        return Faults(self.lost + other.lost, self.gained + other.gained, self.wiped + other.wiped)

    def rates(self, fewest: int = 0) -> Rates:
        """Return the counts as rates. A rate is 0 if it rests on fewer faults than `fewest`."""
        return Rates(
            lost=tuple(_rates_of(self.lost, fewest).tolist()),
            gained=tuple(_rates_of(self.gained, fewest).tolist()),
            wiped=float(_rates_of(self.wiped, fewest)),
        )

    def are_worse_than(self, usual: "Faults") -> bool:
        """Whether one stroke, or all strokes together, fail clearly more often than usual."""
        return _has_risen(self.lost, usual.lost) or _has_risen(self.gained, usual.gained)


def _rates_of(counts: Floats, fewest: int) -> Floats:
    faults, opportunities = counts
    return np.where(faults >= fewest, faults / np.maximum(opportunities, 1), 0.0)


def _has_risen(counts: Floats, usual_counts: Floats) -> bool:
    """Whether a fault is more frequent than usual, by more than chance would explain."""
    faults, opportunities = _with_total_column(counts)
    usual_faults, usual_opportunities = _with_total_column(usual_counts)
    # Adding one fault keeps the usual rate above zero.
    expected = opportunities * (usual_faults + 1) / np.maximum(usual_opportunities, 1)
    standard_deviation = expected**0.5
    most_by_chance = TIMES_THE_USUAL * expected + FEWEST_FAULTS + 2 * standard_deviation
    return bool((faults > most_by_chance).any())


def _with_total_column(counts: Floats) -> Floats:
    return np.column_stack((counts, counts.sum(axis=1)))


def findings(rates: Rates, gettext: Translate = str) -> list[str]:
    """Return a sentence for each rate that stands out.

    >>> findings(Rates(lost=(0.002, 0.002, 0.06, 0.002, 0.002, 0.002, 0.002)))
    ['The middle stroke is lost in 6 % of digits that have it.']
    >>> findings(Rates(gained=(0.02,) * 7))
    ['Strokes of every kind appear in about 2 % of digits that lack them.']
    """
    sentences = _findings_on_strokes(
        rates.lost,
        gettext("The {stroke} stroke is lost in {share} of digits that have it."),
        gettext("Strokes of every kind are lost in about {share} of digits that have them."),
        gettext,
    )
    sentences += _findings_on_strokes(
        rates.gained,
        gettext("The {stroke} stroke appears in {share} of digits that lack it."),
        gettext("Strokes of every kind appear in about {share} of digits that lack them."),
        gettext,
    )
    if rates.wiped >= NOTICEABLE_WIPED_RATE:
        about_wiping = gettext("{share} of digits are wiped whole.")
        sentences.append(about_wiping.format(share=f"{100 * rates.wiped:.1f} %"))
    return sentences


def _findings_on_strokes(
    rates: Sequence[float], about_one_stroke: str, about_all_strokes: str, gettext: Translate
) -> list[str]:
    """Fill in the sentences for one kind of fault.

    If nearly all strokes fail often, one sentence covers them all. A stroke then gets a sentence of
    its own only if it is far worse than the median.
    """
    in_order = sorted(rates)
    second_lowest = in_order[1]
    median = in_order[len(in_order) // 2]
    sentences = []
    least_rate_named = NOTICEABLE_RATE
    # Testing the second lowest rate allows one stroke to be an exception.
    nearly_all_fail_often = median >= NOTICEABLE_RATE and second_lowest >= median / 2
    if nearly_all_fail_often:
        sentences.append(about_all_strokes.format(share=f"{100 * median:.0f} %"))
        least_rate_named = TIMES_THE_USUAL * median
    for stroke, rate in zip(STROKES, rates, strict=True):
        if rate >= least_rate_named:
            share = f"{100 * rate:.0f} %"
            sentences.append(about_one_stroke.format(stroke=gettext(stroke.name), share=share))
    return sentences
