"""Read the bank's account numbers from a text, CSV or .xlsx export.

One column holds the accounts, among any others, and most rows must have an account there.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import are_valid
from scans.decoder.notices import LINES_NAMED, Notice, notice
from scans.decoder.reader.counts import is_total_label, speaks_of_a_total
from scans.decoder.text import MAX_BYTES, MIB, Text, Unreadable
from scans.lib.digits import is_scientific
from scans.ranking.prior import Numbers
from scans.register.reading.columns import ROUNDED, Column, find_column
from scans.tables import WORKBOOKS, tables_in
from scans.tables.cells import is_short, number_in
from scans.tables.table import Limits, Table

MAX_NUMBERS = 5_000_000
# So many rows at either end may be titles, headers and footers.
MARGIN = 10
ROWS_SHOWN = 5
LARGEST_SUBTOTAL = 100_000
WORKBOOK_LIMITS = Limits(rows=1_100_000, cells=10_000_000, unpacked_mib=MAX_BYTES // MIB)

_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


@dataclass(frozen=True)
class RegisterFile:
    numbers: Numbers  # Sorted, each once.
    skipped: list[Notice]
    column: int  # From 1. Below 0, from the right.
    first_cells: list[str]  # Of that column, with any heading.
    skipped_rows: list[tuple[int, str]]  # The first and last few.
    hidden_rows: int  # They are read like the others.
    hidden_sheets: list[str]  # They are left out.


def read_register(
    chunks: Iterable[bytes], column: int | None = None, language: str = "en-gb"
) -> RegisterFile:
    """`column`, from 1, settles a file where several columns hold account numbers."""
    text = Text(chunks)
    try:
        return _read(tables_in(text, WORKBOOK_LIMITS, language), column)
    except Unreadable:
        if not text.head.startswith(WORKBOOKS) and (other := text.other_format()):
            message = f"This is {other}. Save the register as CSV, text or .xlsx."
            raise Unreadable(message, code="register_not_text", format=other.name) from None
        raise


def _read(tables: list[Table], wanted: int | None) -> RegisterFile:
    # A file may have a blank line or a ruler after each row.
    _check_count(max((table.size for table in tables), default=0) // 2 - MARGIN)
    hidden_sheets = [table.sheet for table in tables if table.is_hidden and table.size]
    column = _column_in_sight(tables, wanted, hidden_sheets)
    lines, found = array("I"), array("i")
    first_cells: list[str] = []
    skipped_rows: list[tuple[int, str]] = []
    for line, cells, cell, number in _rows(column):
        lines.append(line)
        found.append(-1 if number is None else number)
        if len(first_cells) < ROWS_SHOWN and cell:
            first_cells.append(cell.strip())
        if number is None:
            skipped_rows.append((line, " · ".join(filter(None, cells))))
            del skipped_rows[MARGIN:-MARGIN]

    line_of, numbers = np.asarray(lines), np.asarray(found)
    _check_count(int((numbers >= 0).sum()))
    valid = (numbers >= 0) & are_valid(numbers.clip(0).astype(np.uint32))
    _check_that_most_rows_hold_one(valid)
    skipped = {"no_account": numbers < 0, "invalid_account": ~valid & (numbers >= 0)}
    ordered = np.sort(numbers[valid]).astype(np.uint32)  # Many times faster than `np.unique`.
    return RegisterFile(
        numbers=ordered[np.diff(ordered, prepend=-1) != 0],
        skipped=[
            notice(kind, line_of[which][:LINES_NAMED].tolist(), int(which.sum()))
            for kind, which in skipped.items()
            if which.any()
        ],
        column=column.at + (column.at >= 0),
        first_cells=first_cells,
        skipped_rows=skipped_rows,
        hidden_rows=len(column.table.hidden_rows),
        hidden_sheets=hidden_sheets,
    )


def _column_in_sight(tables: list[Table], wanted: int | None, hidden_sheets: list[str]) -> Column:
    try:
        return find_column([table for table in tables if not table.is_hidden], wanted)
    except Unreadable as error:
        if not hidden_sheets or error.code not in ("file_empty", "no_account_column"):
            raise
    sheet = hidden_sheets[0]
    message = f"No sheet in sight holds accounts, and {sheet!r} is hidden. Unhide it to load it."
    raise Unreadable(message, code="only_hidden_sheet", sheet=sheet)


def _rows(column: Column) -> Iterator[tuple[int, list[str], str, int | None]]:
    """Each row but the blank ones and the rulers, with its line, its cell and any account."""
    so_far = in_group = 0
    for line, cells in column.table.rows():
        cell = cells[column.at] if -len(cells) <= column.at < len(cells) else ""
        if (number := number_in(cell)) is None:
            if is_scientific(cell):
                raise Unreadable(f"Line {line}: {ROUNDED}", code="rounded_at_line", line=line)
            if not any(map(str.isalnum, "".join(cells))):
                continue
        elif (number < 10**8 or line > column.table.size - MARGIN) and _is_a_figure(
            column, cells, number, so_far, in_group
        ):
            number = None
        so_far, in_group = (so_far, 0) if number is None else (so_far + 1, in_group + 1)
        yield line, cells, cell, number


def _is_a_figure(column: Column, cells: list[str], number: int, above: int, in_group: int) -> bool:
    """Whether this is a date, a count or a sum, and no account that has lost its leading zeros."""
    label = next((cell for cell in cells if any(map(str.isalpha, cell))), "")
    if is_total_label(label):
        return True
    if not is_short(cells[column.at]):
        return False
    if not above and (_DATE.fullmatch(str(number)) or 0 <= column.table.size - number <= MARGIN):
        return True
    is_at_an_end = not MARGIN < above < column.table.size - 2 * MARGIN
    is_odd = speaks_of_a_total(label) or (column.keeps_zeros and is_at_an_end)
    return number in (above, above + 1, in_group) or (is_odd and number < LARGEST_SUBTOTAL)


def _check_count(count: int) -> None:
    if count > MAX_NUMBERS:
        message = f"The file holds more than the limit of {MAX_NUMBERS:,} numbers."
        raise Unreadable(message, code="too_many_accounts", limit=MAX_NUMBERS)


def _check_that_most_rows_hold_one(valid: NDArray[np.bool_]) -> None:
    accounts, rows = int(valid.sum()), len(valid)
    margins = min(MARGIN, int(valid.argmax())) + min(MARGIN, int(valid[::-1].argmax()))
    if 2 * accounts <= rows - margins:
        message = f"Only {accounts:,} of its {rows:,} rows hold an account number in one column."
        raise Unreadable(message, code="too_few_accounts", accounts=accounts, rows=rows)
