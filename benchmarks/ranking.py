"""How often the true number comes first, on simulated scanners, beside both repair rules."""

import statistics
import time
from collections import Counter

import numpy as np

from benchmarks.measure import table
from scans.decoder import repair
from scans.decoder.checksum import are_valid
from scans.decoder.report import statuses_of
from scans.decoder.strokes import as_array, characters_of
from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank, rank_including
from scans.ranking.other_causes import with_other_causes
from scans.ranking.prior import learn_prior
from scans.ranking.rates import learn_rates
from scans.ranking.scans import NO_SCANS, Scans
from tests.accidents import ACCIDENTS, befall

BATCHES = 100
BATCH = 500


def run():
    random = np.random.default_rng(2026)
    scattered = np.unique(simulator.random_accounts(20_000, random))
    block = np.arange(410_000_000, 410_220_000, dtype=np.uint32)
    cases = [
        ("typical", simulator.TYPICAL, None),
        ("worn", simulator.WORN, None),
        ("weak middle stroke", simulator.WEAK_MIDDLE, None),
        ("dirty", simulator.DIRTY, None),
        ("typical, 20,000 random accounts", simulator.TYPICAL, scattered),
        ("typical, 20,000 consecutive accounts", simulator.TYPICAL, block[are_valid(block)]),
        ("typical, 1 % of digits wiped", simulator.even_wear(0.005, 0.001, 0.01), None),
        *(
            (f"typical, one scan in 20 {name}", accident, None)
            for name, accident in ACCIDENTS.items()
        ),
    ]
    table(
        [
            *("Scanner", "Flagged", "First", "Top three", "Sure", "Sure but wrong"),
            *("`stroke` lists it", "`missing` lists it"),
        ],
        [[name, *_measure(scanner, register, random)] for name, scanner, register in cases],
    )
    large = np.unique(simulator.random_accounts(5_000_000, random))
    table(
        ["Ranking one entry", "Median", "Slowest"],
        [
            ["no register", *_time_one(None, random)],
            [f"register of {len(large):,}", *_time_one(large, random)],
        ],
    )


def _batch(scanner, register, random):
    if register is None:
        accounts = simulator.random_accounts(BATCH, random)
    else:
        accounts = random.choice(register, BATCH)
    if callable(scanner):
        cells = befall(simulator.scan(accounts, simulator.TYPICAL, random), scanner, random)
    else:
        cells = simulator.scan(accounts, scanner, random)
    flagged = statuses_of(characters_of(cells)) != 0
    prior = None if register is None else learn_prior(register, cells)
    rates = with_other_causes(learn_rates(cells), prior, Scans.of(cells), NO_SCANS)
    return accounts[flagged], cells[flagged], rates, prior


def _measure(scanner, register, random):
    tally = Counter()
    for _ in range(BATCHES):
        accounts, cells, rates, prior = _batch(scanner, register, random)
        for account, seen, ranked in zip(accounts, cells, rank(cells, rates, prior), strict=True):
            true, numbers = f"{account:09}", [candidate.number for candidate in ranked]
            sure = ranked[0].probability >= SURE
            tally.update(
                flagged=1,
                first=int(numbers[0] == true),
                three=int(true in numbers[:3]),
                sure=int(sure),
                wrong=int(sure and numbers[0] != true),
                **{rule: int(true in repair.candidates(bytes(seen), rule)) for rule in repair.Rule},
            )

    def share(name, of="flagged", places=1):
        return f"{100 * tally[name] / tally[of]:.{places}f} %"

    return [
        f"{tally['flagged']:,}",
        *map(share, ("first", "three", "sure")),
        share("wrong", of="sure", places=2),
        *map(share, repair.Rule),
    ]


def _time_one(register, random):
    _, cells, rates, prior = _batch(simulator.WORN, register, random)
    times = []
    for seen in map(bytes, cells):
        start = time.perf_counter()
        next(rank_including(as_array(seen), [repair.candidates(seen, *repair.Rule)], rates, prior))
        times.append(1000 * (time.perf_counter() - start))
    return [f"{statistics.median(times):.1f} ms", f"{max(times):.1f} ms"]
