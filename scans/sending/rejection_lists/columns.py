"""Which column of the bank's list of rejections holds what.

The desk proposes the columns, and the person can choose others. A *row* belongs to the bank's list,
and a *part* is the rows under one heading. A *line* is a cheque's position in a file that the desk
sent. An account is *masked* if some of its digits are hidden, as in "*****7244", or else *whole*.

A column is known mainly by what its first rows hold. The accounts are the numbers that pass the
checksum. The column of lines gives the positions at which those accounts were sent. In a list
without accounts, the column of lines is known by its heading or by how its numbers look.
"""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from scans.decoder.checksum import is_valid
from scans.lib.digits import count_digits
from scans.models import Sending
from scans.sending.rejection_lists import reasons
from scans.sending.rejection_lists.cells import (
    account_in,
    file_in,
    fits_mask,
    is_meant_as_an_account,
    line_in,
    mask_in,
    most,
    with_content,
)
from scans.sending.rejection_lists.reading import Part, Row, holds_a_number
from scans.sending.rejection_lists.sent_lines import SentLines

# docs/formats.md names these words for "line". Any other column is known by what it holds.
_LINE_HEADING = re.compile(r"(?i)line|position|行号")
# This matches a heading that says nothing more, such as "Line" or "Line no.".
_PLAIN_LINE_HEADING = re.compile(r"(?i)(line|position|行号)\W*(no|number|#)?\W*")
# This matches a date such as 20270108, once `account_in` has padded it to nine digits.
_DATE = re.compile(r"0(?P<year>(19|20)\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)")
# Fewer rows than this show no pattern in a column.
ROWS_FOR_A_PATTERN = 3


class Columns(NamedTuple):
    """The column of each role, counted from 0. The `said` columns hold the bank's reasons."""

    account: int | None = None
    file: int | None = None
    line: int | None = None
    said: tuple[int, ...] = ()


class _Clearness(IntEnum):
    """How clearly the rows of a part name cheques."""

    UNCLEAR = 0
    BY_LINE_HEADING = 1
    BY_ACCOUNTS = 2


def holds_whole_accounts(part: Part, column: int | None) -> bool:
    """Whether most of the column's cells can be accounts, and none is masked."""
    cells = _filled_cells(part.first_rows, column)
    return most(cells, account_in) and not any(map(mask_in, cells))


def file_of_each_row(part: Part, column: int | None, for_all: str = "") -> Iterator[str]:
    """Yield the name of the file that each row is about.

    A row that names no file is about the file that was last named above it, or about the only file
    that the part names. If there is no such file, the row is about the file `for_all`.
    """
    names = {file_in(row.text) for row in part.rows} - {""}
    are_in_footers = len(names) > 1 and _are_files_named_in_footers(part)
    last_named = names.pop() if len(names) == 1 else ""
    for row in part.rows:
        cell = row.cell(column)
        if name := file_in(cell or row.text):
            if not are_in_footers:
                last_named = name
            yield name
        elif cell:
            # The file's column holds other text here, so the file named above does not apply.
            yield for_all
        else:
            yield last_named or for_all


def _are_files_named_in_footers(part: Part) -> bool:
    """Whether the part names a new file below its last row that holds a number.

    If so, each file's name is a footer under that file's rows, and does not apply to later rows.
    """
    *above, last = (row for row in part.rows if file_in(row.text) or holds_a_number(row))
    is_new_name = all(file_in(row.text) != file_in(last.text) for row in above)
    return is_new_name and not holds_a_number(last)


def account_columns(part: Part) -> list[int]:
    """Return the columns that may hold whole accounts."""
    return [
        column
        for column in range(part.width)
        if _may_be_accounts(_filled_cells(part.first_rows, column))
    ]


def _may_be_accounts(cells: list[str]) -> bool:
    numbers = [account_in(cell) for cell in cells]
    are_all_small_or_dates = all(_is_small_or_a_date(number) for number in numbers if number)
    if are_all_small_or_dates:
        # A line, an amount or a date passes the checksum one time in eleven. So most of these cells
        # must also be written with all nine digits.
        return most(cells, _has_nine_digits) and most(numbers, is_valid)
    if most(numbers, is_valid):
        return True
    # In a very short list, most accounts may be mistyped and fail the checksum. So having nine
    # digits is enough there.
    return len(cells) < ROWS_FOR_A_PATTERN and all(map(_has_nine_digits, cells))


def _is_small_or_a_date(number: str) -> bool:
    is_below_a_million = number.startswith("000")  # `account_in` pads numbers to nine digits.
    return is_below_a_million or bool(_DATE.fullmatch(number))


def _has_nine_digits(cell: str) -> bool:
    return bool(account_in(cell)) and count_digits(cell) == 9


def propose(parts: list[Part], sent: SentLines) -> list[Columns]:
    """Return the likely columns of each part.

    Only the parts that name cheques most clearly get a column for the line, so that the figures of
    a summary sheet are not taken for lines.
    """
    proposals = [_Proposal(part, sent) for part in parts]
    clearest = max(proposal.clearness for proposal in proposals)
    return [proposal.columns(with_line=proposal.clearness == clearest) for proposal in proposals]


class _Proposal:
    """The likely columns of one part. The file is found first, then the account, then the line."""

    def __init__(self, part: Part, sent: SentLines) -> None:
        self.part = part
        self.sent = sent
        self.rows = part.first_rows
        self.file_column = self._find_file_column()
        names = file_of_each_row(part, self.file_column)
        self._file_name_by_place = {
            row.place: name for row, name in zip(part.rows, names, strict=True)
        }
        self.account_column = self._find_account_column()
        self.has_accounts = holds_whole_accounts(part, self.account_column)
        self.line_column = self._find_line_column()

    @property
    def clearness(self) -> _Clearness:
        if self.has_accounts:
            return _Clearness.BY_ACCOUNTS
        if self.line_column is not None and self._is_headed_as_line(self.line_column):
            return _Clearness.BY_LINE_HEADING
        return _Clearness.UNCLEAR

    def columns(self, with_line: bool) -> Columns:
        return Columns(
            account=self.account_column,
            file=self.file_column,
            line=self.line_column if with_line else None,
            said=self._find_said_columns(),
        )

    def _file_of(self, row: Row) -> Sending | None:
        return self.sent.files.get(self._file_name_by_place[row.place])

    def _columns_where_most(self, test: Callable[[str], object]) -> list[int]:
        """Return the columns in which most of the filled cells pass the test."""
        columns = range(self.part.width)
        return [column for column in columns if most(_filled_cells(self.rows, column), test)]

    def _find_file_column(self) -> int | None:
        """Return the column that most often names a file that was sent."""

        def names_any_file(column: int) -> bool:
            return any(file_in(cell) for cell in _filled_cells(self.rows, column))

        def count_sent_files(column: int) -> int:
            return sum(1 for row in self.rows if file_in(row.cell(column)) in self.sent.files)

        candidates = [column for column in range(self.part.width) if names_any_file(column)]
        return max(candidates, key=count_sent_files, default=None)

    def _find_account_column(self) -> int | None:
        """Return the column with the most sent accounts, or else a column of masked accounts."""

        def count_sent_accounts(column: int) -> int:
            pairs = {(account_in(row.cell(column)), self._file_of(row)) for row in self.rows}
            return sum(1 for account, file in pairs if self.sent.lines_with(account, file, None))

        if whole := account_columns(self.part):
            return max(whole, key=count_sent_accounts)
        masked = self._columns_where_most(mask_in)
        return masked[0] if masked else None

    def _find_line_column(self) -> int | None:
        numeric = self._columns_where_most(line_in)
        candidates = [column for column in numeric if column != self.account_column]
        if self.account_column is not None:
            return self._line_that_fits_the_accounts(candidates)
        for column in candidates:
            if self._is_headed_as_line(column):
                return column
        # If the part has no heading and column 0 holds the file, then column 1 holds the line.
        if not self.part.has_heading and self.file_column == 0 and 1 in candidates:
            return 1
        return self._only_likely_line(candidates)

    def _is_headed_as_line(self, column: int) -> bool:
        """Whether the column's heading says "line" and nothing else."""
        return bool(_PLAIN_LINE_HEADING.fullmatch(self.part.heading_of(column)))

    def _line_that_fits_the_accounts(self, candidates: list[int]) -> int | None:
        """Return the column that best gives the line in which each row's account was sent.

        The column has to be right for more than half of the rows that can be compared.
        """
        if not candidates:
            return None

        def count_fitting_rows(column: int) -> int:
            return sum(1 for row in self.rows if self._fits_its_account(row, column))

        fit_counts = {column: count_fitting_rows(column) for column in candidates}
        best = max(
            candidates, key=lambda column: (fit_counts[column], self._is_headed_as_line(column))
        )
        comparable_count = sum(1 for row in self.rows if self._can_be_compared(row))
        return best if 2 * fit_counts[best] > comparable_count else None

    def _can_be_compared(self, row: Row) -> bool:
        """Whether the row's account can be looked up in what was sent."""
        cell = row.cell(self.account_column)
        if self.has_accounts:
            return bool(self.sent.lines_with(account_in(cell), self._file_of(row), None))
        return bool(mask_in(cell) and self._file_of(row))

    def _fits_its_account(self, row: Row, column: int) -> bool:
        """Whether the row's account was sent in the line that this column gives."""
        account_cell = row.cell(self.account_column)
        file = self._file_of(row)
        position = line_in(row.cell(column))
        if self.has_accounts:
            lines = self.sent.lines_with(account_in(account_cell), file, position)
            # If the account is not at this position, `lines_with` returns its other lines.
            return bool(lines) and lines[0].position == position
        if file is None:
            return False
        line = self.sent.line_at(file, position)
        if line is None or not mask_in(account_cell):
            return False
        return fits_mask(line.text, account_cell)

    def _only_likely_line(self, candidates: list[int]) -> int | None:
        """Return the one candidate that looks like the column of lines.

        Each test in turn narrows the candidates down. If several are left, the person chooses.
        """
        candidates = [column for column in candidates if not self._is_row_counter(column)]
        if len(candidates) == 1 and not self.part.has_heading:
            return candidates[0]
        candidates = [column for column in candidates if self._may_be_lines(column)]
        for has_hint in (self._has_line_in_heading, self._rises):
            if with_hint := [column for column in candidates if has_hint(column)]:
                candidates = with_hint
        return candidates[0] if len(candidates) == 1 else None

    def _lines_in(self, column: int) -> list[int]:
        return [line for row in self.rows if (line := line_in(row.cell(column)))]

    def _is_row_counter(self, column: int) -> bool:
        """Whether the column only counts the list's own rows: 1, 2, 3 and so on."""
        first_values = self._lines_in(column)[:ROWS_FOR_A_PATTERN]
        counts_from_one = first_values == list(range(1, len(first_values) + 1))
        return counts_from_one and not self._has_line_in_heading(column)

    def _may_be_lines(self, column: int) -> bool:
        """Whether the column's numbers look like lines, and not like codes or amounts.

        Lines are written plainly, mostly differ from each other, and exist in their file.
        """
        rows = [row for row in self.rows if line_in(row.cell(column))]
        cells = _filled_cells(rows, column)
        if not self._has_line_in_heading(column) and most(cells, _looks_like_a_code_or_amount):
            return False
        distinct = {(self._file_of(row), line_in(row.cell(column))) for row in rows}
        are_mostly_different = 2 * len(distinct) > len(rows)
        if not are_mostly_different:
            return False

        def may_be_in_its_file(row: Row) -> bool:
            file = self._file_of(row)
            return file is None or self.sent.line_at(file, line_in(row.cell(column))) is not None

        return most(rows, may_be_in_its_file)

    def _has_line_in_heading(self, column: int) -> bool:
        """Whether the heading contains a word for "line", and no cell has a leading zero."""
        # "支行号" contains "行号", but means a branch's code. Leading zeros reveal such codes.
        is_padded = any(cell.startswith("0") for cell in _filled_cells(self.rows, column))
        return bool(_LINE_HEADING.search(self.part.heading_of(column))) and not is_padded

    def _rises(self, column: int) -> bool:
        lines = self._lines_in(column)
        return len(lines) >= ROWS_FOR_A_PATTERN and lines == sorted(lines)

    def _find_said_columns(self) -> tuple[int, ...]:
        rows = [row for row in self.part.rows if self._may_be_about_a_cheque(row)]
        taken = (self.account_column, self.file_column, self.line_column)
        free = [column for column in range(self.part.width) if column not in taken]
        return reasons.propose_columns(self.part, rows, free)

    def _may_be_about_a_cheque(self, row: Row) -> bool:
        if self.has_accounts:
            return is_meant_as_an_account(row.cell(self.account_column))
        return bool(line_in(row.cell(self.line_column)))


def _looks_like_a_code_or_amount(cell: str) -> bool:
    """Whether the number is written as a code or an amount is, such as "007" or "7.00"."""
    return cell.startswith("0") or bool(re.search(r"[.,]00$", cell))


def _filled_cells(rows: list[Row], column: int | None) -> list[str]:
    """Return the column's cells that are not empty."""
    return with_content(row.cell(column) for row in rows)
