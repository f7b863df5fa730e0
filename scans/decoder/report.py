"""Report lines, exactly as the bank's system reads them.

A *reading* is the nine characters that were read from a scan, with "?" for each illegible digit.

>>> line_of("664371495"), line_of("86110??36")
('664371495 ERR', '86110??36 ILL')
"""

import io
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import is_valid, remainders
from scans.decoder.strokes import LENGTH, Cells, characters_of

UNREADABLE = "?" * LENGTH
ENTRIES_PER_BLOCK = 16_384


class Status(IntEnum):
    OK = 0
    ERR = 1
    ILL = 2


class Change(NamedTuple):
    """A line that differs between two reports."""

    position: int
    before: str
    after: str


# What follows the reading on a line, for each `Status`.
_ENDINGS = np.array([b"\n", b" ERR\n", b" ILL\n"])


def line_of(reading: str) -> str:
    if "?" in reading:
        return f"{reading} ILL"
    return reading if is_valid(reading) else f"{reading} ERR"


def decided_line(reading: str, number: str) -> str:
    """Return the line after a decision. `number` is "" if the decision gave no account number.

    >>> decided_line("123456789", "")
    '????????? ILL'
    """
    if number:
        return line_of(number)
    if is_valid(reading):
        # The reading is hidden, because the bank would post it although nobody has confirmed it.
        return line_of(UNREADABLE)
    return line_of(reading)


def statuses_of(characters: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the `Status` of each row of nine ASCII characters."""
    fails_checksum = remainders(characters - np.uint8(ord("0"))) != 0
    statuses = np.array(fails_checksum, np.uint8)  # False becomes OK, and True becomes ERR.
    # `flatnonzero` counts through all characters, so dividing by `LENGTH` gives each one's row.
    illegible_rows = np.flatnonzero(characters == ord("?")) // LENGTH
    statuses[illegible_rows] = Status.ILL
    return statuses


def padded_lines(characters: NDArray[np.uint8], statuses: NDArray[np.uint8]) -> NDArray[np.bytes_]:
    """Return each entry's line, padded with NULs to 14 bytes so that all fit in one array."""
    lines = np.empty(len(characters), [("reading", "S9"), ("ending", "S5")])
    lines["reading"] = np.ascontiguousarray(characters).view("S9").ravel()
    lines["ending"] = _ENDINGS[statuses]
    return lines.view("S14")


def join(lines: NDArray[np.bytes_]) -> bytes:
    """Join padded lines into a report, and drop their padding."""
    return lines.tobytes().translate(None, delete=b"\0")


def blocks_of(cells: Cells) -> Iterator[Cells]:
    starts = range(0, len(cells), ENTRIES_PER_BLOCK)
    return (cells[start : start + ENTRIES_PER_BLOCK] for start in starts)


def render(cells: Cells, decided: Iterable[tuple[int, str]] = ()) -> bytes:
    """Return the whole report. `decided` holds pairs of position (from 1) and account number."""
    characters = characters_of(cells)
    lines = padded_lines(characters, statuses_of(characters))
    for position, number in decided:
        reading = characters[position - 1].tobytes().decode()
        lines[position - 1] = f"{decided_line(reading, number)}\n".encode()
    return join(lines)


def changes_between(before: bytes, after: bytes) -> list[Change]:
    """Compare two reports line by line. A line that one of them lacks counts as empty."""
    pairs = zip_longest(io.BytesIO(before), io.BytesIO(after), fillvalue=b"")
    return [
        Change(position, _as_text(old_line), _as_text(new_line))
        for position, (old_line, new_line) in enumerate(pairs, 1)
        if old_line != new_line
    ]


def _as_text(line: bytes) -> str:
    return line.decode(errors="replace").removesuffix("\n")
