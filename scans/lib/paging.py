"""Pages by key, not by offset, so that the last page costs as little as the first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import QueryDict

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    previous: int | None  # For `?to=`.
    next: int | None  # For `?from=`.

    @property
    def has_previous(self) -> bool:
        return self.previous is not None

    @property
    def has_next(self) -> bool:
        return self.next is not None

    @property
    def has_other_pages(self) -> bool:
        return self.has_previous or self.has_next


def paginate(rows: QuerySet[Row], order: str, query: QueryDict, size: int) -> Page[Row]:
    """`?from=KEY` starts a page at that key, `?to=KEY` ends one there, `?to=end` is the last."""
    key, step = order.lstrip("-"), -1 if order.startswith("-") else 1
    onward, backward = (f"{key}__gte", f"{key}__lte")[::step]
    rows = rows.order_by(order)
    start, end = _key(query, "from"), _key(query, "to")

    def nearest(found: QuerySet[Row]) -> int | None:
        return found.values_list(key, flat=True).first()

    if end is None and "to" not in query:
        found = list((rows if start is None else rows.filter(**{onward: start}))[: size + 1])
        if not found and start is not None:  # Its rows are gone. The last page is the nearest.
            return paginate(rows, order, QueryDict("to=end"), size)
        following = getattr(found.pop(), key) if len(found) > size else None
        earlier = rows.none() if start is None else rows.filter(**{backward: start - step})
        return Page(found, nearest(earlier.reverse()), following)
    found = list((rows if end is None else rows.filter(**{backward: end})).reverse()[: size + 1])
    if not found and end is not None:
        return paginate(rows, order, QueryDict(), size)
    before = getattr(found.pop(), key) if len(found) > size else None
    later = rows.none() if end is None else rows.filter(**{onward: end + step})
    return Page(found[::-1], before, nearest(later))


def in_pieces(
    rows: QuerySet[Any], key: str, *columns: Any, size: int = 10_000
) -> Iterator[tuple[Any, ...]]:
    """The unique key and these columns of each row, in the key's order.

    Unlike `iterator`, it leaves no cursor open. One would block all saves on an SQLite without
    its log, and can fail behind a connection pooler.
    """
    rest = values = rows.order_by(key).values_list(key, *columns)
    while len(piece := list(rest[:size])) == size:
        yield from piece
        rest = values.filter(**{f"{key}__gt": piece[-1][0]})
    yield from piece


def in_order(rows: QuerySet[Row], *order: str, size: int = 500) -> Iterator[list[Row]]:
    """As `in_pieces`, but whole rows and in any order. Only their keys are all in memory."""
    keys = list(rows.order_by(*order).values_list("pk", flat=True))
    for start in range(0, len(keys), size):
        yield list(rows.filter(pk__in=keys[start : start + size]).order_by(*order))


def _key(query: QueryDict, name: str) -> int | None:
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None
