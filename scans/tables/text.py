"""Offer each way in which a text might be split into rows of cells.

Nothing says which separator a file uses. So there is a table for each likely separator, and the
caller tries those tables. A table's rows are split only when they are read.

A text comes in *blocks* of whole lines. A *mark* is a character that might be a separator.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice, tee

from scans.decoder.text import Unreadable
from scans.tables.table import Rows, Table

# A separator of one character is a CSV delimiter. Any longer separator is a regular expression.
WIDE_SPACES = r"\s{2,}"
ANY_SPACE = r"\s+"
ONE_COLUMN = r"\n"  # A stripped line has no line break, so it is never split.

MOST_SEPARATORS = 8  # This many of a text's commonest marks are tried as separators.

_WEB_PAGE = re.compile(
    r"(?i)\s*("
    r"<([!?]|html|head|meta|body|table|div)"  # A doctype, comment, XML declaration or HTML tag,
    r"|MIME-"  # or the header of a web page that was saved as one file.
    r")"
)
# Any character may separate cells, except a letter, a digit, a space, a quote, a line break or NUL.
_POSSIBLE_SEPARATOR = re.compile(r'[^\w "\n\0]|_')


class StrayQuote(Unreadable):
    """A quote is opened and not closed, at least with the separator that was tried."""


def text_tables(blocks: list[str]) -> list[Table]:
    """Return a table for each possible separator, starting with the most frequent mark."""
    if blocks and _WEB_PAGE.match(blocks[0]):
        message = (
            "This is a web page or XML. Open it in a spreadsheet, and save it as .xlsx or CSV."
        )
        raise Unreadable(message, code="web_page")
    line_count = sum(block.count("\n") for block in blocks)
    separators = [*_most_frequent_marks(blocks), WIDE_SPACES, ANY_SPACE, ONE_COLUMN]
    return [
        Table(partial(_text_rows, blocks, separator), line_count, separator)
        for separator in separators
    ]


def _most_frequent_marks(blocks: list[str]) -> list[str]:
    """Return the commonest marks in the first and the last block."""
    sample = blocks[0] + blocks[-1] if len(blocks) > 1 else "".join(blocks)
    marks = Counter(_POSSIBLE_SEPARATOR.findall(sample))
    return [mark for mark, _ in marks.most_common(MOST_SEPARATORS)]


def _text_rows(blocks: list[str], separator: str) -> Rows:
    # Each line keeps its line break. Otherwise, where a quoted cell spans two lines, the words on
    # either side of the break would be joined.
    lines = (line for block in blocks for line in io.StringIO(block, newline="\n"))
    if len(separator) == 1:
        return _csv_rows(lines, separator)
    stripped_lines = map(str.strip, lines)
    rows = map(re.compile(separator).split, stripped_lines)
    return enumerate(rows, start=1)


def _csv_rows(lines: Iterable[str], separator: str) -> Rows:
    """Read CSV leniently, except for a row that spans several lines.

    A quote that is never closed would swallow the lines after it. So a copy of the lines is kept in
    step with the reader, and a row that spans several lines is read again strictly.
    """
    lines, copy_of_lines = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    lines_done = 0
    try:
        for row in reader:
            lines_in_row = reader.line_num - lines_done
            if lines_in_row == 1:
                next(copy_of_lines)  # This keeps the copy in step.
            else:
                row_lines = islice(copy_of_lines, lines_in_row)
                # The result is not needed. The strict reader raises `csv.Error` for a stray quote.
                list(csv.reader(row_lines, reader.dialect, strict=True))
            line_number = lines_done + 1
            yield line_number, row
            lines_done += lines_in_row
    except csv.Error:
        line_number = lines_done + 1
        message = f"Line {line_number}: a quote is not closed."
        raise StrayQuote(message, code="quote_not_closed", line=line_number) from None
