"""What a cell of the bank's list of rejections holds.

A cell may hold a sent file's name, a line number in that file, an account number or words. A
*masked* account has some of its digits hidden, as in "*****7244".
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from scans.decoder.checksum import is_valid
from scans.lib.digits import compact, count_digits, is_scientific, to_half_width
from scans.tables.cells import number_in

_FILE = re.compile(
    r"batch-\d[\w-]*"  # The batch's id and label.
    r"-v\d{1,9}"  # The report's version.
    r"(?:-\d{1,6}(?!\d))*"  # Any suffixes that keep the name unique.
    r"(?:-amendment-changes)?",
    re.ASCII,
)
# A line's number may be written as "7", "line 7", "No. 1,204", "7.00" or "第7行".
_LINE = re.compile(
    r"(?:line|no\.?|#|第)? ?"
    r"(?P<digits>\d{1,10}|\d{1,3}(?:[,.' ]\d{3}){1,2})"  # Plain, or grouped in thousands.
    r"(?:[.,]00?)?"  # The decimals that a spreadsheet adds.
    r" ?行?[.:]?"
)
# A word may stand before an account, as in "Account: 457508000".
_LABEL = re.compile(r"^[^\W\d]{2,12}[ :#]*(?=\d{9}$)")
# Cents show that a number is an amount. ".00" does not, as a spreadsheet adds it to any number.
_CENTS = re.compile(r"[.,](?!00?$)\d\d?$")
_MASKED = re.compile(r"(?P<first>\d{0,8})[*x×•#]{2,9}(?P<last>\d{0,8})")
HIGHEST_LINE_NUMBER = 1_000_000  # A greater number is not taken for a line number.
# In the column of accounts, a number with at least this many digits is taken for an account, even
# if it fails the checksum.
FEWEST_DIGITS_OF_MISTYPED_ACCOUNT = 6
# A cell with a letter and at most this many digits counts as words, as the code "R02" does.
MOST_DIGITS_OF_CODE = 4

Thing = TypeVar("Thing")


def file_in(cell: str) -> str:
    """Return the name of a sent file, without its folder and ending.

    >>> file_in("Rejections for out/Batch-7-monday-v1 (1).TXT")
    'batch-7-monday-v1'
    """
    found = _FILE.search(to_half_width(cell).lower())
    return found[0] if found else ""


def line_in(cell: str) -> int | None:
    """Return the line number in the cell, or None if the cell holds no possible line number.

    >>> [line_in(cell) for cell in ("7.00", "1,204", "第１２行", "7.50", "20261225")]
    [7, 1204, 12, None, None]
    """
    line: int | None = None
    if found := _LINE.fullmatch(to_half_width(cell).lower()):
        line = int(re.sub(r"\D", "", found["digits"]))
    elif is_scientific(cell):
        line = number_in(cell)
    if line is not None and 1 <= line <= HIGHEST_LINE_NUMBER:
        return line
    return None


def account_in(cell: str) -> str:
    """Return the cell's number as nine digits, with any zeros that a spreadsheet has dropped.

    >>> [account_in(cell) for cell in ("98356259", "账号983837244", "1,234,567.89")]
    ['098356259', '983837244', '']
    """
    text = _LABEL.sub("", to_half_width(cell))
    if _CENTS.search(text):
        return ""
    number = number_in(text)
    return "" if number is None else f"{number:09}"


def is_meant_as_an_account(cell: str) -> bool:
    """Whether the cell holds an account, even a mistyped one, and not a total or a page number."""
    if is_valid(account_in(cell)):
        return True
    return count_digits(cell) >= FEWEST_DIGITS_OF_MISTYPED_ACCOUNT and not has_words(cell)


def mask_in(cell: str) -> tuple[str, str] | None:
    """Return the digits that a masked account shows before and after its hidden digits.

    >>> mask_in("*****7244"), mask_in("****")
    (('', '7244'), None)
    """
    found = _MASKED.fullmatch(compact(cell).lower())
    if found and (found["first"] or found["last"]):
        return found["first"], found["last"]
    return None


def fits_mask(number: str, cell: str) -> bool:
    """Whether the number has the digits that the cell's mask shows, or the cell has no mask."""
    first, last = mask_in(cell) or ("", "")
    return number.startswith(first) and number.endswith(last)


def is_number(cell: str) -> bool:
    """Whether the cell can be a line, an account or a masked account."""
    return bool(line_in(cell) or account_in(cell) or mask_in(cell))


def has_words(cell: str) -> bool:
    """Whether the cell holds words or a short code, and not a date, a reference or a file's name.

    >>> [has_words(cell) for cell in ("销户", "R02", "2026年12月25日", "TX20261225001")]
    [True, True, False, False]
    """
    letter_count = sum(map(str.isalpha, cell))
    digit_count = count_digits(cell)
    if letter_count == 0 or file_in(cell) or mask_in(cell):
        return False
    if digit_count <= MOST_DIGITS_OF_CODE or letter_count > digit_count:
        return True
    return any(word.isalpha() for word in cell.split())


def with_content(cells: Iterable[str]) -> list[str]:
    """Return the cells that are not empty. A cell of only dashes or dots counts as empty."""
    return [cell for cell in cells if cell.strip("-–—－_./ ")]


def most(things: list[Thing], test: Callable[[Thing], object]) -> bool:
    """Whether more than half of the things pass the test."""
    passed_count = sum(1 for thing in things if test(thing))
    return 2 * passed_count > len(things)
