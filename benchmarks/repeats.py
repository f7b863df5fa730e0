"""The search for repeats: how often it misses a second scan, and how often it warns in vain.

The numbers are those of an upload, before anybody has keyed one, and are ranked without history.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from benchmarks.measure import table
from scans.ranking import simulator
from scans.repeats.search import Bundle, find_repeats
from tests.bundles import customers, scanned_bundle

TRIALS = 300
ORDINARY_FILES = 1000
BRANCHES = 12
SIZES = (40, 300)
DESKS = {
    "A new desk": {"days": 0, "accounts": 20_000, "scanner": simulator.TYPICAL},
    "After 20 days": {"days": 20, "accounts": 20_000, "scanner": simulator.TYPICAL},
    "With a worn scanner": {"days": 20, "accounts": 20_000, "scanner": simulator.WORN},
    "With 500 accounts": {"days": 20, "accounts": 500, "scanner": simulator.TYPICAL},
}


class Desk:
    """Twelve branches, each with a file a day. The next file is of the first branch."""

    def __init__(self, days, accounts, scanner):
        self.random, self.accounts, self.scanner = np.random.default_rng(0), accounts, scanner
        self.history = {
            number: Bundle(
                self.cheques(),
                is_recent=number // BRANCHES >= days - 2,
                has_same_scanner=number % BRANCHES == 0,
            )
            for number in range(days * BRANCHES)
        }

    def cheques(self, count=None):
        count = count or self.random.integers(*SIZES, endpoint=True)
        return customers(count, self.random, self.accounts)

    def pairs_found(self, before, new):
        """With the scanner's file `before`, and with any other."""
        before, new = (scanned_bundle(each, self.scanner, self.random) for each in (before, new))
        before = replace(before, is_recent=True, has_same_scanner=True, is_adjacent=True)
        found = [pairs[:, 0] for _, pairs in find_repeats(new, self.history | {-1: before})]
        return set(np.concatenate(found).tolist()) if found else set()


# Each accident gives the scanner's file before, the new file, and the new file's repeats.


def _backwards(desk):
    bundle = desk.cheques()
    return bundle, bundle[::-1], range(len(bundle))


def _shuffled(desk):
    bundle = desk.cheques()
    return bundle, desk.random.permutation(bundle), range(len(bundle))


def _dropped_halfway(desk):
    bundle = desk.cheques()
    order, half = desk.random.permutation(len(bundle)), len(bundle) // 2
    return bundle[:half], bundle[order], np.flatnonzero(order < half).tolist()


def _shuffled_in_one_file(desk):
    bundle = desk.cheques()
    twice = np.concatenate((bundle, desk.random.permutation(bundle)))
    return desk.cheques(), twice, range(len(bundle), len(twice))


def _seven_again(desk):
    bundle = desk.cheques(7)
    return bundle, bundle, range(7)


def _ten_among_others(desk):
    before, new = desk.cheques(), desk.cheques()
    here, there = (desk.random.integers(len(each) - 10) for each in (new, before))
    new[here : here + 10] = before[there : there + 10]
    return before, new, range(here, here + 10)


def _resumed_in_the_next_file(overlap):
    def accident(desk):
        before = desk.cheques()
        return before, np.concatenate((before[-overlap:], desk.cheques())), range(overlap)

    return accident


def _resumed_in_one_file(overlap):
    def accident(desk):
        bundle = desk.cheques()
        jam = desk.random.integers(overlap, len(bundle))
        resumed = np.concatenate((bundle[:jam], bundle[jam - overlap :]))
        return desk.cheques(), resumed, range(jam, jam + overlap)

    return accident


ACCIDENTS = {
    "Fed backwards": _backwards,
    "Shuffled": _shuffled,
    "Shuffled after half was scanned": _dropped_halfway,
    "Shuffled, in the same file": _shuffled_in_one_file,
    "A bundle of seven": _seven_again,
    "Ten in a row, among others": _ten_among_others,
    "Three, in the next file": _resumed_in_the_next_file(3),
    "Three, in the same file": _resumed_in_one_file(3),
    "Two, in the next file": _resumed_in_the_next_file(2),
    "Two, in the same file": _resumed_in_one_file(2),
}


def run():
    with ProcessPoolExecutor() as pool:
        columns = list(pool.map(_measure, DESKS.values()))
    rows = list(zip([*ACCIDENTS, "False warnings in ordinary files"], *columns, strict=True))
    table(["Caught (other cheques taken in)", *DESKS], rows)


def _measure(settings):
    desk = Desk(**settings)
    return [*(_caught(desk, each) for each in ACCIDENTS.values()), _false_warnings(desk)]


def _caught(desk, accident):
    caught = taken_in = 0
    for _ in range(TRIALS):
        before, new, repeats = accident(desk)
        found = desk.pairs_found(before, new)
        caught += not found.isdisjoint(repeats)
        # One customer's cheques cannot be told apart, so only their number matters.
        taken_in += len(set(new[list(found)]) - set(new[list(repeats)]))
    return f"{100 * caught / TRIALS:.1f} % ({taken_in})"


def _false_warnings(desk):
    files = range(ORDINARY_FILES)
    warnings = sum(bool(desk.pairs_found(desk.cheques(), desk.cheques())) for _ in files)
    return f"{warnings} of {ORDINARY_FILES:,}"
