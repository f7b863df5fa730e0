"""Read the bank's account numbers from a text or CSV export, as it comes.

The checksum finds the column: nearly all account numbers pass it, and one in eleven of others.
"""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice, tee
from typing import NamedTuple

import numpy as np

from scans.decoder.checksum import are_valid, is_valid
from scans.decoder.notices import LINES_NAMED, Notice, notice
from scans.decoder.register import Numbers
from scans.decoder.text import Text, Unreadable
from scans.lib.digits import compact, is_scientific, narrow

MAX_NUMBERS = 5_000_000
SAMPLE = 2000
# One column, then CSV, then columns set off by runs of spaces, then by any space.
SEPARATORS = ("\n", *",;\t|:~^#!/，；、", r"\s{2,}", r"\s+")

_ACCOUNTS = "account numbers: nine digits that pass the checksum."
_ROUNDED = "A spreadsheet has rounded the numbers (1.23E+08). Export the column as text."


@dataclass(frozen=True)
class RegisterFile:
    numbers: Numbers  # Sorted, each once.
    notices: list[str]  # The messages of `skipped`.
    skipped: list[Notice] = field(default_factory=list)


class _StrayQuote(Unreadable):
    pass


class _Column(NamedTuple):
    separator: str
    at: int  # Below 0, from the right: names with spaces shift the columns after them.
    numbers: list[int]


def read_register(chunks: Iterable[bytes], column: int | None = None) -> RegisterFile:
    """`column`, from 1, settles a file where several columns hold account numbers."""
    text = Text(chunks)
    try:
        lines = text.lines()
        sample = list(islice(lines, SAMPLE))
        return _read_column(chain(sample, lines), _find_column(sample, column))
    except Unreadable:
        if other := text.other_format():
            message = f"This is {other}. Save the register as CSV or text."
            raise Unreadable(message, code="register_not_text", format=other.name) from None
        raise


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with its line number."""
    if separator == "\n":
        return enumerate(([line] for line in lines), 1)
    if len(separator) > 1:
        return enumerate((re.split(separator, line.strip()) for line in lines), 1)
    return _csv_rows(lines, separator)


def _csv_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    lines, raw = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if (spanned := reader.line_num - done) == 1:
                next(raw)
            else:  # Only well-formed quotes may span lines: a stray one swallows accounts.
                list(csv.reader(islice(raw, spanned), reader.dialect, strict=True))
            done += spanned
            yield done, row
    except csv.Error:
        message = f"Line {done + 1}: a quote is not closed."
        raise _StrayQuote(message, code="quote_not_closed", line=done + 1) from None


def _number(cell: str) -> int | None:
    """Undo what spreadsheets do: ="…", a leading ', a trailing .0, and thousands separators."""
    if not (cell.isascii() and cell.isdigit()):
        if is_scientific(cell):  # Usable only if it still has all its digits.
            value = Decimal(narrow(cell).replace(",", "."))
            whole = value.adjusted() < 9 and len(value.as_tuple().digits) > value.adjusted()
            return int(value) if whole and value == int(value) else None
        cell = re.sub(r"[.,]00?$", "", narrow(cell).strip().strip("='\"\x1a"))
        if re.search(r"[.,]\d\d?$", cell) and not re.fullmatch(r"(\D?\d){9}", cell):
            return None  # An amount.
        cell = re.sub("['’]", "", compact(cell))
        if not (cell.isascii() and cell.isdigit()):
            return None
    # A lone 0 is a valid number, but far likelier a balance or a flag.
    return int(cell) if len(cell.lstrip("0")) <= 9 and len(cell) < 20 and cell != "0" else None


def _find_column(sample: list[str], wanted: int | None) -> _Column:
    if not any(line.strip() for line in sample):
        raise Unreadable("The file is empty.", code="file_empty")
    by_separator = [_account_columns(sample, separator) for separator in SEPARATORS]
    columns = max(by_separator, key=lambda found: max((len(c.numbers) for c in found), default=0))
    if wanted:
        columns = [column for column in columns if column.at == wanted - 1]
    if not columns:
        if any(map(is_scientific, re.split(r'[\s;|"]|,(?=\d\.)|(?<=\d\d),', " ".join(sample)))):
            raise Unreadable(_ROUNDED, code="rounded")
        if wanted:
            message = f"Column {wanted} does not hold {_ACCOUNTS}"
            raise Unreadable(message, code="wrong_account_column", column=wanted)
        raise Unreadable(f"No column holds {_ACCOUNTS}", code="no_account_column")

    fullest = max(columns, key=lambda column: len(column.numbers))
    rivals = [
        column
        for column in columns
        if not set(column.numbers) <= set(fullest.numbers)
        and 10 * len(column.numbers) >= len(fullest.numbers)
        and (column.at < 0) == (fullest.at < 0)
    ]
    if rivals:
        numbers = [abs(c.at + (c.at >= 0)) for c in sorted([fullest, *rivals])[:3]]
        names = " and ".join(map(str, numbers))
        raise Unreadable(
            f"It is unclear which column to use: columns {names} all hold account numbers. "
            "Export the right one alone, or give its number on the Settings page.",
            code="several_account_columns",
            columns=numbers,
        )
    return fullest


def _account_columns(sample: list[str], separator: str) -> list[_Column]:
    numbers: dict[int, list[int]] = defaultdict(list)
    with suppress(_StrayQuote):  # The sample may end inside a cell.
        for _, row in _rows(sample, separator):
            for at, cell in enumerate(row):
                if (number := _number(cell)) is not None:
                    numbers[at].append(number)
                    if separator == r"\s+":
                        numbers[at - len(row)].append(number)
    columns = []
    for at, found in numbers.items():
        valid = [number for number in found if is_valid(f"{number:09}")]
        # One value all the way down is a branch code or a date that passes by chance.
        constant = len(set(valid)) == 1 and len(valid) > 2
        if len(valid) > 0.6 * len(found) and not constant:
            columns.append(_Column(separator, at, valid))
    return columns


def _read_column(lines: Iterable[str], column: _Column) -> RegisterFile:
    found, found_at, skipped = array("I"), array("I"), array("I")
    for line, row in _rows(lines, column.separator):
        cell = row[column.at] if -len(row) <= column.at < len(row) else ""
        if (number := _number(cell)) is not None:
            found.append(number)
            found_at.append(line)
        elif is_scientific(cell):
            raise Unreadable(f"Line {line}: {_ROUNDED}", code="rounded_at_line", line=line)
        elif any(cell.strip() for cell in row):
            skipped.append(line)
        if len(found) > MAX_NUMBERS or len(skipped) > MAX_NUMBERS:
            message = f"The file holds more than the limit of {MAX_NUMBERS:,} numbers."
            raise Unreadable(message, code="too_many_accounts", limit=MAX_NUMBERS)

    numbers = np.asarray(found, np.uint32)
    valid = are_valid(numbers)
    failing = np.asarray(found_at)[~valid]
    notices = [
        notice(kind, lines[:LINES_NAMED].tolist(), len(lines))
        for kind, lines in (("no_account", np.asarray(skipped)), ("invalid_account", failing))
        if len(lines)
    ]
    # Many times faster than `np.unique`, which hashes.
    ordered = np.sort(numbers[valid])
    distinct = ordered[np.diff(ordered, prepend=-1) != 0]
    return RegisterFile(distinct, [each.message for each in notices], notices)
