import numpy as np
import pytest

from scans.ranking import simulator
from scans.repeats.search import Bundle, find_repeats
from tests.bundles import bundle_of, customers, scanned_bundle

PERFECT = simulator.even_wear(0, 0)
SEEDS = range(5)


def pairs_found(new, earlier, scanner=simulator.TYPICAL, seed=0, history=(), **marks):
    """Scan both lists of accounts, and return the pairs of each repeat that the search finds.

    `marks` say how the earlier bundle relates to the new one, and `history` holds further bundles.
    """
    random = np.random.default_rng(seed)
    bundles = [scanned_bundle(earlier, scanner, random, **marks), *history]
    others = dict(enumerate(bundles, start=1))
    found = find_repeats(scanned_bundle(new, scanner, random), others)
    return [pairs.tolist() for _, pairs in found]


def accounts(count, seed=0):
    return simulator.random_accounts(count, np.random.default_rng(seed)).tolist()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scanner", [simulator.TYPICAL, simulator.WORN, simulator.DIRTY])
def test_a_run_of_ten_is_found_through_misreads(scanner, seed):
    """The search may leave out misread cheques, because the comparison pairs them afterwards."""
    earlier = accounts(100, seed)
    new = accounts(100, seed + 100)
    new[20:30] = earlier[90:]
    [pairs] = pairs_found(new, earlier, scanner, seed)
    assert set(map(tuple, pairs)) <= {(20 + offset, 90 + offset) for offset in range(10)}


@pytest.mark.parametrize(
    "order",
    [
        [*range(10), *range(12, 30)],
        [*range(10), *range(25, 30)],
        [*range(10), None, None, *range(10, 30)],
    ],
    ids=["two missing", "a jam", "two more"],
)
def test_each_cheque_is_paired_with_its_own_twin(order):
    earlier = accounts(30)
    others = iter(accounts(5, 1))
    new = [next(others) if there is None else earlier[there] for there in order]
    expected = [[here, there] for here, there in enumerate(order) if there is not None]
    assert pairs_found(new, earlier, PERFECT) == [expected]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("in_one_file", [True, False])
def test_a_shuffled_bundle_is_paired_by_its_numbers(seed, in_one_file):
    random = np.random.default_rng(seed)
    bundle = np.array(accounts(40, seed))
    order = random.permutation(40)
    if in_one_file:
        found = pairs_found([*bundle, *bundle[order]], accounts(5, 99), PERFECT)
    else:
        found = pairs_found(bundle[order], bundle, PERFECT, is_recent=True)
    start = 40 if in_one_file else 0
    expected = [[here, there] for here, there in enumerate(order, start)]
    assert found == [expected]


def test_half_a_bundle_is_found_among_the_whole_that_was_dropped():
    bundle = np.array(accounts(80))
    order = np.random.default_rng(0).permutation(80)
    expected = [[here, there] for here, there in enumerate(order) if there < 40]
    assert pairs_found(bundle[order], bundle[:40], PERFECT, is_recent=True) == [expected]


def test_three_busy_accounts_are_chance_where_three_rare_ones_are_a_repeat():
    busy = accounts(3, 1)
    rare = accounts(3, 2)
    random = np.random.default_rng(0)
    history = [Bundle(random.permutation(np.array(busy * 100 + accounts(300, 3), np.uint32)))]

    def found_with(overlap):
        before = accounts(30, 4) + overlap
        new = overlap + accounts(30, 5)
        return pairs_found(new, before, PERFECT, history=history, is_adjacent=True)

    assert found_with(busy) == []
    assert found_with(rare) == [[[0, 30], [1, 31], [2, 32]]]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_branchs_regular_customers_raise_nothing(seed):
    random = np.random.default_rng(seed)
    regulars = accounts(40, 99)

    def day(strangers):
        others = simulator.random_accounts(strangers, random)
        return random.permutation(np.array([*regulars, *others], np.uint32))

    marks = {"is_recent": True, "has_same_scanner": True, "is_adjacent": True}
    assert pairs_found(day(40), day(40), PERFECT, **marks) == []
    # If nearly all are regulars, only the branch's earlier days can show that.
    history = [Bundle(day(5), has_same_scanner=True) for _ in range(5)]
    history.append(Bundle(simulator.random_accounts(20_000, random)))
    assert pairs_found(day(5), day(5), PERFECT, history=history, **marks) == []


@pytest.mark.parametrize("busy", [2, 3, 6])
def test_busy_accounts_hide_no_run(busy):
    random = np.random.default_rng(busy)
    earlier, new = random.choice(accounts(busy), (2, 3000))
    earlier[100:110] = new[2000:2010] = accounts(10, 1)
    [pairs] = pairs_found(new, earlier, PERFECT)
    in_the_run = [[here, there] for here, there in pairs if 2000 <= here < 2010]
    assert in_the_run == [[2000 + offset, 100 + offset] for offset in range(10)]


def test_two_alternating_accounts_raise_nothing():
    bundle = accounts(2) * 2500
    assert pairs_found(bundle, bundle, PERFECT, is_recent=True) == []


def test_a_rescan_is_found_among_very_few_customers():
    bundle = np.random.default_rng(0).choice(accounts(20), 200)
    assert sum(map(len, pairs_found(bundle, bundle, PERFECT))) == 200


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_customers_in_another_order_raise_nothing_a_week_later(seed):
    random = np.random.default_rng(seed)
    for bundle in (customers(300, random), accounts(30), random.choice(accounts(15), 300)):
        assert pairs_found(bundle, random.permutation(bundle), seed=seed) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_one_customers_many_cheques_raise_nothing(seed):
    many = accounts(1, seed) * 300
    assert pairs_found(many, many, simulator.WORN, seed, is_recent=True, is_adjacent=True) == []


def test_a_file_of_blank_scans_raises_nothing():
    blank = bundle_of(np.zeros((50, 9), np.uint8))
    assert list(find_repeats(blank, {1: blank})) == []


@pytest.mark.parametrize(
    ("size", "earlier", "at_bank"), [(20_000, 200_000, 20_000), (300, 3000, 200)]
)
def test_a_bundle_that_holds_nearly_every_customer_repeats_nothing(size, earlier, at_bank):
    random = np.random.default_rng(0)
    new = customers(size, random, at_bank)
    other = customers(earlier, random, at_bank)
    assert list(find_repeats(Bundle(new), {1: Bundle(other, is_recent=True)})) == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("sizes", "at_bank"), [((40, 40), 20), ((40, 1000), 20), ((300, 3000), 2000)]
)
def test_a_small_banks_customers_raise_nothing_on_its_first_day(seed, sizes, at_bank):
    random = np.random.default_rng(seed)
    new_size, other_size = sizes
    new = random.choice(accounts(at_bank), new_size)
    other = random.choice(accounts(at_bank), other_size)
    assert pairs_found(new, other, PERFECT, is_recent=True, is_adjacent=True) == []
