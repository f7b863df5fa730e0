"""Find the column of a register's file that holds the *accounts*, which are account numbers.

Nearly all accounts pass the checksum, but of other numbers only one in eleven passes. So the
accounts' column is the one in which, on a sample of the rows, most numbers pass the checksum.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from scans.decoder.checksum import is_valid
from scans.decoder.text import Unreadable
from scans.lib.digits import is_scientific, to_half_width
from scans.tables.cells import is_short, number_in
from scans.tables.table import Table
from scans.tables.text import ANY_SPACE, StrayQuote

# The column is chosen on about this many rows, spread evenly over the file.
SAMPLE_ROWS = 2000
# More than this share of a column's numbers must pass the checksum.
LEAST_VALID_SHARE = 0.6
SMALLEST_OF_NINE_DIGITS = 10**8
ROUNDED = "A spreadsheet has rounded the numbers (1.23E+08). Export the column as text."
_ACCOUNTS = "account numbers: nine digits that pass the checksum."
_MOST_COLUMNS_NAMED = 3

Sample = list[list[str]]


class Column(NamedTuple):
    table: Table
    cell_index: int  # A negative index counts from the right.
    accounts: list[int]  # These are the numbers in the sample that pass the checksum.
    keeps_zeros: bool  # Hardly any of its numbers has lost its leading zeros.

    @property
    def is_from_the_right(self) -> bool:
        return self.cell_index < 0

    @property
    def ordinal(self) -> int:
        """The column as people count: 1 is the first, and -1 is the last."""
        return self.cell_index if self.is_from_the_right else self.cell_index + 1


def find_column(tables: list[Table], wanted: int | None) -> Column:
    """Return column `wanted`, counted from 1. Without it, return the one with the most accounts.

    The tables are a workbook's sheets, or one text as it is split by different separators.
    """
    samples = [list(_sample(table)) for table in tables]
    filled_cells = list(_filled_cells(samples))
    if not filled_cells:
        raise Unreadable("The file is empty.", code="file_empty")
    columns_by_table = [
        list(_account_columns(table, sample)) for table, sample in zip(tables, samples, strict=True)
    ]
    _check_only_one_sheet_holds_accounts(tables, columns_by_table)
    columns = max(columns_by_table, key=_most_accounts_in)
    if wanted:
        columns = [column for column in columns if column.cell_index == wanted - 1]
    fullest = max(columns, key=lambda column: len(column.accounts), default=None)

    is_unconvincing = fullest is None or _may_pass_by_chance(fullest, len(filled_cells))
    if is_unconvincing and any(map(_is_rounded_account, filled_cells)):
        raise Unreadable(ROUNDED, code="rounded")
    if fullest is None:
        if wanted:
            message = f"Column {wanted} does not hold {_ACCOUNTS}"
            raise Unreadable(message, code="wrong_account_column", column=wanted)
        raise Unreadable(f"No column holds {_ACCOUNTS}", code="no_account_column")
    _check_for_rivals(fullest, columns)
    return fullest


def _sample(table: Table) -> Iterator[list[str]]:
    # The step is made odd. If every second line is blank, an even step might hit only those lines.
    step = (table.size // SAMPLE_ROWS) | 1
    # An unclosed quote only ends the sample. If this table is chosen, reading it in full fails.
    with suppress(StrayQuote):
        for _line, row in islice(table.rows(), 0, None, step):
            yield row


def _filled_cells(samples: list[Sample]) -> Iterator[str]:
    for sample in samples:
        for row in sample:
            yield from (cell for cell in row if cell.strip())


def _most_accounts_in(columns: list[Column]) -> int:
    return max((len(column.accounts) for column in columns), default=0)


def _check_only_one_sheet_holds_accounts(
    tables: list[Table], columns_by_table: list[list[Column]]
) -> None:
    # A text file's tables have no sheet name. A single valid number may pass by chance.
    sheets = [
        table.sheet
        for table, columns in zip(tables, columns_by_table, strict=True)
        if table.sheet and _most_accounts_in(columns) > 1
    ]
    if len(sheets) > 1:
        message = f"The sheets {sheets[0]!r} and {sheets[1]!r} both hold accounts. Keep only one."
        raise Unreadable(message, code="several_sheets", first=sheets[0], second=sheets[1])


def _may_pass_by_chance(column: Column, cell_count: int) -> bool:
    """Whether the column's accounts could be just a title and a footer that pass the checksum."""
    return len(column.accounts) <= 2 and cell_count > 2


def _is_rounded_account(cell: str) -> bool:
    """Whether the cell is like 1.23E+08: it has lost digits, and is no longer than an account."""
    if not is_scientific(cell):
        return False
    has_all_its_digits = bool(number_in(cell))
    if has_all_its_digits:
        return False
    return float(to_half_width(cell).replace(",", ".")) < 1e9


def _account_columns(table: Table, sample: Sample) -> Iterator[Column]:
    """Yield each column in which most of the numbers pass the checksum."""
    for index, found in _numbers_by_column(table, sample).items():
        accounts = [number for number, _cell in found if is_valid(f"{number:09}")]
        are_most_valid = len(accounts) > LEAST_VALID_SHARE * len(found)
        # One value all the way down is a branch code or a date that passes by chance.
        is_one_value_repeated = len(accounts) > 2 and len(set(accounts)) == 1
        if are_most_valid and not is_one_value_repeated:
            yield Column(table, index, accounts, _keeps_zeros(found))


def _numbers_by_column(table: Table, sample: Sample) -> dict[int, list[tuple[int, str]]]:
    """Each number in the sample with the text of its cell, by the index of its column."""
    found: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for row in sample:
        for index, cell in enumerate(row):
            number = number_in(cell)
            if number is None:
                continue
            found[index].append((number, cell))
            if table.separator == ANY_SPACE:
                # A name with spaces shifts the columns after it, so count from the right too.
                found[index - len(row)].append((number, cell))
    return found


def _keeps_zeros(found: list[tuple[int, str]]) -> bool:
    """Whether some of the small numbers have their leading zeros, and at most two lack them."""
    small_cells = [cell for number, cell in found if number < SMALLEST_OF_NINE_DIGITS]
    without_zeros = [cell for cell in small_cells if is_short(cell)]
    return len(without_zeros) < len(small_cells) and len(without_zeros) <= 2


def _is_rival(column: Column, fullest: Column) -> bool:
    """Whether this column, rather than the fullest column, could be the accounts' column."""
    has_other_accounts = not set(column.accounts) <= set(fullest.accounts)
    has_a_tenth_as_many = 10 * len(column.accounts) >= len(fullest.accounts)
    is_from_same_side = column.is_from_the_right == fullest.is_from_the_right
    is_lone_valid_number = len(column.accounts) == 1 and len(fullest.accounts) > 1
    return (
        has_other_accounts
        and has_a_tenth_as_many
        and is_from_same_side
        and not is_lone_valid_number
    )


def _check_for_rivals(fullest: Column, columns: list[Column]) -> None:
    rivals = [column for column in columns if _is_rival(column, fullest)]
    if rivals:
        ordinals = sorted(abs(column.ordinal) for column in (fullest, *rivals))
        named_ordinals = ordinals[:_MOST_COLUMNS_NAMED]
        names = " and ".join(map(str, named_ordinals))
        raise Unreadable(
            f"It is unclear which column to use: columns {names} all hold account numbers. "
            "Export the right one alone, or give its number in Settings or to `bankocr register`.",
            code="several_account_columns",
            columns=named_ordinals,
        )
