"""Correct the kind of a line, by the lines around it.

On its own, a badly smudged row looks like a remark, and a line of a boxed title looks like a row.

`rows.py` defines the kinds. A *remark* is a line of text that is no part of an entry. A *faint*
line has only a few pipes. An entry's *lower rows* are its middle and bottom rows.
"""

import re

from scans.decoder.reader.grid import ThreeRows, read_entry
from scans.decoder.reader.rows import BODY, FAINT, PIPED_REMARK, REMARK, TOP, Kinds
from scans.decoder.strokes import GLYPHS

# The borders of a table can look like this many 1s. They look like no other digit.
ONES_IN_A_TABLE = 2
NARROWEST_BOX = 4  # A box has at least this many columns between its sides.
SHORTEST_RULER = 10  # A solid ruler repeats one mark this many times.
SHORTEST_DOTTED_RULER = 5  # A dotted ruler has this many marks, with a space after each.

_REMARKS = (REMARK, PIPED_REMARK)
_BOX_SIDES = re.compile(rf" *\|[^|_]{{{NARROWEST_BOX},}}\| *")
# This matches words between two pipes, with no underscore. In the patterns here, "?" counts as a
# letter, because each character beyond ASCII has already been replaced by "?".
_BOXED_WORDS = re.compile(r" *\| (?=.*[A-Za-z0-9?])[^_]* \| *")
# A word has two different letters or digits side by side, or two characters beyond ASCII.
_WORD = re.compile(r"([A-Za-z0-9?])(?!\1)[A-Za-z0-9?]|\?\?")
_SOLID_RULER = rf"(\S)\1{{{SHORTEST_RULER - 1}}}"  # A first mark is followed by its repeats.
_DOTTED_RULER = rf"(\S ){{{SHORTEST_DOTTED_RULER}}}"
_RULER = re.compile(f"{_SOLID_RULER}|{_DOTTED_RULER}")


def reclassify(kinds: Kinds, texts: dict[int, str]) -> dict[int, str]:
    """Correct `kinds` in place, and return the texts of the lines that are rows.

    Both `kinds` and `texts` are indexed by line.
    """
    kinds_view = kinds.data  # A memoryview gives single items faster than an array does.
    _mark_box_sides_as_remarks(kinds_view, texts)
    _mark_smudged_lower_rows(kinds_view, texts)
    _mark_smudged_top_rows(kinds_view, texts)
    return {line: text for line, text in texts.items() if kinds_view[line] not in _REMARKS}


def _mark_box_sides_as_remarks(kinds: memoryview, texts: dict[int, str]) -> None:
    """Pipes around words are a remark, and so are two pipes far apart next to a remark.

    For example:

        │+------------+
        │|            |  → (skipped)
        │|            |
        │|  Batch 12  |
        │+------------+
    """
    faint_lines = [line for line in texts if kinds[line] == FAINT]
    for line in faint_lines:
        if _BOXED_WORDS.fullmatch(texts[line]):
            kinds[line] = REMARK

    def mark_if_beside_a_remark(line: int, neighbour: int) -> None:
        is_beside_a_remark = 0 <= neighbour < len(kinds) and kinds[neighbour] in _REMARKS
        if is_beside_a_remark and _BOX_SIDES.fullmatch(texts[line]):
            kinds[line] = REMARK

    # A new remark can turn its neighbour into a remark, so the box is followed down and then up.
    for line in faint_lines:
        mark_if_beside_a_remark(line, neighbour=line - 1)
    for line in reversed(faint_lines):
        mark_if_beside_a_remark(line, neighbour=line + 1)


def _mark_smudged_lower_rows(kinds: memoryview, texts: dict[int, str]) -> None:
    """Two lines with pipes are an entry's lower rows if digits show in them, however smudged.

    For example:

        │    _  _ ##################
        │  | _| _|##################  → 123?????? ILL
        │  ||_  _|##################
    """
    for middle in texts:
        bottom = middle + 1
        if bottom not in texts:
            continue
        both_kinds = {kinds[middle], kinds[bottom]}
        may_be_smudged = PIPED_REMARK in both_kinds and both_kinds <= {PIPED_REMARK, BODY, FAINT}
        rows = (texts.get(middle - 1, ""), texts[middle], texts[bottom])
        if may_be_smudged and _shows_digits(rows):
            kinds[middle] = BODY
            kinds[bottom] = BODY


def _mark_smudged_top_rows(kinds: memoryview, texts: dict[int, str]) -> None:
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

    def is_lower_row(line: int) -> bool:
        return line in texts and kinds[line] in (BODY, FAINT)

    for top, text in texts.items():
        is_remark_over_rows = (
            kinds[top] in _REMARKS and is_lower_row(top + 1) and is_lower_row(top + 2)
        )
        if is_remark_over_rows and _is_top_row(text, texts[top + 1], texts[top + 2]):
            kinds[top] = TOP


def _shows_digits(rows: ThreeRows) -> bool:
    """Whether the rows show digits that cannot be the borders of a table."""
    glyphs = [cell for cell in read_entry(rows).cells if cell in GLYPHS]
    glyph_of_one = GLYPHS[1]
    return len(glyphs) > ONES_IN_A_TABLE or any(glyph != glyph_of_one for glyph in glyphs)


def _is_top_row(text: str, middle: str, bottom: str) -> bool:
    """Whether the text adds top strokes that fit the lower rows, or is neither word nor ruler."""
    with_top = read_entry((text, middle, bottom))
    without_top = read_entry(("", middle, bottom))
    if with_top.has_top_strokes and with_top.legible_digits >= without_top.legible_digits:
        return True
    return not (_WORD.search(text) or _RULER.search(text))
