"""How often Review asks again for a number from the wrong paper, and for one from the right one."""

from collections import Counter

import numpy as np

from benchmarks.measure import table
from scans.decoder import repair
from scans.decoder.checksum import numbers_of
from scans.decoder.strokes import characters_of
from scans.ranking import keyed_numbers, simulator
from scans.ranking.candidates import SURE, rank_including, worth_offering
from scans.ranking.lessons import Lessons
from tests.accidents import ACCIDENTS, ODDITIES, apply_accident

BATCHES = 100
BATCH_SIZE = 300
ACCOUNTS = 20_000
HISTORY = 60_000
SCANNERS = {"typical": simulator.TYPICAL, "worn": simulator.WORN, "dirty": simulator.DIRTY}


def run():
    rows = []
    for runs_in_words, runs in ("100 runs", 100), ("one run", 1):
        for name, scanner in SCANNERS.items():
            rows.append(_row(f"{name}, {runs_in_words} of accounts", scanner, runs))
    typical = simulator.TYPICAL
    rows.append(_row("typical, a bank's first files", typical, runs=100, history=0))
    rows.append(_row("typical, bundles sorted by account", typical, runs=1, is_sorted=True))
    for name, accident in (ACCIDENTS | ODDITIES).items():
        rows.append(_row(f"one scan in 20: {name}", typical, runs=100, accident=accident))
    table(["Scanner and bank", "Wrong papers", "Caught", "Right papers", "Asked again"], rows)


def _row(name, scanner, runs, history=HISTORY, accident=None, is_sorted=False):
    random = np.random.default_rng(37)
    customers = simulator.Customers(simulator.accounts_in_runs(ACCOUNTS, runs, random), random)
    seen = customers.cheques(history)
    tally = Counter()
    for _ in range(BATCHES):
        accounts = customers.cheques(BATCH_SIZE)
        if is_sorted:
            accounts = np.sort(accounts)
        cells = simulator.scan(accounts, scanner, random)
        if accident:
            apply_accident(cells, accident, random)
        tally += _key_bundle([f"{account:09}" for account in accounts], Lessons(cells, seen))
    return [
        name,
        f"{tally['wrong']:,}",
        f"{100 * tally['caught'] / tally['wrong']:.2f} %",
        f"{tally['right']:,}",
        f"{100 * tally['asked'] / tally['right']:.2f} %",
    ]


def _key_bundle(true_numbers, lessons):
    """Try each cheque's own paper, and those beside it in the bundle and on the pull list."""
    chances, pull_list = _rank(lessons)
    tally = Counter()
    for place, index in enumerate(pull_list):
        beside_on_the_list = pull_list[max(0, place - 1) : place + 2]
        nearby = range(index - keyed_numbers.NEARBY, index + keyed_numbers.NEARBY + 1)
        other_indexes = {*nearby, *beside_on_the_list} & (chances.keys() - {index})
        others = {other: chances[other] for other in other_indexes}
        cells = bytes(lessons.cells[index])
        own_number = true_numbers[index]

        tally["right"] += 1
        if _is_asked_again(own_number, cells, chances[index], lessons.rates, others):
            tally["asked"] += 1
        for other in {index - 1, index + 1, *beside_on_the_list} & others.keys():
            wrong_number = true_numbers[other]
            if wrong_number == own_number:
                continue
            tally["wrong"] += 1
            if _is_asked_again(wrong_number, cells, chances[index], lessons.rates, others):
                tally["caught"] += 1
        chances[index] = keyed_numbers.after_keying(own_number, chances[index])
    return tally


def _is_asked_again(number, cells, chances, rates, others):
    if keyed_numbers.better_fit(number, chances, others) is not None:
        return True
    return keyed_numbers.is_very_unlikely(number, cells, chances, rates)


def _rank(lessons):
    """Return the chance of each number for each cheque, and the cheques that need the paper."""
    readings = numbers_of(characters_of(lessons.cells))
    chances = {index: {f"{reading:09}": 1} for index, reading in enumerate(readings)}
    flagged = np.flatnonzero(~lessons.is_clean | lessons.worth_a_look()).tolist()
    by_rule = repair.candidates_of_each(lessons.cells[flagged], *repair.Rule)
    rankings = rank_including(lessons.cells[flagged], by_rule, lessons.rates, lessons.prior)
    pull_list = []
    for index, repairs, ranked in zip(flagged, by_rule, rankings, strict=True):
        offered = worth_offering(ranked, repairs)
        chances[index] = {candidate.number: candidate.probability for candidate in offered}
        if lessons.is_clean[index] or max(chances[index].values(), default=0) < SURE:
            pull_list.append(index)
    return chances, pull_list
