"""A table as rows of cells, and the limits on a workbook's size."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

# Each row comes as its line number and its cells.
Rows = Iterator[tuple[int, list[str]]]


class Table(NamedTuple):
    """A workbook's sheet, or a text that is split by one separator.

    Each call of `rows` reads the table again from the top.
    """

    rows: Callable[[], Rows]
    size: int  # This is an estimate of the number of rows.
    separator: str = ""
    sheet: str = ""
    is_hidden: bool = False
    hidden_rows: frozenset[int] = frozenset()


class Limits(NamedTuple):
    """What all the sheets of a workbook may hold together."""

    rows: int
    cells: int
    unpacked_mib: int
