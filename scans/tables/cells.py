"""Read the account number that a table's cell holds."""

import re
from decimal import Decimal

from scans.decoder.strokes import LENGTH
from scans.lib.digits import count_digits, is_scientific, to_half_width

# A cell with more characters than this is not taken for an account number.
MOST_CHARACTERS = 40
# Nor is a cell with more digits than this, counting leading zeros.
MOST_DIGITS = 19

# A number is nine digits in any groups, or plain digits, or digits with thousands separators. A
# date is none of these. Punctuation may stand around the number, such as the ="…" that keeps a
# spreadsheet from changing it.
_PUNCTUATION = r"[\W_]*"  # This is any run of characters that are neither letters nor digits.
_PREFIX = r"\D?"  # One letter may come first, as in "A345882865".
_NINE_DIGITS_IN_GROUPS = rf"{_PREFIX}(?:{_PUNCTUATION}\d){{9}}{_PUNCTUATION}"
_IN_THOUSANDS = r"\d{1,3}(?:\W\d{3})*"
_PLAIN_OR_IN_THOUSANDS = rf"{_PUNCTUATION}(?:{_IN_THOUSANDS}|\d+){_PUNCTUATION}"
_NUMBER = re.compile(f"{_NINE_DIGITS_IN_GROUPS}|{_PLAIN_OR_IN_THOUSANDS}")
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]00?\W*$")


def number_in(cell: str) -> int | None:
    """Return the account number in a cell, or None if it holds something else.

    This undoes what spreadsheets do: ="…", a leading ', a trailing .0, and thousands separators.

    >>> [number_in(cell) for cell in ('="000000051"', "12,345,678.00", "12.50", "2026-12-25")]
    [51, 12345678, None, None]
    """
    if cell.isascii() and cell.isdigit():
        digits = cell
    elif is_scientific(cell):
        return _scientific_number(cell)
    else:
        text = _ZERO_DECIMALS.sub("", to_half_width(cell))
        if len(text) > MOST_CHARACTERS or not _NUMBER.fullmatch(text):
            return None
        digits = re.sub(r"\D", "", text)

    if len(digits.lstrip("0")) > LENGTH or len(digits) > MOST_DIGITS:
        return None
    # A lone 0 passes the checksum, but it is far more likely to be a balance or a flag.
    if digits == "0":
        return None
    return int(digits)


def _scientific_number(cell: str) -> int | None:
    """Return the number in a cell such as 3.45882865E+8, unless rounding has cost it digits."""
    value = Decimal(to_half_width(cell).replace(",", "."))
    # `adjusted` is the power of ten of the first digit, such as 2 for 345.
    digits_before_the_point = value.adjusted() + 1
    digits_written = len(value.as_tuple().digits)
    if digits_before_the_point > LENGTH or digits_written < digits_before_the_point:
        return None
    return int(value) if value == int(value) else None


def is_short(cell: str) -> bool:
    """Whether the cell has fewer digits than an account number."""
    return count_digits(cell) < LENGTH
