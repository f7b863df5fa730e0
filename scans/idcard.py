"""The check code of a Chinese resident ID number: 17 digits, then a code from 0 to 10 (X).

Validity is length and check code alone, because tables of places reject real cards.

>>> check("53010219200508011x").complete
True
>>> check("5 3 0 1 0 2 1 9 2 0 0 5 0 8 0 1 1").code
10
"""

import re
from dataclasses import dataclass
from datetime import date

from scans.lib.digits import compact, is_scientific, narrow, unquoted
from scans.lib.errors import CodedError

WEIGHTS = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)
# With the Roman numeral and the times sign, which an input method offers for it.
LIKE_X = "XxⅩⅹ×"

# Not a part of a longer number or word. Chinese puts no space between words.
_END = r"(?![^\W\u4e00-\u9fff])"
_X = rf"[{LIKE_X}](?![A-Za-z]|\d{{1,8}}\b)"
# A check code may stand apart from the rest, but a digit after a tab is another column.
_CODE = rf"[\s.,-]*{_X}|[ \u3000.,-]*\d{_END}(?![ -]{_X})"
# As on the card, in its usual groups.
WHOLE = re.compile(rf"(?<!\d)(\d{{6}}[ \u3000-]*\d{{8}}[ \u3000-]*\d{{3}}(?:{_CODE}))")
_LOOSE = re.compile(
    rf"(?<!\d)(?>\d[.,]\d+[eE]\+?1\d|\d(?:[ \u3000-]*\d){{12,}}(?:[ \u3000-]*{_X})?){_END}"
)


class InvalidId(CodedError):
    """The message gives the reason and never repeats the number, which is personal data."""


@dataclass(frozen=True)
class IdNumber:
    digits: str
    complete: bool  # The check code was given too.

    @property
    def weighted_sum(self) -> int:
        return sum(w * int(digit) for w, digit in zip(WEIGHTS, self.digits, strict=True))

    @property
    def code(self) -> int:
        return (12 - self.weighted_sum % 11) % 11

    @property
    def printed_code(self) -> str:
        return "0123456789X"[self.code]

    @property
    def warning(self) -> str:
        year, month, day = self.digits[6:10], self.digits[10:12], self.digits[12:14]
        try:
            born = date(int(year), int(month), int(day))
        except ValueError:
            return "the birth date (digits 7 to 14) is impossible"
        if not date(1800, 1, 1) <= born <= date.today():
            return "the birth date (digits 7 to 14) is impossible for a card holder"
        return ""


class WrongCode(InvalidId):
    def __init__(self, number: IdNumber, given: str) -> None:
        reason = f"the check code should be {number.printed_code}, not {given}"
        if has_zeros := (number.digits + given).endswith("000"):
            reason += "; it ends in 000, so a spreadsheet may have cut it to 15 digits"
        code = "id_wrong_code_and_zeros" if has_zeros else "id_wrong_code"
        super().__init__(reason, code=code, right=number.printed_code, given=given)
        self.number = number


def find(line: str) -> str:
    """The ID number in a line that may also hold a label, a name or other columns.

    >>> find("身份证号：53010219200508011X 张三"), find("Li,44052418800101001 5")
    ('53010219200508011X', '44052418800101001 5')
    """
    found = WHOLE.findall(line := narrow(line))
    # Among digits alone, a comma or a dot may part the groups of one number.
    if not found and re.search(rf"\d{{17}}|[^\W\d{LIKE_X}]", line):
        found = _LOOSE.findall(line)
    if line.strip() and not any(map(str.isdigit, line)):
        raise InvalidId("the line holds no ID number", code="id_none")
    if len(found) > 1:
        raise InvalidId("the line holds more than one ID number", code="id_several")
    return found[0] if found else line


def check(text: str) -> IdNumber:
    """Accept 17 digits, or 18 characters that end in the right check code."""
    if is_scientific(text := unquoted(text)):
        reason = "a spreadsheet has cut this number; copy it again from a text cell"
        raise InvalidId(reason, code="id_rounded")
    characters = re.sub(f"[{LIKE_X}]", "X", compact(text))
    if stray := re.search("[^0-9]", characters.removesuffix("X")):
        if stray[0] == "X":
            raise InvalidId("X can only be the last character", code="id_x_not_last")
        raise InvalidId(f"{stray[0]!r} is not a digit", code="id_not_a_digit", character=stray[0])
    if len(characters) == 15 and characters.isdigit():
        raise InvalidId("15 digits is the old card, which has no check code", code="id_old_card")
    if len(characters) == 17 and characters.endswith("X"):
        raise InvalidId(
            "only 16 digits stand before the X; there should be 17", code="id_short_before_x"
        )
    if len(characters) not in (17, 18):
        raise InvalidId(
            f"the length is {len(characters)}; it should be 17 or 18",
            code="id_wrong_length",
            length=len(characters),
        )
    number = IdNumber(characters[:17], complete=len(characters) == 18)
    if number.complete and characters[17] != number.printed_code:
        raise WrongCode(number, characters[17])
    return number
