"""What the fault rates of a scanner's batches say about the scanner."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from scans.decoder.rates import SAMPLE, Rates
from scans.decoder.strokes import STROKES

# A rate stands out when it is at least this high, and this many times the usual one.
NOTICEABLE = 0.01
TIMES_THE_USUAL = 3


def average(batches: Sequence[tuple[Rates, int]]) -> Rates:
    """Weigh each batch's rates by the number of entries that they were learnt from."""
    weights = [min(entries, SAMPLE) for _, entries in batches]
    table = [(*rates.lost, *rates.gained, rates.wiped) for rates, _ in batches]
    *strokes, wiped = np.average(table, axis=0, weights=weights).tolist()
    return Rates(tuple(strokes[: len(STROKES)]), tuple(strokes[len(STROKES) :]), wiped)


def findings(rates: Rates) -> list[str]:
    """
    >>> findings(Rates(lost=(0.002, 0.002, 0.06, 0.002, 0.002, 0.002, 0.002)))
    ['The middle stroke is lost in 6 % of digits that have it.']
    """
    sentences = [
        f"The {stroke.name} stroke {fault} in {100 * rate:.0f} % of digits that {which} it."
        for chances, fault, which in (
            (rates.lost, "is lost", "have"),
            (rates.gained, "appears", "lack"),
        )
        for stroke, rate in zip(STROKES, chances, strict=True)
        if rate >= max(NOTICEABLE, TIMES_THE_USUAL * median(chances))
    ]
    if rates.wiped >= NOTICEABLE / 2:
        sentences.append(f"{100 * rates.wiped:.1f} % of digits are wiped whole.")
    return sentences
