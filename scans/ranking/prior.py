"""How much the register and history favour each number, before a scan is looked at.

*History* is the accounts that were seen on cheques. A number is *listed* if it is in the register.
A cheque reads *clean* if its digits are all legible and pass the checksum.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, numbers_of
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import Cells, characters_of
from scans.ranking.history import NO_NUMBER, Floats, History, Integers

Numbers = NDArray[np.uint32]

VALID_NUMBERS = 10**9 // MODULUS


@dataclass(frozen=True)
class Prior:
    numbers: Numbers  # These are the register's numbers, sorted. There may be none.
    weight: float  # A listed number is this many times as likely as an unlisted one.
    history: History | None = None

    def weights(self, numbers: Integers, left_out: Integers | int = NO_NUMBER) -> Floats:
        """Return each number's weight. A number of which nothing is known has the weight 1.

        `left_out` is explained in `history.py`.
        """
        weights = np.where(are_listed(self.numbers, numbers), float(self.weight), 1)
        if self.history:
            weights = weights + self.history.weights(numbers, left_out)
        return weights

    @property
    def total(self) -> float:
        """The sum of the weights of all valid numbers."""
        # Every valid number counts 1, and a listed number adds the rest of its weight.
        total = VALID_NUMBERS + (self.weight - 1) * len(self.numbers)
        if self.history:
            total += self.history.total
        return total


def are_listed(register: Numbers, numbers: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return which of the numbers are in the register, which has to be sorted."""
    if not len(register):
        return np.zeros(len(numbers), bool)
    # Any type but uint32 would make NumPy convert the whole register for each search.
    numbers = numbers.astype(np.uint32)
    next_listed = register.take(register.searchsorted(numbers), mode="clip")
    return np.asarray(next_listed == numbers)


def unlisted_clean(register: Numbers, cells: Cells) -> tuple[NDArray[np.bool_], int]:
    """Return which cheques read clean but are not listed, and how many read clean in all."""
    characters = characters_of(cells)
    is_clean = statuses_of(characters) == Status.OK
    is_listed = are_listed(register, numbers_of(characters))
    return is_clean & ~is_listed, int(is_clean.sum())


def learn_prior(register: Numbers, cells: Cells) -> Prior:
    """Weigh the register by the share of the batch's clean readings that it lists.

    The listed numbers divide that share among them, and all other valid numbers divide the rest.
    """
    is_unlisted, clean_count = unlisted_clean(register, cells)
    listed_count = clean_count - int(is_unlisted.sum())
    # Adding 1 and 2 is Laplace's rule. It keeps the share below 1, so that an unlisted number is
    # never ruled out.
    listed_share = (listed_count + 1) / (clean_count + 2)
    chance_if_listed = listed_share / len(register)
    chance_if_unlisted = (1 - listed_share) / (VALID_NUMBERS - len(register))
    return Prior(register, max(1.0, chance_if_listed / chance_if_unlisted))
