"""Simulated bundles of cheques, for the tests and the benchmark of repeats."""

from functools import cache

import numpy as np

from scans.ranking import simulator
from scans.ranking.candidates import rank
from scans.ranking.rates import learn_rates
from scans.repeats.search import UNKNOWN, Bundle

ACCOUNTS = 50_000


@cache
def _bank():
    use = np.arange(1, ACCOUNTS + 1) ** -0.8
    return simulator.random_accounts(ACCOUNTS, np.random.default_rng(0)), use / use.sum()


def customers(count, random):
    """The accounts of so many cheques, at a bank where some customers write far more."""
    accounts, shares = _bank()
    return random.choice(accounts, count, p=shares)


def bundle_of(cells):
    rankings = rank(cells, learn_rates(cells), best=1)
    likeliest = [int(best[0].number) if best else UNKNOWN for best in rankings]
    return Bundle(np.array(likeliest, np.uint32), lambda: cells)


def scanned_bundle(accounts, scanner, random):
    return bundle_of(simulator.scan(accounts, scanner, random))
