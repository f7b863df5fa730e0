"""Read a table from a person's file: text with any separator, or an .xlsx workbook."""

from scans.decoder.text import Text
from scans.tables.table import Limits, Table
from scans.tables.text import text_tables

# A workbook begins with one of these signatures. An ordinary .xlsx is a zip, but an old or
# encrypted workbook is an OLE file.
_ZIP_SIGNATURE = b"PK\3\4"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
WORKBOOK_SIGNATURES = (_ZIP_SIGNATURE, _OLE_SIGNATURE)


def tables_in(text: Text, limits: Limits, language: str) -> list[Table]:
    """Return a workbook's sheets, or a table for each way in which a text might be split."""
    if not text.begins_with(WORKBOOK_SIGNATURES):
        return text_tables(list(text.as_saved(language)))
    # This import is late because openpyxl takes longer to load than most commands take to run.
    from scans.tables.workbooks import workbook_tables

    return workbook_tables(b"".join(text.measured()), limits)
