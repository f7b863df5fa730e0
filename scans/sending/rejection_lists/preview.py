"""Which cheque each row of the bank's list is about, grouped by what the bank said."""

from collections.abc import Iterator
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
    file_names,
    holds_whole_accounts,
    propose,
)
from scans.sending.rejection_lists.reading import MOST_ROWS, Part, Row
from scans.sending.rejection_lists.reasons import Said
from scans.sending.rejection_lists.sent_lines import LOOK_BACK, Line, SentLines
from scans.sending.rejections import Checker

# Of the cheques that a row could be about.
MOST_OFFERED = 5


class Match(NamedTuple):
    row: Row
    line: Line | None = None
    refusal: Refused | None = None
    could_be: tuple[Line, ...] = ()
    other_row: Row | None = None  # It is about the same cheque.

    @property
    def is_known(self) -> bool:
        return bool(self.refusal and self.refusal.code == "already_rejected")

    @property
    def fails(self) -> bool:
        return bool(self.refusal) and not self.is_known


@dataclass
class Group:
    said: str
    is_hidden: bool
    matches: list[Match] = field(default_factory=list)

    @cached_property
    def lines(self) -> list[Line]:
        """Those that a tick would record, or find recorded."""
        return [match.line for match in self.matches if match.line and not match.fails]

    @cached_property
    def failing(self) -> list[Match]:
        return [match for match in self.matches if match.fails]

    @property
    def known_count(self) -> int:
        return sum(match.is_known for match in self.matches)

    @property
    def can_be_ticked(self) -> bool:
        return bool(self.said and self.lines)

    @property
    def failing_first(self) -> list[Match]:
        return sorted(self.matches, key=lambda match: not match.fails)


class Preview:
    """Making one stores nothing."""

    def __init__(
        self,
        parts: list[Part],
        chosen: list[Columns] | None = None,
        file_for_all: str = "",
        reason_for_all: str = "",
    ) -> None:
        self.parts, self.file_for_all, self.reason_for_all = parts, file_for_all, reason_for_all
        self._sent = SentLines({file_for_all, *_files_in(parts)}, set(_accounts_in(parts, chosen)))
        self.columns = chosen or propose(parts, self._sent)
        self._checkers: dict[int, Checker] = {}
        self.groups: list[Group] = []
        self.other_rows: list[Row] = []  # They name no cheque, such as a title or a total.
        self._sort_the_rows()

    @cached_property
    def is_by_account(self) -> bool:
        pairs = zip(self.parts, self.columns, strict=True)
        return any(holds_whole_accounts(part, columns.account) for part, columns in pairs)

    @cached_property
    def has_several_sheets(self) -> bool:
        return len({row.sheet for part in self.parts for row in part.rows}) > 1

    @property
    def heading(self) -> str:
        """It tells what a code or a mark in a row means."""
        [first, *others] = self.parts
        return "" if others else " · ".join(filter(None, first.heading))

    @property
    def has_rounded_numbers(self) -> bool:
        cells = (cell for part in self.parts for row in part.first_rows for cell in row.cells)
        return any(is_scientific(cell) and not account_in(cell) for cell in cells)

    def _sort_the_rows(self) -> None:
        found = list(self._matches())
        matches = [match for _said, match in found if match]
        if len(matches) > MOST_ROWS:
            raise Refused("too_many_rows", limit=MOST_ROWS)
        given = {reasons.plain(said.text) for said, match in found if match and said.text}
        texts = reasons.with_titles([said for said, _match in found])
        same_cheque = _rows_about_the_same_cheque(matches)
        groups: dict[tuple[str, bool], Group] = {}
        for text, (said, match) in zip(texts, found, strict=True):
            row = said.row
            if match is None and reasons.plain(text) not in given:
                self.other_rows.append(row)
                continue
            # A row with the others' reason is meant to name a cheque, so it must not be overlooked.
            shown = match or Match(row, refusal=Refused("names_no_cheque"))
            in_full = said._replace(text=text or self.reason_for_all)
            group = groups.setdefault(in_full.group, Group(in_full.text, row.is_hidden))
            group.matches.append(shown._replace(other_row=same_cheque.get(row.place)))
        self.groups = sorted(groups.values(), key=lambda group: not group.can_be_ticked)

    def _matches(self) -> Iterator[tuple[Said, Match | None]]:
        for part, columns in zip(self.parts, self.columns, strict=True):
            is_by_account = holds_whole_accounts(part, columns.account)
            names = file_names(part, columns.file, self.file_for_all)
            for row, name in zip(part.rows, names, strict=True):
                match = None
                if is_by_account and is_meant_as_an_account(row.cell(columns.account)):
                    match = self._by_account(row, columns, name)
                elif not is_by_account and _names_a_line(row, columns):
                    match = self._by_line(row, columns, name)
                yield Said(row, reasons.text_in(row, columns.said), bool(match)), match

    def _by_account(self, row: Row, columns: Columns, name: str) -> Match:
        cell, position = row.cell(columns.account), line_in(row.cell(columns.line))
        account = account_in(cell)
        if not is_valid(account):
            return Match(row, refusal=Refused("not_a_whole_account"))
        file = self._sent.files.get(name)
        if name and (refusal := self._why_unusable(file)):
            return Match(row, refusal=refusal)
        lines = self._sent.lines_with(account, file, position)
        if not lines and file:
            return Match(row, refusal=Refused("account_not_in_file", number=account))
        if not lines:
            refusal = Refused("account_not_sent", number=account, days=LOOK_BACK.days)
            return Match(row, refusal=refusal)
        if len(lines) > 1:
            refusal = Refused("several_cheques", number=account, count=len(lines))
            return Match(row, refusal=refusal, could_be=tuple(lines[:MOST_OFFERED]))
        return self._checked(row, lines[0], is_file_named=bool(file))

    def _by_line(self, row: Row, columns: Columns, name: str) -> Match:
        file = self._sent.files.get(name)
        if refusal := self._why_unusable(file):
            return Match(row, refusal=refusal)
        assert file
        line = self._sent.line_at(file, line_in(row.cell(columns.line)))
        if line is None:
            return Match(row, refusal=Refused("line_not_sent"))
        account = row.cell(columns.account)
        if mask_in(account):
            fits = fits_mask(line.text, account)
        else:
            fits = account_in(account) in ("", line.text)
        if not fits:
            return Match(row, refusal=Refused("other_account", number=line.text))
        return self._checked(row, line, is_file_named=True)

    def _why_unusable(self, file: Sending | None) -> Refused | None:
        if file is None:
            return Refused("file_may_be_forgotten" if self._was_restored else "no_such_file")
        if file.report.batch.erased_at:
            return Refused("batch_erased")
        if file.was_not_received:
            return Refused("file_said_not_received")
        return None

    @cached_property
    def _was_restored(self) -> bool:
        return bool(Desk.current().is_restored or ForgottenFile.objects.exists())

    def _checked(self, row: Row, line: Line, is_file_named: bool) -> Match:
        if line.batch.pk not in self._checkers:
            self._checkers[line.batch.pk] = Checker(self._sent.held_of(line.batch))
        checker, sent = self._checkers[line.batch.pk], SentAs(line.text, line.file)
        try:
            checker.check(line.position, sent)
            checker.check_is_not_outdated(sent, is_file_named)
        except Refused as refusal:
            return Match(row, line, refusal.with_traceback(None))
        return Match(row, line)


def _rows_about_the_same_cheque(matches: list[Match]) -> dict[tuple[str, int], Row]:
    """By a row's place: another row that is about the same cheque."""
    first_rows: dict[Line, Row] = {}
    others = {}
    for match in matches:
        if match.line and first_rows.setdefault(match.line, match.row) is not match.row:
            first = first_rows[match.line]
            others[match.row.place] = first
            others.setdefault(first.place, match.row)
    return others


def _files_in(parts: list[Part]) -> Iterator[str]:
    return (file_in(cell) for part in parts for row in part.rows for cell in row.cells)


def _accounts_in(parts: list[Part], chosen: list[Columns] | None) -> Iterator[str]:
    for at, part in enumerate(parts):
        for column in [chosen[at].account] if chosen else account_columns(part):
            yield from (account_in(row.cell(column)) for row in part.rows)


def _names_a_line(row: Row, columns: Columns) -> bool:
    """A total stands in the line's column too, and has no account where the other rows have one."""
    if not line_in(row.cell(columns.line)):
        return False
    if columns.account is not None:
        return bool(row.cell(columns.account))
    return not any(speaks_of_a_total(cell) and len(cell.split()) <= 2 for cell in row.cells)
