"""Tables that a spreadsheet opens as text, never as formulas."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import IO

from django.utils import timezone

from scans.lib.digits import to_half_width

# A workbook's column is as wide as the longest text in its first rows, plus a margin.
ROWS_MEASURED = 1000
COLUMN_MARGIN = 3
WIDEST_COLUMN = 60

# A formula starts with =, +, - or @, perhaps after spaces or quotes.
_FORMULA = re.compile(r'[\s"]*[=+\-@]')
# In a workbook, an escape such as "_x0000_" stands for a character that XML cannot hold. So a "_"
# that looks like the start of such an escape has to be escaped too.
_NOT_ALLOWED_IN_XML = r"[\0-\x08\x0b-\x1f\ufffe\uffff]"
_UNDERSCORE_LIKE_AN_ESCAPE = r"_(?=x[0-9A-Fa-f]{4}_)"
_NEEDS_ESCAPE = re.compile(f"{_NOT_ALLOWED_IN_XML}|{_UNDERSCORE_LIKE_AN_ESCAPE}")


def csv_lines(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    # "utf-8-sig" adds a byte-order mark, which tells Excel that the file is UTF-8.
    yield _csv_line(heading).encode("utf-8-sig")
    for row in rows:
        yield _csv_line(row).encode()


def _csv_line(row: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_never_a_formula, row))
    return line.getvalue()


def _never_a_formula(value: object) -> str:
    """Return the value as text, with an apostrophe before anything that could start a formula.

    A spreadsheet that splits at semicolons, tabs or line ends finds more cells than were written,
    so each such part is treated as a cell. A leading tab or carriage return gets an apostrophe too.

    >>> print(_never_a_formula("=1+1"), _never_a_formula("see;=1+1;ok"))
    '=1+1 see;'=1+1;ok
    """
    text = "" if value is None else str(value)
    parts = re.split("(?<=[;\t\r\n])", text)  # Each part keeps the separator at its end.
    safe_text = "".join(
        f"'{part}" if _FORMULA.match(to_half_width(part)) else part for part in parts
    )
    return f"'{safe_text}" if text.startswith(("\t", "\r")) else safe_text


def workbook(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> IO[bytes]:
    """Return an .xlsx in a temporary file. Its text keeps its leading zeros."""
    # These are imported here, as they would slow the start of every command.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    file = tempfile.TemporaryFile()  # noqa: SIM115
    sheet = book.create_sheet()

    def cell_for(value: object) -> object:
        if value == "":
            return None
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(_escape, value))
        cell.data_type = "s"  # The cell is a string, even if it starts with "=".
        cell.number_format = "@"  # This is Excel's format "Text".
        return cell

    sheet.freeze_panes = "A2"  # The heading stays in view while the rows scroll.
    last_row = len(rows) + 1  # The heading is row 1.
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(heading))}{last_row}"
    columns = zip(heading, *rows[:ROWS_MEASURED], strict=True)
    for column_number, column in enumerate(columns, 1):
        longest = max(len(str(value)) for value in column)
        width = min(longest + COLUMN_MARGIN, WIDEST_COLUMN)
        sheet.column_dimensions[get_column_letter(column_number)].width = width
    for row in (heading, *rows):
        sheet.append([cell_for(value) for value in row])
    book.save(file)
    file.seek(0)
    return file


def _escape(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"


def timestamp(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")
