"""Ranking with what has been seen, and what must never be sure."""

from dataclasses import replace

import numpy as np
import pytest

from scans.decoder.checksum import PLACE_VALUES, are_valid
from scans.decoder.strokes import as_array, cells_of
from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank
from scans.ranking.history import History
from scans.ranking.lessons import Lessons
from scans.ranking.prior import Prior
from scans.ranking.rates import Rates, completions
from tests.accidents import ACCIDENTS, befall
from tests.drawing import AMBIGUOUS, damaged


def numbers(*each):
    return np.array(each, np.uint32)


def batch(*first, among=None):
    random = np.random.default_rng(0)
    among = simulator.random_accounts(100, random) if among is None else among
    others = simulator.scan(among, simulator.TYPICAL, random)
    return np.concatenate((as_array(b"".join(first)), others))


def best(lessons):
    return next(rank(lessons.cells[:1], lessons.rates, lessons.prior))[0]


@pytest.mark.parametrize(
    "cells",
    [cells_of(AMBIGUOUS), cells_of("490067719"), cells_of("4900") + bytes(2) + cells_of("719")],
)
def test_the_search_agrees_with_weighing_every_number(cells):
    seen = numbers(490067115, 490067115, 490067719, 490867715, 490061230, 123456789)
    history = replace(
        History.of(seen), first_time=3e5, each_further_time=7e5, per_neighbour=(2, 50, 900)
    )
    prior, rates = Prior(numbers(490067115, 490867715), 4000, history), Rates()
    near = np.arange(490_000_000, 491_000_000)
    near = np.append(near[are_valid(near.astype(np.uint32))], 123456789)
    likelihoods = rates.likelihoods(as_array(cells))
    plain = likelihoods[0, np.arange(9), near[:, None] // PLACE_VALUES % 10].prod(axis=1)
    own = np.full(len(near), 490067719 if cells == cells_of("490067719") else -1)
    scores = plain * prior.weights(near, own)
    total = completions(likelihoods)[0][0, 0] + (scores - plain).sum()
    [found] = rank(as_array(cells), rates, prior, best=3)
    assert [c.probability for c in found] == pytest.approx(
        np.sort(scores)[:-4:-1] / total, rel=1e-3
    )


@pytest.mark.parametrize("true", ["490067115", "490867715"])
def test_a_number_that_reads_clean_elsewhere_in_the_batch_comes_first(true):
    first = best(Lessons(batch(cells_of(AMBIGUOUS), *[cells_of(true)] * 13)))
    assert (first.number, first.probability > SURE) == (true, True)


def test_history_combines_with_a_register():
    register = numbers(490067115, 490867715)
    cells = batch(cells_of(AMBIGUOUS), among=register[:0])
    assert best(Lessons(cells, numbers(*[490867715] * 9), register)).number == "490867715"
    assert best(Lessons(cells, numbers(123456789), register[:1])).number == "490067115"


def test_a_new_customer_in_a_run_is_not_taken_for_a_known_neighbour():
    random = np.random.default_rng(1)
    accounts = random.permutation(simulator.accounts_in_runs(5000, 1, random))
    known, new = accounts[:2000], accounts[2000:2300]
    cells = simulator.scan(new, simulator.WORN, random)
    lessons = Lessons(cells, random.choice(known, 6000))
    ranked = zip(new, rank(cells, lessons.rates, lessons.prior), strict=True)
    assert sum(c[0].probability >= SURE and int(c[0].number) != true for true, c in ranked) <= 1
    assert lessons.worth_a_look().sum() <= 2


def test_a_clean_reading_is_doubted_only_if_a_known_number_explains_it():
    cells = batch(cells_of("490067115"), cells_of("457508000"))
    lessons = Lessons(cells, numbers(*[490067719] * 20))
    assert np.flatnonzero(lessons.worth_a_look()).tolist() == [0]
    assert best(lessons).number == "490067719"
    assert not Lessons(cells, numbers(*[490067719] * 20, *[490067115] * 3)).worth_a_look().any()


def test_history_in_which_nothing_recurs_is_left_out():
    strangers = simulator.random_accounts(50_000, np.random.default_rng(2))
    assert Lessons(batch(), strangers).prior is None


def without(number, strokes, start):
    return bytes(
        cell & ~strokes if at >= start else cell for at, cell in enumerate(cells_of(number))
    )


@pytest.mark.parametrize(
    "cells",
    [
        *(without("345882865", strokes, 8) for strokes in (127, 14, 112)),
        without("345882865", 127, 2),
        without("345882865", 1, 7),
        damaged("345882865", lower_right=1, upper_right=2, top=4, bottom=5),
    ],
)
def test_what_the_model_does_not_describe_is_never_sure(cells):
    first = best(Lessons(batch(cells), numbers(*[345882865] * 50)))
    assert (first.number, first.probability < 0.9) == ("345882865", True)


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_accidents_seldom_give_a_sure_wrong_number(accident):
    random = np.random.default_rng(0)
    true = simulator.random_accounts(12_000, random)
    cells = befall(simulator.scan(true, simulator.TYPICAL, random), ACCIDENTS[accident], random)
    lessons = Lessons(cells)
    flagged = ~lessons.is_clean
    firsts = (ranked[0] for ranked in rank(cells[flagged], lessons.rates, best=1))
    pairs = zip(firsts, true[flagged], strict=True)
    assert np.mean([int(c.number) != n for c, n in pairs if c.probability >= SURE]) <= 0.005
