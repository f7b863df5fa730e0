"""How many sure numbers are wrong at scanners whose faults are not all lost or gained strokes."""

import numpy as np

from benchmarks.history import latest_of, review
from benchmarks.measure import table
from scans.decoder.checksum import PLACE_VALUES
from scans.ranking import simulator
from scans.ranking.history import NO_NUMBER
from scans.ranking.lessons import Lessons
from scans.ranking.scans import Scans
from tests.accidents import ACCIDENTS, ODDITIES, apply_accident

BATCHES = 20
BATCH_SIZE = 300


def run():
    odd = {"1 % of cheques are misprinted in one digit": _work(misprinted_share=0.01)}
    for name, fault in ODDITIES.items():
        odd[f"One scan in 20 {name}"] = _work(fault)
    for name, fault in ACCIDENTS.items():
        odd[f"One scan in 20 is {name}"] = _work(fault)
    cases = {"Nothing": _work(), **odd, "All odd scanners": sum(odd.values())}
    table(
        ["Besides the usual strokes", "Sure", "Of those, wrong", "Need the paper"],
        [
            [name, f"{sure:,}", f"{wrong:,}", f"{need_paper:,}"]
            for name, (sure, wrong, need_paper) in cases.items()
        ],
    )


def _work(fault=None, misprinted_share=0):
    """Return how many cheques are sure, how many of those are wrong, and how many need paper."""
    random = np.random.default_rng(2026)
    customers = simulator.Customers(simulator.accounts_in_runs(30_000, 60, random), random)
    seen = customers.cheques(60_000)
    earlier = []
    sure = wrong = need_paper = 0
    for _ in range(BATCHES):
        accounts = customers.cheques(BATCH_SIZE).astype(np.int64)
        paper = _misprint(accounts, misprinted_share, random)
        cells = simulator.scan(paper, simulator.TYPICAL, random)
        if fault:
            apply_accident(cells, fault, random)
        lessons = Lessons(cells, seen, None, latest_of(earlier))
        reviewed = review(lessons, lessons.prior, lessons.worth_a_look(), paper)
        earlier.append(Scans.of(cells, np.where(reviewed.needs_paper, paper, NO_NUMBER)))
        is_sure = ~lessons.is_clean & ~reviewed.needs_paper
        sure += is_sure.sum()
        wrong += (reviewed.posted != paper)[is_sure].sum()
        need_paper += reviewed.needs_paper.sum()
    return np.array([sure, wrong, need_paper])


def _misprint(numbers, share, random):
    """Change one digit in this share of the numbers."""
    for index in np.flatnonzero(random.random(len(numbers)) < share):
        place_value = int(random.choice(PLACE_VALUES))
        digit = numbers[index] // place_value % 10
        wrong_digit = (digit + random.integers(1, 10)) % 10
        numbers[index] += (wrong_digit - digit) * place_value
    return numbers
