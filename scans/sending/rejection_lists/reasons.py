"""What the bank said of each row.

A list may hold posted cheques as well as rejected ones, and the person ticks whole groups of rows
that say the same. Too many groups only mean more ticks, but too few could put posted and rejected
cheques in one group. So any column or title that might tell posted cheques from rejected cheques
is added to what a row says.

A *reason* says why a cheque was rejected, and a *result* says whether it was posted. A column of
*names* has words too, but they differ from row to row, as the names of customers do. A column of
*codes* has few values, and none of them is an amount or a date.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from scans.lib.text import folded
from scans.sending.rejection_lists.cells import file_in, has_words, most, with_content
from scans.sending.rejection_lists.reading import LONGEST_CELL, Part, Row

# docs/formats.md names these headings.
_HEADING = re.compile(r"(?i)reason|原因|理由")
# This matches two digits with punctuation between them, or six digits in a row.
_AMOUNT_OR_DATE = re.compile(r"\d[.,:/-]\d|\d{6}")
# A mark is a single character such as "Y" or "√", or a code of zeros such as "00".
_MARK = re.compile(r"\D|0+")
# A column of results usually has few values, such as "posted", "rejected" and "pending".
FEW_RESULTS = 3
# A column with more values than this is never taken for results.
MOST_RESULTS = 20
# With at least this many rows, a column in which no value comes twice holds names.
ROWS_TO_TELL_NAMES = 8
# A column with more values than this holds names, however many rows there are.
MOST_REASONS = 100


def propose_columns(part: Part, rows: list[Row], free: list[int]) -> tuple[int, ...]:
    """Return those of the `free` columns that are likely to hold what the bank said.

    A column is free if it holds neither the account, the file's name nor the line in that file.
    The `rows` are those that are about a cheque.
    """
    row_count = len(rows)
    values = {column: {row.cell(column) for row in rows} for column in free}
    headed = [column for column in free if _HEADING.search(part.heading_of(column))]
    worded = [
        column
        for column in free
        if column in headed or most(with_content(values[column]), has_words)
    ]
    coded = [column for column in free if _may_be_codes(values[column], row_count)]

    # First take the columns that give the reason.
    every_row_has_a_reason = bool(headed) and all(text_in(row, headed) for row in rows)
    if every_row_has_a_reason:
        # If a reason contains the separator, its end spills into columns that have no heading.
        past_the_heading = [column for column in worded if column >= len(part.heading)]
        said = {*headed, *past_the_heading}
    else:
        without_names = [
            column
            for column in worded
            if column in headed or not _are_names(values[column], row_count)
        ]
        said = set(without_names or worded or coded)  # Take the first list that is not empty.

    # Then add each column that could tell a posted cheque from a rejected one.
    for column in coded:
        is_worded = column in worded
        is_result = _are_results(values[column], row_count, is_worded)
        may_be_result = _may_be_results(values[column], row_count, is_worded)
        if is_result or (may_be_result and _would_split_a_group(rows, said, column)):
            said.add(column)
    return tuple(sorted(said))


def _are_results(values: set[str], row_count: int, are_words: bool) -> bool:
    """Whether a column's values are plainly results: marks, or a few words that repeat."""
    if len(values) <= 1:
        return False
    if any(_MARK.fullmatch(value) for value in with_content(values)):
        return True
    has_repeats = len(values) < row_count
    return are_words and has_repeats and len(values) <= FEW_RESULTS


def _may_be_results(values: set[str], row_count: int, are_words: bool) -> bool:
    has_repeats = len(values) < row_count
    # Results usually repeat. In a list of only two rows, any column of words may hold results.
    return has_repeats or (are_words and row_count == 2)


def _may_be_codes(values: set[str], row_count: int) -> bool:
    if len(values) > MOST_RESULTS or _are_names(values, row_count):
        return False
    return bool(with_content(values)) and not any(map(_AMOUNT_OR_DATE.search, values))


def _are_names(values: set[str], row_count: int) -> bool:
    """Whether a column has so many different values that they are names, and not reasons."""
    if len(values) <= MOST_RESULTS:
        are_all_different = len(values) == row_count
        return are_all_different and row_count >= ROWS_TO_TELL_NAMES
    three_quarters = row_count * 3 // 4
    return len(values) > min(three_quarters, MOST_REASONS)


def _would_split_a_group(rows: list[Row], said: Collection[int], column: int) -> bool:
    """Whether any rows that agree in the `said` columns differ in this one."""
    groups_with_column = {(normalised(text_in(row, said)), row.cell(column)) for row in rows}
    groups_without = {reason for reason, _value in groups_with_column}
    return len(groups_with_column) > len(groups_without)


def text_in(row: Row, columns: Iterable[int]) -> str:
    """Return the row's cells in these columns as one text."""
    return " · ".join(with_content(row.cell(column) for column in columns))[:LONGEST_CELL]


def normalised(said: str) -> str:
    """Return the reason in a form that is the same for every way of writing it."""
    return folded(said).rstrip(".。")


class RowReason(NamedTuple):
    """A row, with what the bank said in it."""

    row: Row
    text: str
    is_about_a_cheque: bool

    @property
    def group_key(self) -> tuple[str, bool]:
        """Rows with the same key share a tick. Hidden rows never share one with visible rows."""
        return normalised(self.text), self.row.is_hidden


def with_titles(reasons: list[RowReason]) -> list[str]:
    """Return each row's text.

    Rows with the same text may stand under different titles or on different sheets. The titles and
    sheet names that differ are then put before the text, as in "Paid · Cheque" and
    "Unpaid · Cheque".
    """
    titles_by_row = _titles_above(reasons)
    # For each group of rows, find the titles that all of its rows have.
    shared_titles: dict[tuple[str, bool], set[str]] = {}
    for reason, titles in zip(reasons, titles_by_row, strict=True):
        if reason.is_about_a_cheque:
            shared = shared_titles.setdefault(reason.group_key, set(titles))
            shared.intersection_update(titles)

    texts = []
    for reason, titles in zip(reasons, titles_by_row, strict=True):
        own_titles = []
        if reason.is_about_a_cheque:
            shared = shared_titles[reason.group_key]
            own_titles = [title for title in titles if title not in shared]
        text = " · ".join(filter(None, [*own_titles, reason.text]))
        # A long text is cut at the front, so it loses its titles before the row's own words.
        texts.append(text[-LONGEST_CELL:])
    return texts


def _titles_above(reasons: list[RowReason]) -> list[tuple[str, ...]]:
    """Return for each row its sheet's name, and the last title above the row.

    The title before that one is included too, if no cheque's row stands between the two titles.
    """
    titles_by_row = []
    sheet = ""
    titles: list[str] = []
    follows_a_cheque = False
    for row, _text, is_about_a_cheque in reasons:
        if row.sheet != sheet:
            sheet = row.sheet
            titles = []
        if is_about_a_cheque:
            follows_a_cheque = True
        elif title := _title_in(row):
            title_just_above = [] if follows_a_cheque else titles[-1:]
            titles = [*title_just_above, title]
            follows_a_cheque = False
        titles_by_row.append((sheet, *titles))
    return titles_by_row


def _title_in(row: Row) -> str:
    """Return the row's words without any file's name, or "" if the row is no title."""
    words = with_content(word for cell in row.cells for word in cell.split() if not file_in(word))
    # A title begins in the first column, and has at least one word.
    if not row.cell(0) or not words:
        return ""
    # A row that ends in a number is a total or a page's header, and not a title.
    if not has_words(words[-1]):
        return ""
    return " ".join(words)
