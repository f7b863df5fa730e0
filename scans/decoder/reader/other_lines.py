"""Keep the lines that are not plain rows, as they were saved.

They are only examined once the file is accepted, so that refusals stay quick.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.rows import FAINT, Rows, is_remark, plain_spaces
from scans.decoder.text import MIB

REMARKS_KEPT = 10  # This many are kept from each end of the file, for titles and count lines.
# A longer line may be damage that has swallowed cheques. No printer's line is this wide, and one
# overwritten sector of a disk is wider.
LONG_LINE = 400
# These two limit how much is kept. A skipped line that was not kept cannot be examined, so it gets
# a warning.
MAX_LINES = 4_000_000
MAX_SIZE = 96 * MIB


class OtherLines:
    """The remarks and the very long lines of a file, collected block by block."""

    def __init__(self) -> None:
        self.long_line_count = 0
        self.last_two: list[bytes] = []  # The file's last two lines, whatever their kind.
        # For each block, this holds the line numbers of the kept lines and their joined content.
        self._blocks: list[tuple[NDArray[np.int32], bytes]] = []
        self._lines_kept = 0
        self._bytes_kept = 0
        self._first_and_last: dict[int, bytes] = {}

    def add(self, rows: Rows, block_start: int) -> None:
        """Take what is needed from a block, whose first line is line `block_start` of the file."""
        # A short title between the sides of a box looks like a faint row with foreign characters.
        may_be_boxed_title = (rows.kinds == FAINT) & ~rows.masks_are_complete
        may_be_remark = is_remark(rows.kinds) | may_be_boxed_title
        self._keep_first_and_last(rows, block_start, np.flatnonzero(may_be_remark))

        line_count = len(rows.kinds)
        for line in range(max(line_count - 2, 0), line_count):
            self.last_two.append(rows.as_saved(line))
        self.last_two = self.last_two[-2:]

        is_long = rows.saved_sizes > LONG_LINE
        self.long_line_count += int(np.count_nonzero(is_long))
        if self._lines_kept < MAX_LINES and self._bytes_kept < MAX_SIZE:
            self._keep_for_examining(rows, block_start, may_be_remark | is_long)

    def _keep_first_and_last(
        self, rows: Rows, block_start: int, remark_lines: NDArray[np.intp]
    ) -> None:
        """Add the block's first and last few remarks, and drop those now far from both ends."""
        for line in remark_lines[:REMARKS_KEPT].tolist() + remark_lines[-REMARKS_KEPT:].tolist():
            self._first_and_last[block_start + line] = rows.as_saved(line)
        for line in sorted(self._first_and_last)[REMARKS_KEPT:-REMARKS_KEPT]:
            del self._first_and_last[line]

    def _keep_for_examining(
        self, rows: Rows, block_start: int, is_wanted: NDArray[np.bool_]
    ) -> None:
        if not is_wanted.any():
            return
        lines = np.flatnonzero(is_wanted).astype(np.int32)
        content = rows.all_as_saved(is_wanted)
        self._blocks.append((block_start + lines, content))
        self._lines_kept += len(lines)
        self._bytes_kept += len(content)

    def first_and_last(self) -> dict[int, str]:
        """Return the first and last few remarks, by their lines."""
        return {
            line: plain_spaces(_decode(content)).expandtabs().strip(" ")
            for line, content in sorted(self._first_and_last.items())
        }

    def blocks(self) -> Iterator[tuple[NDArray[np.int32], list[str]]]:
        """Yield the numbers and the texts of the kept lines, a block at a time."""
        for lines, content in self._blocks:
            yield lines, _decode(content).split("\n")[:-1]


def _decode(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def show_bytes(text: str) -> str:
    r"""Write the bytes of an unknown code page as `\xe8`, so that different titles differ."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
