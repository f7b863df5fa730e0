"""What the fault rates of a scanner's batches say about the scanner."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from scans.decoder.rates import SAMPLE, Rates
from scans.decoder.strokes import STROKES
from scans.lib.text import Translate

# A rate stands out when it is at least this high, and this many times the usual one.
NOTICEABLE = 0.01
TIMES_THE_USUAL = 3


def average(batches: Sequence[tuple[Rates, int]]) -> Rates:
    """Weigh each batch's rates by the number of entries that they were learnt from."""
    weights = [min(entries, SAMPLE) for _, entries in batches]
    table = [(*rates.lost, *rates.gained, rates.wiped) for rates, _ in batches]
    *strokes, wiped = np.average(table, axis=0, weights=weights).tolist()
    return Rates(tuple(strokes[: len(STROKES)]), tuple(strokes[len(STROKES) :]), wiped)


def findings(rates: Rates, gettext: Translate = str) -> list[str]:
    """
    >>> findings(Rates(lost=(0.002, 0.002, 0.06, 0.002, 0.002, 0.002, 0.002)))
    ['The middle stroke is lost in 6 % of digits that have it.']
    """
    lost = gettext("The {stroke} stroke is lost in {share} of digits that have it.")
    gained = gettext("The {stroke} stroke appears in {share} of digits that lack it.")
    sentences = [
        sentence.format(stroke=gettext(stroke.name), share=f"{100 * rate:.0f} %")
        for chances, sentence in ((rates.lost, lost), (rates.gained, gained))
        for stroke, rate in zip(STROKES, chances, strict=True)
        if rate >= max(NOTICEABLE, TIMES_THE_USUAL * median(chances))
    ]
    if rates.wiped >= NOTICEABLE / 2:
        wiped = gettext("{share} of digits are wiped whole.")
        sentences.append(wiped.format(share=f"{100 * rates.wiped:.1f} %"))
    return sentences
