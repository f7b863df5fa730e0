"""Find the accounts' column. Nearly all of them pass the checksum, and one in eleven others."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from scans.decoder.checksum import is_valid
from scans.decoder.text import Unreadable
from scans.lib.digits import is_scientific, narrow
from scans.register.reading.cells import number_in
from scans.register.reading.tables import ANY_SPACE, StrayQuote, Table

# The column is chosen on about this many rows, spread evenly over the file.
SAMPLE = 2000
ROUNDED = "A spreadsheet has rounded the numbers (1.23E+08). Export the column as text."
_ACCOUNTS = "account numbers: nine digits that pass the checksum."


class Column(NamedTuple):
    table: Table
    at: int  # Below 0, from the right: names with spaces shift the columns after them.
    numbers: list[int]
    width: int  # How many cells most of its rows have.


def find_column(tables: list[Table], wanted: int | None) -> Column:
    samples = [(table, list(_sample(table))) for table in tables]
    cells = [cell for _, sample in samples for row in sample for cell in row if cell.strip()]
    if not cells:
        raise Unreadable("The file is empty.", code="file_empty")
    by_table = [_account_columns(table, sample) for table, sample in samples]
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
    is_scant = fullest is None or len(fullest.numbers) <= 2 < len(cells)
    if is_scant and any(map(_is_rounded, cells)):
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
    if not is_scientific(cell) or number_in(cell) is not None:
        return False
    return int(narrow(cell).upper().partition("E")[2]) < 9


def _account_columns(table: Table, sample: list[list[str]]) -> list[Column]:
    numbers: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for row in sample:
        for at, cell in enumerate(row):
            if (number := number_in(cell)) is not None:
                numbers[at].append((number, len(row)))
                if table.separator == ANY_SPACE:
                    numbers[at - len(row)].append((number, len(row)))
    columns = []
    for at, found in numbers.items():
        valid = [number for number, _ in found if is_valid(f"{number:09}")]
        # One value all the way down is a branch code or a date that passes by chance.
        constant = len(set(valid)) == 1 and len(valid) > 2
        if len(valid) > 0.6 * len(found) and not constant:
            [(width, _)] = Counter(width for _, width in found).most_common(1)
            columns.append(Column(table, at, valid, width))
    return columns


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
