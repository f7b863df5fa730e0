"""The bank's list of rejected lines: a report's name, a line and a reason, in any table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from scans.common.errors import Refused
from scans.common.permissions import attempt
from scans.decoder.text import Text, Unreadable
from scans.intake.staging import Pace
from scans.lib.digits import narrow, unquoted
from scans.lib.text import printable
from scans.models import Desk, Entry, ForgottenFile, Person, Right, Sending, Step
from scans.register.reading import tables_in
from scans.register.reading.cells import number_in
from scans.register.reading.tables import Rows, Table
from scans.sending import rejections

MOST_ROWS = 1000
LARGEST_MIB = 1
# Colleagues' saves wait for one step at most.
ROWS_PER_STEP = 25
_REPORT = re.compile(r"(?i)(?:\S*[/\\])?(batch-\d[\w-]*-v\d[\w-]*)(?:\.txt|\.csv)?")
_LINE = re.compile(r"(?i)(?:line|no\.?|#|第)? ?(\d{1,7}|\d{1,3}(?:[,. ]\d{3})+)(?:\.0)? ?行?:?")
_LINE_HEADING = re.compile(r"(?i)(^|[\W_])(line|position)|^行[号次]?$|行号")
_ACCOUNT_HEADING = re.compile(r"(?i)acc(oun)?t|[账帐][号户]")
_REASON_HEADING = re.compile(r"(?i)reason|原因|理由")


class Row(NamedTuple):
    number: int  # In the list.
    text: str
    report: str
    line: int | None
    reason: str
    accounts: list[str]  # That the row names.


class Result(NamedTuple):
    row: Row
    entry: Entry | None
    refusal: Refused | None
    number: str = ""  # That was sent.

    @property
    def was_known(self) -> bool:
        return bool(self.refusal and self.refusal.code == "already_rejected")


class Recorded(NamedTuple):
    results: list[Result]  # In the list's order.
    sent_to_paper: int  # Cheques of new batches, for the same accounts.


def record_list(actor: Person, *, content: bytes) -> Recorded:
    """Record each rejection that is new, and say what became of every row."""
    with attempt(actor, Step.RECORD_REJECTION, Right.REVIEW):
        rows = read(content)
    files = _files_named_in(rows)
    was_restored = Desk.current().is_restored or ForgottenFile.objects.exists()
    results: dict[int, Result] = {}
    by_batch = defaultdict(list)
    for at, row in enumerate(rows):
        if refusal := _why_unusable(row, files.get(row.report), was_restored):
            results[at] = Result(row, None, refusal)
        else:
            by_batch[files[row.report].report.batch].append(at)
    pace, sent_to_paper = Pace(), 0
    for batch, places in by_batch.items():
        for start in range(0, len(places), ROWS_PER_STEP):
            some = {at: rows[at] for at in places[start : start + ROWS_PER_STEP]}
            positions = [row.line or 0 for row in some.values()]
            with pace.step(), rejections.recording(actor, batch, positions) as recorder:
                for at, row in some.items():
                    results[at] = _record(actor, recorder, row, files[row.report])
            sent_to_paper += recorder.sent_to_paper
    return Recorded([results[at] for at in range(len(rows))], sent_to_paper)


def _files_named_in(rows: list[Row]) -> dict[str, Sending]:
    """By name, without its ending. Of namesakes, one that the bank has comes first."""
    names = {f"{row.report}.{kind}" for row in rows for kind in ("txt", "csv")}
    sent = Sending.objects.filter(file__in=names).for_display().order_by("pk")
    in_order = sorted(sent, key=lambda each: not each.was_not_received)
    return {each.file.rpartition(".")[0]: each for each in in_order}


def _why_unusable(row: Row, file: Sending | None, was_restored: bool) -> Refused | None:
    if file is None:
        return Refused("file_may_be_forgotten") if was_restored else Refused("no_such_file")
    if file.report.batch.erased_at:
        return Refused("batch_erased")
    if file.was_not_received:
        return Refused("file_said_not_received")
    return Refused("line_unclear") if row.line is None else None


def _record(actor: Person, recorder: rejections.Recorder, row: Row, file: Sending) -> Result:
    position = row.line or 0
    entry = recorder.entries.get(position)
    try:
        sent = recorder.check(position, file)
        if row.accounts and sent.line not in row.accounts:
            raise Refused("other_account", number=sent.line)
        if recorder.may_be_outdated(sent, is_file_named=True):
            raise Refused("rejection_may_be_outdated")
        recorder.record(actor, position, sent, row.reason)
    except Refused as refusal:
        return Result(row, entry, refusal)
    return Result(row, entry, None, sent.line)


def read(content: bytes) -> list[Row]:
    """Of all the ways to split a text, the one in which most rows make sense."""
    if len(content) > LARGEST_MIB * 2**20:
        raise Refused("file_too_large", limit=LARGEST_MIB)
    try:
        tables = tables_in(Text([content]), content)
    except Unreadable as error:
        raise Refused.because_of(error) from error
    if any(table.size > 2 * MOST_ROWS + 20 for table in tables):  # A ruler may follow each row.
        raise Refused("too_many_lines", limit=MOST_ROWS)
    found = [rows for rows in _each_read(tables) if any(row.report for row in rows)]
    if not found:
        raise Refused("no_rejections")
    if tables[0].sheet:
        return [row for rows in found for row in rows]
    return max(found, key=lambda rows: sum(bool(row.report and row.line) for row in rows))


def _each_read(tables: Iterable[Table]) -> Iterator[list[Row]]:
    for table in tables:
        with suppress(Unreadable):
            yield list(_rows(table.rows()))


def _rows(rows: Rows) -> Iterator[Row]:
    heading: list[str] = []
    for number, raw in rows:
        cells = [printable(" ".join(unquoted(cell).split())) for cell in raw]
        if any(map(str.isdigit, "".join(cells))):
            yield _row(number, cells, heading)
        elif sum(any(map(str.isalpha, cell)) for cell in cells) > 2:
            heading = cells


def _row(number: int, cells: list[str], heading: list[str]) -> Row:
    filled = {at: cell for at, cell in enumerate(cells) if cell}
    reports, lines = (_matches(pattern, filled) for pattern in (_REPORT, _LINE))
    report_at = next(iter(reports), -1)
    if heading:  # Under any other heading, a number may be an amount or a serial number.
        choices = [at for at in _columns(_LINE_HEADING, heading) if at in lines]
    elif list(filled)[:2] == [report_at, next(iter(lines), None)]:  # The order that we ask for.
        choices = list(lines)[:1]
    else:
        choices = list(lines)
    line_at = choices[0] if len(choices) == 1 else -1
    # Spaces split a reason into several cells, which then run past the heading's end.
    wanted = [*_columns(_REASON_HEADING, heading)]
    wanted += range(len(heading), len(cells)) if len(heading) - 1 in wanted else ()
    words = (filled.get(at, "") for at in wanted or filled if at not in (report_at, line_at))
    line = int(re.sub(r"\D", "", lines[line_at])) if line_at in lines else None
    text, reason = " · ".join(filled.values()), " ".join(filter(None, words))
    under = (number_in(filled.get(at, "")) for at in _columns(_ACCOUNT_HEADING, heading))
    accounts = [f"{each:09}" for each in under if each is not None]
    return Row(number, text[:200], reports.get(report_at, "").lower(), line, reason[:500], accounts)


def _matches(pattern: re.Pattern[str], cells: dict[int, str]) -> dict[int, str]:
    return {
        at: found[1] for at, cell in cells.items() if (found := pattern.fullmatch(narrow(cell)))
    }


def _columns(pattern: re.Pattern[str], heading: list[str]) -> list[int]:
    return [at for at, cell in enumerate(heading) if pattern.search(cell)]
