"""Correct the kind of a line, by the lines around it.

On its own, a badly smudged row looks like a remark, and the side of a boxed title like a row.
"""

import re

from scans.decoder.reader.grid import ThreeRows, read_entry
from scans.decoder.reader.rows import BODY, FAINT, PIPED_REMARK, REMARK, TOP, Kinds
from scans.decoder.strokes import GLYPHS, TOP_STROKE

# The borders of a table can pass for this many 1s, but for no other digit.
ONES_IN_A_TABLE = 2
NARROWEST_BOX = 4  # Columns between its sides.
SHORTEST_RULER = 10  # One mark, repeated.
SHORTEST_DOTTED_RULER = 5  # Marks with a space after each.

_REMARKS = (REMARK, PIPED_REMARK)
_BOX_SIDES = re.compile(rf" *\|[^|_]{{{NARROWEST_BOX},}}\| *")
# Characters beyond ASCII have become "?" by now.
_BOXED_WORDS = re.compile(r" *\| (?=.*[A-Za-z0-9?])[^_]* \| *")
_WORD = re.compile(r"([A-Za-z0-9?])(?!\1)[A-Za-z0-9?]|\?\?")
_RULER = re.compile(rf"(\S)\1{{{SHORTEST_RULER - 1}}}|(\S ){{{SHORTEST_DOTTED_RULER}}}")


def reclassify(kinds: Kinds, texts: dict[int, str]) -> dict[int, str]:
    """Correct `kinds` in place, and return the texts of the lines that are rows."""
    kind = kinds.data
    _find_box_sides(kind, texts)
    _find_smudged_lower_rows(kind, texts)
    _find_smudged_top_rows(kind, texts)
    return {line: text for line, text in texts.items() if kind[line] not in _REMARKS}


def _find_box_sides(kind: memoryview, texts: dict[int, str]) -> None:
    """Pipes around words are a remark, and so are two pipes far apart that touch one.

    For example:

        │+------------+
        │|            |  → (skipped)
        │|            |
        │|  Batch 12  |
        │+------------+
    """
    faint = [line for line in texts if kind[line] == FAINT]
    for line in faint:
        if _BOXED_WORDS.fullmatch(texts[line]):
            kind[line] = REMARK
    for step in (1, -1):
        for line in faint[::step]:
            by_a_remark = 0 <= line - step < len(kind) and kind[line - step] in _REMARKS
            if by_a_remark and _BOX_SIDES.fullmatch(texts[line]):
                kind[line] = REMARK


def _find_smudged_lower_rows(kind: memoryview, texts: dict[int, str]) -> None:
    """Two lines with pipes are an entry's lower rows if digits show in them, however smudged.

    For example:

        │    _  _ ##################
        │  | _| _|##################  → 123?????? ILL
        │  ||_  _|##################
    """
    for middle in texts:
        if middle + 1 not in texts:
            continue
        pair = {kind[middle], kind[middle + 1]}
        in_doubt = PIPED_REMARK in pair and pair <= {PIPED_REMARK, BODY, FAINT}
        rows = (texts.get(middle - 1, ""), texts[middle], texts[middle + 1])
        if in_doubt and _shows_digits(rows):
            kind[middle] = kind[middle + 1] = BODY


def _find_smudged_top_rows(kind: memoryview, texts: dict[int, str]) -> None:
    """A remark over two lower rows is their top row, unless it is a word or a ruler.

    For example:

        │ -  -  -  -
        │  |  |  |  |  |  |  |  |  |  → ????11111 ILL
        │  |  |  |  |  |  |  |  |  |
        │
        │Monday                       → (skipped)
        │  |  |  |  |  |  |  |  |  |  → 111111111 ERR
        │  |  |  |  |  |  |  |  |  |
    """
    for top, text in texts.items():
        lower = [
            texts[at] for at in (top + 1, top + 2) if at in texts and kind[at] in (BODY, FAINT)
        ]
        if kind[top] in _REMARKS and len(lower) == 2 and _is_top_row(text, *lower):
            kind[top] = TOP


def _shows_digits(rows: ThreeRows) -> bool:
    digits = [cell for cell in read_entry(rows).cells if cell in GLYPHS]
    return len(digits) > ONES_IN_A_TABLE or any(cell != GLYPHS[1] for cell in digits)


def _is_top_row(text: str, middle: str, bottom: str) -> bool:
    with_it, without = read_entry((text, middle, bottom)), read_entry(("", middle, bottom))
    adds_strokes = any(cell & TOP_STROKE for cell in with_it.cells)
    if adds_strokes and with_it.legible >= without.legible:
        return True
    return not (_WORD.search(text) or _RULER.search(text))
