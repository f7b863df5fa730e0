"""A register file as rows of cells: each way in which it might be split, or each of its sheets."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, tee
from typing import Any, NamedTuple
from zipfile import ZipFile

from scans.decoder.text import Unreadable, check_size

Rows = Iterator[tuple[int, list[str]]]  # Each row's line number and cells.

DELIMITERS = ",;\t|:~^#!/，；、"
WIDE_SPACES, ANY_SPACE = r"\s{2,}", r"\s+"
# CSV, then columns set off by runs of spaces, then by any space, then one column.
SEPARATORS = (*DELIMITERS, WIDE_SPACES, ANY_SPACE, "\n")
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 100


class Table(NamedTuple):
    rows: Callable[[], Rows]
    size: int  # About how many rows it has.
    separator: str = ""
    sheet: str = ""


class StrayQuote(Unreadable):
    pass


def text_tables(blocks: list[str]) -> list[Table]:
    """The separator that occurs most often comes first."""
    size = sum(block.count("\n") for block in blocks)
    marks = {WIDE_SPACES: "  ", ANY_SPACE: " "}
    uses = {
        each: sum(block.count(marks.get(each, each)) for block in blocks) for each in SEPARATORS
    }
    delimiters = sorted(DELIMITERS, key=lambda each: -uses[each])
    used = (each for each in (*delimiters, *SEPARATORS[len(DELIMITERS) :]) if uses[each])
    return [Table(partial(_text_rows, blocks, each), size, each) for each in used]


def _text_rows(blocks: list[str], separator: str) -> Rows:
    lines = (line for block in blocks for line in block[:-1].split("\n"))
    if separator == "\n":
        return enumerate(([line] for line in lines), 1)
    if separator == ANY_SPACE:
        return enumerate(map(str.split, lines), 1)
    if separator == WIDE_SPACES:
        return enumerate((re.split(separator, line.strip()) for line in lines), 1)
    return _csv_rows(lines, separator)


def _csv_rows(lines: Iterable[str], separator: str) -> Rows:
    lines, raw = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if (spanned := reader.line_num - done) == 1:
                next(raw)
            else:  # Only well-formed quotes may span lines: a stray one swallows accounts.
                list(csv.reader(islice(raw, spanned), reader.dialect, strict=True))
            done += spanned
            yield done, row
    except csv.Error:
        message = f"Line {done + 1}: a quote is not closed."
        raise StrayQuote(message, code="quote_not_closed", line=done + 1) from None


def workbook_tables(content: bytes) -> list[Table]:
    import openpyxl  # Here, because it takes longer to load than most commands take to run.

    try:
        with ZipFile(io.BytesIO(content)) as parts, warnings.catch_warnings(action="ignore"):
            check_size(sum(part.file_size for part in parts.infolist()))
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return [_sheet(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except Unreadable:
        raise
    except Exception:  # openpyxl has no error of its own for a file that it cannot read.
        message = "This is another kind of workbook, or a damaged one. Save it as .xlsx or CSV."
        raise Unreadable(message, code="not_a_workbook") from None


def _sheet(sheet: Any) -> Table:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = islice(sheet.iter_rows(max_col=SHEET_COLUMNS, values_only=True), SHEET_ROWS)
    filled = [(line, cells) for line, row in enumerate(rows, 1) if (cells := _texts(row))]
    return Table(partial(iter, filled), len(filled), sheet=sheet.title)


def _texts(row: tuple[object, ...]) -> list[str]:
    end = max((at + 1 for at, value in enumerate(row) if value is not None), default=0)
    return ["" if value is None else str(value) for value in row[:end]]
