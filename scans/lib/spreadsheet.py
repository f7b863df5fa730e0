"""CSV that a spreadsheet opens as text, never as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from django.utils import timezone

from scans.lib.digits import narrow

_FORMULA = re.compile(r'[\s"]*[=+\-@]')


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
    """A spreadsheet that splits at semicolons or tabs finds more cells than we wrote.

    >>> print(_defused("=1+1"), _defused("see;=1+1;ok"))
    '=1+1 see;'=1+1;ok
    """
    text = "" if value is None else str(value)
    parts = re.split("(?<=[;\t\r\n])", text)
    defused = "".join(f"'{part}" if _FORMULA.match(narrow(part)) else part for part in parts)
    return f"'{defused}" if text.startswith(("\t", "\r")) else defused


def timestamp(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")
