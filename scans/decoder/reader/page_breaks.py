"""Find the entries whose rows are parted by a page break, and keep each as one torn entry.

A *line* is an index into the file's lines. `rows.py` gives each line a *kind*: a `TOP` row has no
pipe, a `FAINT` row has a few pipes, and a `BODY` row is a middle or bottom row. A *lone* body row
has no body row next to it. *Leftovers* are the rows that the fast path did not read.

In this example, the two lower rows by themselves would be read as a clean 111411114:

    │             _  _     _
    │
    │Page 2                       → ????????? ILL (skipped) (torn)
    │
    │  |  |  ||_|  |  |  |  ||_|
    │  |  |  |  |  |  |  |  |  |
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.grid import read_entry
from scans.decoder.reader.grouping import Group
from scans.decoder.reader.rows import BODY, FAINT, REMARK, TOP, is_drawn, is_remark
from scans.decoder.scan import Form
from scans.decoder.strokes import LENGTH, draw

# A page's foot, its padding and the next page's head take up at most this many lines.
LONGEST_BREAK = 80
# Rows belong to one entry if together they show at least this many legible digits.
LEGIBLE_TOGETHER = LENGTH - 2


class _PartedEntry(NamedTuple):
    row_lines: list[int]
    is_one_cheque: bool  # This is false if the rows may also be the remains of two cheques.


def take_parted_entries(first_pass: FirstPass) -> tuple[FirstPass, dict[Group, bool]]:
    """Return the first pass without the parted entries, and a dict of those entries.

    The dict says for each parted entry whether it is surely one cheque.

    The lines between an entry's rows become remarks in `first_pass.kinds`, which changes in place.
    """
    kinds = first_pass.kinds
    parted: dict[Group, bool] = {}
    taken_lines: set[int] = set()
    for row_lines, is_one_cheque in _Finder(first_pass).parted_entries():
        if not taken_lines.isdisjoint(row_lines):
            continue
        first_line = row_lines[0]
        last_line = row_lines[-1]
        parted[Group(first_line, last_line)] = is_one_cheque
        taken_lines.update(range(first_line, last_line + 1))
        # A page header's boxes and rulers can look like rows, so mark them as remarks.
        drawn_lines = first_line + np.flatnonzero(is_drawn(kinds[first_line:last_line]))
        kinds[np.setdiff1d(drawn_lines, row_lines)] = REMARK
    if not parted:
        return first_pass, parted
    return _without_lines(first_pass, taken_lines), parted


def _without_lines(first_pass: FirstPass, lines: set[int]) -> FirstPass:
    """Drop the leftovers on these lines, and the regular entries whose middle row is on one."""
    middle_lines = first_pass.top_lines + 1
    is_kept = ~np.isin(middle_lines, list(lines))
    return replace(
        first_pass,
        cells=first_pass.cells[is_kept],
        top_lines=first_pass.top_lines[is_kept],
        indents=first_pass.indents[is_kept],
        leftovers={line: text for line, text in first_pass.leftovers.items() if line not in lines},
    )


class _Finder:
    """Looks for rows that fit together across a break. `top`, `middle` and `bottom` are lines."""

    def __init__(self, first_pass: FirstPass) -> None:
        self.first_pass = first_pass
        self.kinds = first_pass.kinds.data
        self.texts = first_pass.leftovers

    def parted_entries(self) -> Iterator[_PartedEntry]:
        for line in self.texts:
            may_be_a_top_row = self.kinds[line] in (TOP, FAINT)
            if may_be_a_top_row and not self._is_body(line + 1):
                entry = self._parted_after_top_row(line)
            elif self._is_lone_body(line):
                entry = self._parted_after_middle_row(line)
            else:
                continue
            if entry is not None:
                yield entry

    def _parted_after_top_row(self, top: int) -> _PartedEntry | None:
        middle = self._next_body(top)
        if middle is None:
            return None
        bottom = middle + 1
        has_exactly_two_rows = self._is_body(bottom) and not self._is_body(bottom + 1)
        if not has_exactly_two_rows:
            return None
        lower_rows = self._lower_rows(middle)
        if lower_rows is None or self._has_own_top(middle, lower_rows):
            return None
        if not self._top_fits(top, lower_rows):
            return None
        # The top row could be a torn entry, and the lower rows another entry of only 1s and 4s.
        # That is ruled out if a header parts the rows, or if the lower rows need a top row.
        needs_the_top = read_entry(("", *lower_rows)).legible_digits < LEGIBLE_TOGETHER
        has_header = self._has_remark_between(top, middle)
        return _PartedEntry([top, middle, bottom], is_one_cheque=has_header or needs_the_top)

    def _parted_after_middle_row(self, middle: int) -> _PartedEntry | None:
        bottom = self._next_body(middle)
        if bottom is None or not self._is_lone_body(bottom):
            return None
        lower_rows = (self.texts[middle], self.texts[bottom])
        belongs_to_another_entry = self.kinds[bottom - 1] == TOP
        if belongs_to_another_entry:
            return None
        has_header = self._has_remark_between(middle, bottom)
        top = middle - 1
        if self._top_fits(top, lower_rows):
            is_all_legible = read_entry((self.texts[top], *lower_rows)).legible_digits == LENGTH
            return _PartedEntry([top, middle, bottom], is_one_cheque=has_header or is_all_legible)
        # A number of only 1s and 4s has no top row to find.
        if has_header and read_entry(("", *lower_rows)).legible_digits == LENGTH:
            return _PartedEntry([middle, bottom], is_one_cheque=True)
        return None

    def _has_own_top(self, middle: int, lower_rows: tuple[str, str]) -> bool:
        """Whether the line directly above these lower rows is their top row."""
        top = middle - 1
        if self.kinds[top] == TOP:
            # A header's dotted ruler has the kind `TOP` too, but only a real top row fits the grid.
            reading = read_entry((self.texts[top], *lower_rows))
            if reading.form == Form.GRID and reading.misplaced_cells == 0:
                return True
        return self._top_fits(top, lower_rows)

    def _top_fits(self, top: int, lower_rows: tuple[str, str]) -> bool:
        """Whether the line `top` and the lower rows together show a legible number."""
        if top not in self.texts or self.kinds[top] not in (TOP, FAINT):
            return False
        reading = read_entry((self.texts[top], *lower_rows))
        return reading.has_top_strokes and reading.legible_digits >= LEGIBLE_TOGETHER

    def _lower_rows(self, middle: int) -> tuple[str, str] | None:
        """Return the two lower rows, or None if the fast path has read them with a top row."""
        if middle in self.texts:
            return self.texts[middle], self.texts[middle + 1]
        if self.kinds[middle - 1] == TOP:
            return None
        # The fast path has read the rows as an entry with a blank top row. It kept no text, so the
        # rows are drawn again from the entry's cells.
        entry_index = int(self.first_pass.top_lines.searchsorted(np.int32(middle - 1)))
        indent = " " * int(self.first_pass.indents[entry_index])
        _, middle_row, bottom_row = draw(self.first_pass.cells[entry_index].tobytes())
        return indent + middle_row, indent + bottom_row

    def _next_body(self, line: int) -> int | None:
        """Return the next body row's line, or None if there is none within `LONGEST_BREAK`."""
        start = line + 1
        offset = self.kinds[start : start + LONGEST_BREAK].tobytes().find(BODY)
        return None if offset < 0 else start + offset

    def _is_body(self, line: int) -> bool:
        return 0 <= line < len(self.kinds) and self.kinds[line] == BODY

    def _is_lone_body(self, line: int) -> bool:
        return self._is_body(line) and not self._is_body(line - 1) and not self._is_body(line + 1)

    def _has_remark_between(self, first_line: int, last_line: int) -> bool:
        return bool(is_remark(self.first_pass.kinds[first_line:last_line]).any())
