"""What the blank lines between entries hide: blank scans, and places where one may be lost.

A gap is given as its lines' kinds: "e" is an empty line and "W" a full row of spaces. Where
long gaps are sought, "s" is a line with only specks.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.fast_path import check_entry_count
from scans.decoder.reader.rows import REMARK, Kinds

ROWS = 3  # Of one entry.
BLANK_SCAN_WITH_ITS_GAPS = ROWS + 2
# A file's usual gap is learnt from so many of its first gaps.
SAMPLE = 1000
# A gap that could hide a scan is usual only if more than this share of the gaps are like it,
NEARLY_ALL = 0.75
# and more than this many, because a small file can have two such gaps by chance.
BY_CHANCE = 2

_BLANK_RUN = re.compile(b"[eWs]+")


class _Shape(NamedTuple):
    size: int  # The longest run of blank lines.
    has_blank_rows: bool  # Three rows of spaces or specks, as a blank scan has.


class Gaps:
    """The gaps around these entries, given by their first and last lines. Lines count from 0."""

    def __init__(self, kinds: Kinds, firsts: NDArray[np.int32], lasts: NDArray[np.int32]) -> None:
        self._kinds = kinds
        self._entries = len(firsts)
        self._starts = starts = np.concatenate(([0], lasts + 1))
        self._ends = ends = np.concatenate((firsts, [len(kinds)]))
        between = zip(starts[1:-1][:SAMPLE], ends[1:-1], strict=False)
        self._sample = [kinds[start:end].tobytes() for start, end in between]
        self.usual = _usual_gap(self._sample, default=min(1, int(ends[-1] - starts[-1])))

    def blank_scans(self) -> list[int]:
        # Whether the file ever parts its entries with blank lines. Just three may be a blank scan.
        sizes = {_shape(gap).size for gap in self._sample}
        separated = self.usual > 0 or not sizes <= {0, ROWS}
        search = cache(partial(_blank_scans, usual=self.usual, separated=separated))
        found: list[int] = []
        for index, start, gap in self._large_enough():
            found += (start + at for at in search(gap, leading=index == 0))
            check_entry_count(self._entries + len(found))
        return found

    def long_gaps(self) -> list[int]:
        margin = _page_margin(self._sample)
        search = cache(partial(_long_gap, usual=self.usual, margin=margin))
        return [
            start + at
            for index, start, gap in self._large_enough()
            for at in search(gap, trailing=index == self._entries)
        ]

    def _large_enough(self) -> Iterator[tuple[int, int, bytes]]:
        for index in np.flatnonzero(self._ends - self._starts >= ROWS).tolist():
            start = int(self._starts[index])
            yield index, start, self._kinds[start : self._ends[index]].tobytes()


def _shape(gap: bytes) -> _Shape:
    runs = _BLANK_RUN.findall(gap)
    return _Shape(max(map(len, runs), default=0), any(map(_has_blank_rows, runs)))


def _has_blank_rows(run: bytes) -> bool:
    return b"W" * ROWS in run or (b"s" in run and len(run) >= ROWS)


def _page_margin(gaps: list[bytes]) -> int:
    """How many blank lines stand by every page header. One header alone shows no layout.

    >>> _page_margin([b"e", b"eeeeeree", b"e", b"eeeeeree"]), _page_margin([b"e", b"eeeeeree"])
    (5, 0)
    """
    sizes = [_shape(gap).size for gap in gaps if REMARK in gap]
    return min(sizes) if len(sizes) > 1 else 0


def _usual_gap(gaps: list[bytes], default: int) -> int:
    """How many blank lines usually part two entries: the commonest size that hides no scan.

    >>> _usual_gap([b"ee", b"ee", b"e"], default=1)
    2
    >>> _usual_gap([b"eeeee", b"eeeee", b"e"], default=1)  # Two blank scans, stripped.
    1
    >>> _usual_gap([b"eeeee"] * 9, default=1)  # That many are the file's layout.
    5
    >>> _usual_gap([b"WWWWW"] * 9, default=1)  # But these are blank scans, however many.
    1
    """
    shapes = Counter(map(_shape, gaps))

    def hides_no_scan(shape: _Shape) -> bool:
        if shape.size <= ROWS and not shape.has_blank_rows:
            return True
        if shape.size >= BLANK_SCAN_WITH_ITS_GAPS and shape.has_blank_rows:
            return False
        return shapes[shape] > max(BY_CHANCE, NEARLY_ALL * len(gaps))

    commonest_first = sorted(shapes, key=lambda shape: (-shapes[shape], shape.size))
    return next((shape.size for shape in commonest_first if hides_no_scan(shape)), default)


def _blank_scans(gap: bytes, usual: int, *, separated: bool, leading: bool) -> list[int]:
    """Where in the gap blank scans start: three full rows of spaces, in an entry's place.

    For example:

        │···························
        │···························  → ????????? ILL (blank)
        │···························
        │
    """
    found: list[int] = []
    for run in re.finditer(b"W{%d,}" % ROWS, gap):
        start, end = run.span()
        # Next to an empty line, the wide ones are all rows. Else some of them are separators.
        all_rows = gap.startswith(b"e", end) or gap.endswith(b"e", 0, start)
        if start == 0 and not leading:
            start = min(usual, end - ROWS) if all_rows else usual
        ends_in_a_separator = separated and not all_rows and end == len(gap)
        last_start = end - ROWS - ends_in_a_separator
        scans = range(start, last_start + 1, ROWS + max(usual, separated))
        check_entry_count(len(found) + len(scans))
        found += scans
    return found


def _long_gap(gap: bytes, usual: int, margin: int, *, trailing: bool) -> list[int]:
    """Where the gap is longer than usual by an entry's rows, which stripping may have emptied.

    Specks do not fill a gap:

        │
        │     |                       → (skipped) (gap)
        │
        │    _  _     _  _  _  _  _
        │  | _| _||_||_ |_   ||_||_|  → 123456789
        │  ||_  _|  | _||_|  ||_| _|
        │
    """
    by_a_wide_margin = REMARK in gap and margin >= usual + ROWS
    for run in _BLANK_RUN.finditer(gap):
        expected = margin if by_a_wide_margin and b"s" not in run[0] else usual
        # Empty lines at the end of a file are everyday.
        everyday = trailing and not _has_blank_rows(run[0])
        if len(run[0]) >= expected + ROWS and not everyday:
            return [run.start()]
    # A page break, with its empty lines, may have parted the rows of a blank scan.
    if b"e" in gap and REMARK in gap and gap.count(b"W") >= 2 * max(1, usual) + ROWS:
        return [gap.index(b"W")]
    return []
