"""Work out from random checks what share of all items is right.

A *miss* is a check that found a wrong item. The bounds follow Clopper and Pearson's exact method.
"""

from bisect import bisect_left
from math import exp, lgamma, log

SIGNIFICANCE = 0.05  # The results hold with a confidence of 95 %.
STEPS = 1000  # Rates are tried in steps of a tenth of a per cent.
MOST_CHECKS = 10**9  # The search for enough checks ends here.


def proved_share_right(checks: int, misses: int) -> float:
    """Return the share that is proved to be right, rounded down to a tenth of a per cent.

    >>> proved_share_right(412, 0), proved_share_right(1000, 3), proved_share_right(0, 0)
    (0.992, 0.992, 0.0)
    """

    def is_ruled_out(miss_rate_in_steps: int) -> bool:
        return _chance_of_at_most(misses, checks, miss_rate_in_steps / STEPS) <= SIGNIFICANCE

    # A binary search finds the lowest rate of misses that the checks rule out.
    # `bisect_left` returns the first index at which its key is True.
    rates_in_steps = range(1, STEPS)
    index = bisect_left(rates_in_steps, True, key=is_ruled_out)
    lowest_ruled_out = rates_in_steps.start + index
    return (STEPS - lowest_ruled_out) / STEPS


def checks_still_needed(share: float, checks: int, misses: int) -> int:
    """Return how many more checks without a miss it takes to show that this share is right.

    >>> checks_still_needed(0.99, 0, 0)
    299
    >>> checks_still_needed(0.99, 400, 1)
    73
    >>> checks_still_needed(0.99, 412, 0)
    0
    """

    def is_enough(more_checks: int) -> bool:
        return _chance_of_at_most(misses, checks + more_checks, 1 - share) <= SIGNIFICANCE

    return bisect_left(range(MOST_CHECKS), True, key=is_enough)


def is_share_disproved(share: float, checks: int, misses: int) -> bool:
    """Whether there are too many misses for this share to be right.

    >>> is_share_disproved(0.99, 100, 3), is_share_disproved(0.99, 100, 4)
    (False, True)
    """
    # The chance of at least this many misses is 1 minus the chance of fewer.
    chance_of_so_many = 1 - _chance_of_at_most(misses - 1, checks, 1 - share)
    return chance_of_so_many <= SIGNIFICANCE


def _chance_of_at_most(misses: int, checks: int, miss_rate: float) -> float:
    """Return the chance that these checks find no more than this many misses."""
    # Each term is the binomial chance of exactly `count` misses. It is worked out in logarithms,
    # because the factorials are too large for a float. `lgamma(n + 1)` is the logarithm of n!.
    return sum(
        exp(
            lgamma(checks + 1)
            - lgamma(count + 1)
            - lgamma(checks - count + 1)
            + count * log(miss_rate)
            + (checks - count) * log(1 - miss_rate)
        )
        for count in range(misses + 1)
    )
