"""The number that a cell holds."""

import re
from decimal import Decimal

from scans.lib.digits import count_digits, is_scientific, narrow

# Nine digits in any groups, or fewer with thousands separators. A date is neither. Whatever
# guards the cell against a spreadsheet may stand around them.
_NUMBER = re.compile(r"\D?(?:[\W_]*\d){9}[\W_]*|[\W_]*(?:\d{1,3}(?:\W\d{3})*|\d+)[\W_]*")


def number_in(cell: str) -> int | None:
    """Undo what spreadsheets do: ="…", a leading ', a trailing .0, and thousands separators.

    >>> [number_in(cell) for cell in ('="000000051"', "12,345,678.00", "12.50", "2026-12-25")]
    [51, 12345678, None, None]
    """
    if not (cell.isascii() and cell.isdigit()):
        if is_scientific(cell):  # Usable only if it still has all its digits.
            value = Decimal(narrow(cell).replace(",", "."))
            whole = value.adjusted() < 9 and len(value.as_tuple().digits) > value.adjusted()
            return int(value) if whole and value == int(value) else None
        cell = re.sub(r"(?<=\d)[.,]00?\W*$", "", narrow(cell))
        if len(cell) > 40 or not _NUMBER.fullmatch(cell):
            return None
        cell = re.sub(r"\D", "", cell)
    # A lone 0 is a valid number, but far likelier a balance or a flag.
    return int(cell) if len(cell.lstrip("0")) <= 9 and len(cell) < 20 and cell != "0" else None


def is_short(cell: str) -> bool:
    return count_digits(cell) < 9
