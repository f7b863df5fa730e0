"""Which cheque each row of the bank's list is about, grouped by what the bank said.

A *row* belongs to the bank's list, and a *line* to a file that the desk sent. The list's column
`line` holds a line's position in its file. A *part* is the rows under one heading.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from scans.common.errors import Refused
from scans.decoder.checksum import is_valid
from scans.decoder.reader.counts import speaks_of_a_total
from scans.lib.digits import is_scientific
from scans.models import Desk, ForgottenFile, Sending
from scans.sending.holdings import SentAs
from scans.sending.rejection_lists import reasons
from scans.sending.rejection_lists.cells import (
    account_in,
    file_in,
    fits_mask,
    is_meant_as_an_account,
    line_in,
    mask_in,
)
from scans.sending.rejection_lists.columns import (
    Columns,
    account_columns,
    file_of_each_row,
    holds_whole_accounts,
    propose,
)
from scans.sending.rejection_lists.reading import MOST_ROWS, Part, Row
from scans.sending.rejection_lists.reasons import RowReason
from scans.sending.rejection_lists.sent_lines import LOOK_BACK, Line, SentLines
from scans.sending.rejections import Checker

# If a row could be about several cheques, the page shows at most this many of those cheques.
MOST_OFFERED = 5
# The label of a total has at most this many words. A longer cell that says "total" is a sentence.
MOST_WORDS_OF_TOTAL = 2


class Match(NamedTuple):
    """A row of the list, with the line that it is about, and any reason not to record it."""

    row: Row
    line: Line | None = None
    refusal: Refused | None = None
    could_be: tuple[Line, ...] = ()  # If the row fits several lines, these are the first few.
    other_row: Row | None = None  # This is another row that is about the same cheque.

    @property
    def is_already_recorded(self) -> bool:
        """Whether this rejection is already recorded."""
        return bool(self.refusal and self.refusal.code == "already_rejected")

    @property
    def fails(self) -> bool:
        return bool(self.refusal) and not self.is_already_recorded


@dataclass
class Group:
    """The rows about which the bank said the same thing. They share one checkbox, or *tick*."""

    said: str
    is_hidden: bool  # The spreadsheet hides these rows.
    matches: list[Match] = field(default_factory=list)

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that a tick would record, or would find already recorded."""
        return [match.line for match in self.matches if match.line and not match.fails]

    @cached_property
    def failing(self) -> list[Match]:
        return [match for match in self.matches if match.fails]

    @property
    def already_recorded_count(self) -> int:
        return sum(1 for match in self.matches if match.is_already_recorded)

    @property
    def can_be_ticked(self) -> bool:
        return bool(self.said and self.lines)

    @property
    def failing_first(self) -> list[Match]:
        return sorted(self.matches, key=lambda match: match.fails, reverse=True)


class Preview:
    """What a list matches, for a person to check. Making one stores nothing."""

    def __init__(
        self,
        parts: list[Part],
        chosen: list[Columns] | None = None,
        file_for_all: str = "",
        reason_for_all: str = "",
    ) -> None:
        """Match the rows, with the columns that the person has `chosen` for each part.

        Without `chosen`, the desk proposes the columns. `file_for_all` and `reason_for_all` serve
        the rows that have no file or no reason of their own.
        """
        self.parts = parts
        self.file_for_all = file_for_all
        self.reason_for_all = reason_for_all
        file_names = {file_for_all, *_files_in(parts)}
        accounts = set(_accounts_in(parts, chosen))
        self._sent = SentLines(file_names, accounts)
        self.columns = chosen or propose(parts, self._sent)
        self._checkers: dict[int, Checker] = {}
        self.groups: list[Group] = []
        self.other_rows: list[Row] = []  # These rows name no cheque. They may be titles or totals.
        self._group_the_rows()

    @cached_property
    def is_by_account(self) -> bool:
        pairs = zip(self.parts, self.columns, strict=True)
        return any(holds_whole_accounts(part, columns.account) for part, columns in pairs)

    @cached_property
    def has_several_sheets(self) -> bool:
        return len({row.sheet for part in self.parts for row in part.rows}) > 1

    @property
    def heading(self) -> str:
        """The heading of a list that has only one part. It explains the codes in the rows."""
        [first, *others] = self.parts
        if others:
            return ""
        return " · ".join(cell for cell in first.heading if cell)

    @property
    def has_rounded_numbers(self) -> bool:
        """Whether a spreadsheet has cut digits off any number, as in "4.90068E+08"."""
        for part in self.parts:
            for row in part.first_rows:
                if any(is_scientific(cell) and not account_in(cell) for cell in row.cells):
                    return True
        return False

    def _group_the_rows(self) -> None:
        """Put each row into one of `groups`, or into `other_rows`."""
        reasons_and_matches = list(self._match_each_row())
        matches = [match for _reason, match in reasons_and_matches if match]
        if len(matches) > MOST_ROWS:
            raise Refused("too_many_rows", limit=MOST_ROWS)
        reasons_of_cheque_rows = {
            reasons.normalised(reason.text)
            for reason, match in reasons_and_matches
            if match and reason.text
        }
        texts = reasons.with_titles([reason for reason, _match in reasons_and_matches])
        other_row_by_place = _rows_about_the_same_cheque(matches)

        groups: dict[tuple[str, bool], Group] = {}
        for text, (reason, match) in zip(texts, reasons_and_matches, strict=True):
            row = reason.row
            if match is None:
                if reasons.normalised(text) not in reasons_of_cheque_rows:
                    self.other_rows.append(row)
                    continue
                # This row names no cheque, but has the same reason as rows that do. So it was meant
                # to name a cheque, and the person must see it.
                match = Match(row, refusal=Refused("names_no_cheque"))
            full_reason = reason._replace(text=text or self.reason_for_all)
            group = groups.setdefault(full_reason.group_key, Group(full_reason.text, row.is_hidden))
            group.matches.append(match._replace(other_row=other_row_by_place.get(row.place)))
        self.groups = sorted(groups.values(), key=lambda group: group.can_be_ticked, reverse=True)

    def _match_each_row(self) -> Iterator[tuple[RowReason, Match | None]]:
        """Yield what each row says, with its match, or with None if the row is about no cheque."""
        for part, columns in zip(self.parts, self.columns, strict=True):
            is_by_account = holds_whole_accounts(part, columns.account)
            file_names = file_of_each_row(part, columns.file, self.file_for_all)
            for row, file_name in zip(part.rows, file_names, strict=True):
                match = None
                if is_by_account:
                    if is_meant_as_an_account(row.cell(columns.account)):
                        match = self._match_by_account(row, columns, file_name)
                elif _names_a_line(row, columns):
                    match = self._match_by_line(row, columns, file_name)
                text = reasons.text_in(row, columns.said)
                yield RowReason(row, text, is_about_a_cheque=match is not None), match

    def _match_by_account(self, row: Row, columns: Columns, file_name: str) -> Match:
        """Find the line that had the row's account. A file and position only narrow the search."""
        account = account_in(row.cell(columns.account))
        if not is_valid(account):
            return Match(row, refusal=Refused("not_a_whole_account"))
        file = self._sent.files.get(file_name)
        if file_name:
            refusal = self._why_unusable(file)
            if refusal:
                return Match(row, refusal=refusal)
        position = line_in(row.cell(columns.line))
        lines = self._sent.lines_with(account, file, position)
        if not lines and file:
            return Match(row, refusal=Refused("account_not_in_file", number=account))
        if not lines:
            refusal = Refused("account_not_sent", number=account, days=LOOK_BACK.days)
            return Match(row, refusal=refusal)
        if len(lines) > 1:
            refusal = Refused("several_cheques", number=account, count=len(lines))
            return Match(row, refusal=refusal, could_be=tuple(lines[:MOST_OFFERED]))
        return self._checked_match(row, lines[0], is_file_named=bool(file))

    def _match_by_line(self, row: Row, columns: Columns, file_name: str) -> Match:
        """Find the line at the row's file and position. Any account in the row must agree."""
        file = self._sent.files.get(file_name)
        if refusal := self._why_unusable(file):
            return Match(row, refusal=refusal)
        assert file
        line = self._sent.line_at(file, line_in(row.cell(columns.line)))
        if line is None:
            return Match(row, refusal=Refused("line_not_sent"))
        if not _agrees_with(row.cell(columns.account), line):
            return Match(row, refusal=Refused("other_account", number=line.text))
        return self._checked_match(row, line, is_file_named=True)

    def _why_unusable(self, file: Sending | None) -> Refused | None:
        """Return why no line of this file can be rejected, or None if its lines can."""
        if file is None:
            # A restored desk has *forgotten* the files that it sent after its backup.
            return Refused("file_may_be_forgotten" if self._was_restored else "no_such_file")
        if file.report.batch.erased_at:
            return Refused("batch_erased")
        if file.was_not_received:
            return Refused("file_said_not_received")
        return None

    @cached_property
    def _was_restored(self) -> bool:
        return bool(Desk.current().is_restored or ForgottenFile.objects.exists())

    def _checked_match(self, row: Row, line: Line, is_file_named: bool) -> Match:
        """Return the row's match with this line, with a refusal if the line cannot be rejected."""
        if line.batch.pk not in self._checkers:
            self._checkers[line.batch.pk] = Checker(self._sent.holdings_of(line.batch))
        checker = self._checkers[line.batch.pk]
        sent = SentAs(line.text, line.file)
        try:
            checker.check(line.position, sent)
            checker.check_is_not_outdated(sent, is_file_named)
        except Refused as refusal:
            # A traceback would keep its frames in memory, for each of many thousand rows.
            return Match(row, line, refusal.with_traceback(None))
        return Match(row, line)


def _agrees_with(account_cell: str, line: Line) -> bool:
    """Whether the cell holds the line's account, whole or masked, or holds no account at all."""
    if mask_in(account_cell):
        return fits_mask(line.text, account_cell)
    return account_in(account_cell) in ("", line.text)


def _rows_about_the_same_cheque(matches: list[Match]) -> dict[tuple[str, int], Row]:
    """Map a row's `place` (its sheet and number) to another row about the same cheque."""
    first_row_by_line: dict[Line, Row] = {}
    other_row_by_place = {}
    for match in matches:
        if match.line is None:
            continue
        first_row = first_row_by_line.setdefault(match.line, match.row)
        if first_row is not match.row:
            other_row_by_place[match.row.place] = first_row
            other_row_by_place.setdefault(first_row.place, match.row)
    return other_row_by_place


def _files_in(parts: list[Part]) -> Iterator[str]:
    for part in parts:
        for row in part.rows:
            yield from map(file_in, row.cells)


def _accounts_in(parts: list[Part], chosen: list[Columns] | None) -> Iterator[str]:
    """Yield the numbers in the chosen account columns, or else in all possible account columns."""
    for index, part in enumerate(parts):
        columns: Sequence[int | None] = [chosen[index].account] if chosen else account_columns(part)
        for column in columns:
            for row in part.rows:
                yield account_in(row.cell(column))


def _names_a_line(row: Row, columns: Columns) -> bool:
    """Whether the row's cell in the column `line` holds a line's position, and not a total."""
    if not line_in(row.cell(columns.line)):
        return False
    if columns.account is not None:
        # A cheque's row fills the column of accounts, and a total's row leaves it empty.
        return bool(row.cell(columns.account))
    is_a_total = any(_is_label_of_a_total(cell) for cell in row.cells)
    return not is_a_total


def _is_label_of_a_total(cell: str) -> bool:
    return speaks_of_a_total(cell) and len(cell.split()) <= MOST_WORDS_OF_TOTAL
