"""A small chance as people say it: one in so many."""

MOST = 10_000  # The suggestions have not been measured finely enough to promise more.


def one_in(count: int, expected: float) -> int:
    """Of `count` things, so many are `expected` to be wrong. It is rounded down to two digits.

    >>> one_in(1000, 0.29), one_in(1, 0.08), one_in(5, 0)
    (3400, 12, 10000)
    """
    if expected * MOST <= count:
        return MOST
    exact = int(count / expected)
    step: int = 10 ** max(0, len(str(exact)) - 2)
    return exact - exact % step
