"""Places where the new bundle may repeat another, found for all bundles at once.

Rare numbers count for most, so busy accounts neither hide a run nor slow the search down.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scans.ranking.prior import Numbers
from scans.repeats.search.bundle import JUST_BEFORE, UNKNOWN

Places = NDArray[np.intp]
Bits = NDArray[np.float32]

# A seed is so many numbers in a row. Two survive many misreads; five are rare among few customers.
LENGTHS = (2, 5)
# Of the places with the same seed, the latest are tried: this many, or more in a small file.
PLACES_TRIED = 4
MOST_SEEDS = 500_000
# A seed is kept if so many of the numbers within this reach agree, and they are rare enough.
REACH = 6
AGREEING = 4
SHIFT_COST = 3  # In bits, for a number that agrees one place further on or back.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_seeds(bundles: Sequence[Numbers]) -> Iterator[tuple[int, int, int]]:
    """Yield the index of a bundle, a place in the last bundle, and a place in that one.

    The likeliest come first. A place in the last bundle itself is always an earlier one.
    """
    margin = np.full(REACH + 1, UNKNOWN, np.uint32)
    numbers = np.concatenate([part for bundle in bundles for part in (margin, bundle)] + [margin])
    sizes = np.array([len(bundle) for bundle in bundles])
    starts = np.cumsum(sizes + len(margin)) - sizes
    kept = _not_just_seen(numbers)
    numbers, start = numbers[kept], int(kept.searchsorted(starts[-1]))

    found = [_same_numbers(numbers, start, length) for length in LENGTHS]
    here, there = (np.concatenate(places) for places in zip(*found, strict=True))
    agreeing, bits = _agreeing(numbers, _rarity(numbers, start), here, there)
    beats_chance = bits >= np.log2(len(numbers) * (len(numbers) - start))
    best = np.flatnonzero(beats_chance & (agreeing >= AGREEING))
    best = best[np.argsort(-bits[best], kind="stable")]
    for part in np.array_split(best, len(best) // 10_000 + 1):
        ours, theirs = kept[here[part]], kept[there[part]]
        which = starts.searchsorted(theirs, "right") - 1
        places = (which, ours - starts[-1], theirs - starts[which])
        yield from zip(*(each.tolist() for each in places), strict=True)


def _not_just_seen(numbers: Numbers) -> Places:
    """A customer's cheques that lie together count as one."""
    seen = [np.roll(numbers, back) == numbers for back in range(1, JUST_BEFORE + 1)]
    return np.flatnonzero(~np.logical_or.reduce(seen) | (numbers == UNKNOWN))


def _rarity(numbers: Numbers, start: int) -> Bits:
    """Of each number from `start` on: among all, or in its own bundle if it is commoner there."""
    ours, which, times = np.unique(numbers[start:], return_inverse=True, return_counts=True)
    everyone = np.sort(numbers)
    in_all = everyone.searchsorted(ours, "right") - everyone.searchsorted(ours)
    shares = np.maximum(in_all / len(numbers), (times - 1) / len(which))
    return np.concatenate([np.zeros(start), -np.log2(shares)[which]], dtype=np.float32)


def _same_numbers(numbers: Numbers, start: int, length: int) -> tuple[Places, Places]:
    """Pair the places from `start` on with earlier ones that begin the same `length` numbers."""
    count = len(numbers) - length
    hashes, usable = np.zeros(count, np.uint64), np.ones(count, bool)
    for offset in range(length):
        hashes = hashes * _MIXER + numbers[offset : count + offset]
        usable &= numbers[offset : count + offset] != UNKNOWN
    places = np.flatnonzero(usable)
    if not len(wanted := np.sort(hashes[places[places >= start]])):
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


def _agreeing(numbers: Numbers, rarity: Bits, here: Places, there: Places) -> tuple[Places, Bits]:
    """How many numbers agree around each seed, and how unlikely that is."""
    count, bits = np.zeros(len(here), np.intp), np.zeros(len(here), np.float32)
    for offset in range(-REACH, REACH + 1):
        ours = numbers[here + offset]
        back, same, on = (numbers[there + (offset + shift)] == ours for shift in (-1, 0, 1))
        agrees = (back | same | on) & (ours != UNKNOWN)
        count += agrees
        bits += agrees * np.maximum(0, rarity[here + offset] - SHIFT_COST * ~same)
    return count, bits
