"""Find the blank scans between entries, and the places where one may have been lost.

A *gap* is all the lines between two entries, before the first or after the last. It is given as its
lines' kinds: "e" is an empty line, "W" a full row of spaces and "r" a remark. The search for long
gaps also uses "s", for a line with only specks.

A blank scan is three rows of spaces. If the file's trailing spaces were stripped, all that is left
of it is a gap that is longer than usual.

A *run* is a series of blank lines in a gap. A *separator* is the blank lines that the file puts
after each entry.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from scans.decoder.reader.entries import Entries
from scans.decoder.reader.fast_path import check_entry_count
from scans.decoder.reader.rows import REMARK, Kinds

ROWS = 3  # An entry has this many rows.
BLANK_SCAN_WITH_SEPARATORS = ROWS + 2  # One blank line stands on each side of the rows.
# A file's usual gap is learnt from this many of its first gaps.
SAMPLE_SIZE = 1000
# A gap that could hide a scan is usual only if more than this share of the gaps are like it.
NEARLY_ALL = 0.75
# There must also be more such gaps than this, because a small file can have two by chance.
ALIKE_BY_CHANCE = 2

_BLANK_RUN = re.compile(b"[eWs]+")
_RUN_OF_WIDE_BLANKS = re.compile(b"W{%d,}" % ROWS)


class _Shape(NamedTuple):
    """What gaps are compared by, to find the usual one."""

    size: int  # The lines in the gap's longest run of blank lines.
    has_blank_rows: bool  # Whether it has three rows of spaces or specks, as a blank scan has.


class Gaps:
    """The gaps around a file's entries. Gap n comes before entry n, and lines count from 0."""

    def __init__(self, kinds: Kinds, entries: Entries) -> None:
        self._kinds = kinds
        self._entry_count = len(entries.first_lines)
        self._starts = np.concatenate(([0], entries.last_lines + 1))
        self._ends = np.concatenate((entries.first_lines, [len(kinds)]))

        # The gaps at the file's two ends say little about its layout, so they are not sampled.
        sampled_starts = self._starts[1:-1][:SAMPLE_SIZE]
        sampled_ends = self._ends[1:-1][:SAMPLE_SIZE]
        self._sample = [
            kinds[start:end].tobytes()
            for start, end in zip(sampled_starts, sampled_ends, strict=True)
        ]
        has_lines_after_last_entry = self._ends[-1] > self._starts[-1]
        fallback_size = 1 if has_lines_after_last_entry else 0
        self.usual_size = _usual_gap(self._sample, default=fallback_size)

    def blank_scans(self) -> list[int]:
        """Return the first line of each blank scan."""
        # Most gaps are alike, so each different one is searched only once.
        search = cache(
            partial(_blank_scans, usual_size=self.usual_size, has_separators=self._has_separators())
        )
        lines: list[int] = []
        for index, start, gap in self._with_room_for_an_entry():
            offsets = search(gap, starts_the_file=index == 0)
            lines += (start + offset for offset in offsets)
            check_entry_count(self._entry_count + len(lines))
        return lines

    def long_gaps(self) -> list[int]:
        """Return a line in each gap that is so long that a blank scan may have been lost there."""
        margin = _page_margin(self._sample)
        search = cache(partial(_long_gap, usual_size=self.usual_size, margin=margin))
        lines = []
        for index, start, gap in self._with_room_for_an_entry():
            offset = search(gap, ends_the_file=index == self._entry_count)
            if offset is not None:
                lines.append(start + offset)
        return lines

    def _has_separators(self) -> bool:
        """Whether the file ever puts blank lines between its entries."""
        if self.usual_size > 0:
            return True
        # Exactly three blank lines prove nothing, as they may be a blank scan.
        return any(_shape(gap).size not in (0, ROWS) for gap in self._sample)

    def _with_room_for_an_entry(self) -> Iterator[tuple[int, int, bytes]]:
        """Yield the index, the first line and the kinds of each gap of three lines or more."""
        for index in np.flatnonzero(self._ends - self._starts >= ROWS).tolist():
            start = int(self._starts[index])
            yield index, start, self._kinds[start : self._ends[index]].tobytes()


def _shape(gap: bytes) -> _Shape:
    runs = _BLANK_RUN.findall(gap)
    return _Shape(
        size=max(map(len, runs), default=0), has_blank_rows=any(map(_has_blank_rows, runs))
    )


def _has_blank_rows(run: bytes) -> bool:
    """Whether the run looks like a blank scan.

    It has three full rows of spaces in a row, or else it has a speck and at least three lines.
    """
    return b"W" * ROWS in run or (b"s" in run and len(run) >= ROWS)


def _page_margin(gaps: list[bytes]) -> int:
    """Return the fewest blank lines beside a page header, or 0 with fewer than two headers.

    >>> _page_margin([b"e", b"eeeeeree", b"e", b"eeeeeree"]), _page_margin([b"e", b"eeeeeree"])
    (5, 0)
    """
    sizes = [_shape(gap).size for gap in gaps if REMARK in gap]
    return min(sizes) if len(sizes) > 1 else 0


def _usual_gap(gaps: list[bytes], default: int) -> int:
    """Return how many blank lines usually part two entries: the commonest size that hides no scan.

    >>> _usual_gap([b"ee", b"ee", b"e"], default=1)
    2
    >>> _usual_gap([b"eeeee", b"eeeee", b"e"], default=1)  # Two blank scans, stripped.
    1
    >>> _usual_gap([b"eeeee"] * 9, default=1)  # That many are the file's layout.
    5
    >>> _usual_gap([b"WWWWW"] * 9, default=1)  # But these are blank scans, however many.
    1
    """
    shape_counts = Counter(map(_shape, gaps))

    def hides_no_scan(shape: _Shape) -> bool:
        if shape.size <= ROWS and not shape.has_blank_rows:
            return True
        if shape.size >= BLANK_SCAN_WITH_SEPARATORS and shape.has_blank_rows:
            return False
        return shape_counts[shape] > max(ALIKE_BY_CHANCE, NEARLY_ALL * len(gaps))

    commonest_first = sorted(shape_counts, key=lambda shape: (-shape_counts[shape], shape.size))
    for shape in commonest_first:
        if hides_no_scan(shape):
            return shape.size
    return default


def _blank_scans(
    gap: bytes, usual_size: int, *, has_separators: bool, starts_the_file: bool
) -> list[int]:
    """Return where in the gap blank scans start: three full rows of spaces, in an entry's place.

    For example:

        │···························
        │···························  → ????????? ILL (blank)
        │···························
        │
    """
    separator_size = max(usual_size, 1) if has_separators else usual_size
    offsets: list[int] = []
    for run in _RUN_OF_WIDE_BLANKS.finditer(gap):
        run_start, run_end = run.span()
        # If an empty line touches the run, then the file's separators are empty lines, and the run
        # holds only rows of blank scans. Otherwise some lines of the run are separators.
        line_before = gap[max(run_start - 1, 0) : run_start]
        line_after = gap[run_end : run_end + 1]
        holds_no_separators = b"e" in (line_before, line_after)
        last_scan = run_end - ROWS

        # A run that directly follows an entry starts with that entry's separator.
        follows_an_entry = run_start == 0 and not starts_the_file
        if not follows_an_entry:
            first_scan = run_start
        elif holds_no_separators:
            # The entry's separator is skipped, but never so far that no scan fits in the run.
            first_scan = min(usual_size, last_scan)
        else:
            first_scan = usual_size

        ends_in_a_separator = has_separators and not holds_no_separators and run_end == len(gap)
        if ends_in_a_separator:
            last_scan -= 1  # The run's last line is the separator, so it is no row of a scan.

        scans = range(first_scan, last_scan + 1, ROWS + separator_size)
        check_entry_count(len(offsets) + len(scans))
        offsets += scans
    return offsets


def _long_gap(gap: bytes, usual_size: int, margin: int, *, ends_the_file: bool) -> int | None:
    """Return where in the gap there are three more blank lines than usual, if anywhere.

    The extra lines may be a blank scan whose spaces were stripped.

    Specks do not fill a gap:

        │
        │     |                       → (skipped) (gap)
        │
        │    _  _     _  _  _  _  _
        │  | _| _||_||_ |_   ||_||_|  → 123456789
        │  ||_  _|  | _||_|  ||_| _|
        │
    """
    has_header = REMARK in gap
    has_wide_margin = has_header and margin >= usual_size + ROWS
    for run in _BLANK_RUN.finditer(gap):
        blank_lines = run.group()
        # Many files end in a few empty lines.
        if ends_the_file and not _has_blank_rows(blank_lines):
            continue
        is_page_margin = has_wide_margin and b"s" not in blank_lines
        expected_size = margin if is_page_margin else usual_size
        if len(blank_lines) >= expected_size + ROWS:
            return run.start()

    # A page break, with its empty lines, may have parted the rows of a blank scan.
    has_page_break = has_header and b"e" in gap
    scan_with_separators = ROWS + 2 * max(1, usual_size)
    if has_page_break and gap.count(b"W") >= scan_with_separators:
        return gap.index(b"W")
    return None
