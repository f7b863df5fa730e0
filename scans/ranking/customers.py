"""Learn where a bank's next account number is likely to come from.

It is a customer who was seen, a new one in the register, a new one near known accounts, or anybody.
Each source gets the share with which it best predicts every reading from all the others. So at a
bank where no account recurs, or whose numbers are scattered, those sources get next to nothing.
"""

from dataclasses import replace

import numpy as np

from scans.decoder.checksum import MODULUS
from scans.ranking.history import BLOCKS, Floats, History, Integers
from scans.ranking.prior import VALID_NUMBERS, Numbers, Prior, are_listed

SAMPLE = 5000
ROUNDS = 40
# A batch may come from a new branch, so history's shares weigh only as so many of its readings.
HISTORY_WEIGHT = 50
# History that makes no number this much likelier is not worth the search.
LEAST_GAIN = 2


def learn_customers(own: Numbers, earlier: Numbers, register: Numbers | None) -> Prior | None:
    """`own` holds a batch's clean readings. Return None if history adds nothing."""
    sightings = np.sort(np.concatenate((own, earlier)))
    if not len(sightings):
        return None
    history, listed = History.of(sightings), sightings[:0] if register is None else register
    per_unit = _chances_per_unit(history, len(listed))
    # By Laplace's rule no source, and so no number, is ever ruled out.
    one_of_each = np.where(per_unit > 0, min(1, SAMPLE / len(sightings)), 0.0)
    shares = _fit(_units(history, listed, sightings) * per_unit, one_of_each)
    shares = _fit(_units(history, listed, np.sort(own)) * per_unit, HISTORY_WEIGHT * shares)

    chances = shares * per_unit
    _, in_register, first_time, further_time, *per_neighbour = (chances / chances[0]).tolist()
    history = replace(
        history,
        first_time=first_time,
        each_further_time=further_time,
        per_neighbour=tuple(per_neighbour),
    )
    most = history.weights(history.numbers[_spread(len(history.numbers))].astype(np.int64)).max()
    most = max(most, further_time * (history.counts.max() - 1))
    return Prior(listed, 1 + in_register, history) if most * shares[0] > LEAST_GAIN else None


def _chances_per_unit(history: History, listed: int) -> Floats:
    """For each source: the chance that it gives a number, for each of that number's `_units`."""
    accounts = len(history.numbers)
    further = max(accounts // 10, int(history.counts.sum()) - accounts, 1)
    blocks = (MODULUS / size / accounts for size in BLOCKS)
    return np.array([1 / VALID_NUMBERS, listed and 1 / listed, 1 / accounts, 1 / further, *blocks])


def _units(history: History, register: Numbers, readings: Numbers) -> Integers:
    """By reading and source: what speaks for that reading, apart from itself."""
    numbers = readings[_spread(len(readings))].astype(np.int64)
    seen, times = history.within(numbers, 1, numbers)
    neighbours = (history.within(numbers - numbers % size, size, numbers)[0] for size in BLOCKS)
    anybody = np.ones_like(numbers)
    return np.column_stack(
        (anybody, are_listed(register, numbers), seen, times - seen, *neighbours)
    )


def _spread(count: int) -> slice:
    return slice(None, None, max(1, count // SAMPLE))


def _fit(chances: Floats, beforehand: Floats) -> Floats:
    """Expectation-maximisation. `beforehand` counts as so many readings from each source."""
    shares = beforehand / beforehand.sum()
    for _ in range(ROUNDS):
        explained = beforehand + shares * ((1 / (chances @ shares)) @ chances)
        shares = explained / explained.sum()
    return np.asarray(shares)
