from functools import reduce

import numpy as np
import pytest

from scans.decoder.checksum import PLACE_VALUES, are_valid
from scans.decoder.reader.grid import NOTHING_READ
from scans.decoder.strokes import FOREIGN, GLYPHS, STROKES, as_array, cells_of
from scans.ranking import candidates, simulator
from scans.ranking.candidates import rank, rank_including
from scans.ranking.prior import Prior, learn_prior
from scans.ranking.rates import Rates, learn_rates
from tests.drawing import AMBIGUOUS, SMUDGED, damaged

RATES = Rates(
    lost=(0.011, 0.023, 0.061, 0.007, 0.031, 0.017, 0.013),
    gained=(0.003, 0.0011, 0.019, 0.0047, 0.0021, 0.009, 0.0033),
    wiped=0.001,
)


def rank_with(cells, also, rates, prior=None):
    """Rank one scan, and include the numbers in `also`."""
    return next(rank_including(as_array(cells), [also], rates, prior))


def chance_of_cell(cell, digit):
    """Return the chance that the digit is scanned as this cell, worked out stroke by stroke."""
    chance = 1 - RATES.wiped
    for stroke, lost, gained in zip(STROKES, RATES.lost, RATES.gained, strict=True):
        present = 1 - lost if GLYPHS[digit] & stroke.bit else gained
        chance *= present if cell & stroke.bit else 1 - present
    if cell == 0:
        chance += RATES.wiped
    return chance


def brute_force(cells, prior):
    """Score every valid number, and return the best five with their probabilities.

    A number is a head of two digits, a middle of six, and a last digit that the checksum forces.
    All the million middles are scored at once for each head.
    """
    by_place = [[chance_of_cell(cell, digit) for digit in range(10)] for cell in cells]
    middle_chances = reduce(np.multiply.outer, np.array(by_place[2:8])).ravel()
    middle_terms = [np.arange(10) * weight for weight in range(7, 1, -1)]
    middle_sums = reduce(np.add.outer, middle_terms).ravel()
    # The checksum may ask for a last digit of 10, which no number has.
    last_chances = np.array([*by_place[8], 0])
    # These two lists are by the head's remainder, and then by the middle.
    last_digits = [-(middle_sums + remainder) % 11 for remainder in range(11)]
    ending_chances = [middle_chances * last_chances[digits] for digits in last_digits]

    total = 0
    best = []
    for head in range(100):
        first, second = divmod(head, 10)
        remainder = (9 * first + 8 * second) % 11
        scores = ending_chances[remainder] * (by_place[0][first] * by_place[1][second])
        if prior:
            listed = prior.numbers[prior.numbers // 10**7 == head]
            listed_middles = listed // 10 % 10**6
            scores[listed_middles] *= prior.weight
        total += scores.sum()
        score_to_beat = best[-1][0] if best else 0
        contenders = np.flatnonzero(scores > score_to_beat)
        for middle in contenders[np.argsort(scores[contenders])[-5:]]:
            number = f"{head:02}{middle:06}{last_digits[remainder][middle]}"
            best.append((scores[middle], number))
        best = sorted(best, reverse=True)[:5]
    return [(number, score / total) for score, number in best]


@pytest.fixture(scope="module")
def register():
    block = np.arange(490_060_000, 490_070_000, dtype=np.uint32)
    scattered = simulator.random_accounts(50_000, np.random.default_rng(1))
    return np.unique(np.concatenate((block[are_valid(block)][::3], scattered)))


@pytest.mark.parametrize("weight", [None, 3000])
@pytest.mark.parametrize(
    "cells",
    [
        cells_of(AMBIGUOUS),
        damaged("345882865", top=1, middle=4, bottom=7),
        b"\0" + cells_of("90067715"),
    ],
)
def test_the_ranking_agrees_with_brute_force(cells, weight, register):
    prior = Prior(register, weight) if weight else None
    expected_numbers, expected_probabilities = zip(*brute_force(cells, prior), strict=True)
    [found] = rank(as_array(cells), RATES, prior)
    probabilities = [candidate.probability for candidate in found]
    assert probabilities == pytest.approx(expected_probabilities, rel=1e-3)
    assert found[0].number == expected_numbers[0]


def test_a_block_ranks_as_its_entries_do_alone(register):
    random = np.random.default_rng(2)
    cells = simulator.scan(random.choice(register, 30), simulator.WORN, random)
    prior = Prior(register, 1e5)
    for seen, [best] in zip(cells, rank(cells, RATES, prior, best=1), strict=True):
        alone = rank_with(bytes(seen), [], RATES, prior)[0]
        assert best.number == alone.number
        assert best.probability == pytest.approx(alone.probability)
        assert best.listed == alone.listed


def test_a_narrow_search_of_the_register_stays_honest(register, monkeypatch):
    cells = as_array(cells_of("4") + bytes(8))
    prior = Prior(register, 1e6)
    monkeypatch.setattr(candidates, "BEAM", 10**6)
    [[exact, *_]] = rank(cells, RATES, prior)
    monkeypatch.setattr(candidates, "BEAM", 200)
    [[narrow, *_]] = rank(cells, RATES, prior)
    assert narrow.probability < 1.5 * exact.probability


def test_blank_and_torn_scans_get_no_suggestion():
    assert list(rank(as_array(bytes(9) + NOTHING_READ), RATES)) == [[], []]
    assert rank_with(NOTHING_READ, [], RATES) == []


def test_a_cell_with_a_foreign_mark_counts_for_its_strokes():
    marked = bytes([SMUDGED[0] | FOREIGN]) + SMUDGED[1:]
    assert rank_with(marked, [], RATES) == rank_with(SMUDGED, [], RATES)


def test_an_unlikely_number_is_included_on_request():
    numbers = [candidate.number for candidate in rank_with(SMUDGED, ["000000051"], RATES)]
    assert numbers[0] == "345882865"
    assert numbers[5:] == ["000000051"]


def test_the_rates_are_learnt_without_labels():
    random = np.random.default_rng(3)
    cells = simulator.scan(simulator.random_accounts(9000, random), simulator.WEAK_MIDDLE, random)
    rates = learn_rates(cells)
    assert rates.lost == pytest.approx(simulator.WEAK_MIDDLE.lost, rel=0.1, abs=0.002)


@pytest.mark.parametrize("cells", [SMUDGED * 3, NOTHING_READ, cells_of("222222222") * 3])
def test_a_tiny_file_keeps_mild_rates(cells):
    rates = learn_rates(as_array(cells))
    assert all(0.0005 < rate < 0.03 for rate in rates.lost + rates.gained)


def test_the_register_weighs_by_its_size_and_the_share_it_lists(register):
    glyphs = np.frombuffer(GLYPHS, np.uint8)
    listed = glyphs[register[:98, None] // PLACE_VALUES % 10]
    assert learn_prior(register, listed).weight == pytest.approx(
        99 * (10**9 / 11 - len(register)) / len(register), rel=1e-6
    )
    assert learn_prior(register, as_array(cells_of("123456789") * 5000)).weight == 1


def test_an_unlisted_number_is_never_ruled_out(register):
    [[first, *_]] = rank(as_array(SMUDGED), RATES, Prior(register[:10], 1e6))
    assert first.number == "345882865"
    assert not first.listed
