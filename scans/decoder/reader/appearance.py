"""What a skipped line looks like, in any script or code page.

Writing uses many different characters, a drawing uses a few, and a ruler repeats them evenly. That
holds for undecodable bytes too, so no encoding has to be guessed.
"""

import re
from collections import Counter
from functools import lru_cache
from operator import eq

from scans.decoder.reader.other_lines import LONG_LINE
from scans.decoder.reader.rows import REMARK, plain_spaces
from scans.decoder.strokes import WIDTH

# Like the kinds of rows, these are letters.
WRITING = REMARK
ROW_SIZED_WRITING = ord("n")  # Perhaps a row under a smudge of random letters.
RULER = ord("l")
ROW_SIZED_RULER = ord("b")  # Perhaps a row under an even smudge.
BOX_SIDES = ord("x")
SPECKS = ord("s")
ROW = ord("d")  # Wide, but neither writing nor a ruler: perhaps a row in other marks.
OVERWRITTEN_ROW = ord("o")  # Writing that starts or ends as a row does.
WRECKAGE = ord("w")  # May have held a cheque all by itself.

# In characters.
ROW_SIZES = range(WIDTH - 3, WIDTH + 1)  # From the first mark of a lower row to its last.
NARROWEST_ROW = 17
SMALLEST_ENTRY = 2 * WIDTH  # Its top row may be empty.
WHOLE_ENTRY = 3 * WIDTH
WIDE_RULER = 40  # Too wide to be a smudged row.
WIDEST_RULER = 280  # A wide printer's line, at two bytes to a column.
LONGEST_WORD = 150  # A path or a checksum.

MOST_SPECKS = 6
PIPES_IN_A_ROW = 6
# So many different letters make writing, and so do so many that occur only once.
LETTERS_IN_WRITING = 8
SINGLE_LETTERS_IN_WRITING = 3
# A ruler repeats this share of its characters, at one of these distances. Digits repeat at 3.
EVEN_SHARE = 0.65
RULER_PERIODS = (1, 2, 4, 5)

_UNDECODABLE = re.compile(r"[\udc80-\udcff]")
_LETTER = re.compile(r"[^\W_]|[\udc80-\udcff]")
# Escape is left out, because printers' headers use it. Erased memory reads as bytes of 0xFF.
_CONTROL = re.compile(r"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f\x7f\uffff]|\udcff(?=\udcff{3})")
_CLOSE_PIPE = re.compile(rb"\|(?=[ _]{0,2}\|)")
_PART_OF_A_DIGIT = re.compile(r"\|_(?!_)|(?<!_)_\|")
_END_OF_A_ROW = re.compile(
    r"^ +_(?! ?_)|(?<!_) _ *$"  # A top row.
    r"|^ *\|[ _]{0,2}\||\|[ _]{0,2}\| *$"  # A lower row.
    r"|^ +\|(?!.*\|)"  # A first 1, but not the side of a box.
)
_PADDING = re.compile(r"(\W)\1\1")
_ACCOUNT_NUMBER = re.compile(r"(?:^| )[0-9?]{9}(?: |$)")


def count_controls(text: str) -> int:
    """How many of the characters no text holds."""
    return 0 if text.isprintable() else len(_CONTROL.findall(_narrowed(text)))


def appearance_of(text: str) -> int:
    """Return one of the letters above.

    >>> lines = "周一", "=" * 30, "#" * 27, "#        #", "    ,", "  l _l _ll_ll_ l_   ll_ll_l"
    >>> bytes(map(appearance_of, lines))
    b'rlbxsd'
    """
    # A file may have such a remark under each of a million entries.
    if len(text) < SMALLEST_ENTRY and _ACCOUNT_NUMBER.search(text):
        return WRITING
    return _appearance(text)


@lru_cache(maxsize=1024)
def _appearance(saved: str) -> int:
    text = plain_spaces(_narrowed(saved))
    ink = text.strip()
    if _holds_a_row(ink):
        return WRECKAGE
    if len(ink) >= SMALLEST_ENTRY and _END_OF_A_ROW.search(text) and not _is_box(ink):
        return WRECKAGE
    if len(ink) >= NARROWEST_ROW and _PART_OF_A_DIGIT.search(ink) and not _is_even(ink):
        return ROW if len(ink) < WHOLE_ENTRY else WRECKAGE
    if _is_writing(ink):
        return _kind_of_writing(text, ink)
    longest = WHOLE_ENTRY if _has_ascii_letters(ink) else WIDEST_RULER
    if len(saved) > LONG_LINE or len(ink) > longest:
        return WRECKAGE
    return _kind_of_marks(ink)


def _narrowed(text: str) -> str:
    """Where every other character is a NUL, they are only the halves of wide characters."""
    return (
        text.replace("\0", "") if "\0\0" not in text and 3 * text.count("\0") > len(text) else text
    )


def _holds_a_row(ink: str) -> bool:
    """Whether the line's bytes hold a lower row, even if they were read two to a character."""
    content = ink.encode("utf-16-le", "surrogatepass").replace(b"\0", b"")
    return len(_CLOSE_PIPE.findall(content)) >= PIPES_IN_A_ROW and not _repeats(ink, 2)


def _is_writing(ink: str) -> bool:
    letters = Counter(_LETTER.findall(ink))
    digits = sum(map(str.isdigit, letters))
    if len(letters) == 1 and not digits:  # A Chinese word, but not a speck or an even smudge.
        return letters.total() == 1 and next(iter(letters)).isalpha() and not ink.isascii()
    return bool(letters) and (
        len(ink) < NARROWEST_ROW
        or (digits > 1 and not _UNDECODABLE.search(ink))
        or len(letters) >= LETTERS_IN_WRITING
        or 3 * len(letters) > letters.total()
        or list(letters.values()).count(1) >= SINGLE_LETTERS_IN_WRITING
    )


def _kind_of_writing(text: str, ink: str) -> int:
    if ink.isascii() and max(map(len, ink.split())) > LONGEST_WORD:
        return WRECKAGE
    if _END_OF_A_ROW.search(text):
        return OVERWRITTEN_ROW
    if "|" in ink or "_" in ink:
        row_sized = len(ink) in ROW_SIZES
    else:
        row_sized = len(ink) == WIDTH or (len(ink) > WIDTH and ink.isascii() and ink.isalnum())
    return ROW_SIZED_WRITING if row_sized and not _PADDING.search(ink) else WRITING


def _kind_of_marks(ink: str) -> int:
    marks = len("".join(ink.split()))
    if marks > 1 and ink[0] == ink[-1] and "    " in ink and 3 * marks < len(ink) + 3:
        return BOX_SIDES
    if marks <= MOST_SPECKS:
        return RULER if (marks > 2 and _repeats(ink, 2)) or ink == "--" else SPECKS
    if len(ink) < NARROWEST_ROW:
        return RULER
    if len(ink) in ROW_SIZES:
        between_corners = ink[2:-2]
        solid = any(_repeats(between_corners, period) for period in RULER_PERIODS)
        return ROW_SIZED_RULER if solid and not _has_ascii_letters(ink) else ROW
    if _is_even(ink) and not ("  " in ink and _LETTER.search(ink)):
        return WRITING if len(ink) >= WIDE_RULER and not _LETTER.search(ink) else RULER
    return ROW if len(ink) < SMALLEST_ENTRY or _repeats(ink, 6) else WRECKAGE


def _has_ascii_letters(ink: str) -> bool:
    """No ruler has. But next to an undecodable byte, a letter is half of a wide character."""
    return ink.isascii() and any(map(str.isalnum, ink))


def _is_box(ink: str) -> bool:
    return ink[0] == ink[-1] == "|"


def _repeats(ink: str, period: int) -> bool:
    return ink[period:] == ink[:-period]


def _is_even(ink: str) -> bool:
    return any(
        sum(map(eq, ink, ink[period:])) >= EVEN_SHARE * (len(ink) - period)
        for period in RULER_PERIODS
    )
