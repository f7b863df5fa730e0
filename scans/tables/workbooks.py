"""Read a workbook's sheets as rows of cells.

A workbook is a zip archive, and the files in it are called *parts*. This module drives openpyxl's
reader step by step instead of calling `load_workbook`. That way, only the parts that are needed are
read, and each comes from a `MeasuredArchive`, which enforces the limits on size.
"""

import io
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser

from scans.decoder.text import Unreadable
from scans.tables.archives import MeasuredArchive
from scans.tables.table import Limits, Rows, Table

MOST_COLUMNS = 100
# A row is kept as one string, which takes far less memory than a list. A NUL separates the cells,
# because XML cannot hold a NUL.
_BETWEEN_CELLS = "\0"
_ADVICE = "Save it as an ordinary .xlsx or as CSV."


def workbook_tables(content: bytes, limits: Limits) -> list[Table]:
    """Return a table for each worksheet, or raise `Unreadable` with the reason."""
    is_zip = content.startswith(b"PK")
    if not is_zip:
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise Unreadable(f"This workbook is encrypted. {_ADVICE}", code="encrypted_workbook")
        raise Unreadable(f"This is an old Excel or Word file. {_ADVICE}", code="old_workbook")
    try:
        reader: Any = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
        reader.archive = MeasuredArchive(content, limits)
        with warnings.catch_warnings(action="ignore"):
            return _sheets(reader)
    except Unreadable:
        raise
    except Exception:  # openpyxl has no error of its own for a file that it cannot read.
        message = f"This is another kind of workbook, or a damaged one. {_ADVICE}"
        raise Unreadable(message, code="not_a_workbook") from None


def _sheets(reader: Any) -> list[Table]:
    is_strict_open_xml = b"purl.oclc.org/ooxml" in reader.archive.read("_rels/.rels")
    if is_strict_open_xml:
        raise Unreadable(f"This workbook is in Strict Open XML. {_ADVICE}", code="strict_workbook")
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    # Styles are needed only to tell dates from numbers. Errors are ignored, as Excel accepts some
    # styles that openpyxl refuses.
    with suppress(Exception):
        apply_stylesheet(reader.archive, reader.wb)
    return [
        _sheet(reader, sheet, part.target)
        for sheet, part in reader.parser.find_sheets()
        if part.Type.endswith("/worksheet")
    ]


def _sheet(reader: Any, sheet: Any, path: str) -> Table:
    """Read one sheet, and keep the rows that hold anything.

    This uses openpyxl's parser directly, because openpyxl's worksheet class would yield an empty
    row for every row that the file leaves out.
    """
    filled_rows = []
    hidden_rows = set()
    with reader.archive.open(path) as part:
        parser: Any = WorkSheetParser(
            part,
            reader.shared_strings,
            data_only=True,
            epoch=reader.wb.epoch,
            date_formats=reader.wb._date_formats,
        )
        for row_number, cells in parser.parse():
            attributes = parser.row_dimensions.pop(str(row_number), {})
            if text := _joined(cells):
                filled_rows.append((row_number, text))
                if attributes.get("hidden") in ("1", "true"):
                    hidden_rows.add(row_number)
    merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
    return Table(
        rows=partial(_rows, filled_rows, _last_rows_of(merged)),
        size=len(filled_rows),
        sheet=sheet.name,
        is_hidden=sheet.state != "visible",
        hidden_rows=frozenset(hidden_rows),
    )


def _joined(cells: list[dict[str, Any]]) -> str:
    """Join a row's cells into one string, with an empty cell for each column that is left out."""
    texts = {
        cell["column"]: unescape(str(cell["value"])).replace(_BETWEEN_CELLS, " ")
        for cell in cells
        if cell["value"] is not None and cell["column"] <= MOST_COLUMNS
    }
    columns = range(1, max(texts, default=0) + 1)
    return _BETWEEN_CELLS.join(texts.get(column, "") for column in columns)


def _last_rows_of(merged: Iterable[Any]) -> dict[int, dict[int, int]]:
    """Return the last row of each merged cell, as `{first_row: {column: last_row}}`.

    These columns count from 0, whereas openpyxl's columns count from 1.
    """
    last_rows: dict[int, dict[int, int]] = {}
    for area in merged:
        by_column = last_rows.setdefault(area.min_row, {})
        by_column[area.min_col - 1] = area.max_row
    return last_rows


def _rows(filled_rows: list[tuple[int, str]], last_rows: dict[int, dict[int, int]]) -> Rows:
    """Yield each row's cells, with a merged cell's value repeated in every row that it spans."""
    # For each column, this holds the last row and the value of its latest merged cell.
    spanning: dict[int, tuple[int, str]] = {}
    for row_number, text in filled_rows:
        cells = text.split(_BETWEEN_CELLS)
        for column, (last_row, value) in spanning.items():
            if row_number <= last_row:
                cells_needed = column + 1
                cells += [""] * (cells_needed - len(cells))
                cells[column] = value
        for column, last_row in last_rows.get(row_number, {}).items():
            if column < len(cells):
                spanning[column] = (last_row, cells[column])
        yield row_number, cells
