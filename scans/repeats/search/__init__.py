"""Find the cheques of a bundle that were scanned before.

There is one rule, in `chance`: the accounts that two bundles share must be too rare for chance to
explain them. `runs` applies it to cheques in the same order, starting from the places that `seeds`
finds, and `shuffles` applies it to cheques in any order.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from scans.repeats.search.bundle import UNKNOWN, Bundle, Pairs
from scans.repeats.search.chance import Chance
from scans.repeats.search.runs import Runs
from scans.repeats.search.seeds import find_seeds
from scans.repeats.search.shuffles import NO_PAIRS, find_shuffle

__all__ = ["UNKNOWN", "Bundle", "Pairs", "find_repeats"]

# Any order pairs a few cheques more than the same order does, and some of those only by chance.
SHARE_IN_ORDER = 0.8


def find_repeats(new: Bundle, others: Mapping[int, Bundle]) -> Iterator[tuple[int | None, Pairs]]:
    """Yield each repeat with the key of the other bundle, or with None for the new one itself."""
    # The seeds see a resumed scan as one stream, so the scanner's file before comes last.
    in_order = sorted(others, key=lambda key: others[key].is_adjacent)
    bundles = [others[key] for key in in_order]
    seeds = defaultdict(list)
    for which, here, there in find_seeds([each.numbers for each in (*bundles, new)]):
        seeds[which].append((here, there))

    chance = Chance(new, bundles)
    own = _repeats_within(chance, seeds[len(bundles)])
    chance = _knowing(own, chance)
    for which, other in enumerate(bundles):
        found = _runs(chance, other, seeds[which])
        if other.is_recent:
            found = _with_shuffles(found, chance, other)
        for pairs in sorted(found, key=_start):
            yield in_order[which], pairs
    for pairs in sorted(own, key=_start):
        yield None, pairs


def _start(pairs: Pairs) -> int:
    return int(pairs[0, 0])


def _runs(chance: Chance, other: Bundle, seeds: list[tuple[int, int]]) -> list[Pairs]:
    runs = Runs(chance, other)
    for here, there in seeds:
        runs.follow(here, there)
    return runs.found


def _knowing(own: list[Pairs], chance: Chance) -> Chance:
    """A bundle's own second scans would make its customers look few and frequent."""
    if not own:
        return chance
    second_scans = np.concatenate(own)[:, 0].tolist()
    return Chance(replace(chance.new, second_scans=second_scans), chance.others)


def _repeats_within(chance: Chance, seeds: list[tuple[int, int]]) -> list[Pairs]:
    found = _runs(chance, chance.new, seeds)
    while True:
        chance = _knowing(found, chance)
        shuffle = find_shuffle(chance, chance.new)
        if not len(shuffle):
            return found
        found = [*found, shuffle]


def _with_shuffles(runs: list[Pairs], chance: Chance, other: Bundle) -> list[Pairs]:
    """A dropped bundle keeps some stretches in order, but it is shown as one repeat."""
    shuffle = find_shuffle(chance, other)
    if not len(shuffle):
        return runs
    if _share_among(shuffle, runs) >= SHARE_IN_ORDER:
        return runs
    return [shuffle, *(run for run in runs if _share_among(run, [shuffle]) < SHARE_IN_ORDER)]


def _share_among(pairs: Pairs, others: list[Pairs]) -> float:
    """The share of these twins that the other repeats have too."""
    return float(np.isin(pairs[:, 1], np.concatenate([NO_PAIRS, *others])[:, 1]).mean())
