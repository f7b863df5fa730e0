"""Places where the new bundle may repeat another, found for all bundles at once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scans.ranking.prior import Numbers
from scans.repeats.search.bundle import UNKNOWN

Places = NDArray[np.intp]

# A seed is so many numbers in a row. Two survive many misreads; five are rare among few customers.
LENGTHS = (2, 5)
# Of the places with the same seed, the latest are tried: this many, or more in a small file.
PLACES_TRIED = 4
MOST_SEEDS = 2_000_000
# A seed is kept if so many of the numbers within this reach agree, give or take one place.
REACH = 6
AGREEING = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_seeds(bundles: Sequence[Numbers]) -> Iterator[tuple[int, int, int]]:
    """Yield the index of a bundle, a place in the last bundle, and a place in that one.

    The likeliest come first. A place in the last bundle itself is always an earlier one.
    """
    margin = np.full(REACH + 1, UNKNOWN, np.uint32)
    numbers = np.concatenate([part for bundle in bundles for part in (margin, bundle)] + [margin])
    sizes = np.array([len(bundle) for bundle in bundles])
    starts = np.cumsum(sizes + len(margin)) - sizes

    found = [_same_numbers(numbers, int(starts[-1]), length) for length in LENGTHS]
    here, there = (np.concatenate(places) for places in zip(*found, strict=True))
    agreeing = _agreeing(numbers, here, there)
    best = np.argsort(-agreeing, kind="stable")[: np.count_nonzero(agreeing >= AGREEING)]
    for part in np.array_split(best, len(best) // 10_000 + 1):
        which = starts.searchsorted(there[part], "right") - 1
        places = (which, here[part] - starts[-1], there[part] - starts[which])
        yield from zip(*(each.tolist() for each in places), strict=True)


def _same_numbers(numbers: Numbers, start: int, length: int) -> tuple[Places, Places]:
    """Pair the places from `start` on with earlier ones that begin the same `length` numbers."""
    count = len(numbers) - length
    hashes = np.zeros(count, np.uint64)
    # One customer's many cheques are no seed.
    usable = numbers[:count] != numbers[1 : count + 1]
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


def _agreeing(numbers: Numbers, here: Places, there: Places) -> NDArray[np.int8]:
    agreeing = np.zeros(len(here), np.int8)
    for offset in range(-REACH, REACH + 1):
        ours = numbers[here + offset]
        near = [numbers[there + (offset + shift)] == ours for shift in (-1, 0, 1)]
        agreeing += np.logical_or.reduce(near) & (ours != UNKNOWN)
    return agreeing
