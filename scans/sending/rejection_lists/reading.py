"""From the bank's list to rows of cells. Nothing here knows what was sent."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from django.utils.translation import get_language

from scans.common.errors import Refused
from scans.decoder.checksum import is_valid
from scans.decoder.text import MIB, SIGNATURES, Text, Unreadable
from scans.lib.digits import count_digits, unquoted
from scans.lib.text import printable
from scans.sending.rejection_lists.cells import account_in, file_in, has_words, is_number, line_in
from scans.tables import WORKBOOKS, tables_in
from scans.tables.table import Limits, Rows, Table
from scans.tables.text import ANY_SPACE, StrayQuote

MOST_ROWS = 50_000
LARGEST_MIB = 16
# There is room for headings that each page repeats, for titles and for totals.
MOST_ROWS_OF_ANY_KIND = MOST_ROWS + 5000
# A ruler or a blank line may follow each row, and a cell may have several lines.
MOST_LINES = 6 * MOST_ROWS
WORKBOOK_LIMITS = Limits(rows=MOST_ROWS_OF_ANY_KIND, cells=2_500_000, unpacked_mib=96)
MOST_COLUMNS = 100
LONGEST_CELL = 500
# So many rows at the top decide how a text is split, and where its heading is.
FIRST_ROWS = 100

# With spaces between its columns, a grouped account and a browser's " (1).txt" are still one cell.
_WORD = re.compile(r"\d{3} \d{3} \d{3}(?!\S)|\S+(?: \(\d+\)\.\w+)?")
# Chinese puts no space between a number and the words beside it.
_ACCOUNT_IN_CHINESE = re.compile(r"(?<![!-~])(\d{9})[，、：]?(?![!-~])", re.ASCII)


class Row(NamedTuple):
    sheet: str
    number: int
    cells: list[str]
    is_hidden: bool

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def place(self) -> tuple[str, int]:
        return self.sheet, self.number

    @property
    def text(self) -> str:
        return " · ".join(filter(None, self.cells))


class Part(NamedTuple):
    """The rows under one heading: a text, or a workbook's sheets that have the same columns."""

    heading: list[str]  # It is empty if there is none, or if it does not line up with the rows.
    has_heading: bool
    rows: list[Row]

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in self.rows)

    @property
    def first_rows(self) -> list[Row]:
        """Some of those that hold a number, and so may be about a cheque."""
        return list(islice(filter(holds_a_number, self.rows), FIRST_ROWS))

    def heading_of(self, column: int) -> str:
        return self.heading[column] if column < len(self.heading) else ""


def read(content: bytes) -> list[Part]:
    if len(content) > LARGEST_MIB * MIB:
        raise Refused("file_too_large", limit=LARGEST_MIB)
    try:
        parts = _joined(map(_part_of, _tables_to_read(content)))
    except Unreadable as error:
        if error.code == "too_many_lines":
            raise Refused("too_many_rows", limit=MOST_ROWS) from error
        raise Refused.because_of(error) from error
    if not parts:
        raise Refused("no_rejections")
    return parts


def _tables_to_read(content: bytes) -> list[Table]:
    """Every sheet of a workbook, or the one way to split a text that makes the most sense."""
    text = Text([content], MOST_LINES)
    if content.startswith(WORKBOOKS):
        return tables_in(text, WORKBOOK_LIMITS, get_language())
    if content.startswith(tuple(SIGNATURES)):
        return []
    return [max(tables_in(text, WORKBOOK_LIMITS, get_language()), key=_sense_in)]


def _sense_in(table: Table) -> int:
    """How many files, accounts and lines stand in cells of their own, if it is split this way."""
    sense = 0
    with suppress(StrayQuote):  # If this is the right separator, reading all rows reports it.
        for row in islice(_rows_of(table), FIRST_ROWS):
            sense += any(file_in(cell) for cell in row.cells)
            sense += any(_is_a_file_alone(cell) for cell in row.cells)
            sense += 2 * any(_is_whole_account(cell) for cell in row.cells)
            sense += any(line_in(cell) for cell in row.cells)
            sense += holds_a_number(row) and any(map(_is_words_alone, row.cells))
    return sense


def _is_a_file_alone(cell: str) -> bool:
    name = file_in(cell)
    rest = cell.lower().partition(name)[2] if name else "?"
    return bool(re.fullmatch(r"( ?\(\d+\))?(\.\w+)?:?", rest))


def _is_whole_account(cell: str) -> bool:
    return is_valid(account_in(cell)) and count_digits(cell) >= 7


def _is_words_alone(cell: str) -> bool:
    return has_words(cell) and not re.search(r"\d[,;\t|]|[,;\t|]\d", cell)


def holds_a_number(row: Row) -> bool:
    return any(map(is_number, row.cells))


def _rows_of(table: Table) -> Iterator[Row]:
    """All but the blank rows and the rulers."""
    rows = _split_at_spaces(table.rows()) if table.separator == ANY_SPACE else table.rows()
    for number, cells in rows:
        if re.search(r"[^\W_]", "".join(cells)):
            tidy = [_tidy(cell) for cell in cells[:MOST_COLUMNS]]
            yield Row(table.sheet, number, tidy, table.is_hidden or number in table.hidden_rows)


def _tidy(cell: str) -> str:
    visible = re.sub("[\u200b-\u200f\u202a-\u202e\ufeff\x1a]", "", cell[:LONGEST_CELL])
    return printable(" ".join(unquoted(visible).split()))


def _split_at_spaces(rows: Rows) -> Rows:
    """Spaces part words as well as columns, so the words at a row's end are made one cell."""
    for number, words in rows:
        cells = _WORD.findall(_ACCOUNT_IN_CHINESE.sub(r" \1 ", " ".join(words)))
        names = [at for at, cell in enumerate(cells) if file_in(cell) or _is_whole_account(cell)]
        numbers = [at for at, cell in enumerate(cells) if is_number(cell)]
        if not numbers:
            yield number, cells
            continue
        end = max([numbers[0], *names])
        while end < len(cells) and (end in names or not has_words(cells[end]) or end == numbers[0]):
            end += 1
        yield number, [*_with_words_joined(cells[:end]), " ".join(cells[end:])]


def _with_words_joined(words: list[str]) -> list[str]:
    cells: list[str] = []
    for word in words:
        if cells and has_words(word) and has_words(cells[-1]):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


def _part_of(table: Table) -> Part:
    rows = list(islice(_rows_of(table), MOST_ROWS_OF_ANY_KIND + 1))
    if len(rows) > MOST_ROWS_OF_ANY_KIND:
        raise Refused("too_many_rows", limit=MOST_ROWS)
    first = _first_usual_row(rows[:FIRST_ROWS])
    if not first or not _is_heading(above := rows[first - 1]):
        return Part([], False, rows)
    lines_up = table.separator != ANY_SPACE or len(above.cells) == len(rows[first].cells)
    # Each page of a printed list repeats the heading.
    others = [row for row in rows if row.cells != above.cells]
    return Part(above.cells if lines_up else [], True, others)


def _first_usual_row(rows: list[Row]) -> int:
    """The index of the first row that has numbers where most rows have them."""
    numbers = [_columns_with_numbers(row) for row in rows]
    times = Counter(column for of_row in numbers for column in of_row)
    numbered = sum(map(bool, numbers))
    usual = {column for column, count in times.items() if 2 * count >= numbered}
    return next((at for at, of_row in enumerate(numbers) if of_row and of_row >= usual), 0)


def _columns_with_numbers(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row.cells) if cell.isdecimal() or is_number(cell)}


def _is_heading(row: Row) -> bool:
    if holds_a_number(row) or file_in(row.text):
        return False
    return sum(map(has_words, row.cells)) > 1


def _joined(parts: Iterable[Part]) -> list[Part]:
    by_heading: dict[tuple[str, ...], Part] = {}
    for part in parts:
        if part.first_rows:
            joined = by_heading.setdefault(tuple(part.heading), part._replace(rows=[]))
            joined.rows.extend(part.rows)
    return list(by_heading.values())
