"""Rank all valid numbers by their probability, given the strokes that were seen.

The checksum has 11 remainders, so one pass over the nine places finds the best few numbers
and the total likelihood exactly. That pass treats all numbers alike. A second search, in
`known_numbers`, adds the *known* numbers, which the register or history favours. That search skips
whatever cannot score above a cheque's *floor*, which is a negligible share of the cheque's total.

A *place* is a digit's index in a number, and a *beginning* is a number's first few digits. A
number's *score* is its likelihood times its weight in the `Prior`. A cheque's *total* sums all that
could explain its scan, so a score divided by the total is a probability.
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
from scans.ranking.history import NO_NUMBER
from scans.ranking.known_numbers import Found, best_of_each, search_known
from scans.ranking.prior import VALID_NUMBERS, Prior, are_listed
from scans.ranking.rates import REMAINDER_BEFORE, Floats, Rates, likelihoods_of_endings

Integers = NDArray[np.int64]

SURE = 0.99
HIGHEST_PROBABILITY = 1 - 1e-12  # Rounding must not make a number certain.
# If the model of faults does not describe a scan, no number gets a higher probability than this.
# A desk's threshold for sure cheques is always higher.
NEVER_SURE = 0.89
LEAST_PROBABILITY_OFFERED = 0.001

# This many cheques are ranked together.
BLOCK_SIZE = 512
# The search of known numbers drops a beginning that cannot reach this share of the total.
NEGLIGIBLE_SHARE = 1e-5
# At most this many beginnings are followed for a cheque. Only a nearly blank scan has more.
BEAM = 2000
# Clean readings need only a rough total, so their search is coarser.
CLEAN_NEGLIGIBLE_SHARE = 100 * NEGLIGIBLE_SHARE
# This many clean readings are searched together.
CLEAN_BLOCK_SIZE = 8 * BLOCK_SIZE

_NUMBER_LIMIT = 10**9  # Every account number is below this limit.


class Candidate(NamedTuple):
    number: str
    probability: float
    listed: bool  # The number is in the register.


def rank(
    cells: Cells, rates: Rates, prior: Prior | None = None, best: int = 5
) -> Iterator[list[Candidate]]:
    """Yield each cheque's likeliest numbers, in order. A blank or torn scan has none."""
    return rank_including(cells, (), rates, prior, best)


def rank_including(
    cells: Cells, also: Sequence[list[str]], rates: Rates, prior: Prior | None, best: int = 5
) -> Iterator[list[Candidate]]:
    """Rank as `rank` does, but include each cheque's numbers in `also`, however unlikely."""
    for start in range(0, len(cells), BLOCK_SIZE):
        stop = start + BLOCK_SIZE
        block = Block(cells[start:stop], rates, prior)
        also_cheques, also_numbers = _as_parallel_arrays(also[start:stop])
        found = block.best(best, also_cheques, also_numbers)

        keep = has_strokes(block.cells)[found.cheques]
        candidates = _candidates(found.numbers[keep], found.scores[keep], prior)
        rankings: list[list[Candidate]] = [[] for _ in block.cells]
        for cheque, candidate in zip(found.cheques[keep].tolist(), candidates, strict=True):
            rankings[cheque].append(candidate)
        yield from rankings


def chances_of_another_number(cells: Cells, rates: Rates, prior: Prior | None) -> Floats:
    """Return, for scans that read clean, the chance that each cheque bears another number."""
    chances = np.zeros(len(cells))
    for start in range(0, len(cells), CLEAN_BLOCK_SIZE):
        stop = start + CLEAN_BLOCK_SIZE
        # Two valid numbers never differ in only one digit, so the rate `one_digit` is set to 0.
        block = Block(cells[start:stop], replace(rates, one_digit=0), prior)
        reading_scores = block.scores(np.arange(len(block.cells)), block.readings)
        _, totals = block.search(CLEAN_NEGLIGIBLE_SHARE * reading_scores)
        chances[start:stop] = 1 - reading_scores / (totals + block.any_number_totals)
    return chances


def worth_offering(ranked: Iterable[Candidate], by_rule: Collection[str]) -> list[Candidate]:
    """Return the candidates that are likely enough to offer, or that a repair rule gives."""
    return [
        candidate
        for candidate in ranked
        if candidate.probability >= LEAST_PROBABILITY_OFFERED or candidate.number in by_rule
    ]


def plausible(ranked: Iterable[tuple[str, float, *tuple[object, ...]]]) -> list[str]:
    """Return the numbers that are likely enough for their digits to be worth checking."""
    return [number for number, probability, *_ in ranked if probability >= 1 - SURE]


def _as_parallel_arrays(numbers_by_cheque: Sequence[list[str]]) -> tuple[Integers, Integers]:
    """Flatten the lists into an array of cheques' indexes and an array of their numbers."""
    pairs = [
        (cheque, int(number))
        for cheque, numbers in enumerate(numbers_by_cheque)
        for number in numbers
    ]
    table = np.array(pairs, np.int64).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def _candidates(numbers: Integers, chances: Floats, prior: Prior | None) -> Iterator[Candidate]:
    is_listed = are_listed(prior.numbers, numbers) if prior else np.zeros(len(numbers), bool)
    texts = (f"{number:09}" for number in numbers.tolist())
    probabilities = np.minimum(chances, HIGHEST_PROBABILITY)
    return map(Candidate, texts, probabilities.tolist(), is_listed.tolist())


class Block:
    """Some cheques that are ranked together, so that NumPy works on all of them at once.

    Besides faults of strokes, a scan can have two other causes: one whole digit differs, or the
    scan has nothing to do with the number. These causes support no suggestion, so they count in a
    cheque's total but in no number's score.
    """

    def __init__(self, cells: Cells, rates: Rates, prior: Prior | None) -> None:
        self.cells = cells
        self.rates = rates
        self.prior = prior
        self.likelihoods = rates.likelihoods(cells)

        # The widened likelihoods also allow for one whole digit that differs.
        self.widened_likelihoods = rates.widen(self.likelihoods)
        self.endings = likelihoods_of_endings(self.widened_likelihoods)
        # Each cheque would have this total if no number were favoured. The indexes select place 0
        # and remainder 0, where the endings are all the valid numbers.
        self.unweighted_totals = self.endings[0][:, 0]

        likelihood_of_random_digits = self.likelihoods.mean(axis=2).prod(axis=1)
        total_weight = prior.total if prior else VALID_NUMBERS
        # This part of each total is for a scan that has nothing to do with the number.
        self.any_number_totals = rates.any_number * likelihood_of_random_digits * total_weight

        characters = characters_of(cells)
        self.readings = numbers_of(characters)
        # History includes this batch's clean readings, but a reading is no evidence for itself. So
        # `left_out` holds each cheque's clean reading, which history then counts once less. It
        # holds `NO_NUMBER` if the reading is not clean, or if history has never seen the reading.
        self.left_out = np.where(statuses_of(characters) == Status.OK, self.readings, NO_NUMBER)
        if prior and prior.history:
            # The clip turns `NO_NUMBER`, which is negative, into a number that can be looked up.
            was_never_seen = prior.history.times_seen(self.left_out.clip(0)) == 0
            self.left_out[was_never_seen] = NO_NUMBER

    def scores(self, cheques: Integers, numbers: Integers) -> Floats:
        """Return the likelihood times the weight, for each pair of a cheque and a number."""
        digits = numbers[:, None] // PLACE_VALUES % 10
        likelihoods = self.likelihoods[cheques[:, None], np.arange(LENGTH), digits].prod(axis=1)
        weights = self.prior.weights(numbers, self.left_out[cheques]) if self.prior else 1
        return np.asarray(likelihoods * weights)

    def search(self, floors: Floats) -> tuple[Found, Floats]:
        """Return the known numbers that may score above their cheque's floor, and the totals.

        The totals do not include `any_number_totals`.
        """
        if not self.prior:
            nothing = Found(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
            return nothing, self.unweighted_totals
        known, added_by_prior = search_known(
            self.widened_likelihoods, self.endings, self.prior, self.left_out, floors, BEAM
        )
        return known, self.unweighted_totals + added_by_prior

    def best(self, count: int, also_cheques: Integers, also_numbers: Integers) -> Found:
        """Return each cheque's `count` likeliest numbers, together with its `also_numbers`.

        The scores are probabilities. The order is by cheque, and then by falling probability.
        """
        by_strokes = _likeliest_by_strokes(self.likelihoods, count)
        known, totals = self.search(self._floors(by_strokes))
        contenders = self._score_distinct(
            (by_strokes.cheques, known.cheques), (by_strokes.numbers, known.numbers)
        )
        winners = best_of_each(contenders.cheques, contenders.scores, count)
        chosen = self._score_distinct(
            (contenders.cheques[winners], also_cheques), (contenders.numbers[winners], also_numbers)
        )
        totals = np.maximum(totals + self.any_number_totals, self._least_totals(chosen))
        order = np.lexsort((-chosen.scores, chosen.cheques))
        cheques = chosen.cheques[order]
        return Found(cheques, chosen.numbers[order], chosen.scores[order] / totals[cheques])

    def _floors(self, by_strokes: Found) -> Floats:
        """Return, for each cheque, a score that is negligible beside its total."""
        leaders = best_of_each(by_strokes.cheques, by_strokes.scores, 1)
        leader_scores = self.scores(by_strokes.cheques[leaders], by_strokes.numbers[leaders])
        # The total is not known yet. But it is at least the unweighted total and at least the score
        # of the cheque's leading number, and so it is at least the mean of those two.
        return np.asarray(NEGLIGIBLE_SHARE * (self.unweighted_totals + leader_scores) / 2)

    def _least_totals(self, found: Found) -> Floats:
        """Return the least total that keeps each cheque's best probability within its cap.

        The cap is `NEVER_SURE` for a scan that the model does not describe, and otherwise 1.
        """
        highest_scores = np.zeros(len(self.cells))
        np.maximum.at(highest_scores, found.cheques, found.scores)
        top_lost_rate = self.rates.lost[0]  # The top stroke is the first of the `STROKES`.
        is_beyond_the_model = are_beyond_the_model(self.cells, top_lost_rate=top_lost_rate)
        return np.asarray(highest_scores / np.where(is_beyond_the_model, NEVER_SURE, 1))

    def _score_distinct(
        self, cheque_arrays: Sequence[Integers], number_arrays: Sequence[Integers]
    ) -> Found:
        """Join the arrays, and score each distinct pair of a cheque and a number."""
        # Each pair is packed into one integer, so that a sort brings equal pairs together.
        packed = np.concatenate(cheque_arrays) * _NUMBER_LIMIT + np.concatenate(number_arrays)
        packed = np.sort(packed)
        is_first = np.diff(packed, prepend=-1) != 0  # No pair packs to -1, so the first is kept.
        cheques, numbers = np.divmod(packed[is_first], _NUMBER_LIMIT)
        return Found(cheques, numbers, self.scores(cheques, numbers))


def _likeliest_by_strokes(likelihoods: Floats, best: int) -> Found:
    """Return each cheque's `best` valid numbers by likelihood alone.

    This is Viterbi's algorithm. At each place, each remainder of the checksum has `best` *slots*,
    which hold the likeliest beginnings that leave this remainder.
    """
    cheque_count = len(likelihoods)
    scores = np.zeros((cheque_count, MODULUS, best))
    scores[:, 0, 0] = 1  # The empty beginning leaves remainder 0.
    choices_by_place = []
    for place in range(LENGTH):
        # The axes are the cheque, the new remainder, the digit added and the slot it is added to.
        extended = scores[:, REMAINDER_BEFORE[place]] * likelihoods[:, place, None, :, None]
        # A choice packs a digit and a slot into one index: digit * best + slot.
        extended = extended.reshape(cheque_count, MODULUS, 10 * best)
        if best == 1:
            choices = extended.argmax(axis=2, keepdims=True)
        else:
            choices = extended.argpartition(-best, axis=2)[..., -best:]
        scores = np.take_along_axis(extended, choices, axis=2)
        choices_by_place.append(choices)

    # A valid number ends on remainder 0, so its digits are found by walking back from there.
    cheques, slots = np.divmod(np.arange(cheque_count * best), best)
    remainders = np.zeros_like(cheques)
    numbers = np.zeros_like(cheques)
    for place in reversed(range(LENGTH)):
        digits, slots = np.divmod(choices_by_place[place][cheques, remainders, slots], best)
        numbers += digits * PLACE_VALUES[place]
        remainders = REMAINDER_BEFORE[place][remainders, digits]
    return Found(cheques, numbers, scores[:, 0].ravel())
