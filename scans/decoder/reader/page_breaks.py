"""Find the entries whose rows are parted by a page break, and keep each as one torn entry.

Left to themselves, these lower rows would be read as a clean 111411114:

    │             _  _     _
    │
    │Page 2                       → ????????? ILL (skipped) (torn)
    │
    │  |  |  ||_|  |  |  |  ||_|
    │  |  |  |  |  |  |  |  |  |
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.grid import read_entry
from scans.decoder.reader.grouping import Group
from scans.decoder.reader.rows import BODY, FAINT, REMARK, TOP, is_drawn, is_remark
from scans.decoder.scan import Form
from scans.decoder.strokes import LENGTH, TOP_STROKE, draw

LONGEST_BREAK = 80  # In lines: a page's foot, its padding, and the next page's head.
# Rows are of one entry if together they show so many digits.
LEGIBLE_TOGETHER = LENGTH - 2


def take_parted_entries(first_pass: FirstPass) -> tuple[FirstPass, dict[Group, bool]]:
    """Take them out of the first pass. Also say of each whether it is surely one cheque."""
    kinds, finder = first_pass.kinds, _Finder(first_pass)
    parted: dict[Group, bool] = {}
    taken: set[int] = set()
    for lines, certain in finder.parted_entries():
        if not taken.isdisjoint(lines):
            continue
        first, last = lines[0], lines[-1]
        parted[Group(first, last)] = certain
        taken.update(range(first, last + 1))
        # A header's boxes and rulers can pass for rows.
        between = first + np.flatnonzero(is_drawn(kinds[first:last]))
        kinds[np.setdiff1d(between, lines)] = REMARK
    if not parted:
        return first_pass, parted
    whole = ~np.isin(first_pass.tops + 1, list(taken))
    rest = replace(
        first_pass,
        cells=first_pass.cells[whole],
        tops=first_pass.tops[whole],
        indents=first_pass.indents[whole],
        leftovers={line: text for line, text in first_pass.leftovers.items() if line not in taken},
    )
    return rest, parted


class _Finder:
    def __init__(self, first_pass: FirstPass) -> None:
        self.first_pass = first_pass
        self.kinds = first_pass.kinds.data
        self.texts = first_pass.leftovers

    def parted_entries(self) -> Iterator[tuple[list[int], bool]]:
        """Yield the lines of each entry's rows."""
        for line in self.texts:
            if self.kinds[line] in (TOP, FAINT) and not self._is_body(line + 1):
                yield from self._after_top_row(line)
            elif self._is_lone_body(line):
                yield from self._after_middle_row(line)

    def _after_top_row(self, top: int) -> Iterator[tuple[list[int], bool]]:
        middle = self._next_body(top)
        if middle is None or not self._is_body(middle + 1) or self._is_body(middle + 2):
            return
        lower = self._lower_rows(middle)
        if lower is None or self._has_own_top(middle, lower) or not self._top_fits(top, *lower):
            return
        # Without a header between them, these may be a torn entry and one of only 1s and 4s.
        stand_alone = read_entry(("", *lower)).legible >= LEGIBLE_TOGETHER
        yield [top, middle, middle + 1], self._has_remark(top, middle) or not stand_alone

    def _after_middle_row(self, middle: int) -> Iterator[tuple[list[int], bool]]:
        bottom = self._next_body(middle)
        if bottom is None or not self._is_lone_body(bottom):
            return
        lower = (self.texts[middle], self.texts[bottom])
        if self.kinds[bottom - 1] == TOP:  # It starts another torn entry.
            return
        has_header = self._has_remark(middle, bottom)
        if self._top_fits(middle - 1, *lower):
            exact = read_entry((self.texts[middle - 1], *lower)).legible == LENGTH
            yield [middle - 1, middle, bottom], has_header or exact
        elif has_header and read_entry(("", *lower)).legible == LENGTH:
            yield [middle, bottom], True

    def _has_own_top(self, middle: int, lower: tuple[str, str]) -> bool:
        """A header's dotted ruler is of the same kind as a top row, but fits no grid."""
        if self.kinds[middle - 1] == TOP:
            reading = read_entry((self.texts[middle - 1], *lower))
            if reading.form == Form.GRID and not reading.misplaced:
                return True
        return self._top_fits(middle - 1, *lower)

    def _top_fits(self, top: int, middle: str, bottom: str) -> bool:
        if top not in self.texts or self.kinds[top] not in (TOP, FAINT):
            return False
        reading = read_entry((self.texts[top], middle, bottom))
        has_tops = any(cell & TOP_STROKE for cell in reading.cells)
        return has_tops and reading.legible >= LEGIBLE_TOGETHER

    def _lower_rows(self, middle: int) -> tuple[str, str] | None:
        """None if the fast path has read them with a top row of their own."""
        if middle in self.texts:
            return self.texts[middle], self.texts[middle + 1]
        if self.kinds[middle - 1] == TOP:
            return None
        at = int(self.first_pass.tops.searchsorted(np.int32(middle - 1)))
        indent = " " * int(self.first_pass.indents[at])
        _, upper, lower = draw(self.first_pass.cells[at].tobytes())
        return indent + upper, indent + lower

    def _next_body(self, line: int) -> int | None:
        found = self.kinds[line + 1 : line + 1 + LONGEST_BREAK].tobytes().find(BODY)
        return None if found < 0 else line + 1 + found

    def _is_body(self, line: int) -> bool:
        return 0 <= line < len(self.kinds) and self.kinds[line] == BODY

    def _is_lone_body(self, line: int) -> bool:
        return self._is_body(line) and not self._is_body(line - 1) and not self._is_body(line + 1)

    def _has_remark(self, first: int, last: int) -> bool:
        return bool(is_remark(self.first_pass.kinds[first:last]).any())
