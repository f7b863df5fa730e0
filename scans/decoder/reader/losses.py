"""Find the stretches of skipped text that could have held a cheque.

An *entry* is the drawing of one number, and its three lines are its *rows*. A *stretch* is all that
stands between two entries, before the first entry or after the last. A stretch is *suspect* if it
has room for an entry and does not look like the titles and rulers of a page:

    │###########################
    │###########################  → (skipped) (lost)
    │###########################

But these are harmless:

    │###########################
    │#         Page 2          #  → (skipped)
    │###########################
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.appearance import (
    OVERWRITTEN_ROW,
    SMALLEST_ENTRY,
    SPECKS,
    WHOLE_ENTRY,
    WRECKAGE,
    appearance_of,
    count_controls,
)
from scans.decoder.reader.entries import Entries, SlowEntry
from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.grid import Reading
from scans.decoder.reader.other_lines import LONG_LINE
from scans.decoder.reader.rows import REMARK, Kinds
from scans.decoder.scan import Form
from scans.decoder.strokes import FOREIGN, LENGTH, WIDTH

CONTROLS_IN_A_HEADER = 3  # A page's header has at most this many control characters.
LARGEST_HEADER = 3000  # In characters. This is less than the usual size of a disk block.

# These two patterns search the file's lines, each written as its letter from `appearance`:
#   d  a row in other marks     n  row-sized writing    o  an overwritten row
#   l  a ruler                  b  a row-sized ruler    x  the sides of a box
#   w  wreckage                 r  other writing        e, W  blank lines
_LIKE_AN_ENTRY = re.compile(
    rb"""
      w                             # Wreckage: a line that may have held a whole cheque.
    | d[dno] | [no]d                # Two lower rows, in other marks.
    | [dlb]{3} | [no]{3}            # Three smudged rows.
    | [db]                          # Two smudged rows:
      (?: (?<=[eW]{2}.)             #   after a separator and a blank top row,
        | (?<=\A[eW].) )            #   or after a blank top row that starts the file,
      [db] (?![rnlx])               #   and with no more of a header under them.
    """,
    re.VERBOSE,
)
_SIDES_WITHOUT_A_BOX = re.compile(
    rb"""
    x (?<![rnlbdx]x)                # The sides of a box, with no part of a box directly above,
    x*+                             # then all further lines of sides,
    (?![rnlbd])                     # and no part of a box directly below.
    """,
    re.VERBOSE,
)

_TEXT_TOUCHING_A_STROKE = re.compile(r"[|_][^\s|_]|[^\s|_][|_]")


class Losses(NamedTuple):
    lines: list[int]  # The first skipped line of each suspect stretch.
    characters: int  # The size of all suspect stretches together.
    kinds: Kinds  # The kinds of the file's lines. Each skipped line is specks or a remark here.


class _Examined(NamedTuple):
    """The lines that were looked at. Each array has one item for each of them."""

    lines: NDArray[np.int32]  # These are the lines' indexes in the file.
    appearances: Kinds
    sizes: NDArray[np.int32]  # In characters.
    control_counts: NDArray[np.int32]


def find_losses(
    first_pass: FirstPass,
    entries: Entries,
    is_skipped: NDArray[np.bool_],
    slow_entries: list[SlowEntry],
) -> Losses:
    examined = _concatenate(_examine(first_pass, is_skipped))
    if len(examined.lines) == 0:
        return Losses(lines=[], characters=0, kinds=first_pass.kinds)

    # `stretches` and `may_hide_text` have one item for each examined line.
    stretches = _stretches_of(examined.lines, entries)
    # Any skipped line may hide text. So may a long row of an entry, because a smudge may have
    # joined other lines to that row.
    may_hide_text = is_skipped[examined.lines] | (examined.sizes >= SMALLEST_ENTRY)

    def sum_per_stretch(values: NDArray[np.int32] | NDArray[np.bool_]) -> NDArray[np.intp]:
        stretch_count = len(entries.first_lines) + 1
        return np.bincount(stretches, weights=values, minlength=stretch_count).astype(np.intp)

    # These have one item for each stretch.
    characters = sum_per_stretch(np.where(may_hide_text, examined.sizes, np.int32(0)))
    has_many_controls = sum_per_stretch(examined.control_counts) > CONTROLS_IN_A_HEADER
    has_overwritten_row = sum_per_stretch(examined.appearances == OVERWRITTEN_ROW) > 0
    is_suspect = characters > LARGEST_HEADER
    is_suspect |= has_many_controls & (characters >= WIDTH)
    is_suspect |= has_overwritten_row & (characters >= SMALLEST_ENTRY)

    kinds = _kinds_with_appearances(first_pass.kinds, is_skipped, examined)
    matches = _LIKE_AN_ENTRY.finditer(kinds.data)
    entry_like_lines = np.fromiter((match.start() for match in matches), np.int32)
    is_suspect[_stretches_of(entry_like_lines, entries)] = True

    # Text that overwrites entries seldom ends exactly between two entries, so it usually damages
    # an adjacent entry too. Stretch `index` is before that entry, and stretch `index + 1` after it.
    for entry in slow_entries:
        if _is_overwritten(entry.reading):
            index = entries.index_of(entry)
            before_and_after = slice(index, index + 2)
            if characters[before_and_after].sum() >= SMALLEST_ENTRY:
                is_suspect[before_and_after] |= characters[before_and_after] > 0

    suspect_lines = examined.lines[may_hide_text & is_suspect[stretches]]
    lines = _first_in_each_stretch(np.concatenate((suspect_lines, entry_like_lines)), entries)
    _turn_skipped_into_remarks(kinds, is_skipped)
    return Losses(lines=lines, characters=int(characters[is_suspect].sum()), kinds=kinds)


def _stretches_of(lines: NDArray[np.int32], entries: Entries) -> NDArray[np.intp]:
    """Return the index of each line's stretch: the count of entries that start up to that line."""
    return entries.first_lines.searchsorted(lines, "right")


def _first_in_each_stretch(lines: NDArray[np.int32], entries: Entries) -> list[int]:
    sorted_lines = np.sort(lines)
    _, first_indexes = np.unique(_stretches_of(sorted_lines, entries), return_index=True)
    first_lines: list[int] = sorted_lines[first_indexes].tolist()
    return first_lines


def _kinds_with_appearances(
    kinds: Kinds, is_skipped: NDArray[np.bool_], examined: _Examined
) -> Kinds:
    """Return a copy of the kinds, in which skipped lines and wrecked rows show their appearance."""
    new_kinds = kinds.copy()
    new_kinds[is_skipped] = WRECKAGE  # A skipped line that was not examined could be anything.
    is_replaced = is_skipped[examined.lines] | (examined.appearances == WRECKAGE)
    new_kinds[examined.lines[is_replaced]] = examined.appearances[is_replaced]
    return new_kinds


def _examine(first_pass: FirstPass, is_skipped: NDArray[np.bool_]) -> Iterator[_Examined]:
    """Look at every skipped line, and at the rows that are smudged or very long."""
    # If most of the file's lines are very long, they have only been padded with spaces.
    is_padded = 2 * first_pass.other_lines.long_line_count > len(first_pass.kinds)
    # A *stray row* looked like a row at first, but was then skipped as dirt or a ruler. The loop
    # drops the stray rows that `other_lines` also holds, so that no line is examined twice.
    stray_rows = {line: text for line, text in first_pass.leftovers.items() if is_skipped[line]}
    for lines, texts in first_pass.other_lines.blocks():
        if stray_rows:
            for line in lines.tolist():
                stray_rows.pop(line, None)
        if is_padded:
            texts = list(map(str.rstrip, texts))
        yield _examine_lines(lines, texts, is_skipped)
    yield _examine_lines(np.fromiter(stray_rows, np.int32), list(stray_rows.values()), is_skipped)


def _examine_lines(
    lines: NDArray[np.int32], texts: list[str], is_skipped: NDArray[np.bool_]
) -> _Examined:
    sizes = np.fromiter(map(len, texts), np.int32)
    appearances = np.fromiter(map(appearance_of, texts), np.uint8)
    # A line that was not skipped is a row of an entry. Such a row counts as wreckage if it is long
    # enough to hide other entries, and otherwise as a harmless remark.
    for index in np.flatnonzero(~is_skipped[lines]).tolist():
        appearances[index] = WRECKAGE if _hides_more_than_a_row(texts[index]) else REMARK
    control_counts = np.fromiter(map(count_controls, texts), np.int32)
    return _Examined(lines, appearances, sizes, control_counts)


def _concatenate(blocks: Iterable[_Examined]) -> _Examined:
    lines, appearances, sizes, control_counts = zip(*blocks, strict=True)
    return _Examined(
        lines=np.concatenate(lines),
        appearances=np.concatenate(appearances),
        sizes=np.concatenate(sizes),
        control_counts=np.concatenate(control_counts),
    )


def _hides_more_than_a_row(row: str) -> bool:
    """Whether an entry's row is so long that it may have swallowed other entries."""
    if len(row) > LONG_LINE:
        return True
    # A note beside an entry does not touch the strokes, but text that has overwritten a row does.
    return len(row) > WHOLE_ENTRY and _TEXT_TOUCHING_A_STROKE.search(row) is not None


def _is_overwritten(reading: Reading) -> bool:
    """Whether other text may have been written over a part of this entry."""
    if reading.form not in (Form.GRID, Form.SQUEEZED):
        return True
    # `FOREIGN` is a cell's highest bit. It marks a character that is not a stroke in its place.
    foreign_cells = sum(cell >= FOREIGN for cell in reading.cells)
    if foreign_cells > 1:
        return True
    has_many_marks_beside = reading.marks_beside > LENGTH
    has_illegible_digit = reading.legible_digits < LENGTH
    return has_many_marks_beside and has_illegible_digit


def _turn_skipped_into_remarks(kinds: Kinds, is_skipped: NDArray[np.bool_]) -> None:
    """Turn each skipped line into a remark, except the specks that a blank scan could have."""
    # Two marks far apart look like the sides of a box. With no other part of a box above or below
    # them, the marks are only specks.
    spans = [match.span() for match in _SIDES_WITHOUT_A_BOX.finditer(kinds.data)]
    for start, end in spans:
        kinds[start:end] = SPECKS
    kinds[is_skipped & (kinds != SPECKS)] = REMARK
