"""Learn where a bank's next account number is likely to come from.

A *sighting* is one cheque that bore an account's number. Each number comes from one of these
*sources*, which every array here keeps in this order:

- any valid number;
- the register;
- an account that was seen, where all such accounts are equally likely;
- an account that was seen again, in proportion to its *further* sightings (all but its first);
- a number near an account that was seen, for each size in `BLOCK_SIZES`.

A source's *share* is the chance that a number comes from that source. The source spreads its share
evenly over its *units*, such as the register's numbers or the further sightings. A number's
*weight* says how many times as likely it is as a number of which nothing is known.

The sources get the shares that best predict each reading from all the other readings. So if no
account recurs at a bank, the sources of seen accounts get almost no share. If the bank's numbers
are scattered, the sources of nearby numbers get almost none.
"""

from dataclasses import replace

import numpy as np

from scans.decoder.checksum import MODULUS
from scans.ranking.history import BLOCK_SIZES, Floats, History, Integers
from scans.ranking.prior import VALID_NUMBERS, Numbers, Prior, are_listed

SAMPLE_SIZE = 5000
ROUNDS = 40
# A batch may come from a new branch. So when its shares are learnt, the shares from history count
# only as much as this many of the batch's readings.
HISTORY_WEIGHT = 50
# History is worth searching only if it makes some number more than this many times as likely.
LEAST_GAIN = 2


def learn_customers(readings: Numbers, earlier: Numbers, register: Numbers | None) -> Prior | None:
    """Learn a prior from a batch's clean readings and from earlier sightings.

    Return None if history adds nothing.
    """
    sightings = np.sort(np.concatenate((readings, earlier)))
    if not len(sightings):
        return None
    history = History.of(sightings)
    listed = np.empty(0, np.uint32) if register is None else register
    per_unit = _chances_per_unit(history, len(listed))

    # Each source starts with one reading (Laplace's rule), so that no number is ever ruled out.
    # If only a fraction of the sightings is sampled, a source starts with that fraction instead.
    sampled_fraction = min(1, SAMPLE_SIZE / len(sightings))
    starting_counts = np.where(per_unit > 0, sampled_fraction, 0.0)
    chances_of_sightings = _units(history, listed, sightings) * per_unit
    usual_shares = _fit_shares(chances_of_sightings, starting_counts)
    chances_of_readings = _units(history, listed, np.sort(readings)) * per_unit
    shares = _fit_shares(chances_of_readings, HISTORY_WEIGHT * usual_shares)

    # Weights are relative to the first source, as an unknown number can come from no other source.
    chances = shares * per_unit
    weights = (chances / chances[0]).tolist()
    _, in_register, first_time, further_time, *per_neighbour = weights
    history = replace(
        history,
        first_time=first_time,
        each_further_time=further_time,
        per_neighbour=tuple(per_neighbour),
    )
    # The gain says how many times as likely a number is with this prior as without any prior.
    share_of_any_number = shares[0]
    greatest_gain = _greatest_weight(history) * share_of_any_number
    if greatest_gain > LEAST_GAIN:
        listed_weight = 1 + in_register  # A listed number can come from the first source too.
        return Prior(listed, listed_weight, history)
    return None


def _chances_per_unit(history: History, listed_count: int) -> Floats:
    """Return, for each source, the chance that it gives to one of its units."""
    account_count = len(history.numbers)
    # At least one further sighting is assumed for every ten accounts. Otherwise a handful of
    # further sightings would share their source's whole chance.
    further_sightings = max(account_count // 10, int(history.counts.sum()) - account_count, 1)
    per_listed_number = 1 / listed_count if listed_count else 0
    # A block of `size` numbers holds about `size / MODULUS` valid numbers.
    per_neighbour = [MODULUS / size / account_count for size in BLOCK_SIZES]
    per_account = 1 / account_count
    return np.array(
        [1 / VALID_NUMBERS, per_listed_number, per_account, 1 / further_sightings, *per_neighbour]
    )


def _units(history: History, register: Numbers, readings: Numbers) -> Integers:
    """Return, by sampled reading and source, how many of the source's units match the reading.

    The reading's own sighting is left out.
    """
    numbers = _sample(readings)
    was_seen, sightings = history.count_within(numbers, 1, left_out=numbers)
    further_sightings = sightings - was_seen
    neighbours = [history.neighbours(numbers, size, left_out=numbers) for size in BLOCK_SIZES]
    any_number = np.ones_like(numbers)
    is_listed = are_listed(register, numbers)
    return np.column_stack((any_number, is_listed, was_seen, further_sightings, *neighbours))


def _sample(numbers: Numbers) -> Integers:
    step = max(1, len(numbers) // SAMPLE_SIZE)
    return numbers[::step].astype(np.int64)


def _greatest_weight(history: History) -> float:
    """Estimate the most that history adds to the weight of any number."""
    in_sample = history.weights(_sample(history.numbers)).max()
    # The sample may miss the busiest account.
    most_further_sightings = history.counts.max() - 1
    of_busiest_account = history.each_further_time * most_further_sightings
    return float(max(in_sample, of_busiest_account))


def _fit_shares(chances: Floats, pseudo_counts: Floats) -> Floats:
    """Return the sources' shares that best explain the readings, by expectation-maximisation.

    `chances` is by reading and source. Each source is credited with its `pseudo_counts` as well.
    """
    shares = pseudo_counts / pseudo_counts.sum()
    for _ in range(ROUNDS):
        chance_of_each_reading = chances @ shares
        readings_explained = shares * ((1 / chance_of_each_reading) @ chances)
        counts = pseudo_counts + readings_explained
        shares = counts / counts.sum()
    return np.asarray(shares)
