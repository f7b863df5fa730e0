"""Which column holds what. The desk proposes them, and the person can choose others."""

import re
from collections.abc import Callable, Iterator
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

# The manual names these headings. Any other column is known by what it holds.
_LINE_HEADING = re.compile(r"(?i)line|position|行号")
_PLAIN_LINE_HEADING = re.compile(r"(?i)(line|position|行号)\W*(no|number|#)?\W*")
_DATE = re.compile(r"0(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


class Columns(NamedTuple):
    """Each is counted from 0."""

    account: int | None = None
    file: int | None = None
    line: int | None = None
    said: tuple[int, ...] = ()


def holds_whole_accounts(part: Part, column: int | None) -> bool:
    cells = _filled(part.first_rows, column)
    return most(cells, account_in) and not any(map(mask_in, cells))


def file_names(part: Part, column: int | None, for_all: str = "") -> Iterator[str]:
    """Each row's file. A row that leaves it out is about the file that was last named above."""
    named = {file_in(row.text) for row in part.rows} - {""}
    are_in_footers = len(named) > 1 and _is_a_file_first_named_at_the_end(part)
    last = named.pop() if len(named) == 1 else ""
    for row in part.rows:
        cell = row.cell(column)
        name = file_in(cell or row.text)
        if name and not are_in_footers:
            last = name
        yield name or ("" if cell else last) or for_all


def _is_a_file_first_named_at_the_end(part: Part) -> bool:
    """If so, no row can be about the file that is named above it."""
    *above, last = (row for row in part.rows if file_in(row.text) or holds_a_number(row))
    is_new = all(file_in(row.text) != file_in(last.text) for row in above)
    return is_new and not holds_a_number(last)


def account_columns(part: Part) -> list[int]:
    """Those that may hold whole accounts."""
    return [at for at in range(part.width) if _may_be_accounts(_filled(part.first_rows, at))]


def _may_be_accounts(cells: list[str]) -> bool:
    numbers = [account_in(cell) for cell in cells]
    # A line, an amount or a date passes the checksum one time in eleven.
    if all(not number or number.startswith("000") or _DATE.fullmatch(number) for number in numbers):
        return most(cells, _has_nine_digits) and most(numbers, is_valid)
    # So few rows cannot tell a mistyped account from another kind of number.
    return most(numbers, is_valid) or (len(cells) < 3 and all(map(_has_nine_digits, cells)))


def _has_nine_digits(cell: str) -> bool:
    return bool(account_in(cell)) and count_digits(cell) == 9


def propose(parts: list[Part], sent: SentLines) -> list[Columns]:
    """Where one sheet clearly names cheques, the figures of a summary sheet are no lines."""
    proposals = [_Proposal(part, sent) for part in parts]
    clearest = max(each.clearness for each in proposals)
    return [each.columns(with_line=each.clearness == clearest) for each in proposals]


class _Proposal:
    def __init__(self, part: Part, sent: SentLines) -> None:
        self.part, self.sent, self.rows = part, sent, part.first_rows
        self.file = self._file_column()
        names = zip(part.rows, file_names(part, self.file), strict=True)
        self._name_of = {row.place: name for row, name in names}
        self.account = self._account_column()
        self.has_accounts = holds_whole_accounts(part, self.account)
        self.line = self._line_column()

    @property
    def clearness(self) -> tuple[bool, bool]:
        has_line_heading = self.line is not None and self._is_headed_as_line(self.line)
        return self.has_accounts, self.has_accounts or has_line_heading

    def columns(self, with_line: bool) -> Columns:
        line = self.line if with_line else None
        return Columns(self.account, self.file, line, self._said_columns())

    def _file_of(self, row: Row) -> Sending | None:
        return self.sent.files.get(self._name_of[row.place])

    def _columns_of(self, holds: Callable[[str], object]) -> list[int]:
        return [at for at in range(self.part.width) if most(_filled(self.rows, at), holds)]

    def _file_column(self) -> int | None:
        def known_files(column: int) -> int:
            return sum(file_in(row.cell(column)) in self.sent.files for row in self.rows)

        named = [at for at in range(self.part.width) if any(map(file_in, _filled(self.rows, at)))]
        return max(named, key=known_files, default=None)

    def _account_column(self) -> int | None:
        def sent_accounts(column: int) -> int:
            accounts = {(account_in(row.cell(column)), self._file_of(row)) for row in self.rows}
            return sum(bool(self.sent.lines_with(*each, None)) for each in accounts)

        if whole := account_columns(self.part):
            return max(whole, key=sent_accounts)
        return next(iter(self._columns_of(mask_in)), None)

    def _line_column(self) -> int | None:
        columns = [at for at in self._columns_of(line_in) if at != self.account]
        if self.account is not None:
            return self._line_that_fits_the_accounts(columns)
        if headed := [at for at in columns if self._is_headed_as_line(at)]:
            return headed[0]
        if not self.part.has_heading and self.file == 0 and 1 in columns:
            return 1
        return self._only_likely_line(columns)

    def _is_headed_as_line(self, column: int) -> bool:
        return bool(_PLAIN_LINE_HEADING.fullmatch(self.part.heading_of(column)))

    def _line_that_fits_the_accounts(self, columns: list[int]) -> int | None:
        fitting = {at: sum(self._fits_its_account(row, at) for row in self.rows) for at in columns}
        best = max(columns, key=lambda at: (fitting[at], self._is_headed_as_line(at)), default=None)
        if best is None:
            return None
        return best if 2 * fitting[best] > sum(map(self._can_be_compared, self.rows)) else None

    def _can_be_compared(self, row: Row) -> bool:
        cell = row.cell(self.account)
        if self.has_accounts:
            return bool(self.sent.lines_with(account_in(cell), self._file_of(row), None))
        return bool(mask_in(cell) and self._file_of(row))

    def _fits_its_account(self, row: Row, column: int) -> bool:
        cell, file, position = row.cell(self.account), self._file_of(row), line_in(row.cell(column))
        if self.has_accounts:
            lines = self.sent.lines_with(account_in(cell), file, position)
            return bool(lines) and lines[0].position == position
        line = self.sent.line_at(file, position) if file else None
        return bool(line and mask_in(cell) and fits_mask(line.text, cell))

    def _only_likely_line(self, columns: list[int]) -> int | None:
        """Narrow them down by each sign in turn. If several are left, the person has to say."""
        columns = [at for at in columns if not self._counts_the_rows(at)]
        if len(columns) == 1 and not self.part.has_heading:
            return columns[0]
        columns = [at for at in columns if self._may_be_lines(at)]
        for sign in self._has_line_in_heading, self._rises:
            columns = [at for at in columns if sign(at)] or columns
        return columns[0] if len(columns) == 1 else None

    def _lines_in(self, column: int) -> list[int]:
        return [line for row in self.rows if (line := line_in(row.cell(column)))]

    def _counts_the_rows(self, column: int) -> bool:
        first = self._lines_in(column)[:3]
        return first == list(range(1, len(first) + 1)) and not self._has_line_in_heading(column)

    def _may_be_lines(self, column: int) -> bool:
        """Unlike codes and amounts, lines differ, are written plainly and are in their file."""
        rows = [row for row in self.rows if line_in(row.cell(column))]
        places = [(self._file_of(row), line_in(row.cell(column))) for row in rows]
        if not self._has_line_in_heading(column) and most(_filled(rows, column), _is_formatted):
            return False
        if 2 * len(set(places)) <= len(places):
            return False
        were_sent = [not file or self.sent.line_at(file, line) for file, line in places]
        return most(were_sent, bool)

    def _has_line_in_heading(self, column: int) -> bool:
        """A branch's code is "支行号", and has leading zeros."""
        is_padded = any(cell.startswith("0") for cell in _filled(self.rows, column))
        return bool(_LINE_HEADING.search(self.part.heading_of(column))) and not is_padded

    def _rises(self, column: int) -> bool:
        lines = self._lines_in(column)
        return len(lines) >= 3 and lines == sorted(lines)

    def _said_columns(self) -> tuple[int, ...]:
        rows = [row for row in self.part.rows if self._may_be_about_a_cheque(row)]
        taken = (self.account, self.file, self.line)
        free = [at for at in range(self.part.width) if at not in taken]
        return reasons.columns_in(self.part, rows, free)

    def _may_be_about_a_cheque(self, row: Row) -> bool:
        if self.has_accounts:
            return is_meant_as_an_account(row.cell(self.account))
        return bool(line_in(row.cell(self.line)))


def _is_formatted(cell: str) -> bool:
    return cell.startswith("0") or bool(re.search(r"[.,]00$", cell))


def _filled(rows: list[Row], column: int | None) -> list[str]:
    return with_content(row.cell(column) for row in rows)
