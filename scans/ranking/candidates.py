"""Rank all valid numbers by their probability, given the strokes that were seen.

The checksum has 11 remainders, so one pass over the nine places finds the best few numbers
and the total likelihood exactly.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, PLACE_VALUES, numbers_of
from scans.decoder.report import Status, statuses_of
from scans.decoder.strokes import LENGTH, Cells, characters_of, has_strokes
from scans.ranking.bursts import are_beyond_the_model
from scans.ranking.history import NOBODY
from scans.ranking.known_numbers import Found, best_of_each, search_known
from scans.ranking.prior import VALID_NUMBERS, Prior, are_listed
from scans.ranking.rates import BEFORE, Floats, Rates, completions

Integers = NDArray[np.int64]

SURE = 0.99
SUREST = 1 - 1e-12  # Rounding must not make a number certain.
BLOCK = 512
# Of a scan that the model does not describe. It is below any threshold that a desk can set.
NEVER_SURE = 0.89
# The search of known numbers drops beginnings that cannot reach this share of the total,
NEGLIGIBLE = 1e-5
# and follows at most this many for an entry, which only a scan of almost nothing exceeds.
BEAM = 2000


class Candidate(NamedTuple):
    number: str
    probability: float
    listed: bool


def rank(
    cells: Cells, rates: Rates, prior: Prior | None = None, best: int = 5
) -> Iterator[list[Candidate]]:
    """Yield each entry's likeliest numbers, in order. A blank or torn scan has none."""
    return rank_including(cells, (), rates, prior, best)


def rank_including(
    cells: Cells, also: Sequence[list[str]], rates: Rates, prior: Prior | None, best: int = 5
) -> Iterator[list[Candidate]]:
    """As `rank`, with each entry's numbers in `also`, however unlikely they are."""
    for start in range(0, len(cells), BLOCK):
        block = Block(cells[start : start + BLOCK], rates, prior)
        wanted = [(at, int(n)) for at, some in enumerate(also[start : start + BLOCK]) for n in some]
        found = block.best(best, *np.array(wanted, np.int64).reshape(-1, 2).T)
        rankings: list[list[Candidate]] = [[] for _ in block.cells]
        keep = has_strokes(block.cells)[found.entries]
        candidates = _candidates(found.numbers[keep], found.scores[keep], prior)
        for entry, candidate in zip(found.entries[keep].tolist(), candidates, strict=True):
            rankings[entry].append(candidate)
        yield from rankings


def chances_of_another_number(cells: Cells, rates: Rates, prior: Prior | None) -> Floats:
    """For scans that read clean: the chance that the cheque bears another number."""
    chances = np.zeros(len(cells))
    for start in range(0, len(cells), 8 * BLOCK):
        # One other digit never gives a valid number, so the search is spared that cause.
        block = Block(cells[start : start + 8 * BLOCK], replace(rates, one_digit=0), prior)
        own = block.scores(np.arange(len(block.cells)), block.readings)
        totals = block.search(100 * NEGLIGIBLE * own)[1] + block.of_any_number
        chances[start : start + 8 * BLOCK] = 1 - own / totals
    return chances


def worth_offering(ranked: Iterable[Candidate], by_rule: Collection[str]) -> list[Candidate]:
    """Less likely numbers than one in a thousand are offered only if a repair rule gives them."""
    return [each for each in ranked if each.probability >= 0.001 or each.number in by_rule]


def plausible(ranked: Iterable[tuple[str, float, *tuple[object, ...]]]) -> list[str]:
    """The numbers that are likely enough to cast doubt on a digit."""
    return [number for number, probability, *_ in ranked if probability >= 1 - SURE]


def _candidates(numbers: Integers, chances: Floats, prior: Prior | None) -> Iterator[Candidate]:
    listed = are_listed(prior.numbers, numbers) if prior else np.zeros(len(numbers), bool)
    texts = (f"{number:09}" for number in numbers.tolist())
    return map(Candidate, texts, np.minimum(chances, SUREST).tolist(), listed.tolist())


class Block:
    """Some entries, ranked together."""

    def __init__(self, cells: Cells, rates: Rates, prior: Prior | None) -> None:
        self.cells, self.rates, self.prior = cells, rates, prior
        self.likelihoods = rates.likelihoods(cells)
        # The causes that support no suggestion count in the totals, and in no number's score.
        self.widened = rates.widen(self.likelihoods)
        self.endings = completions(self.widened)
        anyhow = self.likelihoods.mean(axis=2).prod(axis=1)
        self.of_any_number = rates.any_number * anyhow * (prior.total if prior else VALID_NUMBERS)
        characters = characters_of(cells)
        self.readings = numbers_of(characters)
        # History holds a batch's own clean readings, and none is evidence for itself.
        self.without = np.where(statuses_of(characters) == Status.OK, self.readings, NOBODY)
        if prior and prior.history:
            self.without[prior.history.times_seen(self.without.clip(0)) == 0] = NOBODY

    def scores(self, entries: Integers, numbers: Integers) -> Floats:
        digits = numbers[:, None] // PLACE_VALUES % 10
        scores = self.likelihoods[entries[:, None], np.arange(LENGTH), digits].prod(axis=1)
        weights = self.prior.weights(numbers, self.without[entries]) if self.prior else 1
        return np.asarray(scores * weights)

    def search(self, floor: Floats) -> tuple[Found, Floats]:
        """The known numbers that are worth a look, and each entry's total but for any number."""
        totals = self.endings[0][:, 0]
        if not self.prior:
            return Found(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)), totals
        found, added = search_known(
            self.widened, self.endings, self.prior, self.without, floor, BEAM
        )
        return found, totals + added

    def best(self, count: int, also_entries: Integers, also_numbers: Integers) -> Found:
        """The likeliest numbers and those asked for, by entry and then by falling probability."""
        plain = _likeliest(self.likelihoods, count)
        firsts = best_of_each(plain.entries, plain.scores, 1)
        at_least = self.endings[0][:, 0] + self.scores(plain.entries[firsts], plain.numbers[firsts])
        known, totals = self.search(NEGLIGIBLE * at_least / 2)

        found = self._scored((plain.entries, known.entries), (plain.numbers, known.numbers))
        order = best_of_each(found.entries, found.scores, count)
        found = self._scored(
            (found.entries[order], also_entries), (found.numbers[order], also_numbers)
        )
        highest = np.zeros(len(totals))
        np.maximum.at(highest, found.entries, found.scores)
        beyond = are_beyond_the_model(self.cells, self.rates.lost[0])
        totals = np.maximum(totals + self.of_any_number, highest / np.where(beyond, NEVER_SURE, 1))
        order = np.lexsort((-found.scores, found.entries))
        entries = found.entries[order]
        return Found(entries, found.numbers[order], found.scores[order] / totals[entries])

    def _scored(self, entries: Sequence[Integers], numbers: Sequence[Integers]) -> Found:
        """Each pair of an entry and a number once."""
        pairs = np.sort(np.concatenate(entries) * 10**9 + np.concatenate(numbers))
        entry, number = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], 10**9)
        return Found(entry, number, self.scores(entry, number))


def _likeliest(likelihoods: Floats, best: int) -> Found:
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
    return Found(entries, numbers, scores[:, 0].ravel())
