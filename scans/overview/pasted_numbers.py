"""Take apart what is typed or pasted at the counter: account and ID numbers, however grouped.

>>> list(numbers_in("457 508 000, 345 882 865；53010219200508011x 4575"))
['457 508 000', '345 882 865', '53010219200508011x', '4575']
"""

import re
from collections.abc import Iterator

from scans import idcard
from scans.lib.digits import compact, is_scientific, narrow, unquoted

# Nearer to an ID number's length than to an account number's.
ID_LENGTH_FROM = 13

_BETWEEN_CELLS = re.compile(rf"[\r\n\t;|、]|(?<=\d{{17}}[{idcard.LIKE_X}])(?=\d)")
# A program that took the number for a decimal has put this after it.
_POINT_ZERO = re.compile(r"(?<=\d{9})\.0\b")
_ENDING = rf"[\d{idcard.LIKE_X}]"
_WHOLE_NUMBER = re.compile(
    rf"""(?<![^\s,])(?:
        =?["“][^"“”]*["”]
      | \d[.,]\d+[eE]\+?\d+
      | ['‘’]?(?: \d{{17}}{_ENDING}? | \d{{6}}[ -]\d{{8}}[ -]\d{{3}}{_ENDING}?
                | \d{{9}} | \d{{3}}(?P<gap>[ ,.-])\d{{3}}(?P=gap)\d{{3}} )
    )(?![^\s,])""",
    re.VERBOSE,
)


def numbers_in(text: str) -> Iterator[str]:
    """Each number, and whatever else stands between them."""
    for cell in _BETWEEN_CELLS.split(_POINT_ZERO.sub("", narrow(text))):
        at = 0
        for found in () if _is_one_id(cell) else _WHOLE_NUMBER.finditer(cell):
            yield from _rest(cell[at : found.start()])
            yield from _rest(found[0])
            at = found.end()
        yield from _rest(cell[at:])


def looks_like_an_id(number: str) -> bool:
    if is_scientific(number):
        return int(re.split("[eE]", number)[1]) + 1 >= ID_LENGTH_FROM
    return len(compact(number)) >= ID_LENGTH_FROM


def _is_one_id(cell: str) -> bool:
    """An ID number may be grouped in any way, even as two account numbers would be."""
    try:
        return "," not in cell and not idcard.check(cell).warning
    except idcard.InvalidId:
        return False


def _rest(text: str) -> Iterator[str]:
    if compact(text := unquoted(text.strip().strip(",").strip())):
        yield text
