"""Simulated bundles of cheques, for the tests and the benchmark of repeats."""

from functools import cache

import numpy as np

from scans.ranking import simulator
from scans.ranking.candidates import rank
from scans.ranking.rates import learn_rates
from scans.repeats.search import UNKNOWN, Bundle

ACCOUNTS = 20_000


@cache
def _bank(size):
    """Return a bank's accounts, and each one's share of the cheques."""
    numbers = simulator.random_accounts(size, np.random.default_rng(0))
    weights = np.arange(1, size + 1) ** -0.8
    return numbers, weights / weights.sum()


def customers(count, random, accounts=ACCOUNTS):
    """Draw the accounts of so many cheques, at a bank where some customers write far more."""
    numbers, shares = _bank(accounts)
    return random.choice(numbers, count, p=shares)


def bundle_of(cells, **marks):
    """Return these scans as the search for repeats sees them, each as its likeliest number."""
    rankings = rank(cells, learn_rates(cells), best=1)
    likeliest = [int(best[0].number) if best else UNKNOWN for best in rankings]
    return Bundle(np.array(likeliest, np.uint32), **marks)


def scanned_bundle(accounts, scanner, random, **marks):
    return bundle_of(simulator.scan(np.asarray(accounts), scanner, random), **marks)
