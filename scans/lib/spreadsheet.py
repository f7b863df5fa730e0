"""CSV that a spreadsheet opens as text, never as formulas."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from scans.lib.digits import narrow


def csv_lines(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    # The byte-order mark tells Excel that this is UTF-8.
    yield _line(heading).encode("utf-8-sig")
    for row in rows:
        yield _line(row).encode()


def _line(row: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_defused, row))
    return line.getvalue()


def _defused(value: object) -> str:
    text = "" if value is None else str(value)
    risky = text.startswith(("\t", "\r")) or narrow(text).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text
