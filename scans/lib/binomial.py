"""What a count of misses among random checks proves, by Clopper and Pearson's exact method."""

from bisect import bisect_left
from math import exp, lgamma, log

SIGNIFICANCE = 0.05  # One minus the confidence.
STEPS = 1000


def least_right(checks: int, misses: int) -> float:
    """The share that is right at least, rounded down to a tenth of a per cent.

    >>> least_right(412, 0), least_right(1000, 3), least_right(0, 0)
    (0.992, 0.992, 0.0)
    """

    def is_ruled_out(step: int) -> bool:
        return _at_most(misses, checks, step / STEPS) <= SIGNIFICANCE

    return (STEPS - 1 - bisect_left(range(1, STEPS), True, key=is_ruled_out)) / STEPS


def more_to_show(share: float, checks: int, misses: int) -> int:
    """How many more checks without a miss it takes to show that this share is right.

    >>> more_to_show(0.99, 0, 0), more_to_show(0.99, 400, 1), more_to_show(0.99, 412, 0)
    (299, 73, 0)
    """

    def shows_it(more: int) -> bool:
        return _at_most(misses, checks + more, 1 - share) <= SIGNIFICANCE

    return bisect_left(range(10**9), True, key=shows_it)


def is_below(share: float, checks: int, misses: int) -> bool:
    """Whether there are too many misses for this share to be right.

    >>> is_below(0.99, 100, 3), is_below(0.99, 100, 4)
    (False, True)
    """
    return 1 - _at_most(misses - 1, checks, 1 - share) <= SIGNIFICANCE


def _at_most(misses: int, checks: int, rate: float) -> float:
    """The chance of no more misses than these."""
    return sum(
        exp(
            lgamma(checks + 1)
            - lgamma(count + 1)
            - lgamma(checks - count + 1)
            + count * log(rate)
            + (checks - count) * log(1 - rate)
        )
        for count in range(misses + 1)
    )
