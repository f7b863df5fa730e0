"""Open a workbook's zip, and measure each *part* (a file in the zip) before the part is read.

A few kilobytes can unpack to millions of cells, and openpyxl needs far more memory than their text.
So each part first passes through a parser that only counts, and stops at a limit.
"""

import io
from typing import IO, Any
from xml.parsers import expat
from zipfile import ZipFile

from scans.decoder.text import MIB, Unreadable
from scans.tables.table import Limits

# This limits the XML elements of one part that openpyxl would hold in memory at once.
MOST_KEPT_ELEMENTS = 200_000
# openpyxl discards a row or a shared string ("si") after reading it, and keeps all other elements.
_DISCARDED_TAGS = ("row", "si")
_CELL_TAG = "c"
# A cell holds either a value or an inline string.
_VALUE_TAGS = ("v", "is")


class MeasuredArchive(ZipFile):
    """A zip that counts rows and cells over all the parts that are opened."""

    def __init__(self, content: bytes, limits: Limits) -> None:
        super().__init__(io.BytesIO(content))
        self.limits = limits
        self.row_count = 0
        self.cell_count = 0
        unpacked_bytes = sum(part.file_size for part in self.infolist())
        if unpacked_bytes > limits.unpacked_mib * MIB:
            limit = limits.unpacked_mib
            message = f"The workbook unpacks to more than the limit of {limit} MiB."
            raise Unreadable(message, code="workbook_too_large", limit=limit)

    def open(self, name: Any, *args: Any, **options: Any) -> IO[bytes]:
        """Open a part, unless it would take the workbook past a limit."""
        with super().open(name) as part:
            _Measurer(self).measure(part)
        return super().open(name, *args, **options)

    def count_row(self) -> None:
        self.row_count += 1
        if self.row_count > self.limits.rows:
            limit = self.limits.rows
            message = f"The file has more than the limit of {limit:,} lines."
            raise Unreadable(message, code="too_many_lines", limit=limit)

    def count_cell(self) -> None:
        self.cell_count += 1
        if self.cell_count > self.limits.cells:
            raise self.too_many_cells()

    def too_many_cells(self) -> Unreadable:
        message = "The workbook has too many cells. Keep only the columns that are needed."
        return Unreadable(message, code="too_many_cells")


class _Measurer:
    """Counts the XML elements of one part without keeping any. Empty rows do not count as rows."""

    def __init__(self, archive: MeasuredArchive) -> None:
        self.archive = archive
        # This counts the elements that openpyxl would be holding in memory.
        self.kept = 0
        # `kept` returns to this value when the present row or shared string ends.
        self.kept_before_row = 0
        self.row_has_a_value = False

    def measure(self, part: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.EntityDeclHandler = self._refuse_entity
        parser.ParseFile(part)

    def _start(self, tag: str, attributes: object) -> None:
        _, _, name = tag.rpartition(":")  # A tag may have a namespace prefix.
        # Rows and shared strings also take time to read, so each counts as a cell.
        if name == _CELL_TAG or name in _DISCARDED_TAGS:
            self.archive.count_cell()
        if name in _DISCARDED_TAGS:
            self.kept_before_row = self.kept
            self.row_has_a_value = False
        elif name in _VALUE_TAGS and not self.row_has_a_value:  # A row counts at its first value.
            self.row_has_a_value = True
            self.archive.count_row()
        self.kept += 1
        if self.kept > MOST_KEPT_ELEMENTS:
            raise self.archive.too_many_cells()

    def _end(self, tag: str) -> None:
        _, _, name = tag.rpartition(":")
        if name in _DISCARDED_TAGS:
            self.kept = self.kept_before_row

    def _refuse_entity(self, *declaration: object) -> None:
        # An entity could expand to far more text than the part's size shows.
        raise expat.ExpatError("A workbook declares no entities.")
