"""Tell the kind of every line in a block. Each line becomes bit masks, a bit to a column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scans.decoder.strokes import WIDTH
from scans.decoder.text import MAX_LINE, LineTooLong

Kinds = NDArray[np.uint8]
Masks = NDArray[np.uint64]

# Kinds are letters, so that a stretch of lines can be searched like a word.
EMPTY = ord("e")
WIDE_BLANK = ord("W")  # A full row of spaces.
TOP = ord("T")  # Strokes, but no pipe.
FAINT = ord("f")  # A few pipes: a top row with strays, or what is left of a lower row.
BODY = ord("B")  # A middle or bottom row.
REMARK = ord("r")
PIPED_REMARK = ord("p")  # Perhaps a lower row under a smudge.

BODY_PIPES = 5  # A row with fewer is faint.
# A block with more line ends than this, as a share of its characters, is mostly empty lines.
MOSTLY_EMPTY = 0.6
# The columns that one unaligned 64-bit load is sure to hold.
WINDOW = 56

# No-break spaces are spaces. Form feeds, Ctrl-Z and the byte-order marks inside files that were
# joined together take up no column.
_PLAIN = dict.fromkeys("\u00a0\u2007\u202f", " ") | dict.fromkeys("\f\x1a\ufeff", "")


def plain_spaces(text: str) -> str:
    for character, plain in _PLAIN.items():
        if character in text:  # Many times faster than a `replace` that finds nothing.
            text = text.replace(character, plain)
    return text


def is_blank(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == EMPTY) | (kinds == WIDE_BLANK))


def is_drawn(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == BODY) | (kinds == TOP) | (kinds == FAINT))


def is_remark(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == REMARK) | (kinds == PIPED_REMARK))


def has_pipes(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == BODY) | (kinds == FAINT) | (kinds == PIPED_REMARK))


def regular_middles(kinds: Kinds, middles: NDArray[np.intp]) -> NDArray[np.intp]:
    """Keep the body rows that are, beyond doubt, the middle of a three-row entry."""
    middles = middles[(middles >= 2) & (middles < len(kinds) - 2)]
    middles = middles[kinds[middles + 1] == BODY]
    above = kinds[middles - 1]
    has_top = (above == TOP) | (is_blank(above) & (kinds[middles - 2] != TOP))
    return np.asarray(middles[has_top & (kinds[middles + 2] != BODY)])


class Rows:
    """The lines of one block of text."""

    kinds: Kinds
    pipes: Masks
    underscores: Masks
    plain: NDArray[np.bool_]  # Whether the masks tell all there is to know about the line.
    sizes: NDArray[np.intp]  # Of each line as it was saved, in bytes.

    def __init__(self, block: bytes) -> None:
        self._split(plain_spaces(block.decode(errors="replace")).encode("ascii", "replace"))
        if self._lengths.max() > MAX_LINE:
            raise LineTooLong
        self._block = block
        same_size = len(block) == len(self._data)
        self._offsets, self.sizes = (self._starts, self._lengths) if same_size else _lines(block)
        wide = self._lengths >= WIDTH
        if b"\t" in self._data:
            self._split(self._data.expandtabs())
        if len(wide) > MOSTLY_EMPTY * len(self._data):
            self._classify_all_but_empty(wide)
        else:
            self._classify(self._starts, self._lengths, wide)

    @property
    def columns(self) -> int:
        """The block's size, with its tabs expanded."""
        return len(self._data)

    def text(self, line: int) -> str:
        """The line in ASCII, a character to a column, with "?" for any other character."""
        start = self._starts[line]
        return self._data[start : start + self._lengths[line]].decode()

    def as_saved(self, line: int) -> bytes:
        start = self._offsets[line]
        return self._block[start : start + self.sizes[line]]

    def all_as_saved(self, wanted: NDArray[np.bool_]) -> bytes:
        """The wanted lines, each with its line feed."""
        return np.frombuffer(self._block, np.uint8)[wanted.repeat(self.sizes + 1)].tobytes()

    def _split(self, data: bytes) -> None:
        self._data = data
        self._bytes = np.frombuffer(data, np.uint8)
        self._starts, self._lengths = _lines(data)

    def _classify_all_but_empty(self, wide: NDArray[np.bool_]) -> None:
        """A flood of empty lines has twice the rows of any other file, and would be slow."""
        at = np.flatnonzero(self._lengths > 0)

        def spread(values: NDArray[Any], default: int) -> NDArray[Any]:
            whole = np.full(len(wide), default, values.dtype)
            whole[at] = values
            return whole

        self._classify(self._starts[at], self._lengths[at], wide[at])
        self.kinds, self.plain = spread(self.kinds, EMPTY), spread(self.plain, True)
        self.pipes, self.underscores = spread(self.pipes, 0), spread(self.underscores, 0)

    def _classify(
        self, starts: NDArray[np.intp], lengths: NDArray[np.intp], wide: NDArray[np.bool_]
    ) -> None:
        planes = [
            _bit_plane(self._bytes != ord(" ")),
            _bit_plane(self._bytes == ord("|")),
            _bit_plane(self._bytes == ord("_")),
        ]
        ink, self.pipes, self.underscores = _windows(planes, starts, lengths)
        counts = _count(ink, self.pipes, self.underscores)
        strokes_in_masks = counts[1] + counts[2]

        if len(long := np.flatnonzero(lengths > WINDOW)):
            counts[:, long] += _count_all(planes, starts[long] + WINDOW, lengths[long] - WINDOW)

        marks, pipes, underscores, doubled = counts
        foreign = marks - pipes - underscores
        # No drawing has two underscores side by side.
        ruler = (2 * doubled > underscores) & (doubled > pipes)
        remark = 2 * foreign > marks
        self.plain = marks == strokes_in_masks
        self.kinds = np.full(len(marks), TOP, np.uint8)
        for kind, applies in (  # Later rules overrule earlier ones.
            (FAINT, pipes > 0),
            (BODY, pipes >= BODY_PIPES),
            (REMARK, remark | ruler),
            (PIPED_REMARK, remark & (pipes > 1)),
            (EMPTY, marks == 0),
            (WIDE_BLANK, (marks == 0) & wide),
        ):
            self.kinds += (np.uint8(kind) - self.kinds) * applies


def _lines(data: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each line starts, and its length."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    starts = np.concatenate(([0], ends[:-1] + 1))
    return starts, ends - starts


def _bit_plane(matches: NDArray[np.bool_]) -> Masks:
    """Item i holds the 64 bits from character 8i on."""
    packed = np.packbits(matches, bitorder="little").tobytes()
    return np.ndarray(len(packed), "<u8", packed + bytes(8), strides=(1,)).copy()


def _windows(
    planes: list[Masks], starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> list[Masks]:
    words, shifts = starts >> 3, (starts & 7).view(np.uint64)
    within = (np.uint64(1) << np.minimum(lengths, WINDOW).view(np.uint64)) - np.uint64(1)
    return [(plane.take(words) >> shifts) & within for plane in planes]


def _count(ink: Masks, pipes: Masks, underscores: Masks) -> NDArray[np.int16]:
    doubled = underscores & (underscores >> np.uint64(1))
    return np.array([np.bitwise_count(m) for m in (ink, pipes, underscores, doubled)], np.int16)


def _count_all(
    planes: list[Masks], starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> NDArray[np.int16]:
    """Count over lines of any length, by cutting each into windows."""
    pieces = -(-lengths // WINDOW)
    firsts = pieces.cumsum() - pieces
    offsets = WINDOW * (np.arange(pieces.sum()) - firsts.repeat(pieces))
    windows = _windows(planes, starts.repeat(pieces) + offsets, lengths.repeat(pieces) - offsets)
    return np.add.reduceat(_count(*windows), firsts, axis=1, dtype=np.int16)
