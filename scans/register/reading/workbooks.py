"""A workbook's sheets as rows of cells."""

import io
import re
import warnings
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet

from scans.decoder.text import Unreadable, check_size
from scans.register.reading.tables import Table

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 100
_SAVE = "Save it as an ordinary .xlsx or as CSV."


def workbook_tables(content: bytes) -> list[Table]:
    if not content.startswith(b"PK"):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise Unreadable(f"This workbook is encrypted. {_SAVE}", code="encrypted_workbook")
        raise Unreadable(f"This is an old Excel or Word file. {_SAVE}", code="old_workbook")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _sheets(ExcelReader(io.BytesIO(content), read_only=True, data_only=True))
    except Unreadable:
        raise
    except Exception:  # openpyxl has no error of its own for a file that it cannot read.
        message = f"This is another kind of workbook, or a damaged one. {_SAVE}"
        raise Unreadable(message, code="not_a_workbook") from None


def _sheets(reader: Any) -> list[Table]:
    check_size(sum(part.file_size for part in reader.archive.infolist()))
    if b"purl.oclc.org/ooxml" in reader.archive.read("_rels/.rels"):
        raise Unreadable(f"This workbook is in Strict Open XML. {_SAVE}", code="strict_workbook")
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    with suppress(Exception):  # Styles only tell dates from numbers, and Excel takes odd ones.
        apply_stylesheet(reader.archive, reader.wb)
    reader.read_worksheets()
    return [_sheet(sheet) for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]


def _sheet(sheet: Any) -> Table:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = islice(sheet.iter_rows(max_col=SHEET_COLUMNS, values_only=True), SHEET_ROWS)
    filled = [(line, cells) for line, row in enumerate(rows, 1) if (cells := _texts(row))]
    # A sheet that is opened only for reading does not say which rows a filter hides.
    hidden = re.findall(rb'[<:]row [^>]*hidden="(?:1|true)"', sheet._get_source().read())
    return Table(partial(iter, filled), len(filled), sheet=sheet.title, hidden_rows=len(hidden))


def _texts(row: tuple[object, ...]) -> list[str]:
    end = max((at + 1 for at, value in enumerate(row) if value is not None), default=0)
    return ["" if value is None else str(value) for value in row[:end]]
