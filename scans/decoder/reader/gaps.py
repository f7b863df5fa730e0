"""What the blank lines between entries hide: blank scans, and places where one may be lost.

A gap is given as its lines' kinds: "e" is an empty line and "W" a full row of spaces.
"""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.fast_path import check_entry_count
from scans.decoder.reader.rows import Kinds

ROWS = 3  # Of one entry.
BLANK_SCAN_WITH_ITS_GAPS = ROWS + 2
# A file's usual gap is learnt from so many of its first gaps.
SAMPLE = 1000
# A gap that could hide a scan is usual only if more than this share of the gaps are like it,
NEARLY_ALL = 0.75
# and more than this many, because a small file can have two such gaps by chance.
BY_CHANCE = 2


class Gaps(NamedTuple):
    blank_scans: list[int]
    long_gaps: list[int]


class _Shape(NamedTuple):
    size: int  # The longest run of blank lines.
    has_blank_rows: bool  # Three full rows of spaces, as a blank scan has.


def search_gaps(kinds: Kinds, firsts: NDArray[np.int32], lasts: NDArray[np.int32]) -> Gaps:
    """Take each entry's first and last line, and return lines likewise, from 0."""
    starts = np.concatenate(([0], lasts + 1))
    ends = np.concatenate((firsts, [len(kinds)]))
    between = zip(starts[1:-1][:SAMPLE], ends[1:-1], strict=False)
    sample = [kinds[start:end].tobytes() for start, end in between]
    usual = _usual_gap(sample, default=min(1, int(ends[-1] - starts[-1])))
    # Whether the file ever parts its entries with blank lines. Just three may be a blank scan.
    separated = usual > 0 or any(_shape(gap).size not in (0, ROWS) for gap in sample)

    @cache
    def search(gap: bytes, leading: bool, trailing: bool) -> Gaps:
        scans = _blank_scans(gap, usual, separated=separated, leading=leading)
        return Gaps(scans, _long_gap(gap, usual, scans, trailing=trailing))

    found = Gaps([], [])
    for index in np.flatnonzero(ends - starts >= ROWS).tolist():
        start = int(starts[index])
        gap = search(kinds[start : ends[index]].tobytes(), index == 0, index == len(firsts))
        found.blank_scans.extend(start + at for at in gap.blank_scans)
        found.long_gaps.extend(start + at for at in gap.long_gaps)
        check_entry_count(len(firsts) + len(found.blank_scans))
    return found


def _shape(gap: bytes) -> _Shape:
    return _Shape(max(map(len, re.findall(b"[eW]+", gap)), default=0), b"W" * ROWS in gap)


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


def _long_gap(gap: bytes, usual: int, scans: list[int], *, trailing: bool) -> list[int]:
    """Where the gap is longer than usual by an entry's rows, which stripping may have emptied.

    For example:

        │
        │                             → (gap)
        │
        │    _  _     _  _  _  _  _
        │  | _| _||_||_ |_   ||_||_|  → 123456789
        │  ||_  _|  | _||_|  ||_| _|
        │
    """
    rest = bytearray(gap)
    for at in scans:  # A blank scan parts a gap like any other entry.
        rest[at : at + ROWS] = b"B" * ROWS
    # Empty lines at the end of a file are everyday.
    blank = b"W" if trailing else b"[eW]"
    suspect = re.search(b"%s{%d}" % (blank, usual + ROWS), rest)
    return [suspect.start()] if suspect else []
