"""A small workbook can unpack to a huge one, so its limits hold before it is read."""

import pytest
from openpyxl.worksheet._reader import WorkSheetParser

from scans.decoder.text import Text, Unreadable
from scans.tables import tables_in
from scans.tables.table import Limits
from tests.register.test_reading import edited, workbook

LIMITS = Limits(rows=1000, cells=400_000, unpacked_mib=8)
CELL = b"<c><v>1</v></c>"


def with_rows(rows):
    book = workbook(List=[[51]])
    return edited(book, "xl/worksheets/sheet2.xml", b"</sheetData>", rows + b"</sheetData>")


def read(content):
    return tables_in(Text([content]), LIMITS, "en-gb")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (b"<row>%b</row>" % CELL * 1000, "limit of 1,000 lines"),
        (b"<row>%b</row>" % (CELL * 100_000), "too many cells"),
        (b"<row/>" * 400_000, "too many cells"),
        (b" " * 2**23, "limit of 8 MiB"),
    ],
    ids=["long", "wide", "empty rows", "large"],
)
def test_a_sheet_past_a_limit_is_refused_before_a_row_is_read(monkeypatch, rows, cause):
    content = with_rows(rows)
    parsed = []
    monkeypatch.setattr(WorkSheetParser, "parse_row", parsed.append)
    with pytest.raises(Unreadable, match=cause):
        read(content)
    assert parsed == []


def test_an_empty_cell_in_the_last_row_adds_no_rows():
    _, sheet = read(with_rows(b'<row r="1048576"><c r="XFD1048576" s="0"/></row>'))
    assert list(sheet.rows()) == [(1, ["51"])]
