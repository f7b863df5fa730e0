"""Find the cheques of a bundle that were scanned before: the same ones, in the same order.

A second scan differs in some strokes, and a cheque may be missing from either. `seeds` finds the
places where two bundles may agree, and `runs` follows each and weighs it against chance.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from scans.repeats.search.bundle import UNKNOWN, Bundle
from scans.repeats.search.runs import Comparison, Pairs
from scans.repeats.search.seeds import find_seeds

__all__ = ["UNKNOWN", "Bundle", "Pairs", "find_repeats"]

# The best seeds come first. Only a huge file of very few customers has so many that lead nowhere.
MOST_FAILURES = 2000


def find_repeats(new: Bundle, earlier: Mapping[int, Bundle]) -> Iterator[tuple[int | None, Pairs]]:
    """Yield each run with the key of the bundle that it repeats, or None for the new one itself."""
    keys: list[int | None] = [*earlier, None]
    bundles = [*earlier.values(), new]
    comparisons: dict[int, Comparison] = {}
    failures = 0
    for which, here, there in find_seeds([bundle.numbers for bundle in bundles]):
        if which not in comparisons:
            comparisons[which] = Comparison(new, bundles[which])
        comparison = comparisons[which]
        if not comparison.is_paired[here] and not comparison.follow(here, there):
            failures += 1
            if failures == MOST_FAILURES:
                break
    for which, comparison in sorted(comparisons.items()):
        for pairs in sorted(comparison.runs, key=lambda pairs: int(pairs[0, 0])):
            yield keys[which], _to_first_scans(pairs) if keys[which] is None else pairs


def _to_first_scans(pairs: Pairs) -> Pairs:
    """In a file that holds a bundle three times, pair the third scan with the first."""
    first: dict[int, int] = {}
    for here, there in pairs.tolist():
        first[here] = first.get(there, there)
    return np.array(list(first.items()), np.int32)
