"""Take apart what is typed or pasted at the counter: account and ID numbers, however grouped.

>>> numbers_in("457 508 000, 345 882 865；53010219200508011x Li")
['457 508 000', '345 882 865', '53010219200508011x']
>>> numbers_in("7,张三45750800,2026-12-25,1200.50")
['45750800']
"""

import re
from collections.abc import Iterator

from scans import idcard
from scans.decoder.checksum import is_valid
from scans.lib.digits import compact, count_digits, is_scientific, narrow, unquoted

# Nearer to an ID number's length than to an account number's.
ID_LENGTH_FROM = 13
# With fewer digits, a number among other things is a row's number, a code or an amount.
ACCOUNT_LENGTH_FROM = 7
# With fewer digits, a number that stands alone in a list is a row's number.
LONE_ACCOUNT_LENGTH_FROM = 5

_BETWEEN_CELLS = re.compile(r"[\t;:|、]|(?<=\d{17}),(?=\d)")
# A program that took the number for a decimal has put this after it.
_POINT_ZERO = re.compile(r"(?:(?<=\d{9})|(?<=\d{3},\d{3},\d{3}))\.00?\b")
_WHOLE_NUMBER = re.compile(
    r"""(?<![^\s,])(?:
        =?["“][^"“”]*["”]
      | \d[.,]\d+[eE]\+?\d+
      | ['‘’]?(?: \d{17} | \d{6}[ -]\d{8}[ -]\d{3}
                | \d{9} | \d{3}(?P<gap>[ ,.-])\d{3}(?P=gap)\d{3} )
    )(?![^\s,])""",
    re.VERBOSE,
)
_DATE_OR_AMOUNT = re.compile(
    r"""(?<![\d./-])(?:
        (?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?
      | \d\d?[-/.]\d\d?[-/.](?:19|20)\d\d
      | \d{1,3}(?:,\d{3})+\.\d\d | \d{1,8}\.\d\d? | \d{1,3}(?:\.\d{3})+,\d\d
    )(?![\d./-])""",
    re.VERBOSE,
)
# A long run stands by itself, and short ones are groups of one number. A letter or a question mark
# between digits is a slip of the finger.
_DIGITS = re.compile(
    rf"""\d{{{ACCOUNT_LENGTH_FROM},}}(?:[A-Za-z?]+\d+)*
      | \d{{1,3}}(?:,\d{{3}}){{2,}}(?!\d)
      | \d+(?:[A-Za-z?]\d+|[\s.。\u2010-\u2015-]\d{{1,6}}(?!\d))*""",
    re.VERBOSE,
)
_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_LANDLINE = re.compile(r"(?<![\d-])0\d{2,3}-\d{7,8}(?![\d-])")
_MOBILE_NUMBER = re.compile(r"1[3-9]\d{9}")


def numbers_in(row: str, is_in_a_list: bool = True) -> list[str]:
    """Return what is meant as an account or an ID number in this row."""
    text = _POINT_ZERO.sub("", narrow(row))
    found = [number for piece in _pieces(text) for number in _without_words(piece)]
    has_words = any(map(str.isalpha, text))
    if len(found) == 1 and not has_words:
        is_short = count_digits(found[0]) < LONE_ACCOUNT_LENGTH_FROM
        return [] if is_short and is_in_a_list else found
    meant = [each for each in found if is_scientific(each) or not _is_something_else(each)]
    if meant or has_words:
        return meant
    return [each for each in found if count_digits(each) >= LONE_ACCOUNT_LENGTH_FROM]


def _is_something_else(number: str) -> bool:
    digits = compact(number)
    if _DATE.fullmatch(digits):  # Unless it is an account that has lost its leading zero.
        return not is_valid(f"0{digits}")
    return count_digits(number) < ACCOUNT_LENGTH_FROM or bool(_MOBILE_NUMBER.fullmatch(digits))


def _pieces(text: str) -> Iterator[str]:
    """Each whole number, and whatever stands between them."""
    for cell in _BETWEEN_CELLS.split(text):
        parts = idcard.WHOLE.split(cell)
        for at, part in enumerate(parts):
            if at % 2:
                yield part
            elif len(parts) > 1:  # Beside an ID number, a comma parts columns and not thousands.
                for column in part.split(","):
                    yield from _in_cell(column)
            else:
                yield from _in_cell(part)


def _in_cell(cell: str) -> Iterator[str]:
    at = 0
    for found in () if _is_one_id(cell) else _WHOLE_NUMBER.finditer(cell):
        yield cell[at : found.start()]
        yield found[0]
        at = found.end()
    yield cell[at:]


def _without_words(piece: str) -> list[str]:
    text = unquoted(piece.strip().strip(",").strip())
    if is_scientific(text) or _is_one_id(text) or idcard.WHOLE.fullmatch(text):
        return [text]
    visible = re.sub("[\u00ad\u200b-\u200f\u202a-\u202e\ufeff]", "", text)
    return _DIGITS.findall(_LANDLINE.sub(";", _DATE_OR_AMOUNT.sub(";", visible)))


def looks_like_an_id(number: str) -> bool:
    if is_scientific(number):
        return int(re.split("[eE]", number)[1]) + 1 >= ID_LENGTH_FROM
    return any(len(run) >= ID_LENGTH_FROM for run in re.findall(r"\d+", compact(number)))


def _is_one_id(cell: str) -> bool:
    """An ID number may be grouped in any way, even as two account numbers would be."""
    if "," in cell or count_digits(cell) > len(idcard.WEIGHTS) + 1:
        return False
    try:
        return not idcard.check(idcard.find(cell)).warning
    except idcard.WrongCode as fault:
        return not fault.number.warning
    except idcard.InvalidId:
        return False
