"""Report lines, exactly as the bank's system reads them.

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
BLOCK = 16_384


class Status(IntEnum):
    OK = 0
    ERR = 1
    ILL = 2


class Change(NamedTuple):
    position: int
    before: str
    after: str


_ENDINGS = np.array([b"\n", b" ERR\n", b" ILL\n"])


def line_of(reading: str) -> str:
    if "?" in reading:
        return f"{reading} ILL"
    return reading if is_valid(reading) else f"{reading} ERR"


def decided_line(reading: str, number: str) -> str:
    """The line after a decision. Without a number, the entry was left unresolved.

    >>> decided_line("123456789", "")
    '????????? ILL'
    """
    # A doubted reading must not pass for a clean one.
    return line_of(number or (UNREADABLE if is_valid(reading) else reading))


def statuses_of(characters: NDArray[np.uint8]) -> NDArray[np.uint8]:
    statuses = np.array(remainders(characters - np.uint8(ord("0"))) != 0, np.uint8)
    statuses[np.flatnonzero(characters == ord("?")) // LENGTH] = Status.ILL
    return statuses


def padded_lines(characters: NDArray[np.uint8], statuses: NDArray[np.uint8]) -> NDArray[np.bytes_]:
    lines = np.empty(len(characters), [("reading", "S9"), ("ending", "S5")])
    lines["reading"] = np.ascontiguousarray(characters).view("S9").ravel()
    lines["ending"] = _ENDINGS[statuses]
    return lines.view("S14")


def join(lines: NDArray[np.bytes_]) -> bytes:
    return lines.tobytes().translate(None, b"\0")


def blocks_of(cells: Cells) -> Iterator[Cells]:
    return (cells[start : start + BLOCK] for start in range(0, len(cells), BLOCK))


def render(cells: Cells, decided: Iterable[tuple[int, str]] = ()) -> bytes:
    """The whole report. `decided` holds positions, from 1, with their numbers."""
    characters = characters_of(cells)
    lines = padded_lines(characters, statuses_of(characters))
    for position, number in decided:
        reading = characters[position - 1].tobytes().decode()
        lines[position - 1] = f"{decided_line(reading, number)}\n".encode()
    return join(lines)


def changes_between(before: bytes, after: bytes) -> list[Change]:
    pairs = zip_longest(io.BytesIO(before), io.BytesIO(after), fillvalue=b"")
    return [
        Change(position, *(line.decode(errors="replace").removesuffix("\n") for line in pair))
        for position, pair in enumerate(pairs, 1)
        if pair[0] != pair[1]
    ]
