"""Read the bank's account numbers from a text, CSV or .xlsx export.

One column holds the accounts, among any others, and most rows must have an account there.
"""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import are_valid
from scans.decoder.notices import LINES_NAMED, Notice, notice
from scans.decoder.reader.counts import is_total_label
from scans.decoder.text import Text, Unreadable, check_size
from scans.lib.digits import is_scientific
from scans.ranking.prior import Numbers
from scans.register.reading.cells import number_in
from scans.register.reading.columns import ROUNDED, Column, find_column
from scans.register.reading.tables import ANY_SPACE, Table, text_tables, workbook_tables

MAX_NUMBERS = 5_000_000
# So many rows at either end may be titles, headers and footers.
MARGIN = 10
ROWS_SHOWN = 5

_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


@dataclass(frozen=True)
class RegisterFile:
    numbers: Numbers  # Sorted, each once.
    skipped: list[Notice]
    column: int  # From 1. Below 0, from the right.
    first_cells: list[str]  # Of that column, with any heading.
    skipped_rows: list[tuple[int, str]]  # The first and last few.


class _Row(NamedTuple):
    line: int
    cells: list[str]
    cell: str
    number: int | None


def read_register(chunks: Iterable[bytes], column: int | None = None) -> RegisterFile:
    """`column`, from 1, settles a file where several columns hold account numbers."""
    chunks = iter(chunks)
    head = next(chunks, b"")
    if head.startswith(b"PK\3\4"):
        return _read(workbook_tables(_joined(chain([head], chunks))), column)
    text = Text(chain([head], chunks))
    try:
        return _read(text_tables(list(text)), column)
    except Unreadable:
        if other := text.other_format():
            message = f"This is {other}. Save the register as CSV, text or .xlsx."
            raise Unreadable(message, code="register_not_text", format=other.name) from None
        raise


def _joined(chunks: Iterable[bytes]) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        check_size(len(content))
    return bytes(content)


def _read(tables: list[Table], wanted: int | None) -> RegisterFile:
    # A file may have a blank line or a ruler after each row.
    _check_count(max((table.size for table in tables), default=0) // 2 - MARGIN)
    column = find_column(tables, wanted)
    lines, found = array("I"), array("i")
    texts: dict[int, list[str]] = {}
    first: list[_Row] = []
    last: deque[_Row] = deque(maxlen=MARGIN)
    for row in _rows(column):
        lines.append(row.line)
        found.append(-1 if row.number is None else row.number)
        (first if len(first) < MARGIN else last).append(row)
        if row.number is None and len(texts) < MARGIN:
            texts[row.line] = row.cells

    ends, line_of, numbers = [*first, *last], np.asarray(lines), np.asarray(found)
    count = int((numbers >= 0).sum())
    numbers[np.isin(line_of, list(_titles_and_totals(ends, column, count)))] = -1
    _check_count(int((numbers >= 0).sum()))
    valid = (numbers >= 0) & are_valid(numbers.clip(0).astype(np.uint32))
    _check_that_most_rows_hold_one(valid)

    notices = [
        notice(kind, line_of[which][:LINES_NAMED].tolist(), int(which.sum()))
        for kind, which in (
            ("no_account", numbers < 0),
            ("invalid_account", ~valid & (numbers >= 0)),
        )
        if which.any()
    ]
    texts |= {row.line: row.cells for row in ends if not valid[line_of.searchsorted(row.line)]}
    ordered = np.sort(numbers[valid]).astype(np.uint32)  # Many times faster than `np.unique`.
    return RegisterFile(
        numbers=ordered[np.diff(ordered, prepend=-1) != 0],
        skipped=notices,
        column=column.at + (column.at >= 0),
        first_cells=[row.cell for row in first if row.cell][:ROWS_SHOWN],
        skipped_rows=[(line, " · ".join(filter(None, texts[line]))) for line in sorted(texts)],
    )


def _rows(column: Column) -> Iterator[_Row]:
    """All but the blank ones and the rulers."""
    for line, cells in column.table.rows():
        cell = cells[column.at] if -len(cells) <= column.at < len(cells) else ""
        number = number_in(cell)
        if number is None and is_scientific(cell):
            raise Unreadable(f"Line {line}: {ROUNDED}", code="rounded_at_line", line=line)
        if number is not None or any(map(str.isalnum, "".join(cells))):
            yield _Row(line, cells, cell, number)


def _titles_and_totals(ends: list[_Row], column: Column, count: int) -> Iterator[int]:
    """The lines of the first and last rows whose number is a date, a count or a sum.

    A short number is otherwise an account that has lost its leading zeros.
    """
    labelled = {row.line for row in ends if is_total_label(" ".join(_others(row)))}
    short = {row.line for row in ends if row.number and sum(map(str.isdecimal, row.cell)) < 9}
    # What many rows have in common marks no title.
    labelled = labelled if 2 * len(labelled) <= len(ends) else set()
    has_zeros = any(row.cell.strip("='\" ").startswith("0") for row in ends if row.number)

    def is_no_account(row: _Row) -> bool:
        if row.number is None or row.line in labelled:
            return True
        is_narrow = len(row.cells) < column.width and column.table.separator != ANY_SPACE
        is_count = count - 2 <= row.number <= count + MARGIN
        is_odd = is_narrow or is_count or (has_zeros and len(short) <= 2)
        return row.line in short and (is_odd or bool(_DATE.fullmatch(str(row.number))))

    for rows in (ends, ends[::-1]):
        yield from (row.line for row in takewhile(is_no_account, rows[:MARGIN]))


def _others(row: _Row) -> list[str]:
    return [cell for cell in row.cells if cell is not row.cell]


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
