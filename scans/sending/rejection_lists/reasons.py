"""What the bank said of each row.

To part the rows too finely only makes more ticks, but too coarsely could mix posted and rejected.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from scans.lib.text import folded
from scans.sending.rejection_lists.cells import file_in, has_words, most, with_content
from scans.sending.rejection_lists.reading import LONGEST_CELL, Part, Row

# The manual names these headings.
_HEADING = re.compile(r"(?i)reason|原因|理由")
_AMOUNT_OR_DATE = re.compile(r"\d[.,:/-]\d|\d{6}")
# Such as "Y", "√" or the code "00".
_MARK = re.compile(r"\D|0+")
# Such as "posted", "rejected" and "pending".
FEW_RESULTS = 3
MOST_RESULTS = 20
# From so many rows on, a column in which no value comes twice holds names.
ROWS_TO_TELL_NAMES = 8


def columns_in(part: Part, rows: list[Row], free: list[int]) -> tuple[int, ...]:
    """Propose some of the `free` columns. The `rows` are those that are about a cheque."""
    values = {at: {row.cell(at) for row in rows} for at in free}
    headed = [at for at in free if _HEADING.search(part.heading_of(at))]
    worded = [at for at in free if at in headed or most(with_content(values[at]), has_words)]
    codes = [at for at in free if _may_be_codes(values[at], len(rows))]

    if headed and all(text_in(row, headed) for row in rows):
        past_the_heading = [at for at in worded if at >= len(part.heading)]
        said = {*headed, *past_the_heading}
    else:
        repeating = [at for at in worded if at in headed or not _are_names(values[at], len(rows))]
        said = set(repeating or worded or codes)

    for at in codes:
        has_repeats = len(values[at]) < len(rows)
        has_marks = any(map(_MARK.fullmatch, with_content(values[at])))
        has_few_words = at in worded and has_repeats and len(values[at]) <= FEW_RESULTS
        is_a_result = len(values[at]) > 1 and (has_marks or has_few_words)
        # In two rows, results cannot be told from names.
        may_be_a_result = has_repeats or (at in worded and len(rows) == 2)
        if is_a_result or (may_be_a_result and _would_part_a_group(rows, said, at)):
            said.add(at)
    return tuple(sorted(said))


def _may_be_codes(values: set[str], row_count: int) -> bool:
    if len(values) > MOST_RESULTS or _are_names(values, row_count):
        return False
    return bool(with_content(values)) and not any(map(_AMOUNT_OR_DATE.search, values))


def _are_names(values: set[str], row_count: int) -> bool:
    if len(values) <= MOST_RESULTS:
        return len(values) == row_count >= ROWS_TO_TELL_NAMES
    return len(values) > min(row_count * 3 // 4, 100)


def _would_part_a_group(rows: list[Row], said: Collection[int], column: int) -> bool:
    groups = {(plain(text_in(row, said)), row.cell(column)) for row in rows}
    return len(groups) > len({reason for reason, _value in groups})


def text_in(row: Row, columns: Iterable[int]) -> str:
    return " · ".join(with_content(row.cell(column) for column in columns))[:LONGEST_CELL]


def plain(said: str) -> str:
    """What is the same in every way of writing a reason."""
    return folded(said).rstrip(".。")


class Said(NamedTuple):
    row: Row
    text: str
    is_about_a_cheque: bool

    @property
    def group(self) -> tuple[str, bool]:
        return plain(self.text), self.row.is_hidden


def with_titles(rows: list[Said]) -> list[str]:
    """Return each row's text. Where it stands under several titles or sheets, those begin it."""
    titles = _titles_above(rows)
    sections = defaultdict(set)
    for each, above in zip(rows, titles, strict=True):
        if each.is_about_a_cheque:
            sections[each.group].add(above)
    shared = {group: set.intersection(*map(set, found)) for group, found in sections.items()}

    texts = []
    for each, above in zip(rows, titles, strict=True):
        own = []
        if each.is_about_a_cheque:
            own = [title for title in above if title not in shared[each.group]]
        texts.append(" · ".join(filter(None, [*own, each.text]))[-LONGEST_CELL:])
    return texts


def _titles_above(rows: list[Said]) -> list[tuple[str, ...]]:
    """For each row: its sheet's name, and the last two titles that stand together above it."""
    found = []
    sheet, titles, follows_a_cheque = "", list[str](), False
    for row, _text, is_about_a_cheque in rows:
        if row.sheet != sheet:
            sheet, titles = row.sheet, []
        if is_about_a_cheque:
            follows_a_cheque = True
        elif title := _title_in(row):
            earlier = [] if follows_a_cheque else titles[-1:]
            titles, follows_a_cheque = [*earlier, title], False
        found.append((sheet, *titles))
    return found


def _title_in(row: Row) -> str:
    """Its words, without a file's name. A total or a page's header ends in a number."""
    words = [word for cell in row.cells for word in cell.split() if not file_in(word)]
    words = with_content(words)
    is_a_title = bool(row.cell(0) and words) and has_words(words[-1])
    return " ".join(words) if is_a_title else ""
