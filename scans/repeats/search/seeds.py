"""Places where the new bundle may repeat another in the same order, found for all bundles at once.

Rare numbers count for most, so busy accounts neither hide a run nor slow the search down.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scans.ranking.prior import Numbers
from scans.repeats.search.bundle import UNKNOWN

Places = NDArray[np.intp]
Bits = NDArray[np.float32]

# A seed is the same numbers at these distances before a place. The second shape passes over a
# misread, and the third is rare even among few customers.
SHAPES = ((0, 1), (0, 2), (0, 1, 2, 3, 4))
# Of the places with the same seed, the latest are tried: this many, or more in a small file.
PLACES_TRIED = 4
MOST_SEEDS = 500_000
# A seed is kept if the numbers that agree within this reach are rare enough.
REACH = 6
SHIFT_COST = 3  # This many bits are taken off a number that agrees one place further on or back.
# Two places that are at most so far apart may be where scanning stopped and was resumed.
NEAR = 2 * REACH + 1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_seeds(bundles: Sequence[Numbers]) -> Iterator[tuple[int, int, int]]:
    """Yield the index of a bundle, a place in the last bundle, and a place in that one.

    The likeliest come first. A place in the last bundle itself is always an earlier one.
    """
    margin = np.full(REACH + 1, UNKNOWN, np.uint32)
    numbers = np.concatenate([part for bundle in bundles for part in (margin, bundle)] + [margin])
    sizes = np.array([len(bundle) for bundle in bundles])
    starts = np.cumsum(sizes + len(margin)) - sizes
    # One customer's cheques that lie together count as one.
    kept = np.flatnonzero((np.roll(numbers, 1) != numbers) | (numbers == UNKNOWN))
    numbers, start = numbers[kept], int(kept.searchsorted(starts[-1]))

    found = [_same_numbers(numbers, start, shape) for shape in SHAPES]
    here, there = (np.concatenate(places) for places in zip(*found, strict=True))
    bits = _bits_around(numbers, _rarity(numbers, start), here, there)
    places_there = np.where(here - there <= NEAR, 1, len(numbers))
    best = np.flatnonzero(bits >= np.log2(places_there * (len(numbers) - start)))
    best = best[np.argsort(-bits[best], kind="stable")]
    for part in np.array_split(best, len(best) // 10_000 + 1):
        ours, theirs = kept[here[part]], kept[there[part]]
        which = starts.searchsorted(theirs, "right") - 1
        places = (which, ours - starts[-1], theirs - starts[which])
        yield from zip(*(each.tolist() for each in places), strict=True)


def _rarity(numbers: Numbers, start: int) -> Bits:
    """Of each number from `start` on: among all, or in its own bundle if it is commoner there."""
    ours, which, times = np.unique(numbers[start:], return_inverse=True, return_counts=True)
    everyone = np.sort(numbers)
    in_all = everyone.searchsorted(ours, "right") - everyone.searchsorted(ours)
    shares = np.maximum(in_all / len(numbers), (times - 1) / len(which))
    return np.concatenate([np.zeros(start), -np.log2(shares)[which]], dtype=np.float32)


def _same_numbers(numbers: Numbers, start: int, shape: Sequence[int]) -> tuple[Places, Places]:
    """Pair the places from `start` on with earlier ones that end the same seed."""
    hashes, usable = np.zeros(len(numbers), np.uint64), np.ones(len(numbers), bool)
    for distance in shape:
        earlier = np.roll(numbers, distance)
        hashes = hashes * _MIXER + earlier
        usable &= earlier != UNKNOWN
    places = np.flatnonzero(usable)
    wanted = np.sort(hashes[places[places >= start]])
    if not len(wanted):
        return places[:0], places[:0]
    places = places[wanted.take(wanted.searchsorted(hashes[places]), mode="clip") == hashes[places]]
    places = places[np.argsort(hashes[places], kind="stable")]
    hashes = hashes[places]

    # Equal seeds now stand together, in the order of their places.
    later = np.flatnonzero(places >= start)
    here, there = [places[:0]], [places[:0]]
    for back in range(1, max(PLACES_TRIED, MOST_SEEDS // len(later)) + 1):
        later = later[(later >= back) & (hashes.take(later - back, mode="clip") == hashes[later])]
        if not len(later):
            break
        here.append(places[later])
        there.append(places[later - back])
    return np.concatenate(here), np.concatenate(there)


def _bits_around(numbers: Numbers, rarity: Bits, here: Places, there: Places) -> Bits:
    """How unlikely the numbers are that agree around each seed."""
    bits = np.zeros(len(here), np.float32)
    for offset in range(-REACH, REACH + 1):
        ours = numbers[here + offset]
        back, same, on = (numbers[there + (offset + shift)] == ours for shift in (-1, 0, 1))
        agrees = (back | same | on) & (ours != UNKNOWN)
        bits += agrees * np.maximum(0, rarity[here + offset] - SHIFT_COST * ~same)
    return bits
