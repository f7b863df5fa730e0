"""Each way in which a text might be split into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice, tee

from scans.decoder.text import Unreadable
from scans.tables.table import Rows, Table

# Columns set off by runs of spaces, then by any space, then one column.
WIDE_SPACES, ANY_SPACE, ONE_COLUMN = r"\s{2,}", r"\s+", r"\n"
MOST_SEPARATORS = 8


class StrayQuote(Unreadable):
    pass


def text_tables(blocks: list[str]) -> list[Table]:
    """Any mark may be the separator. The one that occurs most often comes first."""
    if blocks and re.match(r"(?i)\s*(<([!?]|html|head|meta|body|table|div)|MIME-)", blocks[0]):
        message = (
            "This is a web page or XML. Open it in a spreadsheet, and save it as .xlsx or CSV."
        )
        raise Unreadable(message, code="web_page")
    size = sum(block.count("\n") for block in blocks)
    marks = Counter(re.findall(r'[^\w "\n\0]|_', "".join(blocks[:1] + blocks[1:][-1:])))
    separators = [mark for mark, _ in marks.most_common(MOST_SEPARATORS)]
    return [
        Table(partial(_text_rows, blocks, each), size, each)
        for each in (*separators, WIDE_SPACES, ANY_SPACE, ONE_COLUMN)
    ]


def _text_rows(blocks: list[str], separator: str) -> Rows:
    # A line keeps its end, which would else be missing between the words of a quoted cell.
    lines = (line for block in blocks for line in io.StringIO(block, newline="\n"))
    if len(separator) == 1:
        return _csv_rows(lines, separator)
    return enumerate(map(re.compile(separator).split, map(str.strip, lines)), 1)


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
            yield done + 1, row
            done += spanned
    except csv.Error:
        message = f"Line {done + 1}: a quote is not closed."
        raise StrayQuote(message, code="quote_not_closed", line=done + 1) from None
