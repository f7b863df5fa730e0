"""Find the lines that state how many entries a file has.

A *remark* is a line of text, such as a title, that is no row of drawn digits. A *count line* is a
remark that states the number of entries, and stands before or after all entries.

The label must be a known one, since "Branch: 12" has the same form as "Total: 12".
"""

import re

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.rows import BODY, Kinds, is_remark

# A count is a whole number that is not the start of a date, a time or an amount.
_NUMBER = r"(\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?![-/:.,]?\d)"
# These words name what is counted. The dot in "ch.ques" is an accented letter in any code page.
_THING = (
    r"(?:ch.ques?|s?checks?|entry|entries|items?|records?|assegni"
    r"|чек(?:ов|а|и|ів)?|шт\.?|επιταγ(?:ές|ών)|(?:ال)?شيكات|צ'קים|चेक|ฉบับ|ใบ|รายการ)"
)
_TOTAL = (
    r"(?:total[et]?|count|number of|anzahl|gesamt|insgesamt|aantal|totaal|nombre de|cantidad de"
    r"|antal|razem|celkem|toplam|jumlah|yhteensä|összesen|tổng(?: cộng| số)?"
    r"|итого|всего|количество|всього|усього|разом|общо|укупно|σ[υύ]νολο|πλήθος"
    r"|(?:ال)?(?:مجموع|[إا]جمالي|عدد)|تعداد|جمع|סה[\"״]כ|סך הכו?ל|कुल(?: संख्या)?|योग|মোট"
    r"|รวม(?:ทั้งหมด|ทั้งสิ้น)?|จำนวน)"
)
# A label reads like "Total:", "Cheque count =", "Number of items" or "Entries:". A thing on its own
# is a label only if it ends in a plural "s", so that "Cheque: 1200" states no count.
_LABEL = rf"(?:(?:{_THING} )?{_TOTAL}\W*(?:{_THING}\W*)?|{_THING}(?<=s) *[:=] *)"
# A count must be a whole clause, so that "Branch 12 cheques" and "Total: 500 EUR" state no count.
_CLAUSE_START = r"(?:^|[(\[]|[^\w\s] |  )"
_CLAUSE_END = r"(?! ?\w)"
# In Chinese, Japanese and Korean, words need no space between them. A number may be followed by a
# measure word, which is like "pieces" in "12 pieces".
_CJK_THING = r"(?:支票|票据|票據|小切手|수표)"
_CJK_TOTAL = (
    r"(?:[合总總共][计計]|[总總]?[张張笔筆件枚][数數]|[总總][数數]量?|[数數]量|[总總一]?共|計"
    r"|합계|총계|총|건수|매수)"
)
_CJK_LABEL = rf"{_CJK_THING}?{_CJK_TOTAL}{_CJK_THING}?\W*"
_CJK_MEASURE = rf"[张張笔筆份条條件枚장건매]{_CJK_THING}?"
# A count line is a number alone, a clause such as "Total: 12" or "12 cheques", or a CJK clause.
_COUNT = re.compile(
    rf"^{_NUMBER}(?: ?{_CJK_MEASURE})?$"
    rf"|{_CLAUSE_START}(?:{_LABEL}{_NUMBER}(?: {_THING})?|{_NUMBER} +{_THING}){_CLAUSE_END}"
    rf"|(?<!\w){_CJK_LABEL}{_NUMBER}(?: ?{_CJK_MEASURE})?{_CLAUSE_END}",
    re.IGNORECASE,
)

# These three patterns find the line of totals in a list or a spreadsheet.
_ROW_WORD = r"(?:accounts?|rows?|records?|lines?|konten|[账帳賬]?[户戶号號][数數]?|行数|记录数?)"
_TOTAL_WORD = re.compile(
    rf"\b(?:sub-?|grand |zwischen)?(?:{_TOTAL}|summ?e?)\b"
    rf"|{_CJK_TOTAL}|小[计計]|[计計][数數]|[汇匯彙][总總]",
    re.IGNORECASE,
)
_BESIDE_A_TOTAL = re.compile(rf"(?:{_ROW_WORD}|number|of|[\W\d])*", re.IGNORECASE)

# This table is for `str.translate`.
_TO_NARROW = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # Full-width forms become ASCII.
    | {0x3000: ord(" ")}  # The full-width space becomes a plain space.
    | dict.fromkeys((0x200E, 0x200F))  # The marks of writing direction are dropped.
)


def find_count_lines(kinds: Kinds, remarks: dict[int, str]) -> dict[int, int]:
    """Map the index of each count line to the count that the line states."""
    counts = {}
    for line, text in remarks.items():
        # `remarks` also holds lines that may be titles in a box, but whose kind is still a row's.
        if not is_remark(kinds[line]):
            continue
        count = _count_in(text)
        if count is not None:
            counts[line] = count
    if not counts:
        return {}
    # Each line's kind is one letter, and `BODY` is the letter for an entry's middle or bottom row.
    kind_letters = kinds.tobytes()
    first_body_line = kind_letters.find(BODY)
    last_body_line = kind_letters.rfind(BODY)
    return {
        line: count for line, count in counts.items() if not first_body_line < line < last_body_line
    }


def belongs_to_a_page(line: int, remarks: dict[int, str], entry_lines: NDArray[np.int32]) -> bool:
    """Whether a count line is only a page's subtotal or a page number.

    The line is compared with the nearest remark that has the same words and stands between entries.
    `entry_lines` holds the first line of each entry.
    """
    text = remarks[line]
    words = _without_numbers(text)
    similar_lines = [
        other_line
        for other_line, other_text in remarks.items()
        if _without_numbers(other_text) == words and entry_lines[0] < other_line < entry_lines[-1]
    ]
    if not similar_lines:
        return False
    nearest = min(similar_lines, key=lambda other_line: abs(other_line - line))

    # A subtotal counts the entries between the two lines.
    count = _count_in(text)
    entries_between = abs(entry_lines.searchsorted(line) - entry_lines.searchsorted(nearest))
    if count == entries_between:
        return True

    # A page number stands alone on its line, and is the previous page's number plus one.
    nearest_count = _count_in(remarks[nearest])
    if not text.isdecimal() or nearest_count is None:
        return False
    step = 1 if line > nearest else -1
    return count == nearest_count + step


def _count_in(text: str) -> int | None:
    match = _COUNT.search(text.translate(_TO_NARROW).strip())
    if not match:
        return None
    # Each form of count line has its own group for the number, and only one of them has matched.
    number = "".join(match.groups(default=""))
    return int(number.replace(",", ""))


def _without_numbers(text: str) -> list[str]:
    """Return the words of the text, with a 0 in the place of each number."""
    return re.sub(r"\d+", "0", text).split()


def speaks_of_a_total(text: str) -> bool:
    return bool(_TOTAL_WORD.search(text))


def is_total_label(text: str) -> bool:
    """Whether these words say nothing else than that a count or a sum follows.

    >>> is_total_label("Total accounts:"), is_total_label("合计"), is_total_label("Total Oil Ltd")
    (True, True, False)
    """
    remaining_text, total_word_count = _TOTAL_WORD.subn("", text)
    return total_word_count > 0 and _BESIDE_A_TOTAL.fullmatch(remaining_text) is not None
