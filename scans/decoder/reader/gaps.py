"""What the blank lines between entries hide: blank scans, and places where one may be lost."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.rows import Kinds
from scans.decoder.reader.sweep import check_entry_count

SAMPLE = 1000
ROWS = 3


class Gaps(NamedTuple):
    blank_scans: list[int]
    long_gaps: list[int]


def search_gaps(kinds: Kinds, firsts: NDArray[np.int32], lasts: NDArray[np.int32]) -> Gaps:
    """Take each entry's first and last line, and return lines likewise, from 0."""
    starts = np.concatenate(([0], lasts + 1))
    ends = np.concatenate((firsts, [len(kinds)]))
    between = zip(starts[1:-1][:SAMPLE], ends[1:-1], strict=False)
    sample = [kinds[start:end].tobytes() for start, end in between]
    usual, separated = _habits(sample, default=min(1, ends[-1] - starts[-1]))

    @cache
    def search(gap: bytes, leading: bool, trailing: bool) -> Gaps:
        scans = _blank_scans(gap, usual, separated, leading=leading)
        # A blank scan parts a gap like any other entry.
        rest = bytearray(gap)
        for at in scans:
            rest[at : at + ROWS] = b"BBB"
        if trailing:  # Empty lines at the end of a file are everyday.
            suspect = re.search(b"W{%d}" % (usual + ROWS), rest)
        else:
            suspect = re.search(b"[eW]{%d}" % (usual + ROWS), rest)
        return Gaps(scans, [suspect.start()] if suspect else [])

    found = Gaps([], [])
    for index in np.flatnonzero(ends - starts >= ROWS).tolist():
        start = int(starts[index])
        gap = search(kinds[start : ends[index]].tobytes(), index == 0, index == len(firsts))
        found.blank_scans.extend(start + at for at in gap.blank_scans)
        found.long_gaps.extend(start + at for at in gap.long_gaps)
        check_entry_count(len(firsts) + len(found.blank_scans))
    return found


def _habits(gaps: list[bytes], default: int) -> tuple[int, bool]:
    """The file's usual gap, and whether it ever parts its entries with blank lines."""
    sizes = Counter(
        (max(map(len, re.findall(b"[eW]+", gap)), default=0), b"WWW" in gap) for gap in gaps
    )
    # A gap that could hide a scan is a habit only if nearly every entry has it.
    habits = [
        (-times, size)
        for (size, wide), times in sizes.items()
        if size < ROWS + (not wide) or (times > max(2, 0.75 * len(gaps)) and (size < 5 or not wide))
    ]
    usual = min(habits)[1] if habits else default
    return usual, bool(usual or {size for size, _ in sizes} - {0, ROWS})


def _blank_scans(gap: bytes, usual: int, separated: bool, *, leading: bool) -> list[int]:
    found: list[int] = []
    for run in re.finditer(b"W{3,}", gap):
        start, end = run.span()
        # Next to an empty line, the wide ones are all rows. Else some of them are separators.
        all_rows = gap.startswith(b"e", end) or gap.endswith(b"e", 0, start)
        if start == 0 and not leading:
            start = min(usual, end - ROWS) if all_rows else usual
        last_start = end - ROWS - (separated and not all_rows and end == len(gap))
        scans = range(start, last_start + 1, ROWS + max(usual, separated))
        check_entry_count(len(found) + len(scans))
        found += scans
    return found
