"""How many sure numbers are wrong at scanners whose faults are not all lost or gained strokes."""

import numpy as np

from benchmarks.history import latest_of, review
from benchmarks.measure import table
from scans.decoder.checksum import PLACE_VALUES
from scans.ranking import simulator
from scans.ranking.history import NOBODY
from scans.ranking.lessons import Lessons
from scans.ranking.scans import Scans
from tests.accidents import ACCIDENTS, ODDITIES, befall

BATCHES, BATCH = 20, 300


def run():
    odd = {
        "1 % of cheques are misprinted in one digit": _work(misprinted=0.01),
        **{f"One scan in 20 {name}": _work(fault) for name, fault in ODDITIES.items()},
        **{f"One scan in 20 is {name}": _work(fault) for name, fault in ACCIDENTS.items()},
    }
    rows = {"Nothing": _work(), **odd, "All odd scanners": sum(odd.values())}
    table(
        ["Besides the usual strokes", "Sure", "Of those, wrong", "Need the paper"],
        [[name, *(f"{count:,}" for count in counts)] for name, counts in rows.items()],
    )


def _work(fault=None, misprinted=0):
    random = np.random.default_rng(2026)
    customers = simulator.Customers(simulator.accounts_in_runs(30_000, 60, random), random)
    seen, earlier, counts = customers.cheques(60_000), [], np.zeros(3, int)
    for _ in range(BATCHES):
        paper = _misprint(customers.cheques(BATCH).astype(np.int64), misprinted, random)
        cells = simulator.scan(paper, simulator.TYPICAL, random)
        if fault:
            befall(cells, fault, random)
        lessons = Lessons(cells, seen, None, latest_of(earlier))
        posted, on_paper, _ = review(lessons, lessons.prior, lessons.worth_a_look(), paper)
        earlier.append(Scans.of(cells, np.where(on_paper, paper, NOBODY)))
        is_sure = ~lessons.is_clean & ~on_paper
        counts += is_sure.sum(), (posted != paper)[is_sure].sum(), on_paper.sum()
    return counts


def _misprint(numbers, share, random):
    for at in np.flatnonzero(random.random(len(numbers)) < share):
        value = int(random.choice(PLACE_VALUES))
        digit = numbers[at] // value % 10
        numbers[at] += ((digit + random.integers(1, 10)) % 10 - digit) * value
    return numbers
