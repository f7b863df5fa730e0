"""Is a damaged entry surely one cheque?

It is if its rows fit one drawing, and if no part of it could belong to a neighbour. Otherwise it
may be a piece of another entry, or all that is left of several. Here a row is doubled:

    │    _  _     _  _  _  _  _
    │  | _| _||_||_ |_   ||_||_|  → 123456789
    │  ||_  _|  | _||_|  ||_| _|
    │  ||_  _|  | _||_|  ||_| _|  → ????????? ILL (torn) (fragments)
    │
"""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from scans.decoder.reader.entries import Entries, SlowEntry
from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.rows import BODY, Kinds, is_blank, is_drawn
from scans.decoder.scan import Form
from scans.decoder.strokes import GLYPHS, LENGTH, WIDTH, draw

# Where text is missing from a row, the rest shifts. That spoils more digits than wear does.
ILLEGIBLE_BY_WEAR = 2
# Rows of one entry end within so many columns of each other.
RAGGED = 2

_FIRST_STROKES = re.compile(rb"(?: +[|_]|\|_)(?: *[|_])? *")  # Too few to be kept as a torn entry.
_BROKEN = (Form.TORN, Form.OVERLONG, Form.OFF_GRID)
# For any two of the three rows, what each digit shows in them.
_TWO_ROWS = [
    {(rows[upper], rows[lower]) for rows in (draw(bytes([glyph])) for glyph in GLYPHS)}
    for upper, lower in combinations(range(3), 2)
]


def find_fragments(
    first_pass: FirstPass, entries: Entries, slow: list[SlowEntry], usual_gap: int
) -> Iterator[int]:
    """Yield the first line of each entry in doubt."""
    drawn = is_drawn(first_pass.kinds)
    for entry in slow:
        lines = range(entry.group.first, entry.group.last + 1)
        rows = [first_pass.leftovers[line] for line in lines if drawn[line]]
        if (
            not any(first_pass.kinds[line] == BODY for line in lines)
            or not _is_one_drawing(entry, rows)
            or _may_share_a_cheque(entries, entry, rows, usual_gap)
        ):
            yield entry.group.first
    if usual_gap:
        yield from _unparted_blank_scans(first_pass.kinds, entries)


def find_cuts(first_pass: FirstPass, slow: list[SlowEntry]) -> list[int]:
    """The lines where the file starts or ends in the middle of an entry."""
    kinds, cuts = first_pass.kinds, set()
    if slow and slow[0].group.first == 0 and kinds[0] == BODY and slow[0].reading.form in _BROKEN:
        cuts.add(0)
    *_, before, last = (b"", *first_pass.other_lines.last_two)
    if slow and _is_cut_off(first_pass, slow[-1], last):
        cuts.add(slow[-1].group.first)
    elif first_pass.ends_mid_line and _starts_a_row(last, before):
        cuts.add(len(kinds) - 1)
    return sorted(cuts)


def _is_cut_off(first_pass: FirstPass, entry: SlowEntry, last_line: bytes) -> bool:
    group, reading = entry
    lines_after, mid_line = len(first_pass.kinds) - 1 - group.last, first_pass.ends_mid_line
    if reading.form == Form.TORN:  # Its next row may have got no further than its spaces.
        return lines_after == 0 or (lines_after == 1 and mid_line and last_line.isspace())
    short = mid_line and len(last_line) < reading.indent + WIDTH
    return lines_after == 0 and short and reading.cells[-1] not in GLYPHS


def _starts_a_row(line: bytes, before: bytes) -> bool:
    if line.strip(b" "):
        return _FIRST_STROKES.fullmatch(line) is not None
    # Where rows keep their spaces, even a blank line shows that it was cut.
    return len(line) < len(before) == WIDTH or _FIRST_STROKES.fullmatch(before) is not None


def _is_one_drawing(entry: SlowEntry, rows: list[str]) -> bool:
    form = entry.reading.form
    if form == Form.TORN:
        return len(rows) > 1 and any(_fit_nine_digits(*two) for two in combinations(rows, 2))
    if form in _BROKEN:
        *tops, middle, bottom = (max(row.rfind("|"), row.rfind("_")) for row in rows)
        level = abs(middle - bottom) <= RAGGED and max(tops, default=0) <= middle + RAGGED
        return level and _is_single(rows)
    misplaced, illegible = entry.reading.misplaced, LENGTH - entry.reading.legible
    return misplaced == 0 or (misplaced == 1 and illegible <= ILLEGIBLE_BY_WEAR)


def _is_single(rows: list[str]) -> bool:
    """Whether the rows are only strokes, and too narrow for two entries side by side."""
    return all(len(row.strip()) < 2 * WIDTH - 3 and set(row) <= set(" _|") for row in rows)


def _fit_nine_digits(upper: str, lower: str) -> bool:
    """Whether two rows can be of the same number.

    >>> top, middle, bottom = draw(GLYPHS[:9])
    >>> _fit_nine_digits(top, bottom), _fit_nine_digits(draw(GLYPHS[1:])[0], middle)
    (True, False)
    """
    ends = [max(row.rfind("|"), row.rfind("_")) + 1 for row in (upper, lower)]
    # A last digit 5 or 6 has nothing in the last column of its upper two rows.
    for indent in {max(0, max(ends) + blank - WIDTH) for blank in (0, 1)}:
        if set(upper[:indent] + lower[:indent]) & set("|_"):
            continue
        padded = [row[indent:].ljust(WIDTH) for row in (upper, lower)]
        digits = {tuple(row[3 * at : 3 * at + 3] for row in padded) for at in range(LENGTH)}
        if any(digits <= shown for shown in _TWO_ROWS):
            return True
    return False


def _may_share_a_cheque(
    entries: Entries, entry: SlowEntry, rows: list[str], usual_gap: int
) -> bool:
    """Whether an entry that lacks a row could be one with the entry before or after it."""
    group, torn = entry.group, entry.reading.form == Form.TORN
    if not torn and group.last - group.first > 1:
        return False
    index = entries.index_of(entry)
    for other in (at for at in (index - 1, index + 1) if 0 <= at < len(entries.firsts)):
        touches = entries.lasts[other] + 1 == group.first or entries.firsts[other] == group.last + 1
        if torn and entries.forms[other] in _BROKEN:
            return True
        if not touches:
            continue
        ours = [row.strip() for row in rows]
        theirs = [row.strip() for row in draw(entries.cells[other].tobytes())]
        repeats = not set(ours).isdisjoint(theirs) if torn else ours == theirs[1:]
        if repeats or (usual_gap and entry.reading.legible < LENGTH):
            return True
    return False


def _unparted_blank_scans(kinds: Kinds, entries: Entries) -> list[int]:
    """Rows of spaces that run straight into a title may be the margin of a page."""
    firsts = entries.firsts[(entries.forms == Form.BLANK) & (entries.lasts < len(kinds) - 1)]
    return [int(first) for first in firsts[np.logical_not(is_blank(kinds[firsts + 3]))]]
