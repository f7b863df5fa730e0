"""The check code of a Chinese resident ID number: 17 digits, then a code from 0 to 10 (X).

Only the length and the check code decide whether a number is valid. The region of issue is not
looked up, because tables of regions reject real cards.

>>> check("53010219200508011x").complete
True
>>> check("5 3 0 1 0 2 1 9 2 0 0 5 0 8 0 1 1").code
10
"""

import re
from dataclasses import dataclass
from datetime import date

from scans.lib.digits import compact, is_scientific, to_half_width, unquoted
from scans.lib.errors import CodedError

WEIGHTS = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)
LENGTH_WITHOUT_CODE = 17
LENGTH_WITH_CODE = 18
OLD_CARD_LENGTH = 15
EARLIEST_BIRTH = date(1800, 1, 1)
# An input method offers the Roman numeral ten and the times sign for an X, so both count as an X.
LIKE_X = "XxⅩⅹ×"

# No digit or letter may directly follow a number. A Chinese character may, because Chinese puts no
# space between words.
_END = r"(?![^\W\u4e00-\u9fff])"
# An X is not a check code if it starts a word such as "Xu", or starts a short label such as "X9".
_X = rf"[{LIKE_X}](?![A-Za-z]|\d{{1,8}}\b)"
# A check code may stand apart from the other digits. U+3000 is the full-width space.
_X_AS_CODE = rf"[\s.,-]*{_X}"
# A digit after a tab is in another column. A digit before " X" or "-X" is no check code either.
_DIGIT_AS_CODE = rf"[ \u3000.,-]*\d{_END}(?![ -]{_X})"
_CODE = f"{_X_AS_CODE}|{_DIGIT_AS_CODE}"
# This matches a number with its check code, in the card's groups of 6, 8 and 4 or in one piece.
WHOLE = re.compile(rf"(?<!\d)(\d{{6}}[ \u3000-]*\d{{8}}[ \u3000-]*\d{{3}}(?:{_CODE}))")

# `_LOOSE` matches what may have been meant as an ID number, so that `check` can say what is wrong.
_ROUNDED_BY_A_SPREADSHEET = r"\d[.,]\d+[eE]\+?1\d"
_THIRTEEN_DIGITS_OR_MORE = rf"\d(?:[ \u3000-]*\d){{12,}}(?:[ \u3000-]*{_X})?"
_LOOSE = re.compile(rf"(?<!\d)(?>{_ROUNDED_BY_A_SPREADSHEET}|{_THIRTEEN_DIGITS_OR_MORE}){_END}")
_UNBROKEN_NUMBER_OR_A_LETTER = re.compile(rf"\d{{17}}|[^\W\d{LIKE_X}]")


class InvalidId(CodedError):
    """The message gives the reason and never repeats the number, which is personal data."""


@dataclass(frozen=True)
class IdNumber:
    digits: str
    complete: bool  # This says whether the check code was given too.

    @property
    def weighted_sum(self) -> int:
        return sum(weight * int(digit) for weight, digit in zip(WEIGHTS, self.digits, strict=True))

    @property
    def code(self) -> int:
        """The check code, which makes the weighted sum plus the code equal to 1, modulo 11."""
        return (12 - self.weighted_sum % 11) % 11

    @property
    def printed_code(self) -> str:
        return "0123456789X"[self.code]

    @property
    def warning(self) -> str:
        """What is wrong with the birth date, or "" if nothing is. The number is valid anyway."""
        year = self.digits[6:10]
        month = self.digits[10:12]
        day = self.digits[12:14]
        try:
            born = date(int(year), int(month), int(day))
        except ValueError:
            return "the birth date (digits 7 to 14) is impossible"
        if not EARLIEST_BIRTH <= born <= date.today():
            return "the birth date (digits 7 to 14) is impossible for a card holder"
        return ""


class WrongCode(InvalidId):
    def __init__(self, number: IdNumber, given: str) -> None:
        reason = f"the check code should be {number.printed_code}, not {given}"
        code = "id_wrong_code"
        if (number.digits + given).endswith("000"):
            reason += "; it ends in 000, so a spreadsheet may have cut it to 15 digits"
            code = "id_wrong_code_and_zeros"
        super().__init__(reason, code=code, right=number.printed_code, given=given)
        self.number = number


def find(line: str) -> str:
    """Return the ID number in a line that may also hold a label, a name or other columns.

    If nothing in it looks like one, return the whole line, so that `check` can say what is wrong.

    >>> find("身份证号：53010219200508011X 张三"), find("Li,44052418800101001 5")
    ('53010219200508011X', '44052418800101001 5')
    """
    line = to_half_width(line)
    found = WHOLE.findall(line)
    # The loose search runs only on a line with a letter or with 17 digits in one piece. Any other
    # line may be one number with commas or dots in it, so that line is returned whole.
    if not found and _UNBROKEN_NUMBER_OR_A_LETTER.search(line):
        found = _LOOSE.findall(line)
    if line.strip() and not any(map(str.isdigit, line)):
        raise InvalidId("the line holds no ID number", code="id_none")
    if len(found) > 1:
        raise InvalidId("the line holds more than one ID number", code="id_several")
    return found[0] if found else line


def check(text: str) -> IdNumber:
    """Accept 17 digits, or 18 characters that end in the right check code."""
    text = unquoted(text)
    if is_scientific(text):
        reason = "a spreadsheet has cut this number; copy it again from a text cell"
        raise InvalidId(reason, code="id_rounded")
    characters = re.sub(f"[{LIKE_X}]", "X", compact(text))
    _check_characters(characters)
    _check_length(characters)
    given_code = characters[LENGTH_WITHOUT_CODE:]
    number = IdNumber(characters[:LENGTH_WITHOUT_CODE], complete=bool(given_code))
    if number.complete and given_code != number.printed_code:
        raise WrongCode(number, given_code)
    return number


def _check_characters(characters: str) -> None:
    non_digit = re.search("[^0-9]", characters.removesuffix("X"))
    if not non_digit:
        return
    character = non_digit.group()
    if character == "X":
        raise InvalidId("X can only be the last character", code="id_x_not_last")
    raise InvalidId(f"{character!r} is not a digit", code="id_not_a_digit", character=character)


def _check_length(characters: str) -> None:
    length = len(characters)
    if length == OLD_CARD_LENGTH and characters.isdigit():
        raise InvalidId("15 digits is the old card, which has no check code", code="id_old_card")
    if length == LENGTH_WITHOUT_CODE and characters.endswith("X"):
        raise InvalidId(
            "only 16 digits stand before the X; there should be 17", code="id_short_before_x"
        )
    if length not in (LENGTH_WITHOUT_CODE, LENGTH_WITH_CODE):
        raise InvalidId(
            f"the length is {length}; it should be 17 or 18", code="id_wrong_length", length=length
        )
