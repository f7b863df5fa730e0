from functools import reduce
from operator import add

import numpy as np
import pytest

from scans.decoder.reader import read_scan
from scans.decoder.scan import Form
from scans.ranking import simulator
from scans.ranking.faults import FEWEST_FAULTS, Faults, findings
from scans.ranking.rates import Rates, learn_rates


def losing(*rates):
    """Return a typical scanner, except that its first strokes are lost at these rates."""
    typical_rates = (0.005,) * (7 - len(rates))
    return Rates(lost=rates + typical_rates, gained=(0.001,) * 7, wiped=0)


def pooled(scanner, batches, size, seed=0):
    """Add up the faults that are counted in so many batches of this size."""
    random = np.random.default_rng(seed)
    scans = (
        simulator.scan(simulator.random_accounts(size, random), scanner, random)
        for _ in range(batches)
    )
    return reduce(add, (Faults.count(cells, learn_rates(cells)) for cells in scans))


@pytest.mark.parametrize("strokes", [1, 4, 7])
def test_small_batches_add_up_to_the_true_rate(strokes):
    rates = pooled(losing(*[0.104] * strokes), batches=20, size=25).rates()
    assert np.mean(rates.lost[:strokes]) == pytest.approx(0.104, abs=0.012)


@pytest.mark.parametrize(
    ("scanner", "count"),
    [(simulator.TYPICAL, 0), (simulator.WORN, 1), (simulator.DIRTY, 1), (losing(*[0.1] * 4), 4)],
)
def test_what_stands_out(scanner, count):
    rates = pooled(scanner, batches=2, size=500).rates(FEWEST_FAULTS)
    assert len(findings(rates)) == count


def test_only_a_real_change_is_worse_than_usual():
    usual = pooled(simulator.TYPICAL, batches=10, size=300)
    for seed in range(1, 9):
        assert not pooled(simulator.TYPICAL, batches=1, size=300, seed=seed).are_worse_than(usual)
    assert pooled(losing(0.04), batches=1, size=300).are_worse_than(usual)


@pytest.mark.parametrize("count", [5, 300])
@pytest.mark.parametrize("strip", [False, True])
def test_a_scanner_with_a_dead_top_stroke_is_read(count, strip):
    content = simulator.simulate(count, losing(1))
    if strip:
        content = b"\n".join(line.rstrip() for line in content.split(b"\n"))
    scan = read_scan([content])
    assert scan.forms.tolist() == [Form.GRID] * count
    assert scan.notices == []
    faults = Faults.count(scan.cells, learn_rates(scan.cells))
    assert faults.rates().lost[0] > 0.85
