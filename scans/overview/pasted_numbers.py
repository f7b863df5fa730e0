"""Take apart what is typed or pasted at the counter: account and ID numbers, however grouped.

>>> list(numbers_in("457 508 000, 345 882 865；53010219200508011x Li"))
['457 508 000', '345 882 865', '53010219200508011x']
"""

import re
from collections.abc import Iterator

from scans import idcard
from scans.lib.digits import compact, is_scientific, narrow, unquoted

# Nearer to an ID number's length than to an account number's.
ID_LENGTH_FROM = 13

_BETWEEN_CELLS = re.compile(r"[\t;:|、]")
# A program that took the number for a decimal has put this after it.
_POINT_ZERO = re.compile(r"(?<=\d{9})\.0\b")
_WHOLE_NUMBER = re.compile(
    r"""(?<![^\s,])(?:
        =?["“][^"“”]*["”]
      | \d[.,]\d+[eE]\+?\d+
      | ['‘’]?(?: \d{17} | \d{6}[ -]\d{8}[ -]\d{3}
                | \d{9} | \d{3}(?P<gap>[ ,.-])\d{3}(?P=gap)\d{3} )
    )(?![^\s,])""",
    re.VERBOSE,
)


def numbers_in(text: str) -> Iterator[str]:
    """Each number, and whatever else stands between them, unless it is an ID's other columns."""
    for line in _POINT_ZERO.sub("", narrow(text)).splitlines():
        found: list[str] = []
        parts = idcard.WHOLE.split(line)
        for at, part in enumerate(parts):
            # Beside an ID number, a comma parts columns and not thousands.
            found += [part] if at % 2 else _in_cells(part.replace(",", ";") if parts[1:] else part)
        if any(map(looks_like_an_id, found)):
            yield from (n for n in found if looks_like_an_id(n) or _is_account(n))
        else:  # A word beside a number is its label.
            yield from [each for each in found if any(map(str.isdigit, each))] or found


def _is_account(text: str) -> bool:
    return bool(re.fullmatch(r"\d{9,10}", compact(text)))


def _in_cells(text: str) -> Iterator[str]:
    for cell in _BETWEEN_CELLS.split(text):
        at = 0
        for found in () if _is_one_id(cell) else _WHOLE_NUMBER.finditer(cell):
            yield from _rest(cell[at : found.start()])
            yield from _rest(found[0])
            at = found.end()
        yield from _rest(cell[at:])


def looks_like_an_id(number: str) -> bool:
    if is_scientific(number):
        return int(re.split("[eE]", number)[1]) + 1 >= ID_LENGTH_FROM
    return any(len(run) >= ID_LENGTH_FROM for run in re.findall(r"\d+", compact(number)))


def _is_one_id(cell: str) -> bool:
    """An ID number may be grouped in any way, even as two account numbers would be."""
    try:
        return "," not in cell and not idcard.check(idcard.find(cell)).warning
    except idcard.WrongCode as fault:
        return not fault.number.warning
    except idcard.InvalidId:
        return False


def _rest(text: str) -> Iterator[str]:
    if compact(text := unquoted(text.strip().strip(",").strip())):
        yield text
