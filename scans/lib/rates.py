"""A small chance as people say it: one in so many."""

# The suggestions have not been measured finely enough to promise fewer errors than one in so many.
LARGEST_ONE_IN = 10_000


def one_in(count: int, expected: float) -> int:
    """Return n for "one in n", where `expected` out of `count` things are likely to be wrong.

    The result is rounded down to two significant digits, and is at most `LARGEST_ONE_IN`.

    >>> one_in(1000, 0.29), one_in(1, 0.08), one_in(5, 0)
    (3400, 12, 10000)
    """
    # This test multiplies instead of dividing, because `expected` may be 0.
    if expected * LARGEST_ONE_IN <= count:
        return LARGEST_ONE_IN
    unrounded = int(count / expected)
    digits_to_drop = max(0, len(str(unrounded)) - 2)
    step: int = 10**digits_to_drop
    return unrounded - unrounded % step
