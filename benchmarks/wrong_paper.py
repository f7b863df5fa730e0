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
from tests.accidents import ACCIDENTS, ODDITIES, befall

BATCHES, BATCH = 100, 300
ACCOUNTS, HISTORY = 20_000, 60_000
SCANNERS = {"typical": simulator.TYPICAL, "worn": simulator.WORN, "dirty": simulator.DIRTY}


def run():
    rows = [
        _row(f"{name}, {runs} of accounts", scanner, count)
        for runs, count in (("100 runs", 100), ("one run", 1))
        for name, scanner in SCANNERS.items()
    ]
    rows.append(_row("typical, a bank's first files", simulator.TYPICAL, 100, history=0))
    rows.append(_row("typical, bundles sorted by account", simulator.TYPICAL, 1, is_sorted=True))
    for name, accident in (*ACCIDENTS.items(), *ODDITIES.items()):
        rows.append(_row(f"one scan in 20: {name}", simulator.TYPICAL, 100, accident=accident))
    table(["Scanner and bank", "Wrong papers", "Caught", "Right papers", "Asked again"], rows)


def _row(name, scanner, runs, history=HISTORY, accident=None, is_sorted=False):
    random, tally = np.random.default_rng(37), Counter()
    customers = simulator.Customers(simulator.accounts_in_runs(ACCOUNTS, runs, random), random)
    seen = customers.cheques(history)
    for _ in range(BATCHES):
        true = customers.cheques(BATCH)
        if is_sorted:
            true = np.sort(true)
        cells = simulator.scan(true, scanner, random)
        if accident:
            befall(cells, accident, random)
        tally += _key_bundle([f"{each:09}" for each in true], Lessons(cells, seen))
    return [
        name,
        f"{tally['wrong']:,}",
        f"{100 * tally['caught'] / tally['wrong']:.2f} %",
        f"{tally['right']:,}",
        f"{100 * tally['asked'] / tally['right']:.2f} %",
    ]


def _key_bundle(true, lessons):
    """Try each cheque's own paper, and those beside it in the bundle and on the pull list."""
    chances, pull_list = _rank(lessons)
    tally = Counter()
    for place, at in enumerate(pull_list):
        on_the_list = pull_list[max(0, place - 1) : place + 2]
        nearby = range(at - keyed_numbers.NEARBY, at + keyed_numbers.NEARBY + 1)
        others = {each: chances[each] for each in {*nearby, *on_the_list} & chances.keys() - {at}}
        scan = bytes(lessons.cells[at]), chances[at], lessons.rates

        tally.update(right=1, asked=_is_asked_again(true[at], *scan, others))
        for other in {at - 1, at + 1, *on_the_list} & others.keys():
            if true[other] != true[at]:
                tally.update(wrong=1, caught=_is_asked_again(true[other], *scan, others))
        chances[at] = keyed_numbers.after_keying(true[at], chances[at])
    return tally


def _is_asked_again(number, cells, chances, rates, others):
    if keyed_numbers.better_fit(number, chances, others) is not None:
        return True
    return keyed_numbers.is_very_unlikely(number, cells, chances, rates)


def _rank(lessons):
    """Each cheque's chances, and the cheques that need the paper."""
    readings = numbers_of(characters_of(lessons.cells))
    chances = {at: {f"{reading:09}": 1} for at, reading in enumerate(readings)}
    flagged = np.flatnonzero(~lessons.is_clean | lessons.worth_a_look()).tolist()
    by_rule = repair.candidates_of_each(lessons.cells[flagged], *repair.Rule)
    rankings = rank_including(lessons.cells[flagged], by_rule, lessons.rates, lessons.prior)
    pull_list = []
    for at, rule, ranked in zip(flagged, by_rule, rankings, strict=True):
        chances[at] = {each.number: each.probability for each in worth_offering(ranked, rule)}
        if lessons.is_clean[at] or max(chances[at].values(), default=0) < SURE:
            pull_list.append(at)
    return chances, pull_list
