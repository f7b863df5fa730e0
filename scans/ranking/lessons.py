"""All that is learnt about one batch before it is ranked. The desk and `decode` both use it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import numbers_of
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import GLYPHS, LENGTH, Cells, characters_of
from scans.ranking.candidates import chances_of_another_number
from scans.ranking.customers import learn_customers
from scans.ranking.other_causes import with_other_causes
from scans.ranking.prior import Numbers, learn_prior
from scans.ranking.rates import Floats, learn_rates
from scans.ranking.scans import NO_SCANS, Scans

NO_HISTORY = np.empty(0, np.uint32)
# A clean reading is flagged from this chance that the cheque bears another number.
WORTH_A_LOOK = 0.02


def clean_readings(cells: Cells) -> tuple[NDArray[np.bool_], Numbers]:
    """Which entries read clean, and their numbers."""
    characters = characters_of(cells)
    is_clean = statuses_of(characters) == Status.OK
    return is_clean, numbers_of(characters[is_clean]).astype(np.uint32)


class Lessons:
    """The scanner's fault rates, the bank's customers, and which clean readings may be wrong."""

    def __init__(
        self,
        cells: Cells,
        seen: Numbers = NO_HISTORY,
        register: Numbers | None = None,
        earlier: Scans = NO_SCANS,
    ) -> None:
        """`seen` has a number for each time that it was seen, and `earlier` is by this scanner."""
        self.cells = cells
        self.is_clean, self._own = clean_readings(cells)
        self.prior = learn_customers(self._own, seen, register)
        if self.prior is None and register is not None:
            self.prior = learn_prior(register, cells)
        rates = learn_rates(cells, earlier)
        self.rates = with_other_causes(rates, self.prior, Scans.sample_of(cells), earlier)

    @cached_property
    def chances_of_misreading(self) -> Floats:
        """For each clean reading, in order: the chance that the cheque bears another number."""
        _, firsts, same = np.unique(self._own, return_index=True, return_inverse=True)
        distinct = self.cells[np.flatnonzero(self.is_clean)[firsts]]
        return chances_of_another_number(distinct, self.rates, self.prior)[same]

    def worth_a_look(self) -> NDArray[np.bool_]:
        """Which entries read clean, though another number is likely enough."""
        flags = np.zeros(len(self.cells), bool)
        if self.prior or self._confuses_digits():
            flags[self.is_clean] = self.chances_of_misreading >= WORTH_A_LOOK
        return flags

    def times_seen(self, numbers: list[str], reading: str) -> list[int]:
        """How often each number was seen, apart from the cheque with this reading."""
        if not (self.prior and self.prior.history):
            return [0] * len(numbers)
        times = self.prior.history.times_seen(np.array(numbers, np.int64)).tolist()
        return [seen - (number == reading) for number, seen in zip(numbers, times, strict=True)]

    def _confuses_digits(self) -> bool:
        """With no number favoured, it takes two misread digits, which few scanners make likely."""
        scans = np.frombuffer(GLYPHS, np.uint8)[:, None].repeat(LENGTH, axis=1)
        table = self.rates.likelihoods(scans)[:, 0]
        odds = (table.sum(axis=1) / table.diagonal() - 1).max()
        pairs = (LENGTH * odds) ** 2 / 2
        return bool(pairs / 4 >= WORTH_A_LOOK)  # About one pair in ten passes the checksum.
