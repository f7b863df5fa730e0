"""Ranking with what has been seen, and what must never be sure."""

from dataclasses import replace

import numpy as np
import pytest

from scans.decoder.checksum import PLACE_VALUES, are_valid
from scans.decoder.strokes import ALL_STROKES, TOP_STROKE, as_array, cells_of
from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank
from scans.ranking.history import NO_NUMBER, History
from scans.ranking.lessons import Lessons
from scans.ranking.prior import Prior
from scans.ranking.rates import Rates, likelihoods_of_endings
from tests.accidents import ACCIDENTS, apply_accident
from tests.drawing import AMBIGUOUS, damaged

# These are the bits of the three strokes in each lower row.
MIDDLE_ROW = 2 | 4 | 8
BOTTOM_ROW = 16 | 32 | 64


def numbers(*accounts):
    return np.array(accounts, np.uint32)


def batch(*first, among=None):
    """Return the `first` scans, followed by scans of `among` or of 100 random accounts."""
    random = np.random.default_rng(0)
    if among is None:
        among = simulator.random_accounts(100, random)
    others = simulator.scan(among, simulator.TYPICAL, random)
    return np.concatenate((as_array(b"".join(first)), others))


def best(lessons):
    """Return the likeliest candidate for the batch's first cheque."""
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
    prior = Prior(numbers(490067115, 490867715), 4000, history)
    rates = Rates()
    near = np.arange(490_000_000, 491_000_000)
    near = np.append(near[are_valid(near.astype(np.uint32))], 123456789)
    likelihoods = rates.likelihoods(as_array(cells))
    digits = near[:, None] // PLACE_VALUES % 10
    unweighted = likelihoods[0, np.arange(9), digits].prod(axis=1)
    clean_reading = 490067719 if cells == cells_of("490067719") else NO_NUMBER
    scores = unweighted * prior.weights(near, left_out=np.full(len(near), clean_reading))
    total = likelihoods_of_endings(likelihoods)[0][0, 0] + (scores - unweighted).sum()
    best_three = np.sort(scores)[::-1][:3]
    [found] = rank(as_array(cells), rates, prior, best=3)
    probabilities = [candidate.probability for candidate in found]
    assert probabilities == pytest.approx(best_three / total, rel=1e-3)


@pytest.mark.parametrize("true", ["490067115", "490867715"])
def test_a_number_that_reads_clean_elsewhere_in_the_batch_comes_first(true):
    first = best(Lessons(batch(cells_of(AMBIGUOUS), *[cells_of(true)] * 13)))
    assert first.number == true
    assert first.probability > SURE


def test_history_combines_with_a_register():
    register = numbers(490067115, 490867715)
    cells = batch(cells_of(AMBIGUOUS), among=register[:0])
    assert best(Lessons(cells, numbers(*[490867715] * 9), register)).number == "490867715"
    assert best(Lessons(cells, numbers(123456789), register[:1])).number == "490067115"


def test_a_new_customer_in_a_run_is_not_taken_for_a_known_neighbour():
    random = np.random.default_rng(1)
    accounts = random.permutation(simulator.accounts_in_runs(5000, 1, random))
    known = accounts[:2000]
    new = accounts[2000:2300]
    cells = simulator.scan(new, simulator.WORN, random)
    lessons = Lessons(cells, random.choice(known, 6000))
    firsts = [ranked[0] for ranked in rank(cells, lessons.rates, lessons.prior)]
    sure_but_wrong = [
        first
        for first, true in zip(firsts, new, strict=True)
        if first.probability >= SURE and int(first.number) != true
    ]
    assert len(sure_but_wrong) <= 1
    assert lessons.worth_a_look().sum() <= 2


def test_a_clean_reading_needs_the_paper_only_if_a_known_number_explains_it():
    cells = batch(cells_of("490067115"), cells_of("457508000"))
    lessons = Lessons(cells, numbers(*[490067719] * 20))
    assert np.flatnonzero(lessons.worth_a_look()).tolist() == [0]
    assert best(lessons).number == "490067719"
    assert not Lessons(cells, numbers(*[490067719] * 20, *[490067115] * 3)).worth_a_look().any()


def test_history_in_which_nothing_recurs_is_left_out():
    strangers = simulator.random_accounts(50_000, np.random.default_rng(2))
    assert Lessons(batch(), strangers).prior is None


def without(number, strokes, start):
    """Return a scan of the number that lacks these strokes from the place `start` on."""
    cells = cells_of(number)
    return cells[:start] + bytes(cell & ~strokes for cell in cells[start:])


@pytest.mark.parametrize(
    "cells",
    [
        without("345882865", ALL_STROKES, start=8),
        without("345882865", MIDDLE_ROW, start=8),
        without("345882865", BOTTOM_ROW, start=8),
        without("345882865", ALL_STROKES, start=2),
        without("345882865", TOP_STROKE, start=7),
        damaged("345882865", lower_right=1, upper_right=2, top=4, bottom=5),
    ],
)
def test_what_the_model_does_not_describe_is_never_sure(cells):
    first = best(Lessons(batch(cells), numbers(*[345882865] * 50)))
    assert first.number == "345882865"
    assert first.probability < 0.9


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_accidents_seldom_give_a_sure_wrong_number(accident):
    random = np.random.default_rng(0)
    true = simulator.random_accounts(12_000, random)
    cells = apply_accident(
        simulator.scan(true, simulator.TYPICAL, random), ACCIDENTS[accident], random
    )
    lessons = Lessons(cells)
    flagged = ~lessons.is_clean
    firsts = (ranked[0] for ranked in rank(cells[flagged], lessons.rates, best=1))
    pairs = zip(firsts, true[flagged], strict=True)
    is_wrong = [int(first.number) != number for first, number in pairs if first.probability >= SURE]
    assert np.mean(is_wrong) <= 0.005
