"""Tell the kind of every line in a block of text, without a Python loop over the lines.

A *mark* is any character but a space. Pipes and underscores are *strokes*, and other marks are
*foreign*. Each line becomes three *masks*: one for its pipes, one for its underscores, and one for
its *ink*, which is all its marks. A mask is a 64-bit integer in which bit n stands for column n, so
the row " _|" has the pipes 0b100, the underscores 0b010 and the ink 0b110.

The masks are cut from *bit planes*, which hold one bit for each character of the whole block. The
counts of set bits in a line's masks then decide the line's kind.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scans.decoder.strokes import WIDTH
from scans.decoder.text import MAX_LINE_LENGTH, LineTooLong

Kinds = NDArray[np.uint8]
Masks = NDArray[np.uint64]
# An array of counts has one column for each line, and the four rows that are named here.
Counts = NDArray[np.int16]
_MARKS, _PIPES, _UNDERSCORES, _UNDERSCORE_PAIRS = range(4)

# Kinds are letters, so that a stretch of lines can be searched like a word.
EMPTY = ord("e")
WIDE_BLANK = ord("W")  # A full row of spaces.
TOP = ord("T")  # Strokes, but no pipe.
FAINT = ord("f")  # A few pipes: a top row with stray pipes, or what is left of a lower row.
BODY = ord("B")  # A middle or bottom row.
REMARK = ord("r")  # Mostly foreign marks, as in a title, or a ruler of underscores.
PIPED_REMARK = ord("p")  # Mostly foreign marks, but several pipes: perhaps a smudged lower row.

FEWEST_BODY_PIPES = 5  # A row with fewer pipes is faint.
# If more than this share of a block's characters are line feeds, its lines are mostly empty.
MOSTLY_EMPTY = 0.6
# A mask covers this many columns. It is cut from 64 bits of a bit plane, and up to 7 of those bits
# come before the line's start, because a line can start anywhere within a byte.
MASK_WIDTH = 56

# No-break spaces become spaces. Form feeds, Ctrl-Z and byte-order marks take up no column, so they
# are dropped. A byte-order mark can stand in the middle of a file where two files were joined.
_REPLACEMENTS = dict.fromkeys("\u00a0\u2007\u202f", " ") | dict.fromkeys("\f\x1a\ufeff", "")


def plain_spaces(text: str) -> str:
    """Turn no-break spaces into plain ones, and drop the characters that take up no column."""
    for character, replacement in _REPLACEMENTS.items():
        if character in text:  # This test is many times faster than a `replace` that finds nothing.
            text = text.replace(character, replacement)
    return text


def is_blank(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == EMPTY) | (kinds == WIDE_BLANK))


def is_drawn(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == BODY) | (kinds == TOP) | (kinds == FAINT))


def is_remark(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == REMARK) | (kinds == PIPED_REMARK))


def has_pipes(kinds: Kinds) -> NDArray[np.bool_]:
    return np.asarray((kinds == BODY) | (kinds == FAINT) | (kinds == PIPED_REMARK))


def regular_middles(kinds: Kinds, body_lines: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return those of the body lines that are certainly the middle row of a three-row entry.

    Such a line has a top row above it and exactly one more body row below it.
    """
    # Two lines on each side are looked at, so lines nearer to an end are left out.
    lines = body_lines[(body_lines >= 2) & (body_lines < len(kinds) - 2)]
    lines = lines[kinds[lines + 1] == BODY]
    kind_above = kinds[lines - 1]
    # A number of only 1s and 4s has a blank top row. But a blank line that has a top row above it
    # is a stray line inside an entry.
    has_blank_top = is_blank(kind_above) & (kinds[lines - 2] != TOP)
    has_top = (kind_above == TOP) | has_blank_top
    ends_after_bottom = kinds[lines + 2] != BODY
    return np.asarray(lines[has_top & ends_after_bottom])


class Rows:
    """The lines of one block of text. Each array has one item for each line.

    The block is held twice: as it was saved, and in ASCII with one byte for each column.
    """

    kinds: Kinds
    pipes: Masks
    underscores: Masks
    # This is true if the line has no foreign character, and no stroke beyond `MASK_WIDTH`.
    masks_are_complete: NDArray[np.bool_]
    saved_sizes: NDArray[np.intp]  # The bytes in each line as it was saved.

    def __init__(self, block: bytes) -> None:
        self._set_ascii(plain_spaces(block.decode(errors="replace")).encode("ascii", "replace"))
        if self._lengths.max() > MAX_LINE_LENGTH:
            raise LineTooLong

        self._saved = block
        is_one_byte_for_each_column = len(block) == len(self._ascii)
        if is_one_byte_for_each_column:
            self._saved_starts = self._starts
            self.saved_sizes = self._lengths
        else:
            self._saved_starts, self.saved_sizes = _find_lines(block)

        # Tabs are not yet expanded here, so a few tabs do not count as a full row of spaces.
        is_wide = self._lengths >= WIDTH
        if b"\t" in self._ascii:
            self._set_ascii(self._ascii.expandtabs())

        if len(self._lengths) > MOSTLY_EMPTY * len(self._ascii):
            self._classify_all_but_empty(is_wide)
        else:
            self._classify(self._starts, self._lengths, is_wide)

    @property
    def columns(self) -> int:
        """The block's size, with its tabs expanded."""
        return len(self._ascii)

    def text(self, line: int) -> str:
        """Return the line in ASCII, a character to a column, with "?" for any other character."""
        start = self._starts[line]
        return self._ascii[start : start + self._lengths[line]].decode()

    def as_saved(self, line: int) -> bytes:
        start = self._saved_starts[line]
        return self._saved[start : start + self.saved_sizes[line]]

    def all_as_saved(self, is_wanted: NDArray[np.bool_]) -> bytes:
        """Return the wanted lines as they were saved, each with its line feed."""
        is_wanted_byte = is_wanted.repeat(self.saved_sizes + 1)  # The 1 is the line feed.
        return np.frombuffer(self._saved, np.uint8)[is_wanted_byte].tobytes()

    def _set_ascii(self, text: bytes) -> None:
        self._ascii = text
        self._starts, self._lengths = _find_lines(text)

    def _classify_all_but_empty(self, is_wide: NDArray[np.bool_]) -> None:
        """Classify only the lines that are not empty, and then put the empty ones back.

        An empty line takes one byte, and any other line takes at least two. So a block of empty
        lines holds the most lines, and classifying them all would be slow.
        """
        filled = np.flatnonzero(self._lengths > 0)

        def with_empty_lines(values: NDArray[Any], value_if_empty: int) -> NDArray[Any]:
            all_values = np.full(len(is_wide), value_if_empty, values.dtype)
            all_values[filled] = values
            return all_values

        self._classify(self._starts[filled], self._lengths[filled], is_wide[filled])
        self.kinds = with_empty_lines(self.kinds, EMPTY)
        self.masks_are_complete = with_empty_lines(self.masks_are_complete, True)
        self.pipes = with_empty_lines(self.pipes, 0)
        self.underscores = with_empty_lines(self.underscores, 0)

    def _classify(
        self, starts: NDArray[np.intp], lengths: NDArray[np.intp], is_wide: NDArray[np.bool_]
    ) -> None:
        """Set the masks and the kinds of these lines."""
        characters = np.frombuffer(self._ascii, np.uint8)
        planes = [
            _bit_plane(characters != ord(" ")),
            _bit_plane(characters == ord("|")),
            _bit_plane(characters == ord("_")),
        ]
        ink, self.pipes, self.underscores = _cut_masks(planes, starts, lengths)
        counts = _count_bits(ink, self.pipes, self.underscores)
        strokes_in_masks = counts[_PIPES] + counts[_UNDERSCORES]

        # The kind depends on the whole line, so what stands beyond the masks is counted too.
        long_lines = np.flatnonzero(lengths > MASK_WIDTH)
        if len(long_lines):
            tail_starts = starts[long_lines] + MASK_WIDTH
            tail_lengths = lengths[long_lines] - MASK_WIDTH
            counts[:, long_lines] += _count_bits_in_long_lines(planes, tail_starts, tail_lengths)

        self.masks_are_complete = counts[_MARKS] == strokes_in_masks
        self.kinds = _kinds_from_counts(counts, is_wide)


def _kinds_from_counts(counts: Counts, is_wide: NDArray[np.bool_]) -> Kinds:
    marks = counts[_MARKS]
    pipes = counts[_PIPES]
    underscores = counts[_UNDERSCORES]
    underscore_pairs = counts[_UNDERSCORE_PAIRS]

    foreign_marks = marks - pipes - underscores
    is_mostly_foreign = 2 * foreign_marks > marks
    # No drawing has two underscores side by side. A ruler is a line such as "______". Most of its
    # underscores stand in such pairs, and the ruler has more pairs than pipes.
    is_ruler = (2 * underscore_pairs > underscores) & (underscore_pairs > pipes)
    has_no_marks = marks == 0

    kinds = np.full(len(marks), TOP, np.uint8)
    for kind, applies in (  # Later rules overrule earlier ones.
        (FAINT, pipes > 0),
        (BODY, pipes >= FEWEST_BODY_PIPES),
        (REMARK, is_mostly_foreign | is_ruler),
        (PIPED_REMARK, is_mostly_foreign & (pipes > 1)),
        (EMPTY, has_no_marks),
        (WIDE_BLANK, has_no_marks & is_wide),
    ):
        # This does the same as `kinds[applies] = kind`, without a branch for each line.
        kinds += (np.uint8(kind) - kinds) * applies
    return kinds


def _find_lines(text: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each line starts, and its length without the line feed."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    starts = np.concatenate(([0], ends[:-1] + 1))
    return starts, ends - starts


def _bit_plane(matches: NDArray[np.bool_]) -> Masks:
    """Pack one flag for each character into 64-bit words that overlap.

    Word i holds the flags from character 8i on. So wherever a line starts, one word holds all the
    columns of its mask.
    """
    packed = np.packbits(matches, bitorder="little").tobytes()
    padded = packed + bytes(8)  # The last words reach beyond the text.
    words: Masks = np.ndarray(shape=len(packed), dtype="<u8", buffer=padded, strides=(1,))
    return words.copy()


def _cut_masks(
    planes: list[Masks], starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> list[Masks]:
    """Cut each line's first `MASK_WIDTH` columns out of each bit plane."""
    # These are `starts // 8` and `starts % 8`: the word to read, and where in it the line starts.
    word_indexes = starts >> 3
    bit_offsets = (starts & 7).view(np.uint64)
    widths = np.minimum(lengths, MASK_WIDTH).view(np.uint64)
    # This has a bit for each of the line's own columns, and so cuts off the lines after it.
    own_columns = (np.uint64(1) << widths) - np.uint64(1)
    return [(plane.take(word_indexes) >> bit_offsets) & own_columns for plane in planes]


def _count_bits(ink: Masks, pipes: Masks, underscores: Masks) -> Counts:
    underscore_pairs = underscores & (underscores >> np.uint64(1))
    all_masks = (ink, pipes, underscores, underscore_pairs)
    return np.array([np.bitwise_count(masks) for masks in all_masks], np.int16)


def _count_bits_in_long_lines(
    planes: list[Masks], starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> Counts:
    """Count over lines of any length, by cutting each into pieces that are one mask wide."""
    piece_counts = -(-lengths // MASK_WIDTH)  # This division rounds up.
    # The pieces of all lines stand in one array. This is the index of each line's first piece.
    first_pieces = piece_counts.cumsum() - piece_counts

    # These arrays have one item for each piece.
    indexes_within_line = np.arange(piece_counts.sum()) - first_pieces.repeat(piece_counts)
    offsets = MASK_WIDTH * indexes_within_line
    piece_starts = starts.repeat(piece_counts) + offsets
    lengths_to_line_end = lengths.repeat(piece_counts) - offsets
    ink, pipes, underscores = _cut_masks(planes, piece_starts, lengths_to_line_end)

    counts_by_piece = _count_bits(ink, pipes, underscores)
    return np.add.reduceat(counts_by_piece, first_pieces, axis=1, dtype=np.int16)
