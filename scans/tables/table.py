"""A table as rows of cells, and how large one may be."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

Rows = Iterator[tuple[int, list[str]]]  # Each row's line number and cells.


class Table(NamedTuple):
    rows: Callable[[], Rows]
    size: int  # About how many rows it has.
    separator: str = ""
    sheet: str = ""
    is_hidden: bool = False
    hidden_rows: frozenset[int] = frozenset()


class Limits(NamedTuple):
    """What all the sheets of a workbook may hold together."""

    rows: int
    cells: int
    unpacked_mib: int
