"""Pages by key, not by offset, so that the last page costs as little as the first."""

from dataclasses import dataclass
from typing import Generic, TypeVar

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

    if end is None and "to" not in query:
        found = list((rows if start is None else rows.filter(**{onward: start}))[: size + 1])
        following = getattr(found.pop(), key) if len(found) > size else None
        return Page(found, None if start is None else start - step, following)
    found = list((rows if end is None else rows.filter(**{backward: end})).reverse()[: size + 1])
    before = getattr(found.pop(), key) if len(found) > size else None
    return Page(found[::-1], before, None if end is None else end + step)


def _key(query: QueryDict, name: str) -> int | None:
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None
