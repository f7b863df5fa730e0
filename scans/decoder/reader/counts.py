"""Count lines: remarks before the first entry or after the last that say how many there are."""

import re

from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.rows import BODY

_NUMBER = r"(\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?![-/:.,]?\d)"
# Characters beyond ASCII have become "?" by now.
_THING = r"(?:ch.ques?|s?checks?|entry|entries|items?|records?)"
_TOTAL = r"(?:total|count|number of|anzahl|aantal|nombre de|cantidad de)"
_LABEL = rf"(?:(?:{_THING} )?{_TOTAL}\W*(?:{_THING}\W*)?|{_THING}(?<=s) *[:=] *)"
# A whole clause, so that "Branch 12 cheques" and "Total: 500 EUR" state no count.
_CLAUSE_START = r"(?:^|[(\[]|[^\w\s] |  )"
_CLAUSE_END = r"(?! ?\w)"
_COUNT = re.compile(
    rf"^{_NUMBER}$"
    rf"|{_CLAUSE_START}(?:{_LABEL}{_NUMBER}(?: {_THING})?|{_NUMBER} +{_THING}){_CLAUSE_END}",
    re.IGNORECASE,
)


def stated_counts(first_pass: FirstPass) -> dict[int, int]:
    """Each count, by its line."""
    counts = {
        line: int("".join(match.groups("")).replace(",", ""))
        for line, text in first_pass.remarks.items()
        if (match := _COUNT.search(text))
    }
    if not counts:
        return {}
    kinds = first_pass.kinds.tobytes()
    first, last = kinds.find(BODY), kinds.rfind(BODY)
    return {line: count for line, count in counts.items() if not first < line < last}
