"""The search for repeats: how often it misses a second scan, and how often it warns in vain.

The numbers are those of an upload, before anybody has keyed one, and are ranked without history.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.measure import table
from scans.ranking import simulator
from scans.repeats.search import Bundle, find_repeats
from tests.bundles import customers, scanned_bundle

TRIALS = 300
ORDINARY_FILES = 1000
BRANCHES = 12
SMALLEST_FILE = 40
LARGEST_FILE = 300
RECENT_DAYS = 2
PREVIOUS_FILE = -1  # No file of the history has this key.
DESKS = {
    "A new desk": {"days": 0, "accounts": 20_000, "scanner": simulator.TYPICAL},
    "After 20 days": {"days": 20, "accounts": 20_000, "scanner": simulator.TYPICAL},
    "With a worn scanner": {"days": 20, "accounts": 20_000, "scanner": simulator.WORN},
    "With 500 accounts": {"days": 20, "accounts": 500, "scanner": simulator.TYPICAL},
}


class Desk:
    """Twelve branches, each with a file a day. The next file comes from the first branch."""

    def __init__(self, days, accounts, scanner):
        self.random = np.random.default_rng(0)
        self.accounts = accounts
        self.scanner = scanner
        self.history = {}
        for number in range(days * BRANCHES):
            day, branch = divmod(number, BRANCHES)
            self.history[number] = Bundle(
                self.cheques(), is_recent=day >= days - RECENT_DAYS, has_same_scanner=branch == 0
            )

    def cheques(self, count=None):
        count = count or self.random.integers(SMALLEST_FILE, LARGEST_FILE, endpoint=True)
        return customers(count, self.random, self.accounts)

    def repeats_found(self, previous, new):
        """Scan both files, and return the indexes in the new one that are taken for repeats."""
        previous = scanned_bundle(previous, self.scanner, self.random)
        previous = replace(previous, is_recent=True, has_same_scanner=True, is_adjacent=True)
        new = scanned_bundle(new, self.scanner, self.random)
        found = set()
        for _, pairs in find_repeats(new, self.history | {PREVIOUS_FILE: previous}):
            found.update(pairs[:, 0].tolist())
        return found


class Trial(NamedTuple):
    """What an accident leaves: the accounts in a scanner's previous file and in its new one."""

    previous: np.ndarray
    new: np.ndarray
    repeats: range | list[int]  # These indexes in the new file are second scans.


def _backwards(desk):
    bundle = desk.cheques()
    return Trial(bundle, bundle[::-1], range(len(bundle)))


def _shuffled(desk):
    bundle = desk.cheques()
    return Trial(bundle, desk.random.permutation(bundle), range(len(bundle)))


def _dropped_halfway(desk):
    bundle = desk.cheques()
    order = desk.random.permutation(len(bundle))
    half = len(bundle) // 2
    return Trial(bundle[:half], bundle[order], np.flatnonzero(order < half).tolist())


def _shuffled_in_one_file(desk):
    bundle = desk.cheques()
    twice = np.concatenate((bundle, desk.random.permutation(bundle)))
    return Trial(desk.cheques(), twice, range(len(bundle), len(twice)))


def _seven_again(desk):
    bundle = desk.cheques(7)
    return Trial(bundle, bundle, range(7))


def _ten_among_others(desk):
    previous = desk.cheques()
    new = desk.cheques()
    new_start = desk.random.integers(len(new) - 10)
    previous_start = desk.random.integers(len(previous) - 10)
    new[new_start : new_start + 10] = previous[previous_start : previous_start + 10]
    return Trial(previous, new, range(new_start, new_start + 10))


def _resumed_in_the_next_file(overlap):
    def accident(desk):
        previous = desk.cheques()
        new = np.concatenate((previous[-overlap:], desk.cheques()))
        return Trial(previous, new, range(overlap))

    return accident


def _resumed_in_one_file(overlap):
    def accident(desk):
        bundle = desk.cheques()
        jam = desk.random.integers(overlap, len(bundle))
        resumed = np.concatenate((bundle[:jam], bundle[jam - overlap :]))
        return Trial(desk.cheques(), resumed, range(jam, jam + overlap))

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
    labels = [*ACCIDENTS, "False warnings in ordinary files"]
    rows = list(zip(labels, *columns, strict=True))
    table(["Caught (other cheques taken in)", *DESKS], rows)


def _measure(settings):
    """Return the table's column for one kind of desk."""
    desk = Desk(**settings)
    caught = [_caught(desk, accident) for accident in ACCIDENTS.values()]
    return [*caught, _false_warnings(desk)]


def _caught(desk, accident):
    """Return how often the accident is noticed, and how many other cheques pass for repeats."""
    caught = taken_in = 0
    for _ in range(TRIALS):
        trial = accident(desk)
        found = desk.repeats_found(trial.previous, trial.new)
        if found.intersection(trial.repeats):
            caught += 1
        # One customer's cheques cannot be told apart, so accounts are compared and not indexes.
        accounts_found = set(trial.new[list(found)])
        accounts_repeated = set(trial.new[list(trial.repeats)])
        taken_in += len(accounts_found - accounts_repeated)
    return f"{100 * caught / TRIALS:.1f} % ({taken_in})"


def _false_warnings(desk):
    warnings = 0
    for _ in range(ORDINARY_FILES):
        if desk.repeats_found(desk.cheques(), desk.cheques()):
            warnings += 1
    return f"{warnings} of {ORDINARY_FILES:,}"
