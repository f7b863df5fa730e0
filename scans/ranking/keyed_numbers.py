"""Judge whether a keyed number may have come from the wrong paper.

A number from the wrong cheque passes the checksum too, so only the scans can reveal the mistake.

A scan is *ruined* if it is so damaged that no number can be suggested for it.
"""

from collections.abc import Mapping

import numpy as np

from scans.decoder.strokes import LENGTH, as_array
from scans.ranking.rates import Rates

# This maps a cheque's likeliest numbers to their chances. It is empty for a ruined scan.
Chances = Mapping[str, float]

# A keyed number with at least this chance is believed, whatever strokes were scanned.
CREDIBLE_CHANCE = 0.001
# A number below `CREDIBLE_CHANCE` is still believed if it explains the strokes at least this well,
# relative to the cheque's likeliest number.
LEAST_RELATIVE_FIT = 1e-4
# A number fits another cheque much better if it is this many times as likely there.
MUCH_BETTER = 2
# Once a number is keyed for a cheque, it has at least this chance there, even on a ruined scan.
LEAST_CHANCE_ONCE_KEYED = 0.02
# A reviewer may pull the wrong cheque from the bundle, up to this many positions away.
NEARBY = 3


def is_very_unlikely(number: str, cells: bytes, chances: Chances, rates: Rates) -> bool:
    """Whether the scan speaks strongly against this number."""
    is_ruined = not chances
    if is_ruined or chances.get(number, 0) >= CREDIBLE_CHANCE:
        return False
    likeliest = max(chances, key=lambda candidate: chances[candidate])
    by_cheque = rates.widen(rates.likelihoods(as_array(cells)))
    # There is only one cheque. A *place* is one of the nine positions in its number.
    by_place_and_digit = by_cheque[0]

    def likelihood_of(candidate: str) -> float:
        digits = [int(digit) for digit in candidate]
        return float(by_place_and_digit[np.arange(LENGTH), digits].prod())

    return likelihood_of(number) < LEAST_RELATIVE_FIT * likelihood_of(likeliest)


def after_keying(number: str, chances: Chances) -> Chances:
    """Return a cheque's chances once this number has been keyed for it.

    The keyed number's chance still comes from the scan. The chance is not set to 1, because one
    customer may have two cheques in the bundle.
    """
    return {number: max(chances.get(number, 0), LEAST_CHANCE_ONCE_KEYED)}


def could_fit_another_better(number: str, chances: Chances) -> bool:
    """Whether `better_fit` could find anything. If not, the other cheques need not be loaded."""
    chance_to_beat = MUCH_BETTER * chances.get(number, 0)
    return chance_to_beat < 1  # No other cheque can give the number a chance above 1.


def better_fit(number: str, chances: Chances, others: Mapping[int, Chances]) -> int | None:
    """Return the position of the other cheque that the number fits best, if it fits much better.

    >>> better_fit("412300435", {"412300435": 0.02}, {6: {"412300435": 1}, 8: {}})
    6
    >>> better_fit("412300435", {"412300435": 0.9}, {6: {"412300435": 1}, 8: {}})
    """
    chance_to_beat = max(CREDIBLE_CHANCE, MUCH_BETTER * chances.get(number, 0))
    chance_at = {position: theirs.get(number, 0) for position, theirs in others.items()}
    better = [position for position, chance in chance_at.items() if chance > chance_to_beat]
    return max(better, key=lambda position: chance_at[position], default=None)
