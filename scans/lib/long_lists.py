"""Admin lists that are as quick over millions of rows as over hundreds."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet


class LimitedPaginator(Paginator):  # type: ignore[type-arg]
    """Counts no further than `limit`, as counting every row is what makes a long list slow."""

    def __init__(self, rows: QuerySet[Any], per_page: int, limit: int) -> None:
        super().__init__(rows, per_page)
        self.rows = rows
        self.limit = limit

    @cached_property
    def count(self) -> int:
        return self.rows.values("pk")[: self.limit].count()

    @property
    def has_more(self) -> bool:
        """Whether counting stopped at the limit, so that there may be more rows."""
        return self.count == self.limit


def newest_matching(rows: QuerySet[Any], tests: Iterable[Q], limit: int) -> QuerySet[Any]:
    """Return the newest rows that pass any of the tests, up to `limit` of them."""
    newest_first = rows.order_by("-pk").values_list("pk", flat=True)
    matching_pks: set[int] = set()
    # Each test is a query of its own, so that it can use its index.
    for test in tests:
        matching_pks.update(newest_first.filter(test)[:limit])
    newest_pks = sorted(matching_pks)[-limit:]
    return rows.filter(pk__in=newest_pks)
