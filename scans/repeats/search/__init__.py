"""Find the cheques of a bundle that were scanned before.

There is one rule, in `chance`: the accounts that two bundles share must be too rare for chance to
explain them. `runs` applies the rule to cheques in the same order, and `shuffles` applies the rule
to cheques in any order. A run starts from a *seed*, which is a pair of indexes that `seeds` finds.

Throughout, *here* and *ours* refer to the new bundle, and *there* and *theirs* to the other one.
The other bundle may be the new one itself, because one file can hold a cheque twice. A repeat in
the same order is a *run*, and a repeat in any order is a *shuffle*. A repeated cheque's *twin* is
its other scan. A repeat is held as `Pairs`: column 0 has the indexes here, and column 1 has the
twins' indexes there.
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

# A shuffle pairs a few more cheques than runs do, and some of those only by chance. So a repeat
# counts as covered if other repeats have at least this share of its twins.
COVERING_SHARE = 0.8


def find_repeats(new: Bundle, others: Mapping[int, Bundle]) -> Iterator[tuple[int | None, Pairs]]:
    """Yield each repeat with the key of the other bundle, or with None for the new one itself."""
    # A bundle is adjacent if the scanner made no file between it and the new bundle. Such a bundle
    # sorts last, next to the new bundle, so that a scan that was resumed looks like one stream.
    keys = sorted(others, key=lambda key: others[key].is_adjacent)
    bundles = [others[key] for key in keys]
    seeds_by_bundle = defaultdict(list)
    for index, here, there in find_seeds([bundle.numbers for bundle in (*bundles, new)]):
        seeds_by_bundle[index].append((here, there))

    chance = Chance(new, bundles)
    index_of_new = len(bundles)
    own_repeats = _repeats_within(chance, seeds_by_bundle[index_of_new])
    chance = _without_second_scans(chance, own_repeats)
    for index, other in enumerate(bundles):
        repeats = _find_runs(chance, other, seeds_by_bundle[index])
        if other.is_recent:
            repeats = _with_shuffle(repeats, chance, other)
        for pairs in sorted(repeats, key=_first_index):
            yield keys[index], pairs
    for pairs in sorted(own_repeats, key=_first_index):
        yield None, pairs


def _first_index(pairs: Pairs) -> int:
    return int(pairs[0, 0])


def _find_runs(chance: Chance, other: Bundle, seeds: list[tuple[int, int]]) -> list[Pairs]:
    runs = Runs(chance, other)
    for here, there in seeds:
        runs.follow(here, there)
    return runs.found


def _without_second_scans(chance: Chance, own_repeats: list[Pairs]) -> Chance:
    """Return a `Chance` that does not count the new bundle's repeats of itself.

    Those repeats would make the bundle seem to have a few customers who come often.
    """
    if not own_repeats:
        return chance
    second_scans = np.concatenate(own_repeats)[:, 0].tolist()
    return Chance(replace(chance.new, second_scans=second_scans), chance.others)


def _repeats_within(chance: Chance, seeds: list[tuple[int, int]]) -> list[Pairs]:
    """Find where the new bundle repeats itself: first the runs, and then one shuffle at a time."""
    repeats = _find_runs(chance, chance.new, seeds)
    while True:
        chance = _without_second_scans(chance, repeats)
        shuffle = find_shuffle(chance, chance.new)
        if len(shuffle) == 0:
            return repeats
        repeats.append(shuffle)


def _with_shuffle(runs: list[Pairs], chance: Chance, other: Bundle) -> list[Pairs]:
    """Look for a shuffle, and add it to the runs unless the runs already cover it.

    A bundle that fell on the floor keeps some stretches in order, and those are found as runs. Such
    a bundle is shown as one repeat, so the shuffle replaces the runs that it covers.
    """
    shuffle = find_shuffle(chance, other)
    if len(shuffle) == 0 or _is_covered(shuffle, by=runs):
        return runs
    other_runs = [run for run in runs if not _is_covered(run, by=[shuffle])]
    return [shuffle, *other_runs]


def _is_covered(pairs: Pairs, *, by: list[Pairs]) -> bool:
    """Whether the other repeats have most of this repeat's twins too."""
    twins = pairs[:, 1]
    other_twins = np.concatenate([NO_PAIRS, *by])[:, 1]  # `NO_PAIRS` allows `by` to be empty.
    return bool(np.isin(twins, other_twins).mean() >= COVERING_SHARE)
