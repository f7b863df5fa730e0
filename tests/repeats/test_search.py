import numpy as np
import pytest

from scans.ranking import simulator
from scans.repeats.search import find_repeats
from scans.repeats.search.seeds import find_seeds
from tests.accidents import ACCIDENTS, ODDITIES
from tests.bundles import bundle_of, customers, scanned_bundle

PERFECT = simulator.even_wear(0, 0)
SEEDS = range(5)


def pairs_found(new, earlier, scanner=simulator.TYPICAL, seed=0):
    random = np.random.default_rng(seed)
    new, earlier = (scanned_bundle(np.array(each), scanner, random) for each in (new, earlier))
    return [pairs.tolist() for _, pairs in find_repeats(new, {1: earlier})]


def accounts(count, seed=0):
    return simulator.random_accounts(count, np.random.default_rng(seed)).tolist()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scanner", [simulator.TYPICAL, simulator.WORN, simulator.DIRTY])
def test_a_run_of_ten_is_found_through_misreads(scanner, seed):
    earlier, new = accounts(100, seed), accounts(100, seed + 100)
    new[20:30] = earlier[90:]
    assert pairs_found(new, earlier, scanner, seed) == [[[20 + at, 90 + at] for at in range(10)]]


@pytest.mark.parametrize("seed", SEEDS)
def test_two_files_of_just_ten_cheques_are_matched(seed):
    assert len(pairs_found(accounts(10, seed), accounts(10, seed), seed=seed)[0]) == 10


@pytest.mark.parametrize(
    "order",
    [
        [*range(10), *range(12, 30)],
        [*range(10), *range(25, 30)],
        [*range(10), 11, 10, *range(12, 30)],
        [*range(10), None, None, *range(10, 30)],
    ],
    ids=["two missing", "a jam", "swapped", "two more"],
)
def test_each_cheque_is_paired_with_its_own_twin(order):
    earlier, others = accounts(30), iter(accounts(5, 1))
    new = [next(others) if at is None else earlier[at] for at in order]
    expected = [[here, there] for here, there in enumerate(order) if there is not None]
    assert pairs_found(new, earlier, PERFECT) == [expected]


@pytest.mark.parametrize("accident", (ACCIDENTS | ODDITIES).values())
def test_a_ruined_scan_is_paired_by_its_place(accident):
    random = np.random.default_rng(0)
    whole = simulator.scan(np.array(accounts(60)), PERFECT, random)
    cells = whole.copy()
    for at in (7, 20, 21, 22, 40):
        accident(cells[at], random)
    [(_, pairs)] = find_repeats(bundle_of(cells), {1: bundle_of(whole)})
    assert pairs.tolist() == [[at, at] for at in range(60)]


@pytest.mark.parametrize("busy", [2, 3, 6])
def test_busy_accounts_hide_no_run(busy):
    random = np.random.default_rng(busy)
    earlier, new = random.choice(accounts(busy), (2, 3000))
    earlier[100:110] = new[2000:2010] = accounts(10, 1)
    [pairs] = pairs_found(new, earlier, PERFECT)
    assert [[2000 + at, 100 + at] for at in range(10)] == [p for p in pairs if 2000 <= p[0] < 2010]


def test_two_alternating_accounts_give_no_seed():
    assert list(find_seeds([np.array(accounts(2) * 2500, np.uint32)] * 2)) == []


def test_a_rescan_is_found_among_very_few_customers():
    bundle = np.random.default_rng(0).choice(accounts(20), 200)
    assert sum(map(len, pairs_found(bundle, bundle))) >= 198


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_customers_in_another_order_raise_nothing(seed):
    random = np.random.default_rng(seed)
    for bundle in (customers(300, random), accounts(10), random.choice(accounts(15), 300)):
        assert pairs_found(bundle, random.permutation(bundle), seed=seed) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_one_customers_many_cheques_raise_nothing(seed):
    many = accounts(1, seed) * 300
    assert pairs_found(many, many, simulator.WORN, seed) == []


def test_a_file_of_blank_scans_raises_nothing():
    blank = bundle_of(np.zeros((50, 9), np.uint8))
    assert list(find_repeats(blank, {1: blank})) == []
