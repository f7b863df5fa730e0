"""Read a table that somebody brings: text with any separator, or an .xlsx workbook."""

from scans.decoder.text import Text
from scans.tables.table import Limits, Table
from scans.tables.text import text_tables

WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def tables_in(text: Text, limits: Limits, language: str) -> list[Table]:
    """Return a workbook's sheets, or each way in which a text might be split."""
    if not text.begins_with(WORKBOOKS):
        return text_tables(list(text.as_saved(language)))
    # Here, because openpyxl takes longer to load than most commands take to run.
    from scans.tables.workbooks import workbook_tables

    return workbook_tables(b"".join(text.measured()), limits)
