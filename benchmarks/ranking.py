"""How often the true number comes first, on simulated scanners, beside both repair rules."""

import statistics
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.measure import table
from scans.decoder import repair
from scans.decoder.checksum import are_valid
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import as_array, characters_of
from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank, rank_including
from scans.ranking.other_causes import with_other_causes
from scans.ranking.prior import learn_prior
from scans.ranking.rates import Rates, learn_rates
from scans.ranking.scans import NO_SCANS, Scans
from tests.accidents import ACCIDENTS, apply_accident

BATCHES = 100
BATCH_SIZE = 500
HEADING = [
    "Scanner",
    "Flagged",
    "First",
    "Top three",
    "Sure",
    "Sure but wrong",
    "`stroke` lists it",
    "`missing` lists it",
]


class Case(NamedTuple):
    scanner: Rates
    register: np.ndarray | None = None
    accident: Callable | None = None


def run():
    random = np.random.default_rng(2026)
    scattered = np.unique(simulator.random_accounts(20_000, random))
    block = np.arange(410_000_000, 410_220_000, dtype=np.uint32)
    consecutive = block[are_valid(block)]
    cases = {
        "typical": Case(simulator.TYPICAL),
        "worn": Case(simulator.WORN),
        "weak middle stroke": Case(simulator.WEAK_MIDDLE),
        "dirty": Case(simulator.DIRTY),
        "typical, 20,000 random accounts": Case(simulator.TYPICAL, register=scattered),
        "typical, 20,000 consecutive accounts": Case(simulator.TYPICAL, register=consecutive),
        "typical, 1 % of digits wiped": Case(simulator.even_wear(0.005, 0.001, wiped=0.01)),
    }
    for name, accident in ACCIDENTS.items():
        cases[f"typical, one scan in 20 {name}"] = Case(simulator.TYPICAL, accident=accident)
    table(HEADING, [[name, *_measure(case, random)] for name, case in cases.items()])

    large = np.unique(simulator.random_accounts(5_000_000, random))
    table(
        ["Ranking one entry", "Median", "Slowest"],
        [
            ["no register", *_time_one(None, random)],
            [f"register of {len(large):,}", *_time_one(large, random)],
        ],
    )


def _flagged_in_a_batch(case, random):
    """Scan a batch. Return its flagged cheques' accounts and cells, its rates and its prior."""
    if case.register is None:
        accounts = simulator.random_accounts(BATCH_SIZE, random)
    else:
        accounts = random.choice(case.register, BATCH_SIZE)
    cells = simulator.scan(accounts, case.scanner, random)
    if case.accident:
        apply_accident(cells, case.accident, random)
    is_flagged = statuses_of(characters_of(cells)) != Status.OK
    prior = None if case.register is None else learn_prior(case.register, cells)
    rates = with_other_causes(learn_rates(cells), prior, Scans.of(cells), NO_SCANS)
    return accounts[is_flagged], cells[is_flagged], rates, prior


def _measure(case, random):
    tally = Counter()
    for _ in range(BATCHES):
        accounts, cells, rates, prior = _flagged_in_a_batch(case, random)
        for account, scan, ranked in zip(accounts, cells, rank(cells, rates, prior), strict=True):
            tally.update(_labels_for(f"{account:09}", bytes(scan), ranked))

    def share(name, of="flagged", places=1):
        return f"{100 * tally[name] / tally[of]:.{places}f} %"

    return [
        f"{tally['flagged']:,}",
        share("first"),
        share("top three"),
        share("sure"),
        share("wrong", of="sure", places=2),
        *map(share, repair.Rule),
    ]


def _labels_for(true_number, scan, ranked):
    """Yield the name of each figure that this flagged cheque counts towards."""
    yield "flagged"
    numbers = [candidate.number for candidate in ranked]
    if numbers[0] == true_number:
        yield "first"
    if true_number in numbers[:3]:
        yield "top three"
    if ranked[0].probability >= SURE:
        yield "sure"
        if numbers[0] != true_number:
            yield "wrong"
    for rule in repair.Rule:
        if true_number in repair.candidates(scan, rule):
            yield rule


def _time_one(register, random):
    """Return the median and the longest time that it takes to rank a single cheque."""
    _accounts, cells, rates, prior = _flagged_in_a_batch(Case(simulator.WORN, register), random)
    times = []
    for scan in map(bytes, cells):
        start = time.perf_counter()
        by_rule = repair.candidates(scan, *repair.Rule)
        next(rank_including(as_array(scan), [by_rule], rates, prior))
        times.append(1000 * (time.perf_counter() - start))
    return [f"{statistics.median(times):.1f} ms", f"{max(times):.1f} ms"]
