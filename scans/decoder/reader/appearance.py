"""What a skipped line looks like, in any script or code page.

Writing uses many different characters, and a drawing uses a few. A *ruler*, such as "=-=-=-",
repeats its characters evenly. These differences show in undecodable bytes too, so no encoding has
to be guessed.

A *mark* is any character but a space. A line's *ink* is its text from the first mark to the last.
A *lower row* is the middle or the bottom row of an entry.
"""

import re
from collections import Counter
from functools import lru_cache
from operator import eq

from scans.decoder.reader.other_lines import LONG_LINE
from scans.decoder.reader.rows import REMARK, plain_spaces
from scans.decoder.strokes import WIDTH

# Each appearance is a letter, so that `losses.py` can search a stretch of lines like a word.
WRITING = REMARK
ROW_SIZED_WRITING = ord("n")  # Perhaps a row under a smudge of random letters.
RULER = ord("l")
ROW_SIZED_RULER = ord("b")  # Perhaps a row under an even smudge.
BOX_SIDES = ord("x")
SPECKS = ord("s")
ROW = ord("d")  # Wide, but neither writing nor a ruler: perhaps a row in other marks.
OVERWRITTEN_ROW = ord("o")  # Writing that starts or ends as a row does.
WRECKAGE = ord("w")  # Damage so large that this one line may have held a cheque.

# These sizes are in characters.
ROW_SIZES = range(WIDTH - 3, WIDTH + 1)  # The ink of a lower row has one of these sizes.
NARROWEST_ROW = 17
SMALLEST_ENTRY = 2 * WIDTH  # An entry's top row may be empty.
WHOLE_ENTRY = 3 * WIDTH
WIDE_RULER = 40  # A ruler of this width cannot be a smudged row.
WIDEST_RULER = 280  # This is a wide printer's line, at two bytes to a column.
LONGEST_WORD = 150  # A path or a checksum can be this long.
TWO_CELLS = 6  # This is the width of two drawn digits.

MOST_SPECKS = 6  # A line with more marks is not just dirt.
PIPES_IN_A_ROW = 6  # This many pipes close to each other make a middle or bottom row.
# A line is writing if it has this many different letters.
LETTERS_IN_WRITING = 8
# A line is also writing if this many of its letters occur only once.
SINGLE_LETTERS_IN_WRITING = 3
# A line is even, as a ruler is, if at least this share of its characters repeat at one period.
EVEN_SHARE = 0.65
# A period is the distance at which characters repeat. 3 is left out, as drawn digits repeat at 3.
RULER_PERIODS = (1, 2, 4, 5)

_UNDECODABLE = re.compile(r"[\udc80-\udcff]")
_LETTER = re.compile(r"[^\W_]|[\udc80-\udcff]")
# This matches control characters, apart from tabs, line ends, form feeds and the ESC that printers'
# headers use. It also matches runs of 0xFF bytes, because erased memory reads as such bytes.
_CONTROL = re.compile(r"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f\x7f\uffff]|\udcff(?=\udcff{3})")
# This matches a pipe that has another pipe within the next three columns.
_CLOSE_PIPE = re.compile(rb"\|(?=[ _]{0,2}\|)")
# This matches a pipe with a single underscore beside it.
_PART_OF_A_DIGIT = re.compile(r"\|_(?!_)|(?<!_)_\|")
# This matches a line that starts or ends as one of these rows does.
_EDGE_OF_A_ROW = re.compile(
    r"^ +_(?! ?_)|(?<!_) _ *$"  # A top row.
    r"|^ *\|[ _]{0,2}\||\|[ _]{0,2}\| *$"  # A lower row.
    r"|^ +\|(?!.*\|)"  # A row whose first digit is 1. A box would have a second pipe.
)
_PADDING = re.compile(r"(\W)\1\1")  # One space or symbol stands three times in a row.
_ACCOUNT_NUMBER = re.compile(r"(?:^| )[0-9?]{9}(?: |$)")


def count_controls(text: str) -> int:
    """Count the control characters that do not occur in ordinary text."""
    if text.isprintable():
        return 0
    return len(_CONTROL.findall(_without_wide_character_nuls(text)))


def appearance_of(text: str) -> int:
    """Return what the line looks like, as one of the letters above.

    >>> lines = "周一", "=" * 30, "#" * 27, "#        #", "    ,", "  l _l _ll_ll_ l_   ll_ll_l"
    >>> bytes(map(appearance_of, lines))
    b'rlbxsd'
    """
    # A file may print the account number under each of a million entries. Those lines all differ,
    # so the cache would not help with them.
    if len(text) < SMALLEST_ENTRY and _ACCOUNT_NUMBER.search(text):
        return WRITING
    return _appearance(text)


@lru_cache(maxsize=1024)
def _appearance(raw_text: str) -> int:
    text = plain_spaces(_without_wide_character_nuls(raw_text))
    ink = text.strip()
    if _holds_a_row(ink):
        return WRECKAGE
    if len(ink) >= SMALLEST_ENTRY and _EDGE_OF_A_ROW.search(text) and not _is_box(ink):
        return WRECKAGE
    if len(ink) >= NARROWEST_ROW and _PART_OF_A_DIGIT.search(ink) and not _is_even(ink):
        return ROW if len(ink) < WHOLE_ENTRY else WRECKAGE
    if _is_writing(ink):
        return _appearance_of_writing(text, ink)
    longest_harmless = WHOLE_ENTRY if _has_ascii_letters(ink) else WIDEST_RULER
    if len(raw_text) > LONG_LINE or len(ink) > longest_harmless:
        return WRECKAGE
    return _appearance_of_marks(ink)


def _without_wide_character_nuls(text: str) -> str:
    """Drop the NULs from a line that looks like UTF-16 that was read as bytes.

    In such a line over a third of the characters are NULs, and no two NULs are adjacent.
    """
    if "\0\0" in text:
        return text
    if 3 * text.count("\0") > len(text):
        return text.replace("\0", "")
    return text


def _holds_a_row(ink: str) -> bool:
    """Whether the line's bytes hold a lower row, even if they were read two to a character."""
    # Encoding as UTF-16 splits each character into its two bytes again.
    content = ink.encode("utf-16-le", "surrogatepass").replace(b"\0", b"")
    close_pipes = len(_CLOSE_PIPE.findall(content))
    # A line that only repeats two characters, such as "|_|_|_|", does not count as a row.
    return close_pipes >= PIPES_IN_A_ROW and not _repeats(ink, period=2)


def _is_writing(ink: str) -> bool:
    """Whether the line's letters vary as those of words do. Digits count as letters."""
    letter_counts = Counter(_LETTER.findall(ink))
    different_letters = len(letter_counts)
    different_digits = sum(map(str.isdigit, letter_counts))
    if different_letters == 0:
        return False
    if different_letters == 1 and different_digits == 0:
        # A single letter can be a Chinese word. But a single letter in an ASCII line is a speck,
        # and a repeated letter is a smudge.
        [(letter, occurrences)] = letter_counts.items()
        return occurrences == 1 and letter.isalpha() and not ink.isascii()
    if len(ink) < NARROWEST_ROW:
        return True
    if different_digits > 1 and not _UNDECODABLE.search(ink):
        return True
    if different_letters >= LETTERS_IN_WRITING:
        return True
    # The line is writing if its letters occur fewer than three times each, on average.
    if letter_counts.total() < 3 * different_letters:
        return True
    single_letters = list(letter_counts.values()).count(1)
    return single_letters >= SINGLE_LETTERS_IN_WRITING


def _appearance_of_writing(text: str, ink: str) -> int:
    if ink.isascii() and max(map(len, ink.split())) > LONGEST_WORD:
        return WRECKAGE
    if _EDGE_OF_A_ROW.search(text):
        return OVERWRITTEN_ROW
    if _is_row_sized(ink) and not _PADDING.search(ink):
        return ROW_SIZED_WRITING
    return WRITING


def _is_row_sized(ink: str) -> bool:
    """Whether this writing has the size of a row that letters have smudged."""
    if "|" in ink or "_" in ink:
        return len(ink) in ROW_SIZES
    if len(ink) > WIDTH:
        return ink.isascii() and ink.isalnum()
    return len(ink) == WIDTH


def _appearance_of_marks(ink: str) -> int:
    """Return what a line that is not writing looks like."""
    mark_count = len("".join(ink.split()))
    if _is_two_sides_of_a_box(ink, mark_count):
        return BOX_SIDES
    if mark_count <= MOST_SPECKS:
        is_short_ruler = ink == "--" or (mark_count > 2 and _repeats(ink, period=2))
        return RULER if is_short_ruler else SPECKS
    if len(ink) < NARROWEST_ROW:
        return RULER
    if len(ink) in ROW_SIZES:
        between_corners = ink[2:-2]
        is_solid = any(_repeats(between_corners, period) for period in RULER_PERIODS)
        return ROW_SIZED_RULER if is_solid and not _has_ascii_letters(ink) else ROW
    if _is_even(ink):
        if not _LETTER.search(ink):
            # A wide ruler is as harmless as writing, because it cannot be a smudged row.
            return WRITING if len(ink) >= WIDE_RULER else RULER
        if "  " not in ink:
            return RULER
    if len(ink) < SMALLEST_ENTRY or _repeats(ink, period=TWO_CELLS):
        return ROW
    return WRECKAGE


def _is_two_sides_of_a_box(ink: str, mark_count: int) -> bool:
    """Whether the line starts and ends with the same mark, and is mostly spaces in between."""
    has_matching_ends = mark_count > 1 and ink[0] == ink[-1]
    # Not counting the last mark, the marks fill less than a third of the ink.
    is_mostly_spaces = 3 * (mark_count - 1) < len(ink)
    has_wide_gap = "    " in ink
    return has_matching_ends and is_mostly_spaces and has_wide_gap


def _has_ascii_letters(ink: str) -> bool:
    """Whether the line is ASCII and has letters or digits.

    Only ASCII lines count, because a letter beside an undecodable byte may be the second byte of a
    two-byte character.
    """
    return ink.isascii() and any(map(str.isalnum, ink))


def _is_box(ink: str) -> bool:
    return ink.startswith("|") and ink.endswith("|")


def _repeats(ink: str, period: int) -> bool:
    """Whether every character equals the one that stands `period` characters before it."""
    return ink[period:] == ink[:-period]


def _is_even(ink: str) -> bool:
    """Whether most of the characters repeat at one of the periods that rulers have."""
    for period in RULER_PERIODS:
        repeated_characters = sum(map(eq, ink, ink[period:]))
        compared_characters = len(ink) - period
        if repeated_characters >= EVEN_SHARE * compared_characters:
            return True
    return False
