"""Find the damaged entries that may not be exactly one cheque, and the cuts at a file's ends.

An entry is surely one cheque if its rows fit one drawing, and if no part of it could belong to a
neighbour. Otherwise it is a *fragment*, which may be a piece of another entry, or all that is left
of several entries. In this example, the bottom row was written twice:

    │    _  _     _  _  _  _  _
    │  | _| _||_||_ |_   ||_||_|  → 123456789
    │  ||_  _|  | _||_|  ||_| _|
    │  ||_  _|  | _||_|  ||_| _|  → ????????? ILL (torn) (fragments)
    │

A *line* is a line of the file, counted from 0, and a *row* is a line that holds strokes. A *body
row* is a middle or bottom row. A *gap* is the blank lines between two entries. An entry is *broken*
if its form is torn, overlong or off the grid, so that none of its digits could be read.
"""

import re
from collections.abc import Iterator
from itertools import combinations

from scans.decoder.reader.entries import Entries, SlowEntry
from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.grid import Reading
from scans.decoder.reader.rows import BODY, Kinds, is_blank, is_drawn
from scans.decoder.scan import Form
from scans.decoder.strokes import GLYPHS, LENGTH, WIDTH, draw

# Ordinary wear makes at most this many digits illegible. More illegible digits suggest that text
# is missing from a row, so that the rest of the row has shifted.
ILLEGIBLE_BY_WEAR = 2
# The rows of one entry end within this many columns of each other.
MOST_RAGGED = 2
# Two entries side by side are at least this wide, without the blank columns at their ends.
NARROWEST_PAIR = 2 * WIDTH - 3

# This matches a row that was cut after its first strokes, too few to be kept as a torn entry.
_FIRST_STROKES = re.compile(
    rb"""
    (?: [ ]+ [|_] | \|_ )  # The row starts with an indented stroke, or with "|_" at the margin.
    (?: [ ]* [|_] )?       # One more stroke may follow.
    [ ]*
    """,
    re.VERBOSE,
)
_BROKEN_FORMS = (Form.TORN, Form.OVERLONG, Form.OFF_GRID)

_DIGIT_DRAWINGS = [draw(bytes([glyph])) for glyph in GLYPHS]
# For each pair of rows, this list has the set of the ten digits' shapes in those two rows.
_DIGITS_IN_TWO_ROWS = [
    {(drawing[upper], drawing[lower]) for drawing in _DIGIT_DRAWINGS}
    for upper, lower in combinations(range(3), 2)
]


def find_fragments(
    first_pass: FirstPass, entries: Entries, slow_entries: list[SlowEntry], usual_gap: int
) -> Iterator[int]:
    """Yield the first line of each entry that may be more or less than one cheque."""
    drawn = is_drawn(first_pass.kinds)
    for entry in slow_entries:
        lines = range(entry.group.first_line, entry.group.last_line + 1)
        rows = [first_pass.leftovers[line] for line in lines if drawn[line]]
        has_body_row = any(first_pass.kinds[line] == BODY for line in lines)
        is_one_cheque = (
            has_body_row
            and _is_one_drawing(entry.reading, rows)
            and not _may_share_a_cheque(entries, entry, rows, usual_gap)
        )
        if not is_one_cheque:
            yield entry.group.first_line
    if usual_gap > 0:
        yield from _blank_scans_without_a_gap(first_pass.kinds, entries)


def find_cuts(first_pass: FirstPass, slow_entries: list[SlowEntry]) -> list[int]:
    """Return the lines where the file starts or ends in the middle of an entry."""
    last_two = first_pass.other_lines.last_two
    last_text = last_two[-1]
    text_before = last_two[0] if len(last_two) == 2 else b""

    cuts = set()
    if slow_entries and _is_cut_at_start(first_pass.kinds, slow_entries[0]):
        cuts.add(0)
    if slow_entries and _is_cut_at_end(first_pass, slow_entries[-1], last_text):
        cuts.add(slow_entries[-1].group.first_line)
    elif first_pass.ends_mid_line and _ends_in_first_strokes(last_text, text_before):
        last_line = len(first_pass.kinds) - 1
        cuts.add(last_line)
    return sorted(cuts)


def _is_cut_at_start(kinds: Kinds, entry: SlowEntry) -> bool:
    """Whether the file starts with a lower row of this entry, and the entry is broken."""
    starts_the_file = entry.group.first_line == 0
    return starts_the_file and bool(kinds[0] == BODY) and entry.reading.form in _BROKEN_FORMS


def _is_cut_at_end(first_pass: FirstPass, entry: SlowEntry, last_text: bytes) -> bool:
    """Whether the file, whose last line holds `last_text`, ends inside this entry."""
    reading = entry.reading
    lines_after = len(first_pass.kinds) - 1 - entry.group.last_line
    if reading.form == Form.TORN:
        # The entry's next row may have got no further than its leading spaces.
        ends_in_spaces = first_pass.ends_mid_line and last_text.isspace()
        return lines_after == 0 or (lines_after == 1 and ends_in_spaces)
    last_row_is_short = first_pass.ends_mid_line and len(last_text) < reading.indent + WIDTH
    last_digit_is_illegible = reading.cells[-1] not in GLYPHS
    return lines_after == 0 and last_row_is_short and last_digit_is_illegible


def _ends_in_first_strokes(last_text: bytes, text_before: bytes) -> bool:
    """Whether the file's last two lines are the start of an entry, too small to be kept as one."""
    last_line_is_blank = last_text.strip(b" ") == b""
    if not last_line_is_blank:
        return _FIRST_STROKES.fullmatch(last_text) is not None
    # If the line before has the full width, the scanner does not trim trailing spaces. A shorter
    # blank line is then a row that was cut.
    if len(text_before) == WIDTH and len(last_text) < WIDTH:
        return True
    return _FIRST_STROKES.fullmatch(text_before) is not None


def _is_one_drawing(reading: Reading, rows: list[str]) -> bool:
    """Whether these rows look like the rows of one number."""
    if reading.form == Form.TORN:
        return any(_fit_nine_digits(upper, lower) for upper, lower in combinations(rows, 2))
    if reading.form in _BROKEN_FORMS:
        return _rows_end_together(rows) and _has_room_for_only_one_entry(rows)
    if reading.misplaced_cells == 0:
        return True
    illegible_digits = LENGTH - reading.legible_digits
    return reading.misplaced_cells == 1 and illegible_digits <= ILLEGIBLE_BY_WEAR


def _last_stroke_column(row: str) -> int:
    return max(row.rfind("|"), row.rfind("_"))


def _rows_end_together(rows: list[str]) -> bool:
    """Whether the lower rows end near each other, and no top row ends far beyond the middle row."""
    *top_ends, middle_end, bottom_end = map(_last_stroke_column, rows)
    top_end = max(top_ends, default=0)
    return abs(middle_end - bottom_end) <= MOST_RAGGED and top_end <= middle_end + MOST_RAGGED


def _has_room_for_only_one_entry(rows: list[str]) -> bool:
    """Whether the rows are only strokes, and too narrow for two entries side by side."""
    return all(len(row.strip()) < NARROWEST_PAIR and set(row) <= set(" _|") for row in rows)


def _fit_nine_digits(upper: str, lower: str) -> bool:
    """Whether two rows can belong to the same number.

    >>> top, middle, bottom = draw(GLYPHS[:9])
    >>> _fit_nine_digits(top, bottom), _fit_nine_digits(draw(GLYPHS[1:])[0], middle)
    (True, False)
    """
    right_edge = max(_last_stroke_column(upper), _last_stroke_column(lower)) + 1
    # The grid may end one column further right, because a 5 or a 6 has nothing in the last column
    # of its upper two rows.
    possible_indents = {max(0, edge - WIDTH) for edge in (right_edge, right_edge + 1)}
    for indent in possible_indents:
        left_of_grid = upper[:indent] + lower[:indent]
        if "|" in left_of_grid or "_" in left_of_grid:
            continue
        upper_on_grid = upper[indent:].ljust(WIDTH)
        lower_on_grid = lower[indent:].ljust(WIDTH)
        shapes = {
            (upper_on_grid[column : column + 3], lower_on_grid[column : column + 3])
            for column in range(0, WIDTH, 3)
        }
        if any(shapes <= digit_shapes for digit_shapes in _DIGITS_IN_TWO_ROWS):
            return True
    return False


def _may_share_a_cheque(
    entries: Entries, entry: SlowEntry, rows: list[str], usual_gap: int
) -> bool:
    """Whether an entry that lacks a row could be the same cheque as a neighbouring entry."""
    group = entry.group
    is_torn = entry.reading.form == Form.TORN
    line_count = group.last_line - group.first_line + 1
    if line_count >= 3 and not is_torn:
        return False

    index = entries.index_of(entry)
    for neighbour in (index - 1, index + 1):
        if not 0 <= neighbour < len(entries.first_lines):
            continue
        if is_torn and entries.forms[neighbour] in _BROKEN_FORMS:
            return True
        touches_neighbour = (
            entries.last_lines[neighbour] + 1 == group.first_line
            or entries.first_lines[neighbour] == group.last_line + 1
        )
        if not touches_neighbour:
            continue
        if _repeats_rows_of(entries.cells[neighbour].tobytes(), rows, is_torn):
            return True
        # The file's entries have gaps between them, so a damaged entry without a gap is suspect.
        if usual_gap > 0 and entry.reading.legible_digits < LENGTH:
            return True
    return False


def _repeats_rows_of(neighbour_cells: bytes, rows: list[str], is_torn: bool) -> bool:
    """Whether these rows repeat a neighbour's rows.

    In a torn entry, one repeated row is enough. Any other entry must repeat both lower rows.
    """
    own_rows = [row.strip() for row in rows]
    neighbour_rows = [row.strip() for row in draw(neighbour_cells)]
    if is_torn:
        return any(row in neighbour_rows for row in own_rows)
    return own_rows == neighbour_rows[1:]


def _blank_scans_without_a_gap(kinds: Kinds, entries: Entries) -> list[int]:
    """Return the first line of each blank scan that no blank line follows.

    Rows of spaces that run straight into a title may only be the margin of a page.
    """
    is_blank_scan = entries.forms == Form.BLANK
    has_line_after = entries.last_lines < len(kinds) - 1
    first_lines = entries.first_lines[is_blank_scan & has_line_after]
    next_lines = first_lines + 3  # A blank scan has three lines.
    has_gap_after = is_blank(kinds[next_lines])
    return [int(line) for line in first_lines[~has_gap_after]]
