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
        self.rows, self.limit = rows, limit

    @cached_property
    def count(self) -> int:
        return self.rows.values("pk")[: self.limit].count()

    @property
    def has_more(self) -> bool:
        return self.count == self.limit


def newest_matching(rows: QuerySet[Any], tests: Iterable[Q], limit: int) -> QuerySet[Any]:
    """The newest rows that pass any test. Each is asked by itself, so that it uses its index."""
    pks = rows.order_by("-pk").values_list("pk", flat=True)
    found = {pk for test in tests for pk in pks.filter(test)[:limit]}
    return rows.filter(pk__in=sorted(found)[-limit:])
