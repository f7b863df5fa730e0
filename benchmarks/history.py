"""Wrong numbers and trips to the paper over a month's work, with history and without."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.measure import table
from scans.decoder.checksum import numbers_of
from scans.decoder.strokes import characters_of
from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank
from scans.ranking.history import NO_NUMBER
from scans.ranking.lessons import NO_HISTORY, Lessons
from scans.ranking.scans import EARLIER_BATCHES, NO_SCANS, Scans

SCANNERS = [simulator.TYPICAL] * 9 + [simulator.WORN, simulator.WEAK_MIDDLE, simulator.DIRTY]
BATCHES_A_DAY = 24
BATCH_SIZE = 300
ACCOUNTS = 50_000
DAYS_BEFORE = 20
DAYS_SCORED = 5
SPOT_CHECK_SHARE = 1 / 50
KEYS_FOR_A_CHEQUE = 10
KEYS_TO_ACCEPT = 2
BANKS = {
    "random": lambda random: simulator.random_accounts(ACCOUNTS, random),
    "runs by branch": lambda random: simulator.accounts_in_runs(ACCOUNTS, 100, random),
    "one consecutive run": lambda random: simulator.accounts_in_runs(ACCOUNTS, 1, random),
}
HEADING = [
    "Accounts",
    "Without history: wrong / paper",
    "With: wrong in 100,000",
    "expected",
    "Paper in 1,000",
    "Clean ones flagged in 1,000",
    "Of the misread clean ones, caught",
]


class Reviewed(NamedTuple):
    posted: np.ndarray  # These numbers go to the bank.
    needs_paper: np.ndarray
    expected_wrong: float  # By the ranking's own chances, so many sure numbers are wrong.


def run():
    month_rows, other_rows = [], []
    for seed, (name, draw_accounts) in enumerate(BANKS.items()):
        random = np.random.default_rng(seed)
        customers = simulator.Customers(draw_accounts(random), random)
        month = _work(customers.cheques, random, DAYS_BEFORE, DAYS_SCORED)
        month_rows.append([name, *_figures(month)])
        first_days = Counter()
        for _ in range(DAYS_SCORED):
            first_days += _work(customers.cheques, random, days_before=0, days_scored=1)
        other_rows.append([f"{name}, first days", *_figures(first_days)])

    def draw_strangers(count):
        return simulator.random_accounts(count, random)

    month = _work(draw_strangers, random, DAYS_BEFORE, DAYS_SCORED)
    other_rows.append(["no account recurs", *_figures(month)])
    table(HEADING, month_rows + other_rows)
    table(["A typical file of 500", "Flagged", "Keyed", "Keys"], [_keys_row(0), _keys_row(60_000)])


def _keys_row(earlier_cheques):
    """Return what a file takes to review after so many cheques, as the median of twenty files."""
    files = [_count_keys(earlier_cheques, seed) for seed in range(20)]
    medians = [f"{median:.0f}" for median in np.median(files, axis=0)]
    return [f"after {earlier_cheques:,} cheques", *medians]


def _count_keys(earlier_cheques, seed):
    """Return how many of a file's cheques are flagged and keyed, and how many keys that takes."""
    random = np.random.default_rng(seed)
    customers = simulator.Customers(BANKS["runs by branch"](random), random)
    true_numbers = customers.cheques(500)
    cells = simulator.scan(true_numbers, simulator.TYPICAL, random)
    lessons = Lessons(cells, customers.cheques(earlier_cheques))
    worth_a_look = lessons.worth_a_look()
    from_paper = review(lessons, lessons.prior, worth_a_look, true_numbers).needs_paper.sum()
    flagged = (~lessons.is_clean | worth_a_look).sum()
    spot_checks = random.binomial(flagged - from_paper, SPOT_CHECK_SHARE)
    keyed = from_paper + spot_checks
    return flagged, keyed, KEYS_FOR_A_CHEQUE * keyed + KEYS_TO_ACCEPT


def _work(draw_cheques, random, days_before, days_scored):
    """Review some days' batches on a new desk, and return a tally of the scored days."""
    seen = [NO_HISTORY]
    scans_by_scanner = [[] for _ in SCANNERS]
    tally = Counter()
    for batch in range((days_before + days_scored) * BATCHES_A_DAY):
        scanner = batch % len(SCANNERS)
        true_numbers = draw_cheques(BATCH_SIZE)
        cells = simulator.scan(true_numbers, SCANNERS[scanner], random)
        earlier = scans_by_scanner[scanner]
        lessons = Lessons(cells, np.concatenate(seen), None, latest_of(earlier))
        worth_a_look = lessons.worth_a_look()
        reviewed = review(lessons, lessons.prior, worth_a_look, true_numbers)
        seen.append(reviewed.posted[reviewed.needs_paper | lessons.is_clean].astype(np.uint32))
        earlier.append(Scans.of(cells, np.where(reviewed.needs_paper, reviewed.posted, NO_NUMBER)))
        if batch >= days_before * BATCHES_A_DAY:
            tally.update(_score(lessons, worth_a_look, reviewed, true_numbers))
    return tally


def _score(lessons, worth_a_look, reviewed, true_numbers):
    """Return one batch's counts. Those called "plain" are of a review without history."""
    readings = numbers_of(characters_of(lessons.cells))
    is_misread = lessons.is_clean & (readings != true_numbers)
    expected_misread = lessons.chances_of_misreading[~worth_a_look[lessons.is_clean]].sum()
    plain = review(lessons, None, np.zeros(BATCH_SIZE, bool), true_numbers)
    return {
        "cheques": BATCH_SIZE,
        "wrong": int((reviewed.posted != true_numbers).sum()),
        "expected": reviewed.expected_wrong + expected_misread,
        "paper": int(reviewed.needs_paper.sum()),
        "flagged": int(worth_a_look.sum()),
        "misread": int(is_misread.sum()),
        "caught": int((is_misread & worth_a_look).sum()),
        "plain_wrong": int((plain.posted != true_numbers).sum()),
        "plain_paper": int(plain.needs_paper.sum()),
    }


def latest_of(batches):
    """Join the scans of a scanner's latest batches."""
    latest = [NO_SCANS, *batches[-EARLIER_BATCHES:]]
    cells = np.concatenate([scans.cells for scans in latest])
    keyed = np.concatenate([scans.keyed for scans in latest])
    return Scans(cells, keyed)


def review(lessons, prior, worth_a_look, true_numbers):
    """Accept the sure numbers, and read the other flagged cheques from the paper."""
    numbers = numbers_of(characters_of(lessons.cells))
    needs_paper = worth_a_look.copy()
    expected_wrong = 0
    unclean = np.flatnonzero(~lessons.is_clean)
    rankings = rank(lessons.cells[unclean], lessons.rates, prior)
    for index, ranked in zip(unclean, rankings, strict=True):
        if ranked and ranked[0].probability >= SURE:
            numbers[index] = int(ranked[0].number)
            expected_wrong += 1 - ranked[0].probability
        else:
            needs_paper[index] = True
    return Reviewed(np.where(needs_paper, true_numbers, numbers), needs_paper, expected_wrong)


def _figures(tally):
    def per(name, cheques, places=0):
        return f"{cheques * tally[name] / tally['cheques']:.{places}f}"

    return [
        f"{per('plain_wrong', 100_000)} / {per('plain_paper', 1000)}",
        per("wrong", 100_000),
        per("expected", 100_000),
        per("paper", 1000),
        per("flagged", 1000, places=1),
        f"{tally['caught']} of {tally['misread']}",
    ]
