import numpy as np
import pytest

from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank
from scans.ranking.lessons import Lessons
from scans.ranking.scans import NO_SCANS, Scans
from tests.accidents import ODDITIES, apply_accident, garble, substitute


def learnt(fault, count, earlier_count=0):
    """Return the lessons of a batch from a scanner with this fault, and its true numbers."""
    random = np.random.default_rng(1)
    customers = simulator.Customers(simulator.accounts_in_runs(30_000, 60, random), random)

    def scan(count):
        true = customers.cheques(count)
        cells = simulator.scan(true, simulator.TYPICAL, random)
        if fault:
            cells = apply_accident(cells, fault, random)
        return cells, true

    cells, true = scan(count)
    seen = customers.cheques(60_000)
    earlier = NO_SCANS
    if earlier_count:
        earlier_cells, _ = scan(earlier_count)
        earlier = Scans.of(earlier_cells)
    return Lessons(cells, seen, earlier=earlier), true


@pytest.mark.parametrize("fault", ODDITIES.values())
def test_sure_numbers_are_right_at_an_odd_scanner(fault):
    lessons, true = learnt(fault, 4000)
    firsts = rank(lessons.cells[~lessons.is_clean], lessons.rates, lessons.prior, best=1)
    pairs = zip(firsts, true[~lessons.is_clean], strict=True)
    is_wrong = [int(best.number) != number for [best], number in pairs if best.probability >= SURE]
    assert len(is_wrong) > 400
    assert np.mean(is_wrong) <= 0.004


@pytest.mark.parametrize(
    ("fault", "one_digit", "any_number"), [(None, 0, 0), (substitute, 0.045, 0), (garble, 0, 0.04)]
)
def test_each_cause_is_learnt_without_labels(fault, one_digit, any_number):
    lessons, _ = learnt(fault, 2000)
    assert lessons.rates.one_digit == pytest.approx(one_digit, rel=0.3, abs=0.002)
    assert lessons.rates.any_number == pytest.approx(any_number, rel=0.3, abs=0.002)


def test_a_small_batch_is_judged_by_the_earlier_ones():
    lessons, _ = learnt(substitute, 5, earlier_count=2000)
    assert lessons.rates.one_digit > 0.02


def test_the_paper_shows_misprints_that_scans_alone_would_pass_for_strokes():
    valid = simulator.random_accounts(1000, np.random.default_rng(0)).astype(np.int64)
    # A last 8 is misprinted as a 9, which looks just like one lost stroke.
    paper = np.where(valid % 10 == 8, valid + 1, valid)
    cells = simulator.scan(paper, simulator.TYPICAL, np.random.default_rng(0))
    from_scans_alone = Lessons(cells[:20], earlier=Scans.of(cells))
    with_the_paper = Lessons(cells[:20], earlier=Scans.of(cells, paper))
    assert from_scans_alone.rates.one_digit < 0.01
    assert with_the_paper.rates.one_digit > 0.05
