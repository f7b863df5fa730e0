"""The fast path: read the regular entries of each block, and set the other rows aside."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.other_lines import OtherLines
from scans.decoder.reader.rows import (
    BODY,
    PIPED_REMARK,
    TOP,
    Kinds,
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
DOUBTFUL_REMARKS = 200_000  # Beyond so many, a remark is not tried as a smudged row.
STRAY_ROWS = 1000  # Allowed for when rows are counted: they may turn out to be rulers.

_CENTRES = np.uint64(int("010" * LENGTH, 2))
_FIRST_CELL = np.uint64(0b111)


def check_entry_count(count: int) -> None:
    if count > MAX_ENTRIES:
        message = f"The file holds more than the limit of {MAX_ENTRIES:,} entries."
        raise Unreadable(message, code="too_many_cheques", limit=MAX_ENTRIES)


def _check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        limit = MAX_COLUMNS // MIB
        message = f"Its tabs widen the file past the limit of {limit} MiB."
        raise Unreadable(message, code="too_many_tabs", limit=limit)


@dataclass(frozen=True)
class FirstPass:
    """What the fast path made of a file, and what it left. Lines count from 0 here."""

    kinds: Kinds  # Of every line.
    cells: Cells
    tops: NDArray[np.int32]
    indents: NDArray[np.int16]
    leftovers: dict[int, str]  # Rows of the entries that remain to be read.
    other_lines: OtherLines
    ends_mid_line: bool


def read_regular_entries(text: Text) -> FirstPass:
    kinds = bytearray()
    cells, tops, indents = bytearray(), bytearray(), bytearray()
    leftovers: dict[int, str] = {}
    other_lines = OtherLines()
    columns = drawn_rows = body_rows = started = 0
    room = DOUBTFUL_REMARKS

    for block in text.utf8_blocks():
        rows, first = Rows(block), len(kinds)
        columns += rows.columns
        _check_columns(columns)
        kinds += rows.kinds.tobytes()
        drawn, bodies = is_drawn(rows.kinds), np.flatnonzero(rows.kinds == BODY)
        drawn_rows += int(np.count_nonzero(drawn))
        body_rows += len(bodies)
        started += int(np.count_nonzero(rows.kinds[bodies[bodies > 0] - 1] == TOP))
        started += bool(kinds[first - 1 : first + 1] == bytes([TOP, BODY]))
        # These bounds refuse a huge file before any slow work is done on it.
        check_entry_count(max(started, drawn_rows // 3 - STRAY_ROWS, body_rows // 2 - STRAY_ROWS))

        middles, block_cells, block_indents = _read_regular(rows, bodies)
        cells += block_cells.tobytes()
        tops += (middles + (first - 1)).astype(np.int32).tobytes()
        indents += block_indents.tobytes()

        remark = is_remark(rows.kinds)
        above_pipes = np.append(has_pipes(rows.kinds[1:]), True)
        doubtful = np.flatnonzero((remark & above_pipes) | (rows.kinds == PIPED_REMARK))[:room]
        room -= len(doubtful)
        left = drawn
        left[doubtful] = True
        left[middles - 1] = left[middles] = left[middles + 1] = False
        leftovers.update((first + line, rows.text(line)) for line in np.flatnonzero(left).tolist())
        other_lines.add(rows, first)

    return FirstPass(
        kinds=np.frombuffer(kinds, np.uint8),
        cells=np.frombuffer(cells, np.uint8).reshape(-1, LENGTH),
        tops=np.frombuffer(tops, np.int32),
        indents=np.frombuffer(indents, np.int16),
        leftovers=leftovers,
        other_lines=other_lines,
        ends_mid_line=text.ends_mid_line,
    )


def _read_regular(
    rows: Rows, bodies: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Cells, NDArray[np.int16]]:
    """Read the entries that fill one grid from its first cell to its last column."""
    middles = regular_middles(rows.kinds, bodies)
    three = (middles - 1, middles, middles + 1)
    pipes = [rows.pipes[row] for row in three]
    underscores = [rows.underscores[row] for row in three]
    all_pipes = pipes[1] | pipes[2]
    all_underscores = underscores[0] | underscores[1] | underscores[2]
    ink = all_pipes | all_underscores

    # Every digit has a pipe in its last column, so the right edge gives the indent.
    right_edge = np.frexp(ink.astype(np.float64))[1]
    indents = np.maximum(right_edge - WIDTH, 0).astype(np.uint64)
    centres = _CENTRES << indents
    fits = (
        (rows.plain[three[0]] & rows.plain[three[1]] & rows.plain[three[2]])
        & (right_edge >= WIDTH)
        & (ink >> indents << indents == ink)
        & (ink >> indents & _FIRST_CELL != 0)
        & (all_pipes & centres | all_underscores & ~centres == 0)
        # Bottom strokes under a blank top row suggest that the row was wiped.
        & ((underscores[0] != 0) | (underscores[2] == 0))
    )

    top, middle, bottom = (
        ((p | u) >> indents)[fits].astype(np.uint32)
        for p, u in zip(pipes, underscores, strict=True)
    )
    cells = np.empty((len(top), LENGTH), np.uint8)
    top, middle, bottom = top >> 1, middle << 1, bottom << 4
    for place in range(LENGTH):
        shift = 3 * place
        cells[:, place] = (
            top >> shift & 0b1 | middle >> shift & 0b1110 | bottom >> shift & 0b1110000
        )
    return middles[fits], cells, indents[fits].astype(np.int16)
