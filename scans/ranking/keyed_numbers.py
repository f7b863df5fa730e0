"""Whether a keyed number may have come from the wrong paper.

Such a number passes the checksum too, so only the scans can tell.
"""

from collections.abc import Mapping

import numpy as np

from scans.decoder.strokes import LENGTH, as_array
from scans.ranking.rates import Rates

# A cheque's likeliest numbers, each with its chance. A ruined scan has none.
Chances = Mapping[str, float]

# A number with this chance is believed, whatever its strokes are.
CREDIBLE = 0.001
# Any other must explain the strokes at least this well, against the likeliest number.
LEAST_FIT = 1e-4
# A number fits another cheque much better if it is this many times as likely there.
MUCH_BETTER = 2
# A number fits the cheque for which it was keyed at least this well, even if its scan is ruined.
ONCE_KEYED = 0.02
# So many cheques on either side may be pulled in place of the right one.
NEARBY = 3


def is_very_unlikely(number: str, cells: bytes, chances: Chances, rates: Rates) -> bool:
    """Whether the scan speaks strongly against this number."""
    if not chances or chances.get(number, 0) >= CREDIBLE:
        return False
    likeliest = max(chances, key=chances.__getitem__)
    likelihoods = rates.widen(rates.likelihoods(as_array(cells)))[0]

    def likelihood_of(digits: str) -> float:
        return float(likelihoods[np.arange(LENGTH), [int(each) for each in digits]].prod())

    return likelihood_of(number) < LEAST_FIT * likelihood_of(likeliest)


def after_keying(number: str, chances: Chances) -> Chances:
    """The cheque bears this number. Its scan still says how well, as a customer may have two."""
    return {number: max(chances.get(number, 0), ONCE_KEYED)}


def could_fit_another_better(number: str, chances: Chances) -> bool:
    """If not, the other cheques need not be looked at."""
    return MUCH_BETTER * chances.get(number, 0) < 1


def better_fit(number: str, chances: Chances, others: Mapping[int, Chances]) -> int | None:
    """The position of the other cheque that the number fits best, if that is much better.

    >>> better_fit("412300435", {"412300435": 0.02}, {6: {"412300435": 1}, 8: {}})
    6
    >>> better_fit("412300435", {"412300435": 0.9}, {6: {"412300435": 1}, 8: {}})
    """
    least = max(CREDIBLE, MUCH_BETTER * chances.get(number, 0))
    elsewhere = {position: theirs.get(number, 0) for position, theirs in others.items()}
    better = [position for position, chance in elsewhere.items() if chance > least]
    return max(better, key=elsewhere.__getitem__, default=None)
