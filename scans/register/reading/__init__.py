"""Read the bank's account numbers from a text, CSV or .xlsx export.

One column holds the accounts, among any others, and most rows must have an account there. An
account may have lost its leading zeros, so a short number in that column counts as one, unless it
looks like a *figure*: a date, a count or a sum.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import are_valid
from scans.decoder.notices import LINES_NAMED, Notice, notice
from scans.decoder.reader.counts import is_total_label, speaks_of_a_total
from scans.decoder.text import MAX_BYTES, MIB, Text, Unreadable
from scans.lib.digits import is_scientific
from scans.ranking.prior import Numbers
from scans.register.reading.columns import ROUNDED, SMALLEST_OF_NINE_DIGITS, Column, find_column
from scans.tables import WORKBOOK_SIGNATURES, tables_in
from scans.tables.cells import is_short, number_in
from scans.tables.table import Limits, Table

MAX_NUMBERS = 5_000_000
# This many rows at either end may be titles, headers and footers.
MARGIN = 10
ROWS_SHOWN = 5
LARGEST_SUBTOTAL = 100_000
WORKBOOK_LIMITS = Limits(rows=1_100_000, cells=10_000_000, unpacked_mib=MAX_BYTES // MIB)

_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_NO_NUMBER = -1


@dataclass(frozen=True)
class RegisterFile:
    numbers: Numbers  # They are sorted, and none comes twice.
    skipped: list[Notice]
    column: int  # It counts from 1. A negative one counts from the right.
    first_cells: list[str]  # These are the top of that column, with any heading.
    # This has the line number and the text of the first and the last few rows that were skipped.
    skipped_rows: list[tuple[int, str]]
    hidden_rows: int  # Hidden rows are read like the others.
    hidden_sheets: list[str]  # Hidden sheets are left out.


class _ColumnContent(NamedTuple):
    lines: NDArray[Any]  # It has the line number of each row.
    numbers: NDArray[Any]  # It has the number in each row, or `_NO_NUMBER`.
    first_cells: list[str]
    skipped_rows: list[tuple[int, str]]


def read_register(
    chunks: Iterable[bytes], column: int | None = None, language: str = "en-gb"
) -> RegisterFile:
    """Read the file's account numbers, or raise `Unreadable`.

    `column` counts from 1, and chooses among several columns that hold account numbers.
    """
    text = Text(chunks)
    try:
        return _read(tables_in(text, WORKBOOK_LIMITS, language), column)
    except Unreadable:
        if text.head.startswith(WORKBOOK_SIGNATURES):
            raise
        if other := text.other_format():
            message = f"This is {other}. Save the register as CSV, text or .xlsx."
            raise Unreadable(message, code="register_not_text", format=other.name) from None
        raise


def _read(tables: list[Table], wanted_column: int | None) -> RegisterFile:
    # A file that is far too long is refused before it is read. Half of its rows may be blank, or
    # be separators such as "-----".
    most_rows = max((table.size for table in tables), default=0)
    fewest_accounts_expected = most_rows // 2 - MARGIN
    _check_count(fewest_accounts_expected)
    hidden_sheets = [table.sheet for table in tables if table.is_hidden and table.size]
    column = _find_visible_column(tables, wanted_column, hidden_sheets)
    content = _read_column(column)

    has_number = content.numbers != _NO_NUMBER
    _check_count(int(has_number.sum()))
    is_account = has_number & are_valid(content.numbers.clip(0).astype(np.uint32))
    _check_that_most_rows_hold_an_account(is_account)
    skipped_masks = {"no_account": ~has_number, "invalid_account": has_number & ~is_account}
    return RegisterFile(
        numbers=_sorted_without_doubles(content.numbers[is_account]),
        skipped=[
            notice(kind, content.lines[mask][:LINES_NAMED].tolist(), int(mask.sum()))
            for kind, mask in skipped_masks.items()
            if mask.any()
        ],
        column=column.ordinal,
        first_cells=content.first_cells,
        skipped_rows=content.skipped_rows,
        hidden_rows=len(column.table.hidden_rows),
        hidden_sheets=hidden_sheets,
    )


def _sorted_without_doubles(numbers: NDArray[Any]) -> Numbers:
    # This is many times faster than `np.unique`.
    ordered = np.sort(numbers).astype(np.uint32)
    differs_from_previous = np.diff(ordered, prepend=-1) != 0
    distinct: Numbers = ordered[differs_from_previous]
    return distinct


def _find_visible_column(
    tables: list[Table], wanted_column: int | None, hidden_sheets: list[str]
) -> Column:
    """Find the accounts' column outside the hidden sheets. If there is none, name such a sheet."""
    try:
        return find_column([table for table in tables if not table.is_hidden], wanted_column)
    except Unreadable as error:
        if not hidden_sheets or error.code not in ("file_empty", "no_account_column"):
            raise
    sheet = hidden_sheets[0]
    message = f"No sheet in sight holds accounts, and {sheet!r} is hidden. Unhide it to load it."
    raise Unreadable(message, code="only_hidden_sheet", sheet=sheet)


def _read_column(column: Column) -> _ColumnContent:
    # Millions of numbers take far less memory in arrays than in lists.
    lines = array("I")
    numbers = array("i")
    first_cells: list[str] = []
    skipped_rows: list[tuple[int, str]] = []
    for line, cells, cell, number in _rows(column):
        lines.append(line)
        numbers.append(_NO_NUMBER if number is None else number)
        if len(first_cells) < ROWS_SHOWN and cell:
            first_cells.append(cell.strip())
        if number is None:
            skipped_rows.append((line, " · ".join(filter(None, cells))))
            del skipped_rows[MARGIN:-MARGIN]  # The preview shows only the first and last few.
    return _ColumnContent(np.asarray(lines), np.asarray(numbers), first_cells, skipped_rows)


def _rows(column: Column) -> Iterator[tuple[int, list[str], str, int | None]]:
    """Yield each row's line, its cells, its cell in the column, and any number in that cell.

    Blank rows and rulers are left out. A figure counts as no number.
    """
    index = column.cell_index
    last_line_before_footer = column.table.size - MARGIN
    count_above = 0
    count_in_group = 0  # A row without a number ends a group.
    for line, cells in column.table.rows():
        has_the_column = -len(cells) <= index < len(cells)
        cell = cells[index] if has_the_column else ""
        number = number_in(cell)
        if number is None:
            if is_scientific(cell):
                raise Unreadable(f"Line {line}: {ROUNDED}", code="rounded_at_line", line=line)
            is_blank_or_ruler = not any(map(str.isalnum, "".join(cells)))
            if is_blank_or_ruler:
                continue
        else:
            may_be_a_figure = number < SMALLEST_OF_NINE_DIGITS or line > last_line_before_footer
            if may_be_a_figure and _is_a_figure(column, cells, number, count_above, count_in_group):
                number = None

        if number is None:
            count_in_group = 0
        else:
            count_above += 1
            count_in_group += 1
        yield line, cells, cell, number


def _is_a_figure(
    column: Column, cells: list[str], number: int, count_above: int, count_in_group: int
) -> bool:
    """Whether this is a date, a count or a sum, and not an account without its leading zeros."""
    label = next((cell for cell in cells if any(map(str.isalpha, cell))), "")
    if is_total_label(label):
        return True
    if not is_short(cells[column.cell_index]):
        return False

    row_count = column.table.size
    if count_above == 0:
        is_about_the_row_count = row_count - MARGIN <= number <= row_count
        if is_about_the_row_count or _DATE.fullmatch(str(number)):
            return True

    # The number may say how many accounts stand above it, or in its group. The first kind of
    # count may include one row that is no account.
    if number in (count_above, count_above + 1, count_in_group):
        return True

    is_near_an_end = count_above <= MARGIN or count_above >= row_count - 2 * MARGIN
    # Where accounts keep their leading zeros, a short number is unlikely to be an account.
    may_be_a_subtotal = speaks_of_a_total(label) or (column.keeps_zeros and is_near_an_end)
    return may_be_a_subtotal and number < LARGEST_SUBTOTAL


def _check_count(count: int) -> None:
    if count > MAX_NUMBERS:
        message = f"The file holds more than the limit of {MAX_NUMBERS:,} numbers."
        raise Unreadable(message, code="too_many_accounts", limit=MAX_NUMBERS)


def _check_that_most_rows_hold_an_account(is_account: NDArray[np.bool_]) -> None:
    """Refuse unless more than half of the rows do, not counting a header and a footer."""
    accounts = int(is_account.sum())
    rows = len(is_account)
    # Of booleans, `argmax` gives the index of the first that is true.
    header_rows = min(MARGIN, int(is_account.argmax()))
    footer_rows = min(MARGIN, int(is_account[::-1].argmax()))
    if 2 * accounts <= rows - header_rows - footer_rows:
        message = f"Only {accounts:,} of its {rows:,} rows hold an account number in one column."
        raise Unreadable(message, code="too_few_accounts", accounts=accounts, rows=rows)
