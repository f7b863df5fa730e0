"""The bank's account numbers, and how much being among them says about a candidate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, numbers_of
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import Cells, characters_of
from scans.ranking.history import NOBODY, Floats, History, Integers

Numbers = NDArray[np.uint32]

VALID_NUMBERS = 10**9 // MODULUS


@dataclass(frozen=True)
class Prior:
    numbers: Numbers  # The register's, sorted. It may have none.
    weight: float  # How many times likelier a listed number is than an unlisted one.
    history: History | None = None

    def weights(self, numbers: Integers, without: Integers | int = NOBODY) -> Floats:
        """How many times likelier each number is than one of which nothing is known."""
        weights = np.where(are_listed(self.numbers, numbers), float(self.weight), 1)
        return weights + self.history.weights(numbers, without) if self.history else weights

    @property
    def total(self) -> float:
        """The weights of all valid numbers."""
        total = VALID_NUMBERS + (self.weight - 1) * len(self.numbers)
        return total + self.history.total if self.history else total


def are_listed(register: Numbers, numbers: NDArray[np.integer]) -> NDArray[np.bool_]:
    if not len(register):
        return np.zeros(len(numbers), bool)
    # Any other type would make NumPy convert the whole register for each search.
    numbers = numbers.astype(np.uint32)
    return np.asarray(register.take(register.searchsorted(numbers), mode="clip") == numbers)


def unlisted_clean(register: Numbers, cells: Cells) -> tuple[NDArray[np.bool_], int]:
    """Which entries read clean but are not listed, and how many read clean."""
    characters = characters_of(cells)
    clean = statuses_of(characters) == Status.OK
    return clean & ~are_listed(register, numbers_of(characters)), int(clean.sum())


def learn_prior(register: Numbers, cells: Cells) -> Prior:
    """Listed numbers share the chance of being listed; all other valid numbers share the rest."""
    unlisted, clean = unlisted_clean(register, cells)
    # Laplace's rule keeps the share below 1, so an unlisted number is never ruled out.
    share = (clean - int(unlisted.sum()) + 1) / (clean + 2)
    weight = (share / len(register)) / ((1 - share) / (VALID_NUMBERS - len(register)))
    return Prior(register, max(1.0, weight))
