"""Keep the lines that are not plain rows, as they were saved.

They are only examined once the file is accepted, so that refusals stay quick.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.rows import FAINT, Rows, is_remark, plain_spaces
from scans.decoder.text import MIB

REMARKS_KEPT = 10  # At each end of the file.
# No printer has so wide a line, and a disk's smallest block is larger.
LONG_LINE = 400
# Nothing is kept beyond these. What is then skipped unexamined gets a warning.
MAX_LINES = 4_000_000
MAX_SIZE = 96 * MIB


class OtherLines:
    def __init__(self) -> None:
        self.long_lines = 0
        self.last_two: list[bytes] = []  # Of the whole file, whatever their kind.
        self._blocks: list[tuple[NDArray[np.int32], bytes]] = []
        self._count = self._size = 0
        self._ends: dict[int, bytes] = {}

    def add(self, rows: Rows, first: int) -> None:
        """Take what is needed from a block that starts at line `first`."""
        # A short title between the sides of a box passes for a faint row.
        remark = is_remark(rows.kinds) | ((rows.kinds == FAINT) & ~rows.plain)
        remarks = np.flatnonzero(remark)
        for line in (*remarks[:REMARKS_KEPT].tolist(), *remarks[-REMARKS_KEPT:].tolist()):
            self._ends[first + line] = rows.as_saved(line)
        for line in sorted(self._ends)[REMARKS_KEPT:-REMARKS_KEPT]:
            del self._ends[line]
        self.last_two = [*self.last_two, *map(rows.as_saved, range(len(remark))[-2:])][-2:]

        long = rows.sizes > LONG_LINE
        self.long_lines += int(np.count_nonzero(long))
        if self._count < MAX_LINES and self._size < MAX_SIZE and (wanted := remark | long).any():
            lines, content = np.flatnonzero(wanted).astype(np.int32), rows.all_as_saved(wanted)
            self._blocks.append((first + lines, content))
            self._count += len(lines)
            self._size += len(content)

    def first_and_last(self) -> dict[int, str]:
        """The first and last few remarks, by their lines."""
        return {
            line: plain_spaces(_decode(content)).expandtabs().strip(" ")
            for line, content in sorted(self._ends.items())
        }

    def blocks(self) -> Iterator[tuple[NDArray[np.int32], list[str]]]:
        for lines, content in self._blocks:
            yield lines, _decode(content).split("\n")[:-1]


def _decode(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def show_bytes(text: str) -> str:
    r"""Write the bytes of an unknown code page as `\xe8`, so that different titles differ."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
