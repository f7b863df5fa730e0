"""The fast path: read the regular entries of each block, and leave the rest to the slow path.

An entry is *regular* if it has three rows of nothing but strokes, and if the strokes fill one grid
of 27 columns from the first cell to the last column. Nearly all entries are regular. They are read
from the masks that the module `rows` makes, a whole block at a time. In a *mask*, bit n stands for
column n of a line.

A *body row* is a middle or bottom row. A *remark* is a line of text that is not part of an entry,
such as a title or a *ruler* (a separating line). A smudged row can be mistaken for a remark.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.other_lines import OtherLines
from scans.decoder.reader.rows import (
    BODY,
    PIPED_REMARK,
    TOP,
    Kinds,
    Masks,
    Rows,
    has_pipes,
    is_drawn,
    is_remark,
    regular_middles,
)
from scans.decoder.strokes import LENGTH, WIDTH, Cells
from scans.decoder.text import MAX_BYTES, MIB, Text, Unreadable

MAX_ENTRIES = 1_000_000
MAX_COLUMNS = 2 * MAX_BYTES  # Tabs could make a file eight times its size.
MAX_SMUDGED_ROWS = 200_000  # At most this many remarks are tried as smudged rows.
# Some rows may prove to be rulers. So this allowance is subtracted when the count of entries is
# estimated from the count of rows.
ALLOWANCE_FOR_RULERS = 1000

# These are masks of a grid without indent.
_CENTRE_COLUMNS = np.uint64(int("010" * LENGTH, 2))
_FIRST_CELL = np.uint64(0b111)

# These are the bits of a cell that each row gives, as `STROKES` numbers them.
_TOP_BITS = 0b0000001
_MIDDLE_BITS = 0b0001110
_BOTTOM_BITS = 0b1110000


def check_entry_count(count: int) -> None:
    if count > MAX_ENTRIES:
        message = f"The file holds more than the limit of {MAX_ENTRIES:,} entries."
        raise Unreadable(message, code="too_many_cheques", limit=MAX_ENTRIES)


class _Limits:
    """Running totals, by which a huge file is refused before any slow work is done on it."""

    def __init__(self) -> None:
        self._columns = 0
        self._drawn_rows = 0
        self._body_rows = 0
        self._entry_starts = 0  # Top rows that have a body row under them.
        self._ended_with_top_row = False

    def check_columns(self, rows: Rows) -> None:
        self._columns += rows.columns
        if self._columns > MAX_COLUMNS:
            limit = MAX_COLUMNS // MIB
            message = f"Its tabs widen the file past the limit of {limit} MiB."
            raise Unreadable(message, code="too_many_tabs", limit=limit)

    def check_entries(
        self, kinds: Kinds, drawn: NDArray[np.bool_], body_lines: NDArray[np.intp]
    ) -> None:
        """Add a block's lines, and refuse the file if it must hold too many entries by now."""
        self._drawn_rows += int(np.count_nonzero(drawn))
        self._body_rows += len(body_lines)

        lines_above_bodies = body_lines[body_lines > 0] - 1
        self._entry_starts += int(np.count_nonzero(kinds[lines_above_bodies] == TOP))
        if self._ended_with_top_row and kinds[0] == BODY:  # An entry spans two blocks.
            self._entry_starts += 1
        self._ended_with_top_row = bool(kinds[-1] == TOP)

        # An entry has three rows at most, of which two are body rows.
        fewest_entries = max(
            self._entry_starts,
            self._drawn_rows // 3 - ALLOWANCE_FOR_RULERS,
            self._body_rows // 2 - ALLOWANCE_FOR_RULERS,
        )
        check_entry_count(fewest_entries)


@dataclass(frozen=True)
class FirstPass:
    """What the fast path made of a file, and what it left. Lines count from 0 here."""

    kinds: Kinds  # The kind of every line in the file.
    # The next three arrays have one item for each regular entry.
    cells: Cells
    top_lines: NDArray[np.int32]
    indents: NDArray[np.int16]
    leftovers: dict[int, str]  # The rows that remain for the slow path, by line number.
    other_lines: OtherLines
    ends_mid_line: bool


def read_regular_entries(text: Text) -> FirstPass:
    # These grow block by block, and become arrays at the end without being copied.
    kinds = bytearray()
    cells = bytearray()
    top_lines = bytearray()
    indents = bytearray()
    leftovers: dict[int, str] = {}
    other_lines = OtherLines()
    limits = _Limits()
    room_for_smudged_rows = MAX_SMUDGED_ROWS

    for block in text.utf8_blocks():
        rows = Rows(block)
        drawn = is_drawn(rows.kinds)
        body_lines = np.flatnonzero(rows.kinds == BODY)
        limits.check_columns(rows)
        limits.check_entries(rows.kinds, drawn, body_lines)

        block_start = len(kinds)  # Adding this turns a line of the block into a line of the file.
        kinds += rows.kinds.tobytes()
        middle_lines, block_cells, block_indents = _read_block(rows, body_lines)
        cells += block_cells.tobytes()
        # An entry's top row is one line above its middle row.
        top_lines += (middle_lines + (block_start - 1)).astype(np.int32).tobytes()
        indents += block_indents.tobytes()

        smudged_rows = _possibly_smudged_rows(rows.kinds)[:room_for_smudged_rows]
        room_for_smudged_rows -= len(smudged_rows)
        is_leftover = drawn  # `drawn` is not needed again, so it is changed in place.
        is_leftover[smudged_rows] = True
        for lines_read in (middle_lines - 1, middle_lines, middle_lines + 1):
            is_leftover[lines_read] = False
        for line in np.flatnonzero(is_leftover).tolist():
            leftovers[block_start + line] = rows.text(line)
        other_lines.add(rows, block_start)

    return FirstPass(
        kinds=np.frombuffer(kinds, np.uint8),
        cells=np.frombuffer(cells, np.uint8).reshape(-1, LENGTH),
        top_lines=np.frombuffer(top_lines, np.int32),
        indents=np.frombuffer(indents, np.int16),
        leftovers=leftovers,
        other_lines=other_lines,
        ends_mid_line=text.ends_mid_line,
    )


def _possibly_smudged_rows(kinds: Kinds) -> NDArray[np.intp]:
    """Return the line numbers of the remarks that have pipes, or stand over a line with pipes."""
    # The line after the block's last is not known yet, so it is taken to have pipes.
    is_above_pipes = np.append(has_pipes(kinds[1:]), True)
    return np.flatnonzero((is_remark(kinds) & is_above_pipes) | (kinds == PIPED_REMARK))


def _read_block(
    rows: Rows, body_lines: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Cells, NDArray[np.int16]]:
    """Return the middle line, the cells and the indent of each regular entry in a block."""
    # Each array below has one item for each entry that may be regular.
    middle = regular_middles(rows.kinds, body_lines)
    top = middle - 1
    bottom = middle + 1
    top_pipes = rows.pipes[top]
    middle_pipes = rows.pipes[middle]
    bottom_pipes = rows.pipes[bottom]
    top_underscores = rows.underscores[top]
    middle_underscores = rows.underscores[middle]
    bottom_underscores = rows.underscores[bottom]

    # These masks lay the three rows over each other. A row of the kind TOP has no pipes.
    pipes = middle_pipes | bottom_pipes
    underscores = top_underscores | middle_underscores | bottom_underscores
    ink = pipes | underscores

    # Every digit has a pipe in its last column, so the right edge gives the indent. The right edge
    # is the mask's `bit_length`, which NumPy offers only as the exponent from `frexp`.
    _, right_edges = np.frexp(ink.astype(np.float64))
    indents = np.maximum(right_edges - WIDTH, 0).astype(np.uint64)
    ink_on_grid = ink >> indents
    # Underscores belong in the centre column of a cell, and pipes in the two outer ones.
    centre_columns = _CENTRE_COLUMNS << indents
    misplaced_strokes = (pipes & centre_columns) | (underscores & ~centre_columns)

    complete = rows.masks_are_complete
    has_only_strokes = complete[top] & complete[middle] & complete[bottom]
    is_full_width = right_edges >= WIDTH
    has_nothing_left_of_grid = (ink_on_grid << indents) == ink
    has_first_cell = (ink_on_grid & _FIRST_CELL) != 0
    # Only 1 and 4 have no top stroke, and they have no bottom stroke either. So a top row may be
    # blank only if the bottom row has no underscore. Otherwise the top row was probably wiped.
    has_its_top_row = (top_underscores != 0) | (bottom_underscores == 0)
    is_regular = (
        has_only_strokes
        & is_full_width
        & has_nothing_left_of_grid
        & has_first_cell
        & (misplaced_strokes == 0)
        & has_its_top_row
    )

    def without_indent(strokes: Masks) -> NDArray[np.uint32]:
        return np.asarray((strokes >> indents)[is_regular], np.uint32)

    cells = _cells_from_masks(
        top=without_indent(top_pipes | top_underscores),
        middle=without_indent(middle_pipes | middle_underscores),
        bottom=without_indent(bottom_pipes | bottom_underscores),
    )
    return middle[is_regular], cells, indents[is_regular].astype(np.int16)


def _cells_from_masks(
    top: NDArray[np.uint32], middle: NDArray[np.uint32], bottom: NDArray[np.uint32]
) -> Cells:
    """Turn the strokes in each entry's three rows into its nine cells."""
    # Each row is shifted so that the first digit's strokes lie on their bits of a cell.
    shifted_top = top >> 1  # Column 1 becomes bit 0.
    shifted_middle = middle << 1  # Columns 0 to 2 become bits 1 to 3.
    shifted_bottom = bottom << 4  # Columns 0 to 2 become bits 4 to 6.
    cells = np.empty((len(top), LENGTH), np.uint8)
    for place in range(LENGTH):
        column = 3 * place
        cells[:, place] = (
            ((shifted_top >> column) & _TOP_BITS)
            | ((shifted_middle >> column) & _MIDDLE_BITS)
            | ((shifted_bottom >> column) & _BOTTOM_BITS)
        )
    return cells
