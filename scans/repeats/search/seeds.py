"""Find the places where the new bundle may repeat another in the same order.

All bundles are joined into one *stream* of numbers, with the new bundle last. A *seed* is a place
in the new bundle and an earlier place in the stream that end the same short pattern of numbers.
Patterns are hashed and sorted, which finds the seeds for all bundles at once.

A seed is kept if the numbers that agree around it are rare enough. Rare numbers count for most, so
busy accounts neither hide a run nor slow the search down.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scans.ranking.prior import Numbers
from scans.repeats.search.bundle import UNKNOWN

Places = NDArray[np.intp]
Hashes = NDArray[np.uint64]
Bits = NDArray[np.float32]

# A *shape* lists distances back from a place, and the numbers found there are its *pattern*.
# (0, 2) skips one number, which may be misread. Five numbers in a row seldom match by chance, even
# if there are few customers.
SHAPES = ((0, 1), (0, 2), (0, 1, 2, 3, 4))
# Each place is paired with the nearest earlier places that have its pattern. At least this many are
# tried, and more while the shape's seeds stay within `MOST_SEEDS`.
FEWEST_PLACES_TRIED = 4
MOST_SEEDS = 500_000
# A seed is judged by this many numbers on either side of it.
REACH = 6
# A matching number scores its rarity in *bits*, which is -log2 of its share of all numbers.
# It scores this much less if its match is one place early or late.
SHIFT_COST = 3
# Two places that are at most this far apart may be where scanning stopped and was resumed.
RESUMED_WITHIN = 2 * REACH + 1
# Seeds are turned into Python's integers in pieces of about this size, to save memory.
PIECE_SIZE = 10_000
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def find_seeds(bundles: Sequence[Numbers]) -> Iterator[tuple[int, int, int]]:
    """Yield each seed as a bundle's index, a place in the new bundle, and a place in that bundle.

    The new bundle is the last of `bundles`, and the likeliest seeds come first. If a seed lies
    within the new bundle, its second place is the earlier one.
    """
    stream, bundle_starts = _join(bundles)
    # One customer's cheques that lie together count as one. Every unknown number keeps its place.
    differs_from_previous = np.roll(stream, 1) != stream
    kept_places = np.flatnonzero(differs_from_previous | (stream == UNKNOWN))
    stream = stream[kept_places]
    new_start = int(kept_places.searchsorted(bundle_starts[-1]))

    seeds_by_shape = [_seeds_of_shape(stream, new_start, shape) for shape in SHAPES]
    here = np.concatenate([places for places, _ in seeds_by_shape])
    there = np.concatenate([places for _, places in seeds_by_shape])
    best = _best_seeds(stream, new_start, here, there)

    for piece in np.array_split(best, len(best) // PIECE_SIZE + 1):
        # Places in the shortened stream are turned back into places in their own bundles.
        joined_here = kept_places[here[piece]]
        joined_there = kept_places[there[piece]]
        bundle_indexes = bundle_starts.searchsorted(joined_there, "right") - 1
        in_new = joined_here - bundle_starts[-1]
        in_other = joined_there - bundle_starts[bundle_indexes]
        yield from zip(bundle_indexes.tolist(), in_new.tolist(), in_other.tolist(), strict=True)


def _join(bundles: Sequence[Numbers]) -> tuple[Numbers, Places]:
    """Return all the bundles as one stream, and the place at which each of them starts.

    Blanks stand around each bundle, so that a look around a seed never reaches another bundle.
    """
    blanks = np.full(REACH + 1, UNKNOWN, np.uint32)
    parts: list[Numbers] = [blanks]
    for bundle in bundles:
        parts += [bundle, blanks]
    sizes = np.array([len(bundle) for bundle in bundles])
    ends = np.cumsum(sizes + len(blanks))
    return np.concatenate(parts), ends - sizes


def _seeds_of_shape(stream: Numbers, new_start: int, shape: Sequence[int]) -> tuple[Places, Places]:
    """Pair the new bundle's places with earlier places that end the same pattern."""
    hashes, places = _hash_patterns(stream, shape)
    new_hashes = np.sort(hashes[places[places >= new_start]])
    no_places = places[:0]
    if not len(new_hashes):
        return no_places, no_places

    # Most of the stream has no pattern of the new bundle, and is dropped before the slow sort.
    places = places[_is_in_sorted(hashes[places], new_hashes)]
    places = places[np.argsort(hashes[places], kind="stable")]
    hashes = hashes[places]

    # Equal patterns now stand together, in the order of their places. So the partners of a place
    # stand just before it, and each round looks one step further back.
    seekers = np.flatnonzero(places >= new_start)
    most_steps = max(FEWEST_PLACES_TRIED, MOST_SEEDS // len(seekers))
    here = [no_places]
    there = [no_places]
    for steps_back in range(1, most_steps + 1):
        has_same_hash = hashes.take(seekers - steps_back, mode="clip") == hashes[seekers]
        seekers = seekers[(seekers >= steps_back) & has_same_hash]
        if not len(seekers):
            break
        here.append(places[seekers])
        there.append(places[seekers - steps_back])
    return np.concatenate(here), np.concatenate(there)


def _hash_patterns(stream: Numbers, shape: Sequence[int]) -> tuple[Hashes, Places]:
    """Return the hash of the pattern at every place, and the places whose pattern has no blank."""
    hashes: Hashes = np.zeros(len(stream), np.uint64)
    has_no_blank = np.ones(len(stream), bool)
    for distance in shape:
        earlier_numbers = np.roll(stream, distance)
        hashes = hashes * _HASH_MULTIPLIER + earlier_numbers
        has_no_blank &= earlier_numbers != UNKNOWN
    return hashes, np.flatnonzero(has_no_blank)


def _is_in_sorted(values: Hashes, ordered: Hashes) -> NDArray[np.bool_]:
    """Do what `np.isin` does, but faster, because the second array is already sorted."""
    return np.asarray(ordered.take(ordered.searchsorted(values), mode="clip") == values)


def _best_seeds(stream: Numbers, new_start: int, here: Places, there: Places) -> Places:
    """Return the indexes of the seeds that chance hardly explains, with the strongest first."""
    bits = _bits_around(stream, _rarities(stream, new_start), here, there)
    # Among N pairs of places, chance alone gives a match of about log2(N) bits. A resumed scan has
    # its twin close by, so it counts as one possible place and not as the whole stream.
    possible_there = np.where(here - there <= RESUMED_WITHIN, 1, len(stream))
    possible_here = len(stream) - new_start
    bits_by_chance = np.log2(possible_there * possible_here)
    strong = np.flatnonzero(bits >= bits_by_chance)
    return np.asarray(strong[np.argsort(-bits[strong], kind="stable")])


def _rarities(stream: Numbers, new_start: int) -> Bits:
    """Return the rarity, in bits, of the number at each place. It is 0 before the new bundle.

    A number is judged by its share of the whole stream or of the new bundle, whichever is greater.
    """
    accounts, account_of_place, times_in_new = np.unique(
        stream[new_start:], return_inverse=True, return_counts=True
    )
    ordered = np.sort(stream)
    times_in_stream = ordered.searchsorted(accounts, "right") - ordered.searchsorted(accounts)
    share_of_stream = times_in_stream / len(stream)
    new_length = len(stream) - new_start
    share_of_new = (times_in_new - 1) / new_length  # The place being judged is not counted.
    bits_of_account = -np.log2(np.maximum(share_of_stream, share_of_new))
    before_new = np.zeros(new_start)
    return np.concatenate([before_new, bits_of_account[account_of_place]], dtype=np.float32)


def _bits_around(stream: Numbers, rarities: Bits, here: Places, there: Places) -> Bits:
    """Return, for each seed, the summed bits of the numbers that agree around it."""
    bits = np.zeros(len(here), np.float32)
    for offset in range(-REACH, REACH + 1):
        ours = stream[here + offset]
        agrees_one_back = stream[there + (offset - 1)] == ours
        agrees_in_place = stream[there + offset] == ours
        agrees_one_on = stream[there + (offset + 1)] == ours
        agrees = (agrees_one_back | agrees_in_place | agrees_one_on) & (ours != UNKNOWN)
        # Multiplying by a mask keeps a value where the mask is true, and gives 0 elsewhere.
        is_shifted = ~agrees_in_place
        bits += agrees * np.maximum(0, rarities[here + offset] - SHIFT_COST * is_shifted)
    return bits
