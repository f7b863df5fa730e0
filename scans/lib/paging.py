"""Read long lists a page or a piece at a time.

Rows are found by their key and not by an offset, so the last page costs as little as the first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import QueryDict

Row = TypeVar("Row", bound=Model)

MAX_KEY_DIGITS = 18  # A longer number may not fit in a 64-bit column.


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    previous: int | None  # The key at which the previous page ends, for `?to=`.
    next: int | None  # The key at which the next page starts, for `?from=`.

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
    """Return the page that the query string asks for. `order` names a unique integer key.

    `?from=KEY` starts a page at that key, `?to=KEY` ends one there, and `?to=end` is the last page.
    """
    pager = _Pager(rows, order, size)
    if "to" in query:
        return pager.page_to(_key_in(query, "to"))
    return pager.page_from(_key_in(query, "from"))


class _Pager(Generic[Row]):
    """Cuts pages from a list. "Before" and "after" follow the list's order, which may descend."""

    def __init__(self, rows: QuerySet[Row], order: str, size: int) -> None:
        self.rows = rows.order_by(order)
        self.size = size
        self.key = order.lstrip("-")
        # Adding `step` to a key moves it by one towards the end of the list.
        if order.startswith("-"):
            self.step = -1
            self.at_or_after = f"{self.key}__lte"
            self.at_or_before = f"{self.key}__gte"
        else:
            self.step = 1
            self.at_or_after = f"{self.key}__gte"
            self.at_or_before = f"{self.key}__lte"

    def page_from(self, start: int | None) -> Page[Row]:
        """Return the page that starts at this key, or the first page if there is no key."""
        if start is None:
            rows, next_key = self._take_page(self.rows)
            return Page(rows, previous=None, next=next_key)
        rows, next_key = self._take_page(self._rows_from(start))
        if not rows:  # No row is left from this key on, so show the last page.
            return self.page_to(None)
        previous_key = self._first_key(self._rows_back_from(start - self.step))
        return Page(rows, previous=previous_key, next=next_key)

    def page_to(self, end: int | None) -> Page[Row]:
        """Return the page that ends at this key, or the last page if there is no key."""
        if end is None:
            rows_backwards, previous_key = self._take_page(self.rows.reverse())
            return Page(rows_backwards[::-1], previous=previous_key, next=None)
        rows_backwards, previous_key = self._take_page(self._rows_back_from(end))
        if not rows_backwards:  # No row is left up to this key, so show the first page.
            return self.page_from(None)
        next_key = self._first_key(self._rows_from(end + self.step))
        return Page(rows_backwards[::-1], previous=previous_key, next=next_key)

    def _rows_from(self, key: int) -> QuerySet[Row]:
        return self.rows.filter(**{self.at_or_after: key})

    def _rows_back_from(self, key: int) -> QuerySet[Row]:
        return self.rows.filter(**{self.at_or_before: key}).reverse()

    def _take_page(self, rows: QuerySet[Row]) -> tuple[list[Row], int | None]:
        """Return the first page of these rows, and the key of the next row or else None."""
        page_rows = list(rows[: self.size + 1])  # The extra row shows whether more rows follow.
        if len(page_rows) <= self.size:
            return page_rows, None
        row_after = page_rows.pop()
        return page_rows, getattr(row_after, self.key)

    def _first_key(self, rows: QuerySet[Row]) -> int | None:
        return rows.values_list(self.key, flat=True).first()


def _key_in(query: QueryDict, name: str) -> int | None:
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) <= MAX_KEY_DIGITS else None


def in_pieces(
    rows: QuerySet[Any], key: str, *columns: Any, size: int = 10_000
) -> Iterator[tuple[Any, ...]]:
    """Yield the unique key and these columns of each row, in the key's order.

    Unlike `QuerySet.iterator`, this leaves no cursor open. An open cursor would block all saves on
    an SQLite without its write-ahead log, and can fail behind a connection pooler.
    """
    all_values = rows.order_by(key).values_list(key, *columns)
    remaining = all_values
    while True:
        piece = list(remaining[:size])
        yield from piece
        if len(piece) < size:
            return
        last_key = piece[-1][0]
        remaining = all_values.filter(**{f"{key}__gt": last_key})


def in_order(rows: QuerySet[Row], *order: str, size: int = 500) -> Iterator[list[Row]]:
    """Yield the rows in this order, as lists of instances, and leave no cursor open.

    The keys of all rows are held in memory, but only one list of instances at a time.
    """
    keys = list(rows.order_by(*order).values_list("pk", flat=True))
    for start in range(0, len(keys), size):
        yield list(rows.filter(pk__in=keys[start : start + size]).order_by(*order))
