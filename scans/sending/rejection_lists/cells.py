"""What a cell of the bank's list holds."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from scans.decoder.checksum import is_valid
from scans.lib.digits import compact, count_digits, is_scientific, narrow
from scans.tables.cells import number_in

_FILE = re.compile(r"batch-\d[\w-]*-v\d{1,9}(?:-\d{1,6}(?!\d))*(?:-amendment-changes)?", re.ASCII)
_LINE = re.compile(
    r"(?:line|no\.?|#|第)? ?(\d{1,10}|\d{1,3}(?:[,.' ]\d{3}){1,2})(?:[.,]00?)? ?行?[.:]?"
)
_LABEL = re.compile(r"^[^\W\d]{2,12}[ :#]*(?=\d{9}$)")
_CENTS = re.compile(r"[.,](?!00?$)\d\d?$")
_MASKED = re.compile(r"(\d{0,8})[*x×•#]{2,9}(\d{0,8})")
LAST_LINE = 1_000_000

Thing = TypeVar("Thing")


def file_in(cell: str) -> str:
    """Return the name of a sent file, without its folder and ending.

    >>> file_in("Rejections for out/Batch-7-monday-v1 (1).TXT")
    'batch-7-monday-v1'
    """
    found = _FILE.search(narrow(cell).lower())
    return found[0] if found else ""


def line_in(cell: str) -> int | None:
    """
    >>> [line_in(cell) for cell in ("7.00", "1,204", "第１２行", "7.50", "20261225")]
    [7, 1204, 12, None, None]
    """
    if found := _LINE.fullmatch(narrow(cell).lower()):
        line = int(re.sub(r"\D", "", found[1]))
    else:
        line = (number_in(cell) or 0) if is_scientific(cell) else 0
    return line if 0 < line <= LAST_LINE else None


def account_in(cell: str) -> str:
    """Return its nine digits, with any zeros that a spreadsheet has dropped.

    >>> [account_in(cell) for cell in ("98356259", "账号983837244", "1,234,567.89")]
    ['098356259', '983837244', '']
    """
    text = _LABEL.sub("", narrow(cell))
    number = None if _CENTS.search(text) else number_in(text)
    return "" if number is None else f"{number:09}"


def is_meant_as_an_account(cell: str) -> bool:
    """A total or a page's number can stand in the accounts' column too."""
    digits = count_digits(cell)
    return is_valid(account_in(cell)) or (digits >= 6 and not has_words(cell))


def mask_in(cell: str) -> tuple[str, str] | None:
    """Return the first and the last digits of an account whose others are hidden.

    >>> mask_in("*****7244"), mask_in("****")
    (('', '7244'), None)
    """
    found = _MASKED.fullmatch(compact(cell).lower())
    return (found[1], found[2]) if found and any(found.groups()) else None


def fits_mask(number: str, cell: str) -> bool:
    first, last = mask_in(cell) or ("", "")
    return number.startswith(first) and number.endswith(last)


def is_number(cell: str) -> bool:
    return bool(line_in(cell) or account_in(cell) or mask_in(cell))


def has_words(cell: str) -> bool:
    """Whether it holds words or a short code, and not a date, a reference or a file's name.

    >>> [has_words(cell) for cell in ("销户", "R02", "2026年12月25日", "TX20261225001")]
    [True, True, False, False]
    """
    letters = sum(map(str.isalpha, cell))
    digits = count_digits(cell)
    if not letters or file_in(cell) or mask_in(cell):
        return False
    return digits <= 4 or letters > digits or any(word.isalpha() for word in cell.split())


def with_content(cells: Iterable[str]) -> list[str]:
    """A dash is as good as an empty cell."""
    return [cell for cell in cells if cell.strip("-–—－_./ ")]


def most(things: list[Thing], holds: Callable[[Thing], object]) -> bool:
    return 2 * sum(bool(holds(each)) for each in things) > len(things)
