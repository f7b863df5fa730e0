"""Settle lines whose kind is in doubt, by the lines around them.

On its own, a badly smudged row looks like a remark, and the side of a boxed title like a row.
"""

import re

from scans.decoder.reader.grid import ThreeRows, read_entry
from scans.decoder.reader.rows import BODY, FAINT, PIPED_REMARK, REMARK, TOP, Kinds
from scans.decoder.strokes import GLYPHS, TOP_STROKE

_REMARKS = (REMARK, PIPED_REMARK)
_BOX_SIDES = re.compile(r" *\|[^|_]{8,}\| *")
# Characters beyond ASCII have become "?" by now.
_WORD_OR_RULER = re.compile(r"([A-Za-z0-9?])(?!\1)[A-Za-z0-9?]|\?\?|(\S)\2{9}|(\S ){5}")


def settle(kinds: Kinds, texts: dict[int, str]) -> dict[int, str]:
    """Correct `kinds` in place, and return the texts of the lines that are rows."""
    kind = kinds.data
    for line, text in texts.items():
        under_a_remark = line > 0 and kind[line - 1] in _REMARKS
        if kind[line] == FAINT and under_a_remark and _BOX_SIDES.fullmatch(text):
            kind[line] = REMARK

    for middle in texts:
        if middle + 1 not in texts:
            continue
        pair = {kind[middle], kind[middle + 1]}
        in_doubt = PIPED_REMARK in pair and pair <= {PIPED_REMARK, BODY, FAINT}
        if in_doubt and _shows_digits(
            (texts.get(middle - 1, ""), texts[middle], texts[middle + 1])
        ):
            kind[middle] = kind[middle + 1] = BODY

    for top, text in texts.items():
        lower = [
            texts[at] for at in (top + 1, top + 2) if at in texts and kind[at] in (BODY, FAINT)
        ]
        if kind[top] in _REMARKS and len(lower) == 2 and _is_top_row(text, *lower):
            kind[top] = TOP
    return {line: text for line, text in texts.items() if kind[line] not in _REMARKS}


def _shows_digits(rows: ThreeRows) -> bool:
    """The borders of a table can pass for a 1 or two, but for nothing else."""
    digits = [cell for cell in read_entry(rows).cells if cell in GLYPHS]
    return len(digits) > 2 or any(cell != GLYPHS[1] for cell in digits)


def _is_top_row(text: str, middle: str, bottom: str) -> bool:
    with_it, without = read_entry((text, middle, bottom)), read_entry(("", middle, bottom))
    adds_strokes = any(cell & TOP_STROKE for cell in with_it.cells)
    if adds_strokes and with_it.legible >= without.legible:
        return True
    return not _WORD_OR_RULER.search(text)
