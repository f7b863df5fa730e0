"""A simulated scanner, for the demo, the tests and the benchmarks."""

import numpy as np

from scans.decoder.checksum import PLACE_VALUES, are_valid
from scans.decoder.strokes import GLYPHS, LENGTH, STROKES, WIDTH, Cells
from scans.ranking.prior import Numbers
from scans.ranking.rates import Rates


def even_wear(lost: float, gained: float, wiped: float = 0) -> Rates:
    return Rates((lost,) * len(STROKES), (gained,) * len(STROKES), wiped)


TYPICAL = even_wear(0.005, 0.001)
WORN = even_wear(0.02, 0.005)
DIRTY = even_wear(0.002, 0.02)
WEAK_MIDDLE = Rates(
    lost=tuple(0.06 if stroke.name == "middle" else 0.002 for stroke in STROKES),
    gained=(0.0005,) * len(STROKES),
    wiped=0,
)
# Flags one entry in ten.
GOOD = even_wear(0.0021, 0.0008)


def random_accounts(count: int, random: np.random.Generator) -> Numbers:
    """Valid numbers, all equally likely."""
    accounts = np.empty(0, np.uint32)
    while len(accounts) < count:
        tries = random.integers(10**9, size=min(12 * count, 10**6), dtype=np.uint32)
        accounts = np.concatenate((accounts, tries[are_valid(tries)]))
    return accounts[:count]


def scan(accounts: Numbers, scanner: Rates, random: np.random.Generator) -> Cells:
    glyphs = np.frombuffer(GLYPHS, np.uint8)
    true = np.stack([glyphs[accounts // value % 10] for value in PLACE_VALUES], axis=1)
    cells = true.copy()
    for stroke, lost, gained in zip(STROKES, scanner.lost, scanner.gained, strict=True):
        chance = np.where(true & stroke.bit, lost, gained)
        cells[random.random(true.shape) < chance] ^= stroke.bit
    cells[random.random(true.shape) < scanner.wiped] = 0
    return cells


def write(cells: Cells) -> bytes:
    """The scanner's file for these cells."""
    page = np.full((len(cells), 4, WIDTH + 1), ord(" "), np.uint8)
    page[:, :, WIDTH] = ord("\n")
    for stroke in STROKES:
        marks = page[:, stroke.row, stroke.column : 3 * LENGTH : 3]
        marks[cells & stroke.bit != 0] = ord(stroke.mark)
    return page.tobytes()


def simulate(count: int, scanner: Rates = TYPICAL, seed: int = 0) -> bytes:
    random = np.random.default_rng(seed)
    return write(scan(random_accounts(count, random), scanner, random))


def accounts_in_runs(count: int, runs: int, random: np.random.Generator) -> Numbers:
    """Valid numbers that follow each other, in so many runs of one length."""
    length = count // runs
    starts = np.sort(random.choice(10**9 // (12 * length) - 1, runs, replace=False)) * 12 * length
    spans = (np.arange(start, start + 12 * length, dtype=np.uint32) for start in starts)
    return np.concatenate([span[are_valid(span)][:length] for span in spans])


class Customers:
    """A bank's accounts, some of which write far more cheques than others."""

    def __init__(self, accounts: Numbers, random: np.random.Generator) -> None:
        self.accounts, self.random = random.permutation(accounts), random
        use = np.cumsum(np.arange(1, len(accounts) + 1) ** -0.8)
        self._shares = use / use[-1]

    def cheques(self, count: int) -> Numbers:
        return np.asarray(self.accounts[self._shares.searchsorted(self.random.random(count))])
