"""Search the numbers that the register or history favours, for many scans at once.

An account number's *likelihood* says how well it explains a cheque's scan. Its *weight* says how
much the register and history favour it. A cheque's *total* is the sum of likelihood times weight
over all valid numbers. Every valid number has a weight of at least 1, and all weights in this
module are the *extra* weights beyond that 1.

The search builds numbers digit by digit, from the left. A *place* is a digit's index. A *beginning*
stands for the range of all numbers that start with its digits. A cheque's *floor* is the limit up
to which an addition to its total is too small to follow. A beginning is dropped as soon as its
range cannot add more than the floor, even with the greatest weight in that range.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, PLACE_VALUES
from scans.ranking.history import BLOCK_SIZES, Floats, Integers
from scans.ranking.prior import Prior
from scans.ranking.rates import REMAINDER_AFTER


class Found(NamedTuple):
    """Scored numbers for a block of cheques, as parallel arrays. A cheque is given by its index."""

    cheques: Integers
    numbers: Integers
    scores: Floats


class _RangeWeights(NamedTuple):
    """The extra weights in some ranges of numbers, with one value for each range.

    Every number of a range gets the weight `common`. Each number also gets an *uneven* weight,
    which differs from number to number. A range's uneven weights add up to `uneven_sum`, and none
    of them exceeds `uneven_most`.
    """

    common: Floats
    uneven_sum: Floats
    uneven_most: Floats


def search_known(
    likelihoods: Floats,
    endings: Floats,
    prior: Prior,
    left_out: Integers,
    floors: Floats,
    beam: int,
) -> tuple[Found, Floats]:
    """Return the favoured numbers with their likelihoods, and what the prior adds to each total.

    A beginning is followed if it could add more than its cheque's floor. At most `beam` beginnings
    are followed for one cheque.

    `likelihoods` is indexed by cheque, place and digit. `endings` comes from
    `rates.likelihoods_of_endings`, and `history.py` explains `left_out`.
    """
    cheque_count = len(likelihoods)
    added_to_totals = np.zeros(cheque_count)

    # These arrays have an item for each beginning. Each cheque starts with one empty beginning.
    cheques = np.arange(cheque_count)
    numbers = np.zeros_like(cheques)  # The digits that are still to come are zeros.
    remainders = np.zeros_like(cheques)  # These are the checksum's remainders so far.
    scores = np.ones(cheque_count)  # A score is the likelihood of the digits so far.
    common_weights = np.zeros(cheque_count)
    greatest_weights = np.full(cheque_count, np.inf)

    for place, range_size in enumerate(PLACE_VALUES.tolist()):
        # Try all ten digits after each beginning. A mass is the likelihood of a whole range.
        next_scores = scores[:, None] * likelihoods[cheques, place]
        next_remainders = REMAINDER_AFTER[place][remainders]
        next_masses = next_scores * endings[place + 1][cheques[:, None], next_remainders]

        # A parent is the beginning that a digit was added to. Looking up weights is slow, so first
        # keep only the new beginnings that would pass the floor at their parent's greatest weight.
        least_masses = floors[cheques] / greatest_weights
        parents, digits = np.nonzero(next_masses > least_masses[:, None])
        cheques = cheques[parents]
        numbers = numbers[parents] + digits * range_size
        scores = next_scores[parents, digits]
        remainders = next_remainders[parents, digits]
        masses = next_masses[parents, digits]

        weights = _weights_within(prior, numbers, range_size, left_out[cheques])
        added_to_totals += np.bincount(cheques, masses * weights.common, minlength=cheque_count)
        common_weights = common_weights[parents] + weights.common
        greatest_weights = common_weights + weights.uneven_most
        keep = _worth_following(cheques, masses * greatest_weights, floors, beam)

        # A dropped beginning still counts in the total, by the average weight of its numbers.
        weights.uneven_sum[keep] = 0  # A kept beginning is counted at a later place.
        # A range holds about `range_size / MODULUS` valid numbers.
        average_weights = np.minimum(weights.uneven_sum * MODULUS / range_size, weights.uneven_most)
        added_to_totals += np.bincount(cheques, masses * average_weights, minlength=cheque_count)

        cheques = cheques[keep]
        numbers = numbers[keep]
        remainders = remainders[keep]
        scores = scores[keep]
        common_weights = common_weights[keep]
        greatest_weights = greatest_weights[keep]
    return Found(cheques, numbers, scores), added_to_totals


def _worth_following(
    cheques: Integers, most_added: Floats, floors: Floats, beam: int
) -> NDArray[np.intp]:
    """Return the indexes of the beginnings above their floor, but at most `beam` for a cheque."""
    keep = np.flatnonzero(most_added > floors[cheques])
    most_for_one_cheque = np.bincount(cheques[keep], minlength=1).max()
    if most_for_one_cheque > beam:
        keep = keep[best_of_each(cheques[keep], most_added[keep], beam)]
    return keep


def _weights_within(prior: Prior, starts: Integers, size: int, left_out: Integers) -> _RangeWeights:
    """Return the extra weights in the ranges of `size` numbers that begin at `starts`.

    A *block* is a run of numbers whose length is one of history's `BLOCK_SIZES`. The weights of
    blocks that are larger than a range are left out, as they were counted at an earlier place.
    """
    # A number is *listed* if the register has it. `first` and `end` are indexes into the register.
    first, end = prior.numbers.searchsorted(np.array([starts, starts + size], np.uint32))
    extra_if_listed = prior.weight - 1.0
    has_a_listed_number = end > first
    from_block = np.zeros(len(starts))
    uneven_sum = extra_if_listed * (end - first)
    uneven_most = extra_if_listed * has_a_listed_number

    if history := prior.history:
        accounts, sightings = history.count_within(starts, size, left_out)
        uneven_sum += history.weight_of_sightings(accounts, sightings)
        # A sighting is one cheque that bore an account's number. The greatest weight arises if one
        # account has all the range's sightings, except for one sighting of each other account.
        one_account = np.minimum(accounts, 1)  # This is 0 for a range without any account.
        its_sightings = sightings - accounts + one_account
        uneven_most += history.weight_of_sightings(one_account, its_sightings)
        for block_size, per_neighbour in zip(BLOCK_SIZES, history.per_neighbour, strict=True):
            if block_size == size:
                from_block += per_neighbour * accounts
            elif block_size < size:
                # One number in `MODULUS` is valid, and the + 1 allows for rounding.
                most_accounts_in_a_block = block_size / MODULUS + 1
                uneven_sum += per_neighbour * accounts * block_size / MODULUS
                uneven_most += per_neighbour * np.minimum(accounts, most_accounts_in_a_block)

    if size == 1:
        # In a range of one number, all the weight is common. No block has the size 1, so
        # `from_block` still holds only zeros and can be reused.
        zeros = from_block
        return _RangeWeights(common=uneven_sum, uneven_sum=zeros, uneven_most=zeros)
    return _RangeWeights(from_block, uneven_sum, uneven_most)


def best_of_each(cheques: Integers, scores: Floats, best: int) -> Integers:
    """Return the indexes of each cheque's `best` scores, by cheque and then by falling score."""
    order = np.lexsort((-scores, cheques))
    sorted_cheques = cheques[order]
    rank_within_cheque = np.arange(len(order)) - sorted_cheques.searchsorted(sorted_cheques)
    return np.asarray(order[rank_within_cheque < best])
