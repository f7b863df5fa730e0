"""Tables that a spreadsheet opens as text, never as formulas."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import IO

from django.utils import timezone

from scans.lib.digits import narrow

_FORMULA = re.compile(r'[\s"]*[=+\-@]')
# What XML cannot hold, and a "_" that a workbook's reader would take for the start of an escape.
_NOT_AS_WRITTEN = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def csv_lines(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    # The byte-order mark tells Excel that this is UTF-8.
    yield _line(heading).encode("utf-8-sig")
    for row in rows:
        yield _line(row).encode()


def _line(row: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_defused, row))
    return line.getvalue()


def _defused(value: object) -> str:
    """A spreadsheet that splits at semicolons or tabs finds more cells than we wrote.

    >>> print(_defused("=1+1"), _defused("see;=1+1;ok"))
    '=1+1 see;'=1+1;ok
    """
    text = "" if value is None else str(value)
    parts = re.split("(?<=[;\t\r\n])", text)
    defused = "".join(f"'{part}" if _FORMULA.match(narrow(part)) else part for part in parts)
    return f"'{defused}" if text.startswith(("\t", "\r")) else defused


def workbook(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> IO[bytes]:
    """An .xlsx in a temporary file. Its text keeps its leading zeros."""
    # Imported here, as they would slow the start of every command.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _NOT_AS_WRITTEN.sub(lambda m: f"_x{ord(m[0]):04X}_", value))
        text.data_type, text.number_format = "s", "@"
        return text

    book, file = Workbook(write_only=True), tempfile.TemporaryFile()  # noqa: SIM115
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(heading))}{len(rows) + 1}"
    for number, column in enumerate(zip(heading, *rows[:1000], strict=True), 1):
        width = min(max(len(str(value)) for value in column) + 3, 60)
        sheet.column_dimensions[get_column_letter(number)].width = width
    for row in heading, *rows:
        sheet.append([None if value == "" else cell(value) for value in row])
    book.save(file)
    file.seek(0)
    return file


def timestamp(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")
