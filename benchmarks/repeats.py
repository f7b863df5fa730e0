"""The search for repeats: how often it misses a second scan, and how often it warns in vain."""

import numpy as np

from benchmarks.measure import table
from scans.ranking import simulator
from scans.repeats.search import find_repeats
from tests.accidents import ACCIDENTS, ODDITIES, befall
from tests.bundles import bundle_of, customers, scanned_bundle

TRIALS = 300
SIZE = 300
SCANNERS = {"typical": simulator.TYPICAL, "worn": simulator.WORN, "dirty": simulator.DIRTY}


def run():
    rows = []
    for length, gap in (10, False), (10, True), (40, True), (SIZE, True):
        for name, scanner in SCANNERS.items():
            results = np.array([_rescan(length, gap, scanner, seed) for seed in range(TRIALS)])
            missed, left_out, wrongly_in, repeated = results.sum(axis=0)
            label = f"{length}, one cheque missing" if gap else f"{length}"
            shares = (f"{100 * count / repeated:.2f} %" for count in (left_out, wrongly_in))
            rows.append([label, name, f"{missed} of {TRIALS}", *shares])
    table(["Run", "Scanner", "Runs missed", "Repeats left out", "Others taken in"], rows)

    rows = []
    for name, accident in (ACCIDENTS | ODDITIES).items():
        results = np.array(
            [_rescan(100, False, simulator.TYPICAL, seed, accident) for seed in range(TRIALS)]
        )
        missed, left_out, wrongly_in, repeated = results.sum(axis=0)
        rows.append([name, f"{missed} of {TRIALS}", f"{left_out} of {repeated}", f"{wrongly_in}"])
    table(["One scan in twenty", "Runs missed", "Left for a person", "Others taken in"], rows)

    rows = [
        [label, *(f"{_false_alarms(draw, each)} of {TRIALS}" for each in SCANNERS.values())]
        for label, draw in NO_REPEATS.items()
    ]
    table(["Warnings with no repeat", *SCANNERS], rows)


def _rescan(length, gap, scanner, seed, accident=None):
    """The new bundle holds a stretch of the earlier one, among other cheques."""
    random = np.random.default_rng(seed)
    earlier, new = customers(2 * SIZE, random).reshape(2, SIZE)
    there = np.arange(length) + random.integers(SIZE - length + 1)
    if gap:
        there = np.delete(there, random.integers(1, length - 1))
    here = np.arange(len(there)) + random.integers(SIZE - len(there) + 1)
    new[here] = earlier[there]
    scans = [simulator.scan(accounts, scanner, random) for accounts in (new, earlier)]
    bundles = (bundle_of(befall(cells, accident, random) if accident else cells) for cells in scans)
    runs = [pairs for _, pairs in find_repeats(next(bundles), {1: next(bundles)})]
    found = set(np.concatenate(runs)[:, 0].tolist()) if runs else set()
    true = set(here.tolist())
    return not runs, len(true - found) if runs else 0, len(found - true), len(true)


def _in_another_order(random):
    accounts = customers(SIZE, random)
    return accounts, random.permutation(accounts)


def _twenty_customers(random):
    return random.choice(simulator.random_accounts(20, random), (2, SIZE))


def _one_customer(random):
    accounts = customers(2 * SIZE, random).reshape(2, SIZE)
    accounts[:, 50:250] = accounts[0, 0]
    return accounts


def _in_blocks(random):
    accounts = simulator.random_accounts(SIZE // 10, random)
    return [random.permutation(accounts).repeat(10) for _ in range(2)]


NO_REPEATS = {
    "The same cheques, shuffled": _in_another_order,
    "Twenty customers, in any order": _twenty_customers,
    "200 cheques of one customer in both": _one_customer,
    "Thirty customers with ten each, in another order": _in_blocks,
}


def _false_alarms(draw, scanner):
    alarms = 0
    for seed in range(TRIALS):
        random = np.random.default_rng(seed)
        new, earlier = (scanned_bundle(accounts, scanner, random) for accounts in draw(random))
        alarms += any(True for _ in find_repeats(new, {1: earlier}))
    return alarms
