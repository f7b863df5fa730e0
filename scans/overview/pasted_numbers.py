"""Find the account and ID numbers in text that is typed or pasted at the bank's counter.

A *row* is one line of the text, and is split into *cells* as in a spreadsheet. Each cell is split
into *pieces*: the complete numbers, whose digits may be grouped, and the text between them. Dates,
amounts and phone numbers are dropped from that text, and any digits that remain count as a number.
So a mistyped number still gets a verdict.

>>> numbers_in("457 508 000, 345 882 865；53010219200508011x Li")
['457 508 000', '345 882 865', '53010219200508011x']
>>> numbers_in("7,张三45750800,2026-12-25,1200.50")
['45750800']
"""

import re
from collections.abc import Iterator

from scans import idcard
from scans.decoder.checksum import is_valid
from scans.lib.digits import compact, count_digits, is_scientific, to_half_width, unquoted

# With this many digits or more, a number is taken for an ID number and not for an account number.
ID_LENGTH_FROM = 13
# If its row holds other text too, a number needs this many digits to be an account number.
# A shorter number is taken for a row number, a code or an amount.
ACCOUNT_LENGTH_FROM = 7
# If it is alone in its row of a list, a number needs this many digits to be an account number.
# A shorter number is taken for a row number.
LONE_ACCOUNT_LENGTH_FROM = 5

# A tab, a semicolon, a colon, a pipe or a Chinese list comma ends a cell. A plain comma may
# separate thousands, so it ends a cell only between an ID number's 17 digits and a further digit.
_BETWEEN_CELLS = re.compile(r"[\t;:|、]|(?<=\d{17}),(?=\d)")
# A program that took an account number for a decimal has put ".0" or ".00" after it.
_POINT_ZERO = re.compile(r"(?:(?<=\d{9})|(?<=\d{3},\d{3},\d{3}))\.00?\b")
# A complete number stands between spaces or commas. Each form is followed by an example.
_COMPLETE_NUMBER = re.compile(
    r"""(?<![^\s,])(?:
        =?["“][^"“”]*["”]                               # ="000000051"
      | \d[.,]\d+[eE]\+?\d+                             # 5.30102E+17
      | ['‘’]?(?:
            \d{17}                                      # 53010219200508011
          | \d{6}[ -]\d{8}[ -]\d{3}                     # 530102 19200508 011
          | \d{9}                                       # 457508000
          | \d{3}(?P<gap>[ ,.-])\d{3}(?P=gap)\d{3}      # 457 508 000
        )
    )(?![^\s,])""",
    re.VERBOSE,
)
_DATE_OR_AMOUNT = re.compile(
    r"""(?<![\d./-])(?:
        (?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?           # 2026-12-25
      | \d\d?[-/.]\d\d?[-/.](?:19|20)\d\d               # 25.12.2026
      | \d{1,3}(?:,\d{3})+\.\d\d                        # 1,200.50
      | \d{1,8}\.\d\d?                                  # 1200.50
      | \d{1,3}(?:\.\d{3})+,\d\d                        # 1.200,50
    )(?![\d./-])""",
    re.VERBOSE,
)
# A long run of digits is a number by itself, and short runs are the groups of one number. A letter
# or a question mark between digits is a typing mistake, and stays in the number.
_DIGITS = re.compile(
    rf"""\d{{{ACCOUNT_LENGTH_FROM},}}(?:[A-Za-z?]+\d+)*             # 4575080O0
      | \d{{1,3}}(?:,\d{{3}}){{2,}}(?!\d)                           # 45,750,800
      | \d+(?:[A-Za-z?]\d+|[\s.。\u2010-\u2015-]\d{{1,6}}(?!\d))*   # 457 5?8-00
    """,
    re.VERBOSE,
)
_YYYYMMDD = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_LANDLINE = re.compile(r"(?<![\d-])0\d{2,3}-\d{7,8}(?![\d-])")
_MOBILE_NUMBER = re.compile(r"1[3-9]\d{9}")
# These are the soft hyphen, the zero-width characters, the direction marks and the byte-order mark.
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\ufeff]")
_WHOLE_ID_LENGTH = len(idcard.WEIGHTS) + 1  # The check code follows the weighted digits.


def numbers_in(row: str, is_in_a_list: bool = True) -> list[str]:
    """Return what is meant as an account or an ID number in this row."""
    text = _POINT_ZERO.sub("", to_half_width(row))
    found = [number for piece in _pieces_of_row(text) for number in _numbers_in_piece(piece)]
    has_words = any(map(str.isalpha, text))
    if len(found) == 1 and not has_words:
        is_row_number = is_in_a_list and count_digits(found[0]) < LONE_ACCOUNT_LENGTH_FROM
        return [] if is_row_number else found
    likely = [number for number in found if _could_be_account_or_id(number)]
    if likely or has_words:
        return likely
    # The row has no words and no likely number, so its longer numbers are probably mistyped.
    return [number for number in found if count_digits(number) >= LONE_ACCOUNT_LENGTH_FROM]


def _could_be_account_or_id(number: str) -> bool:
    """Rule out dates, short codes and mobile numbers, in a row that holds other text too."""
    if is_scientific(number):
        return True
    digits = compact(number)
    if _YYYYMMDD.fullmatch(digits):
        # What looks like a date may be an account number that has lost its leading zero.
        return is_valid(f"0{digits}")
    if count_digits(number) < ACCOUNT_LENGTH_FROM:
        return False
    return not _MOBILE_NUMBER.fullmatch(digits)


def _pieces_of_row(text: str) -> Iterator[str]:
    """Yield the complete numbers, and the text between them."""
    for cell in _BETWEEN_CELLS.split(text):
        # The split keeps the ID numbers, at the odd indexes.
        parts = idcard.WHOLE.split(cell)
        cell_has_an_id = len(parts) > 1
        for index, part in enumerate(parts):
            is_an_id = index % 2 == 1
            if is_an_id:
                yield part
            elif cell_has_an_id:
                # Beside an ID number, a comma separates columns and not thousands.
                for column in part.split(","):
                    yield from _pieces_of_cell(column)
            else:
                yield from _pieces_of_cell(part)


def _pieces_of_cell(cell: str) -> Iterator[str]:
    if _is_one_id(cell):
        yield cell
        return
    start = 0
    for match in _COMPLETE_NUMBER.finditer(cell):
        yield cell[start : match.start()]
        yield match[0]
        start = match.end()
    yield cell[start:]


def _numbers_in_piece(piece: str) -> list[str]:
    """Return the piece's numbers, without its words, dates, amounts and landline numbers."""
    text = unquoted(piece.strip().strip(",").strip())
    if is_scientific(text) or _is_one_id(text) or idcard.WHOLE.fullmatch(text):
        return [text]
    text = _INVISIBLE.sub("", text)
    # A semicolon replaces what is dropped, so that the digits on either side stay separate numbers.
    text = _DATE_OR_AMOUNT.sub(";", text)
    text = _LANDLINE.sub(";", text)
    return _DIGITS.findall(text)


def looks_like_an_id(number: str) -> bool:
    if is_scientific(number):
        exponent = int(re.split("[eE]", number)[1])
        digit_count = exponent + 1
        return digit_count >= ID_LENGTH_FROM
    return any(len(run) >= ID_LENGTH_FROM for run in re.findall(r"\d+", compact(number)))


def _is_one_id(cell: str) -> bool:
    """Whether the cell's digits make one ID number with a possible birth date.

    The digits may be grouped in any way, even so that they look like two account numbers. The check
    code may be wrong. A `warning` from `idcard` means that something is wrong with the birth date.
    """
    if "," in cell or count_digits(cell) > _WHOLE_ID_LENGTH:
        return False
    try:
        return not idcard.check(idcard.find(cell)).warning
    except idcard.WrongCode as fault:
        return not fault.number.warning
    except idcard.InvalidId:
        return False
