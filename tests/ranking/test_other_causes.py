import numpy as np
import pytest

from scans.ranking import simulator
from scans.ranking.candidates import SURE, rank
from scans.ranking.lessons import Lessons
from scans.ranking.scans import NO_SCANS, Scans
from tests.accidents import ODDITIES, befall, garble, substitute


def learnt(fault, count, earlier=lambda scan: NO_SCANS):
    random = np.random.default_rng(1)
    customers = simulator.Customers(simulator.accounts_in_runs(30_000, 60, random), random)

    def scan(count):
        true = customers.cheques(count)
        cells = simulator.scan(true, simulator.TYPICAL, random)
        return befall(cells, fault, random) if fault else cells, true

    cells, true = scan(count)
    return Lessons(cells, customers.cheques(60_000), None, earlier(scan)), true


@pytest.mark.parametrize("fault", ODDITIES.values())
def test_sure_numbers_are_right_at_an_odd_scanner(fault):
    lessons, true = learnt(fault, 4000)
    firsts = rank(lessons.cells[~lessons.is_clean], lessons.rates, lessons.prior, 1)
    pairs = zip(firsts, true[~lessons.is_clean], strict=True)
    wrong = [int(best.number) != number for [best], number in pairs if best.probability >= SURE]
    assert len(wrong) > 400
    assert np.mean(wrong) <= 0.004


@pytest.mark.parametrize(
    ("fault", "rates"), [(None, (0, 0)), (substitute, (0.045, 0)), (garble, (0, 0.04))]
)
def test_each_cause_is_learnt_without_labels(fault, rates):
    found = learnt(fault, 2000)[0].rates
    assert (found.one_digit, found.any_number) == pytest.approx(rates, rel=0.3, abs=0.002)


def test_a_small_batch_is_judged_by_the_earlier_ones():
    lessons = learnt(substitute, 5, lambda scan: Scans.of(scan(2000)[0]))[0]
    assert lessons.rates.one_digit > 0.02


def test_the_paper_shows_misprints_that_scans_alone_would_pass_for_strokes():
    valid = simulator.random_accounts(1000, np.random.default_rng(0)).astype(np.int64)
    paper = np.where(valid % 10 == 8, valid + 1, valid)
    cells = simulator.scan(paper, simulator.TYPICAL, np.random.default_rng(0))
    unseen, seen = (
        Lessons(cells[:20], earlier=Scans.of(cells, keyed)).rates.one_digit
        for keyed in (None, paper)
    )
    assert unseen < 0.01 < 0.05 < seen
