"""Rank all valid numbers by their probability, given the strokes that were seen.

The checksum has 11 remainders, so one pass over the nine places finds the best few numbers
and the total likelihood exactly.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, PLACE_VALUES
from scans.decoder.rates import AFTER, BEFORE, Floats, Rates, completions
from scans.decoder.register import Prior, are_listed
from scans.decoder.strokes import LENGTH, Cells, as_array, has_strokes

Integers = NDArray[np.int64]

SURE = 0.99
SUREST = 1 - 1e-12  # Rounding must not make a number certain.
BLOCK = 512
# The search of the register drops beginnings that cannot reach this share of the total,
NEGLIGIBLE = 1e-7
# and follows at most this many for an entry, which only a scan of almost nothing exceeds.
BEAM = 2000


class Candidate(NamedTuple):
    number: str
    probability: float
    listed: bool


class _Found(NamedTuple):
    """Numbers for a block of entries, as parallel arrays."""

    entries: Integers
    numbers: Integers
    scores: Floats


def rank(
    cells: Cells, rates: Rates, prior: Prior | None = None, best: int = 5
) -> Iterator[list[Candidate]]:
    """Yield each entry's likeliest numbers, in order. A blank or torn scan has none."""
    for start in range(0, len(cells), BLOCK):
        block = cells[start : start + BLOCK]
        found, _ = _rank_block(rates.likelihoods(block), prior, best)
        rankings: list[list[Candidate]] = [[] for _ in block]
        keep = has_strokes(block)[found.entries]
        for entry, candidate in zip(
            found.entries[keep].tolist(),
            _candidates(found.numbers[keep], found.scores[keep], prior),
            strict=True,
        ):
            rankings[entry].append(candidate)
        yield from rankings


def rank_with(
    cells: bytes, also: list[str], rates: Rates, prior: Prior | None = None, best: int = 5
) -> list[Candidate]:
    """Rank one entry, and include the valid numbers in `also` however unlikely they are."""
    if not has_strokes(as_array(cells))[0]:
        return []
    likelihoods = rates.likelihoods(as_array(cells))
    found, totals = _rank_block(likelihoods, prior, best)
    numbers = np.array(list(dict.fromkeys([*found.numbers.tolist(), *map(int, also)])))
    digits = numbers[:, None] // PLACE_VALUES % 10
    scores = likelihoods[0, np.arange(LENGTH), digits].prod(axis=1) / totals[0]
    if prior:
        scores *= np.where(are_listed(prior.numbers, numbers), prior.weight, 1)
    return sorted(_candidates(numbers, scores, prior), key=lambda each: -each.probability)


def plausible(ranked: Iterable[Candidate]) -> list[str]:
    """The numbers that are likely enough to cast doubt on a digit."""
    return [candidate.number for candidate in ranked if candidate.probability >= 1 - SURE]


def _candidates(numbers: Integers, chances: Floats, prior: Prior | None) -> Iterator[Candidate]:
    listed = are_listed(prior.numbers, numbers) if prior else np.zeros(len(numbers), bool)
    texts = (f"{number:09}" for number in numbers.tolist())
    return map(Candidate, texts, np.minimum(chances, SUREST).tolist(), listed.tolist())


def _rank_block(likelihoods: Floats, prior: Prior | None, best: int) -> tuple[_Found, Floats]:
    endings = completions(likelihoods)
    totals = endings[0][:, 0].copy()
    found = _likeliest(likelihoods, best)
    if prior:
        listed, listed_totals = _search_register(likelihoods, endings, prior)
        totals += (prior.weight - 1) * listed_totals
        unlisted = ~are_listed(prior.numbers, found.numbers)
        found = _Found(
            np.concatenate((found.entries[unlisted], listed.entries)),
            np.concatenate((found.numbers[unlisted], listed.numbers)),
            np.concatenate((found.scores[unlisted], listed.scores * prior.weight)),
        )
    order = _best_of_each(found.entries, found.scores, best)
    entries = found.entries[order]
    return _Found(entries, found.numbers[order], found.scores[order] / totals[entries]), totals


def _likeliest(likelihoods: Floats, best: int) -> _Found:
    """At each place, keep the best few beginnings for each remainder."""
    count = len(likelihoods)
    scores = np.zeros((count, MODULUS, best))
    scores[:, 0, 0] = 1
    steps = []
    for place in range(LENGTH):
        longer = scores[:, BEFORE[place]] * likelihoods[:, place, None, :, None]
        longer = longer.reshape(count, MODULUS, 10 * best)
        if best == 1:
            kept = longer.argmax(axis=2, keepdims=True)
        else:
            kept = longer.argpartition(-best, axis=2)[..., -best:]
        scores = np.take_along_axis(longer, kept, axis=2)
        steps.append(kept)

    # Walk back from remainder 0 to collect the digits.
    entries, slots = np.divmod(np.arange(count * best), best)
    remainders, numbers = np.zeros_like(entries), np.zeros_like(entries)
    for place in reversed(range(LENGTH)):
        digits, slots = np.divmod(steps[place][entries, remainders, slots], best)
        numbers += digits * PLACE_VALUES[place]
        remainders = BEFORE[place][remainders, digits]
    return _Found(entries, numbers, scores[:, 0].ravel())


def _search_register(likelihoods: Floats, endings: Floats, prior: Prior) -> tuple[_Found, Floats]:
    """Follow the beginnings that listed numbers have. Also sum their likelihood by entry."""
    count = len(likelihoods)
    floor = endings[0][:, 0] * NEGLIGIBLE / prior.weight
    entries, scores = np.arange(count), np.ones(count)
    numbers, remainders = np.zeros_like(entries), np.zeros_like(entries)
    totals = np.zeros(count)
    for place, value in enumerate(PLACE_VALUES):
        longer = scores[:, None] * likelihoods[entries, place]
        after = AFTER[place][remainders]
        reach = longer * endings[place + 1][entries[:, None], after]
        parents, digits = np.nonzero(reach > floor[entries, None])
        entries, numbers = entries[parents], numbers[parents] + digits * value
        scores, remainders, reach = (each[parents, digits] for each in (longer, after, reach))

        edges = prior.numbers.searchsorted(np.array([numbers, numbers + value], np.uint32))
        listed = edges[1] - edges[0]
        keep = np.flatnonzero(listed)
        if np.bincount(entries[keep], minlength=1).max() > BEAM:
            keep = keep[_best_of_each(entries[keep], reach[keep], BEAM)]
            # Those left behind still count, by their share of listed endings.
            listed[keep] = 0
            share = np.minimum(listed * MODULUS / value, listed > 0)
            totals += np.bincount(entries, reach * share, count)
        entries, numbers = entries[keep], numbers[keep]
        scores, remainders = scores[keep], remainders[keep]
    return _Found(entries, numbers, scores), totals + np.bincount(entries, scores, count)


def _best_of_each(entries: Integers, scores: Floats, best: int) -> Integers:
    """Indexes of each entry's highest scores, by entry and then by falling score."""
    order = np.lexsort((-scores, entries))
    ordered = entries[order]
    return np.asarray(order[np.arange(len(order)) - ordered.searchsorted(ordered) < best])
