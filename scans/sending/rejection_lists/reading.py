"""Reading the bank's list of rejected cheques into rows of cells, without knowing what was sent.

A text is split with each possible separator. The best split puts the most file names, accounts and
line numbers in cells of their own, and only that split is kept. A *line number* is the position of
a cheque's line in a file that was sent. A cell holds a *number* if it could be a line number or an
account number.

The *usual* columns are those in which most rows have numbers. The heading is the row of words just
above the first row that has numbers in the usual columns. A *ruler* is a row without any letter or
digit, such as a row of dashes.
"""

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
from scans.tables import WORKBOOK_SIGNATURES, tables_in
from scans.tables.table import Limits, Rows, Table
from scans.tables.text import ANY_SPACE, StrayQuote

MOST_ROWS = 50_000
LARGEST_MIB = 16
# Beyond `MOST_ROWS` rejections, a list may have titles, totals, and a heading on each page.
MOST_ROWS_OF_ANY_KIND = MOST_ROWS + 5000
# A text has more lines than rows. A ruler or a blank line may follow each row, and a cell may have
# several lines.
MOST_LINES = 6 * MOST_ROWS
WORKBOOK_LIMITS = Limits(rows=MOST_ROWS_OF_ANY_KIND, cells=2_500_000, unpacked_mib=96)
MOST_COLUMNS = 100
LONGEST_CELL = 500
# This many rows at the top decide how a text is split, and where its heading is.
FIRST_ROWS = 100
# An account may have fewer than nine digits, as a spreadsheet drops leading zeros. But a number
# with fewer digits than this may well be something else.
FEWEST_DIGITS_OF_ACCOUNT = 7

_ACCOUNT_WITH_SPACES = r"\d{3} \d{3} \d{3}(?!\S)"  # This matches "457 508 000".
_ENDING_OF_A_COPY = r" \(\d+\)\.\w+"  # This matches the end of "name (1).txt".
# A word ends at a space, except for the spaces within the two patterns above.
_WORD = re.compile(rf"{_ACCOUNT_WITH_SPACES}|\S+(?:{_ENDING_OF_A_COPY})?")
# Chinese puts no space between a number and the words beside it. So this matches nine digits, and
# perhaps a Chinese comma or colon, with no visible ASCII character ("!" to "~") on either side.
_ACCOUNT_IN_CHINESE = re.compile(r"(?<![!-~])(\d{9})[，、：]?(?![!-~])", re.ASCII)
# A file's name may be followed by a browser's " (1)", an ending and a colon.
_AFTER_FILE_NAME = re.compile(r"( ?\(\d+\))?(\.\w+)?:?")
_SEPARATOR_BESIDE_DIGIT = re.compile(r"\d[,;\t|]|[,;\t|]\d")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# These are zero-width characters, marks of text direction, the byte-order mark and Ctrl-Z.
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\ufeff\x1a]")


class Row(NamedTuple):
    sheet: str
    number: int
    cells: list[str]
    is_hidden: bool

    def cell(self, column: int | None) -> str:
        """Return the cell in that column, or "" if there is none."""
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column]

    @property
    def place(self) -> tuple[str, int]:
        """The sheet and the row's number, which together identify the row."""
        return self.sheet, self.number

    @property
    def text(self) -> str:
        return " · ".join(filter(None, self.cells))


class Part(NamedTuple):
    """The rows under one heading: a text, or a workbook's sheets that have the same columns."""

    # If a heading does not line up with the rows, `heading` is empty, but `has_heading` is true.
    heading: list[str]
    has_heading: bool
    rows: list[Row]

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in self.rows)

    @property
    def first_rows(self) -> list[Row]:
        """The first rows that hold a number, and so may be about a cheque."""
        return list(islice(filter(holds_a_number, self.rows), FIRST_ROWS))

    def heading_of(self, column: int) -> str:
        return self.heading[column] if column < len(self.heading) else ""


def read(content: bytes) -> list[Part]:
    """Return the list's parts, or refuse if it is too large, unreadable or without numbers."""
    if len(content) > LARGEST_MIB * MIB:
        raise Refused("file_too_large", limit=LARGEST_MIB)
    try:
        parts = _joined_by_heading(_part_of(table) for table in _tables_to_read(content))
    except Unreadable as error:
        if error.code == "too_many_lines":
            raise Refused("too_many_rows", limit=MOST_ROWS) from error
        raise Refused.because_of(error) from error
    if not parts:
        raise Refused("no_rejections")
    return parts


def _tables_to_read(content: bytes) -> list[Table]:
    """Return every sheet of a workbook, or a text as split in the way that scores best."""
    text = Text([content], MOST_LINES)
    if content.startswith(WORKBOOK_SIGNATURES):
        return tables_in(text, WORKBOOK_LIMITS, get_language())
    if content.startswith(tuple(SIGNATURES)):
        return []  # The file is of another kind, such as a PDF or a picture.
    splits = tables_in(text, WORKBOOK_LIMITS, get_language())
    return [max(splits, key=_score_of_split)]


def _score_of_split(table: Table) -> int:
    """Score one way to split a text. The more things stand in cells of their own, the higher."""
    score = 0
    # A misplaced quote only ends the scoring. If this split wins, `_part_of` meets the quote again.
    with suppress(StrayQuote):
        for row in islice(_rows_of(table), FIRST_ROWS):
            score += _score_of_row(row)
    return score


def _score_of_row(row: Row) -> int:
    """Give points for each kind of thing that the row's cells show. An account counts double."""
    score = 0
    if any(file_in(cell) for cell in row.cells):
        score += 1
    if any(_is_a_file_alone(cell) for cell in row.cells):
        score += 1
    if any(_is_whole_account(cell) for cell in row.cells):
        score += 2
    if any(line_in(cell) for cell in row.cells):
        score += 1
    if holds_a_number(row) and any(_is_words_alone(cell) for cell in row.cells):
        score += 1
    return score


def _is_a_file_alone(cell: str) -> bool:
    """Whether the cell names a file, and has no other column's text after the name."""
    name = file_in(cell)
    if not name:
        return False
    _before, _name, after = cell.lower().partition(name)
    return bool(_AFTER_FILE_NAME.fullmatch(after))


def _is_whole_account(cell: str) -> bool:
    return is_valid(account_in(cell)) and count_digits(cell) >= FEWEST_DIGITS_OF_ACCOUNT


def _is_words_alone(cell: str) -> bool:
    """Whether the cell has words, and no number that another separator would split off."""
    return has_words(cell) and not _SEPARATOR_BESIDE_DIGIT.search(cell)


def holds_a_number(row: Row) -> bool:
    return any(map(is_number, row.cells))


def _rows_of(table: Table) -> Iterator[Row]:
    """Yield the table's rows, without the blank ones and the rulers."""
    rows = _split_at_spaces(table.rows()) if table.separator == ANY_SPACE else table.rows()
    for row_number, cells in rows:
        if _LETTER_OR_DIGIT.search("".join(cells)):
            tidy_cells = [_tidy(cell) for cell in cells[:MOST_COLUMNS]]
            is_hidden = table.is_hidden or row_number in table.hidden_rows
            yield Row(table.sheet, row_number, tidy_cells, is_hidden)


def _tidy(cell: str) -> str:
    """Return the cell on one line, without invisible characters or a spreadsheet's quotes."""
    visible = _INVISIBLE.sub("", cell[:LONGEST_CELL])
    words = unquoted(visible).split()
    return printable(" ".join(words))


def _split_at_spaces(rows: Rows) -> Rows:
    """Make cells of rows that have only spaces between their columns."""
    for row_number, pieces in rows:
        text = _ACCOUNT_IN_CHINESE.sub(r" \1 ", " ".join(pieces))
        yield row_number, _cells_of(_WORD.findall(text))


def _cells_of(words: list[str]) -> list[str]:
    """Group one row's words into cells, because a space may separate two words or two columns.

    A *real* word is one that passes `has_words`. The last cell is the row's closing text. To find
    it, go past the row's first number, and past all its file names and accounts. The closing text
    runs from the next real word to the end of the row, and includes any numbers on the way.
    """
    number_indexes = [index for index, word in enumerate(words) if is_number(word)]
    if not number_indexes:
        return words
    file_and_account_indexes = [
        index for index, word in enumerate(words) if file_in(word) or _is_whole_account(word)
    ]
    text_start = max([number_indexes[0], *file_and_account_indexes]) + 1
    while text_start < len(words) and not has_words(words[text_start]):
        text_start += 1
    closing_text = " ".join(words[text_start:])
    return [*_with_words_joined(words[:text_start]), closing_text]


def _with_words_joined(words: list[str]) -> list[str]:
    """Join each run of real words into one cell, and leave all else in cells of its own."""
    cells: list[str] = []
    for word in words:
        if cells and has_words(word) and has_words(cells[-1]):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


def _part_of(table: Table) -> Part:
    """Read the table's rows, and take its heading out of them."""
    rows = list(islice(_rows_of(table), MOST_ROWS_OF_ANY_KIND + 1))
    if len(rows) > MOST_ROWS_OF_ANY_KIND:
        raise Refused("too_many_rows", limit=MOST_ROWS)
    first_usual = _first_usual_row(rows[:FIRST_ROWS])
    has_a_row_above = first_usual > 0
    if not has_a_row_above or not _is_heading(rows[first_usual - 1]):
        return Part(heading=[], has_heading=False, rows=rows)
    heading = rows[first_usual - 1].cells
    # If spaces separate the columns, a column name of two words shifts the rest of the heading.
    lines_up = table.separator != ANY_SPACE or len(heading) == len(rows[first_usual].cells)
    # Each page of a printed list repeats the heading.
    other_rows = [row for row in rows if row.cells != heading]
    return Part(heading=heading if lines_up else [], has_heading=True, rows=other_rows)


def _first_usual_row(rows: list[Row]) -> int:
    """Return the index of the first row that has numbers where most rows have them, or else 0."""
    columns_by_row = [_columns_with_numbers(row) for row in rows]
    row_counts = Counter(column for columns in columns_by_row for column in columns)
    rows_with_numbers = sum(1 for columns in columns_by_row if columns)
    usual = {column for column, count in row_counts.items() if 2 * count >= rows_with_numbers}
    for index, columns in enumerate(columns_by_row):
        if columns and columns.issuperset(usual):
            return index
    return 0


def _columns_with_numbers(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row.cells) if cell.isdecimal() or is_number(cell)}


def _is_heading(row: Row) -> bool:
    if holds_a_number(row) or file_in(row.text):
        return False
    cells_with_words = [cell for cell in row.cells if has_words(cell)]
    return len(cells_with_words) > 1


def _joined_by_heading(parts: Iterable[Part]) -> list[Part]:
    """Join the parts that have the same heading, and drop those in which no row holds a number."""
    by_heading: dict[tuple[str, ...], Part] = {}
    for part in parts:
        if part.first_rows:
            heading = tuple(part.heading)
            if heading not in by_heading:
                by_heading[heading] = part._replace(rows=[])
            by_heading[heading].rows.extend(part.rows)
    return list(by_heading.values())
