"""Find the cheques of a bundle that were scanned before: the same ones, in the same order.

A second scan differs in some strokes, and a cheque may be missing from either. `seeds` finds the
places where two bundles may agree, and `runs` follows each and weighs it against chance.
"""

from collections.abc import Iterator, Mapping

from scans.repeats.search.bundle import UNKNOWN, Bundle
from scans.repeats.search.runs import Pairs, Runs
from scans.repeats.search.seeds import find_seeds

__all__ = ["UNKNOWN", "Bundle", "Pairs", "find_repeats"]


def find_repeats(new: Bundle, earlier: Mapping[int, Bundle]) -> Iterator[tuple[int | None, Pairs]]:
    """Yield each run with the key of the bundle that it repeats, or None for the new one itself."""
    keys: list[int | None] = [*earlier, None]
    bundles = [*earlier.values(), new]
    found: dict[int, Runs] = {}
    for which, here, there in find_seeds([bundle.numbers for bundle in bundles]):
        if which not in found:
            found[which] = Runs(new, bundles[which])
        found[which].follow(here, there)
    for which, each in sorted(found.items()):
        for pairs in sorted(each.runs, key=lambda pairs: int(pairs[0, 0])):
            yield keys[which], pairs
