"""A simulated scanner, for the demo, the tests and the benchmarks.

A scanner has three faults. A printed stroke can be *lost*, a stroke that was not printed can be
*gained*, and a whole digit can be *wiped* blank. A *cell* holds the strokes of one digit, as bits.
An *account* is a valid account number.
"""

import numpy as np

from scans.decoder.checksum import PLACE_VALUES, are_valid
from scans.decoder.strokes import GLYPHS, STROKES, WIDTH, Cells
from scans.ranking.prior import Numbers
from scans.ranking.rates import Rates

# One number in eleven is valid, so twelve tries for each account nearly always give enough.
TRIES_PER_ACCOUNT = 12
MOST_TRIES_AT_ONCE = 10**6
# A cheque takes three lines of strokes and a blank one.
LINES_PER_CHEQUE = 4
# By Zipf's law, the nth busiest account writes cheques in proportion to 1 / n ** ZIPF_EXPONENT.
ZIPF_EXPONENT = 0.8


def even_wear(lost: float, gained: float, wiped: float = 0) -> Rates:
    """Return the rates of a scanner whose strokes all fail equally often."""
    return Rates((lost,) * len(STROKES), (gained,) * len(STROKES), wiped)


TYPICAL = even_wear(0.005, 0.001)
WORN = even_wear(0.02, 0.005)
DIRTY = even_wear(0.002, 0.02)
WEAK_MIDDLE = Rates(
    lost=tuple(0.06 if stroke.name == "middle" else 0.002 for stroke in STROKES),
    gained=(0.0005,) * len(STROKES),
    wiped=0,
)
# With this scanner, one cheque in ten needs the paper.
GOOD = even_wear(0.0021, 0.0008)


def random_accounts(count: int, random: np.random.Generator) -> Numbers:
    """Draw valid numbers, all equally likely."""
    accounts = np.empty(0, np.uint32)
    tries_at_once = min(TRIES_PER_ACCOUNT * count, MOST_TRIES_AT_ONCE)
    while len(accounts) < count:
        tries = random.integers(10**9, size=tries_at_once, dtype=np.uint32)
        accounts = np.concatenate((accounts, tries[are_valid(tries)]))
    return accounts[:count]


def scan(accounts: Numbers, scanner: Rates, random: np.random.Generator) -> Cells:
    """Return the cells that this scanner sees on cheques of these accounts."""
    glyphs = np.frombuffer(GLYPHS, np.uint8)
    digits_by_place = (accounts // place_value % 10 for place_value in PLACE_VALUES)
    printed = np.stack([glyphs[digits] for digits in digits_by_place], axis=1)
    cells = printed.copy()
    for stroke, lost, gained in zip(STROKES, scanner.lost, scanner.gained, strict=True):
        chance_of_fault = np.where(printed & stroke.bit, lost, gained)
        is_faulty = random.random(printed.shape) < chance_of_fault
        cells[is_faulty] ^= stroke.bit  # This removes a printed stroke, or adds one that was not.
    is_wiped = random.random(printed.shape) < scanner.wiped
    cells[is_wiped] = 0
    return cells


def write(cells: Cells) -> bytes:
    """Return the scanner's file for these cells."""
    # Each line has one column more than the drawing, for its line feed.
    page = np.full((len(cells), LINES_PER_CHEQUE, WIDTH + 1), ord(" "), np.uint8)
    page[:, :, WIDTH] = ord("\n")
    for stroke in STROKES:
        # A digit is three characters wide, so this is a view of the stroke's spot in every digit.
        spots = page[:, stroke.row, stroke.column : WIDTH : 3]
        spots[(cells & stroke.bit) != 0] = ord(stroke.mark)
    return page.tobytes()


def simulate(count: int, scanner: Rates = TYPICAL, seed: int = 0) -> bytes:
    """Return a scanner's file with this many cheques of random accounts."""
    random = np.random.default_rng(seed)
    accounts = random_accounts(count, random)
    return write(scan(accounts, scanner, random))


def accounts_in_runs(count: int, runs: int, random: np.random.Generator) -> Numbers:
    """Draw consecutive valid numbers, in this many runs of equal length."""
    run_length = count // runs
    # The range of all numbers is cut into spans. Each run gets its own span, so no runs overlap.
    span_size = TRIES_PER_ACCOUNT * run_length
    span_count = 10**9 // span_size - 1  # The last span is never drawn.
    starts = np.sort(random.choice(span_count, runs, replace=False)) * span_size
    spans = (np.arange(start, start + span_size, dtype=np.uint32) for start in starts)
    return np.concatenate([span[are_valid(span)][:run_length] for span in spans])


class Customers:
    """A bank's accounts, some of which write far more cheques than others."""

    def __init__(self, accounts: Numbers, random: np.random.Generator) -> None:
        self.accounts = random.permutation(accounts)
        self.random = random
        ranks = np.arange(1, len(accounts) + 1)
        cumulative_use = np.cumsum(ranks**-ZIPF_EXPONENT)
        self._cumulative_shares = cumulative_use / cumulative_use[-1]

    def cheques(self, count: int) -> Numbers:
        """Draw the accounts of this many cheques."""
        indexes = self._cumulative_shares.searchsorted(self.random.random(count))
        return np.asarray(self.accounts[indexes])
