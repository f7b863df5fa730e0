"""Find the accounts' column. Nearly all of them pass the checksum, and one in eleven others."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from scans.decoder.checksum import is_valid
from scans.decoder.text import Unreadable
from scans.lib.digits import is_scientific, narrow
from scans.tables.cells import is_short, number_in
from scans.tables.table import Table
from scans.tables.text import ANY_SPACE, StrayQuote

# The column is chosen on about this many rows, spread evenly over the file.
SAMPLE = 2000
ROUNDED = "A spreadsheet has rounded the numbers (1.23E+08). Export the column as text."
_ACCOUNTS = "account numbers: nine digits that pass the checksum."


class Column(NamedTuple):
    table: Table
    at: int  # Below 0, from the right: names with spaces shift the columns after them.
    numbers: list[int]
    keeps_zeros: bool  # Hardly any of its numbers has lost its leading zeros.


def find_column(tables: list[Table], wanted: int | None) -> Column:
    samples = [(table, list(_sample(table))) for table in tables]
    cells = [cell for _, sample in samples for row in sample for cell in row if cell.strip()]
    if not cells:
        raise Unreadable("The file is empty.", code="file_empty")
    by_table = [[*_account_columns(table, sample)] for table, sample in samples]
    sheets = [
        table.sheet
        for table, found in zip(tables, by_table, strict=True)
        if table.sheet and any(len(column.numbers) > 1 for column in found)
    ]
    if len(sheets) > 1:
        message = f"The sheets {sheets[0]!r} and {sheets[1]!r} both hold accounts. Keep only one."
        raise Unreadable(message, code="several_sheets", first=sheets[0], second=sheets[1])
    columns = max(by_table, key=lambda found: max((len(c.numbers) for c in found), default=0))
    if wanted:
        columns = [column for column in columns if column.at == wanted - 1]
    fullest = max(columns, key=lambda column: len(column.numbers), default=None)
    # A title or a footer may pass the checksum by chance.
    if (not fullest or len(fullest.numbers) <= 2 < len(cells)) and any(map(_is_rounded, cells)):
        raise Unreadable(ROUNDED, code="rounded")
    if fullest is None:
        if wanted:
            message = f"Column {wanted} does not hold {_ACCOUNTS}"
            raise Unreadable(message, code="wrong_account_column", column=wanted)
        raise Unreadable(f"No column holds {_ACCOUNTS}", code="no_account_column")
    _check_for_rivals(fullest, columns)
    return fullest


def _sample(table: Table) -> Iterator[list[str]]:
    with suppress(StrayQuote):  # If this is the right separator, reading the column reports it.
        for _, row in islice(table.rows(), 0, None, table.size // SAMPLE | 1):
            yield row


def _is_rounded(cell: str) -> bool:
    """A card's or another long number is no rounded account."""
    return (
        is_scientific(cell) and not number_in(cell) and float(narrow(cell).replace(",", ".")) < 1e9
    )


def _account_columns(table: Table, sample: list[list[str]]) -> Iterator[Column]:
    filled: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for row in sample:
        for at, cell in enumerate(row):
            if (number := number_in(cell)) is not None:
                for place in (at, at - len(row))[: 1 + (table.separator == ANY_SPACE)]:
                    filled[place].append((number, cell))
    for at, found in filled.items():
        valid = [number for number, _ in found if is_valid(f"{number:09}")]
        # One value all the way down is a branch code or a date that passes by chance.
        if len(valid) > 0.6 * len(found) and (len(set(valid)) > 1 or len(valid) <= 2):
            small = [is_short(cell) for number, cell in found if number < 10**8]
            yield Column(table, at, valid, not all(small) and sum(small) <= 2)


def _check_for_rivals(fullest: Column, columns: list[Column]) -> None:
    rivals = [
        column
        for column in columns
        if not set(column.numbers) <= set(fullest.numbers)
        and 10 * len(column.numbers) >= len(fullest.numbers)
        and (column.at < 0) == (fullest.at < 0)
        and (len(column.numbers) > 1 or len(fullest.numbers) == 1)
    ]
    if rivals:
        numbers = sorted(abs(column.at + (column.at >= 0)) for column in (fullest, *rivals))[:3]
        names = " and ".join(map(str, numbers))
        raise Unreadable(
            f"It is unclear which column to use: columns {names} all hold account numbers. "
            "Export the right one alone, or give its number in Settings or to `bankocr register`.",
            code="several_account_columns",
            columns=numbers,
        )
