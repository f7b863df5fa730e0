"""Wrong numbers and trips to the paper over a month's work, with history and without."""

from collections import Counter

import numpy as np

from benchmarks.measure import table
from scans.decoder.checksum import numbers_of
from scans.decoder.strokes import characters_of
from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank
from scans.ranking.history import NOBODY
from scans.ranking.lessons import NO_HISTORY, Lessons
from scans.ranking.scans import EARLIER_BATCHES, NO_SCANS, Scans

SCANNERS = [*[simulator.TYPICAL] * 9, simulator.WORN, simulator.WEAK_MIDDLE, simulator.DIRTY]
BATCHES_A_DAY, BATCH = 24, 300
ACCOUNTS = 50_000
DAYS_BEFORE, DAYS_SCORED = 20, 5
BANKS = {
    "random": lambda random: simulator.random_accounts(ACCOUNTS, random),
    "runs by branch": lambda random: simulator.accounts_in_runs(ACCOUNTS, 100, random),
    "one consecutive run": lambda random: simulator.accounts_in_runs(ACCOUNTS, 1, random),
}
HEADING = [
    *("Without history: wrong / paper", "With: wrong in 100,000", "expected"),
    *("Paper in 1,000", "Clean ones flagged in 1,000", "Of the misread clean ones, caught"),
]


def run():
    later, first_days = [], []
    for seed, (name, accounts) in enumerate(BANKS.items()):
        random = np.random.default_rng(seed)
        customers = simulator.Customers(accounts(random), random)
        later.append([name, *_month(customers.cheques, random, DAYS_BEFORE, DAYS_SCORED)])
        tally = sum((_work(customers.cheques, random, 0, 1) for _ in range(DAYS_SCORED)), Counter())
        first_days.append([f"{name}, first days", *_figures(tally)])

    def strangers(count):
        return simulator.random_accounts(count, random)

    first_days.append(["no account recurs", *_month(strangers, random, DAYS_BEFORE, DAYS_SCORED)])
    table(["Accounts", *HEADING], later + first_days)
    table(["A typical file of 500", "Flagged", "Keyed", "Keys"], [_keys(0), _keys(60_000)])


def _keys(earlier):
    """The median of twenty. A keyed cheque or a spot check takes ten keys, and accepting two."""
    files = []
    for random in map(np.random.default_rng, range(20)):
        customers = simulator.Customers(BANKS["runs by branch"](random), random)
        true = customers.cheques(500)
        lessons = Lessons(
            simulator.scan(true, simulator.TYPICAL, random), customers.cheques(earlier)
        )
        keyed = review(lessons, lessons.prior, worth_a_look := lessons.worth_a_look(), true)[
            1
        ].sum()
        flagged = (~lessons.is_clean | worth_a_look).sum()
        keyed += random.binomial(flagged - keyed, 1 / 50)
        files.append((flagged, keyed, 10 * keyed + 2))
    return [f"after {earlier:,} cheques", *(f"{each:.0f}" for each in np.median(files, axis=0))]


def _month(*arguments):
    return _figures(_work(*arguments))


def _work(cheques, random, days_before, days_scored):
    """Sure numbers are accepted, and the rest are read from the paper."""
    seen, tally, past = [NO_HISTORY], Counter(), [[] for _ in SCANNERS]
    for batch in range((days_before + days_scored) * BATCHES_A_DAY):
        true = cheques(BATCH)
        cells = simulator.scan(true, SCANNERS[batch % len(SCANNERS)], random)
        earlier = past[batch % len(SCANNERS)]
        lessons = Lessons(cells, np.concatenate(seen), None, latest_of(earlier))
        worth_a_look = lessons.worth_a_look()
        posted, on_paper, expected = review(lessons, lessons.prior, worth_a_look, true)
        seen.append(posted[on_paper | lessons.is_clean].astype(np.uint32))
        earlier.append(Scans.of(cells, np.where(on_paper, posted, NOBODY)))
        if batch < days_before * BATCHES_A_DAY:
            continue
        misread = lessons.is_clean & (numbers_of(characters_of(cells)) != true)
        plain, plain_paper, _ = review(lessons, None, np.zeros(BATCH, bool), true)
        tally.update(
            cheques=BATCH,
            wrong=int((posted != true).sum()),
            expected=expected
            + lessons.chances_of_misreading[~worth_a_look[lessons.is_clean]].sum(),
            paper=int(on_paper.sum()),
            flagged=int(worth_a_look.sum()),
            misread=int(misread.sum()),
            caught=int((misread & worth_a_look).sum()),
            plain_wrong=int((plain != true).sum()),
            plain_paper=int(plain_paper.sum()),
        )
    return tally


def latest_of(batches):
    latest = [NO_SCANS, *batches[-EARLIER_BATCHES:]]
    return Scans(*map(np.concatenate, zip(*latest, strict=True)))


def review(lessons, prior, worth_a_look, true):
    posted, on_paper, expected = numbers_of(characters_of(lessons.cells)), worth_a_look.copy(), 0
    unclean = np.flatnonzero(~lessons.is_clean)
    for at, ranked in zip(unclean, rank(lessons.cells[unclean], lessons.rates, prior), strict=True):
        if ranked and ranked[0].probability >= SURE:
            posted[at] = int(ranked[0].number)
            expected += 1 - ranked[0].probability
        else:
            on_paper[at] = True
    return np.where(on_paper, true, posted), on_paper, expected


def _figures(tally):
    def per(name, cheques, places=0):
        return f"{cheques * tally[name] / tally['cheques']:.{places}f}"

    return [
        f"{per('plain_wrong', 100_000)} / {per('plain_paper', 1000)}",
        *(per("wrong", 100_000), per("expected", 100_000)),
        *(per("paper", 1000), per("flagged", 1000, 1)),
        f"{tally['caught']} of {tally['misread']}",
    ]
