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
# A clean reading needs the paper if the cheque has at least this chance of bearing another number.
WORTH_A_LOOK = 0.02
# About one in ten pairs of misread digits passes the checksum. This share is higher, to be safe.
SHARE_OF_PAIRS_THAT_PASS = 0.25


def clean_readings(cells: Cells) -> tuple[NDArray[np.bool_], Numbers]:
    """Return which cheques read clean, and the numbers of those that do."""
    characters = characters_of(cells)
    is_clean = statuses_of(characters) == Status.OK
    return is_clean, numbers_of(characters[is_clean]).astype(np.uint32)


class Lessons:
    """The scanner's fault rates, the bank's customers, and which clean readings may be wrong.

    `seen` holds the accounts of earlier cheques, once for each cheque. `earlier` holds scans that
    the same scanner made before.
    """

    def __init__(
        self,
        cells: Cells,
        seen: Numbers = NO_HISTORY,
        register: Numbers | None = None,
        earlier: Scans = NO_SCANS,
    ) -> None:
        self.cells = cells
        self.is_clean, self._clean_numbers = clean_readings(cells)
        self.prior = learn_customers(self._clean_numbers, seen, register)
        if self.prior is None and register is not None:
            self.prior = learn_prior(register, cells)
        stroke_rates = learn_rates(cells, earlier)
        self.rates = with_other_causes(stroke_rates, self.prior, Scans.sample_of(cells), earlier)

    @cached_property
    def chances_of_misreading(self) -> Floats:
        """For each clean reading, in order, the chance that the cheque bears another number."""
        # Equal clean readings have equal strokes, so each distinct reading is worked out once.
        _, first_indexes, distinct_index_of_each = np.unique(
            self._clean_numbers, return_index=True, return_inverse=True
        )
        distinct_cells = self.cells[np.flatnonzero(self.is_clean)[first_indexes]]
        chances = chances_of_another_number(distinct_cells, self.rates, self.prior)
        return chances[distinct_index_of_each]

    def worth_a_look(self) -> NDArray[np.bool_]:
        """Return which cheques read clean, but are likely enough to bear another number."""
        flags = np.zeros(len(self.cells), bool)
        if self.prior or self._may_misread_two_digits():
            flags[self.is_clean] = self.chances_of_misreading >= WORTH_A_LOOK
        return flags

    def times_seen(self, numbers: list[str], reading: str) -> list[int]:
        """Return how often each number was seen, not counting the cheque with this reading."""
        if not (self.prior and self.prior.history):
            return [0] * len(numbers)
        counts = self.prior.history.times_seen(np.array(numbers, np.int64)).tolist()
        return [
            count - 1 if number == reading else count
            for number, count in zip(numbers, counts, strict=True)
        ]

    def _may_misread_two_digits(self) -> bool:
        """Whether the scanner is poor enough to turn one valid number into another.

        Such a change needs two misread digits, which are unlikely on most scanners. So if there is
        no prior, this rough test usually spares the work of judging each clean reading.
        """
        # There is one flawless scan for each digit, with that digit in every place.
        flawless_scans = np.frombuffer(GLYPHS, np.uint8)[:, None].repeat(LENGTH, axis=1)
        # Only the first place is used. A row stands for a digit as read, a column for a true one.
        likelihoods = self.rates.likelihoods(flawless_scans)[:, 0]
        likelihood_if_read_right = likelihoods.diagonal()
        # Each row's sum includes the digit that was read right, which the - 1 takes out.
        odds_of_a_misread = likelihoods.sum(axis=1) / likelihood_if_read_right - 1
        worst_odds_of_a_misread = odds_of_a_misread.max()
        # There are about LENGTH ** 2 / 2 pairs of places.
        odds_of_two_misreads = (LENGTH * worst_odds_of_a_misread) ** 2 / 2
        return bool(odds_of_two_misreads * SHARE_OF_PAIRS_THAT_PASS >= WORTH_A_LOOK)
