"""What the reader has to say about a file: one notice for each kind of oddity."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

LINES_NAMED = 5

WORDING = {
    "skipped": "skipped text that is not part of an entry.",
    "squeezed": "blank columns are squeezed out of the entry; only one reading fits.",
    "blank": "a blank scan, kept in its place as unreadable.",
    "torn": "a torn entry (a row is missing, wiped or cut short), kept in its place as unreadable.",
    "overlong": "an entry wider than nine digits, kept in its place as unreadable.",
    "off_grid": "an entry that fits no grid of nine digits, kept in its place as unreadable.",
    "gap": "an unusually long gap; a blank scan may have been lost there.",
    "lost": "skipped {characters:,} characters that may have held cheques (one takes about 112).",
    "fragments": "pieces of entries that may be more cheques, or fewer, than are listed.",
    "cut": "the file starts or ends inside an entry; cheques may have been cut off.",
    "overlap": "the first {found:,} cheques repeat batch {batch}. If this file grew, void that.",
    "count": "the count line says {stated:,}, but the file holds {found:,}.",
    "no_account": "skipped, for want of an account number.",
    "invalid_account": "skipped, as the number fails the checksum.",
}


@dataclass(frozen=True)
class Notice:
    kind: str
    message: str  # For the command line and for evidence.
    # The other arguments of `notice`, from which the words can be made again.
    values: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def may_hide_a_cheque(self) -> bool:
        return self.kind in ("gap", "count", "lost", "fragments", "cut")

    @property
    def is_warning(self) -> bool:
        return self.may_hide_a_cheque or self.kind == "overlap"


def name_lines(lines: Sequence[int], total: int = 0) -> str:
    """Sum up lines, counted from 1. Give `total` where they are only the first few.

    >>> name_lines(range(4, 40, 5))
    'Lines 4, 9, 14, 19, 24 and 3 more'
    """
    total = max(total, len(lines))
    named = ("Line " if total == 1 else "Lines ") + ", ".join(map(str, lines[:LINES_NAMED]))
    return f"{named} and {total - LINES_NAMED:,} more" if total > LINES_NAMED else named


def notice(kind: str, lines: Sequence[int], total: int = 0, **details: int) -> Notice:
    message = f"{name_lines(lines, total)}: {WORDING[kind].format(**details)}"
    where = {"lines": [int(line) for line in lines[:LINES_NAMED]], "total": max(total, len(lines))}
    return Notice(kind, message, where | details)
