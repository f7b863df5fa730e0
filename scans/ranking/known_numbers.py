"""Search the numbers that the register or history favours, for many scans at once."""

from typing import NamedTuple

import numpy as np

from scans.decoder.checksum import MODULUS, PLACE_VALUES
from scans.ranking.history import BLOCKS, Floats, Integers
from scans.ranking.prior import Prior
from scans.ranking.rates import AFTER


class Found(NamedTuple):
    """Numbers for a block of entries, as parallel arrays."""

    entries: Integers
    numbers: Integers
    scores: Floats


def search_known(
    likelihoods: Floats, endings: Floats, prior: Prior, without: Integers, floor: Floats, beam: int
) -> tuple[Found, Floats]:
    """Follow each entry's beginnings that could add more than its `floor`, at most `beam` of them.

    Return the numbers with their likelihoods, and by entry what the prior adds to the total.
    """
    count = len(likelihoods)
    entries, scores, totals = np.arange(count), np.ones(count), np.zeros(count)
    numbers, remainders = np.zeros_like(entries), np.zeros_like(entries)
    # What its blocks add to the weight of any number that begins so, and the most that all can.
    shared, most = np.zeros(count), np.full(count, np.inf)
    for place, size in enumerate(PLACE_VALUES.tolist()):
        longer = scores[:, None] * likelihoods[entries, place]
        after = AFTER[place][remainders]
        reach = longer * endings[place + 1][entries[:, None], after]
        parents, digits = np.nonzero(reach > (floor[entries] / most)[:, None])
        entries, numbers = entries[parents], numbers[parents] + digits * size
        scores, remainders, reach = (each[parents, digits] for each in (longer, after, reach))

        added, ahead, at_most = _weights_within(prior, numbers, size, without[entries])
        totals += np.bincount(entries, reach * added, count)
        shared = shared[parents] + added
        most = shared + at_most
        keep = np.flatnonzero(reach * most > floor[entries])
        if np.bincount(entries[keep], minlength=1).max() > beam:
            keep = keep[best_of_each(entries[keep], (reach * most)[keep], beam)]
        # Those left behind still count, by the average weight of their endings.
        ahead[keep] = 0
        totals += np.bincount(entries, reach * np.minimum(ahead * MODULUS / size, at_most), count)
        entries, numbers, remainders = entries[keep], numbers[keep], remainders[keep]
        scores, shared, most = scores[keep], shared[keep], most[keep]
    return Found(entries, numbers, scores), totals


def _weights_within(
    prior: Prior, starts: Integers, size: int, without: Integers
) -> tuple[Floats, Floats, Floats]:
    """For each range: the weight that all its numbers get by lying in it, the sum of what they get
    from smaller ranges, and the most that one of them can get from those.
    """
    first, end = prior.numbers.searchsorted(np.array([starts, starts + size], np.uint32))
    added = np.zeros(len(starts))
    ahead = (prior.weight - 1.0) * (end - first)
    at_most = (prior.weight - 1.0) * (end > first)
    if history := prior.history:
        accounts, sightings = history.within(starts, size, without)
        own = history.own_weights(accounts, sightings)
        ahead += own
        at_most += history.own_weights(
            np.minimum(accounts, 1), sightings - accounts + (accounts > 0)
        )
        for block, weight in zip(BLOCKS, history.per_neighbour, strict=True):
            if block == size:
                added += weight * accounts
            elif block < size:
                ahead += weight * accounts * block / MODULUS
                at_most += weight * np.minimum(accounts, block / MODULUS + 1)
    return (ahead, added, added) if size == 1 else (added, ahead, at_most)


def best_of_each(entries: Integers, scores: Floats, best: int) -> Integers:
    """Indexes of each entry's highest scores, by entry and then by falling score."""
    order = np.lexsort((-scores, entries))
    ordered = entries[order]
    return np.asarray(order[np.arange(len(order)) - ordered.searchsorted(ordered) < best])
