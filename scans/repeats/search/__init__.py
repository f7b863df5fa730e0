"""Find the cheques of a bundle that were scanned before.

There is one rule, in `chance`: the accounts that two bundles share must be too rare for chance to
explain them. `runs` applies it to cheques in the same order, starting from the places that `seeds`
finds, and `shuffles` applies it to cheques in any order.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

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
    keys: list[int | None] = [*in_order, None]
    bundles = [*(others[key] for key in in_order), new]
    chance = Chance(new, bundles[:-1])
    seeds = defaultdict(list)
    for which, here, there in find_seeds([bundle.numbers for bundle in bundles]):
        seeds[which].append((here, there))
    for which, other in enumerate(bundles):
        for pairs in _repeats_of(other, chance, seeds[which]):
            yield keys[which], pairs


def _repeats_of(other: Bundle, chance: Chance, seeds: list[tuple[int, int]]) -> list[Pairs]:
    runs = Runs(chance, other)
    for here, there in seeds:
        runs.follow(here, there)
    found = runs.found
    if other.is_recent or other is chance.new:
        found = _with_shuffles(found, chance, other)
    return sorted(found, key=lambda pairs: int(pairs[0, 0]))


def _with_shuffles(runs: list[Pairs], chance: Chance, other: Bundle) -> list[Pairs]:
    """A dropped bundle keeps some stretches in order, but it is shown as one repeat."""
    shuffle = find_shuffle(chance, other)
    if not len(shuffle):
        return runs
    if _share_among(shuffle, runs) >= SHARE_IN_ORDER:
        found = runs
    else:
        found = [shuffle, *(run for run in runs if _share_among(run, [shuffle]) < SHARE_IN_ORDER)]
    while len(shuffle := find_shuffle(chance, other, np.concatenate(found))):
        found = [*found, shuffle]
    return found


def _share_among(pairs: Pairs, others: list[Pairs]) -> float:
    """The share of these repeated cheques that the other repeats hold too."""
    return float(np.isin(pairs[:, 0], np.concatenate([NO_PAIRS, *others])[:, 0]).mean())
