"""Group the leftover rows into entries, so that damage to one entry moves no other.

Rows that stand close together are split in the cheapest way. A whole, legible entry is
cheapest, and two halves cost more than one torn entry.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scans.decoder.reader.grid import ThreeRows, read_entry
from scans.decoder.reader.rows import (
    BODY,
    EMPTY,
    FAINT,
    TOP,
    WIDE_BLANK,
    Kinds,
    regular_middles,
)
from scans.decoder.strokes import LENGTH

WHOLE = 1.0  # Plus the share of illegible digits.
TORN = 2.5
SKIPPED = 2.0
BODY_AS_TOP = 1.7


class Group(NamedTuple):
    first: int
    last: int
    rows: ThreeRows | None = None  # None for a torn entry.
    is_entry: bool = True


class _Choice(NamedTuple):
    size: int
    cost: float
    group: Group


def group_rows(kinds: Kinds, texts: dict[int, str]) -> list[Group]:
    return _Grouper(kinds, texts).groups()


class _Grouper:
    def __init__(self, kinds: Kinds, texts: dict[int, str]) -> None:
        self.all_kinds = kinds
        self.kinds = kinds.data
        self.texts = texts

    def groups(self) -> list[Group]:
        lines = np.fromiter(self.texts, np.intp, len(self.texts))
        middles = regular_middles(self.all_kinds, lines[self.all_kinds[lines] == BODY])
        groups = [self._whole(middle) for middle in middles.tolist()]
        rest = lines[~np.isin(lines, np.concatenate((middles - 1, middles, middles + 1)))]
        stretch: list[int] = []
        for line in rest.tolist():
            if stretch and line - stretch[-1] > 2:
                groups += self._cheapest(stretch)
                stretch = []
            stretch.append(line)
        groups += self._cheapest(stretch)
        return sorted(groups, key=lambda group: group.first)

    def _cheapest(self, stretch: list[int]) -> Iterator[Group]:
        costs = [0.0] * (len(stretch) + 1)
        chosen: dict[int, _Choice] = {}
        for at in reversed(range(len(stretch))):
            choices = self._choices(stretch[at : at + 3])
            costs[at], _, chosen[at] = min(
                (choice.cost + costs[at + choice.size], rank, choice)
                for rank, choice in enumerate(choices)
            )
        at = 0
        while at < len(stretch):
            yield chosen[at].group
            at += chosen[at].size

    def _choices(self, lines: list[int]) -> Iterator[_Choice]:
        """The ways in which an entry can start at the first of these rows."""
        first, kind = lines[0], self.kinds[lines[0]]
        if len(lines) == 3 and self._has_pipes(lines[1]) and self._has_pipes(lines[2]):
            rows = (self.texts[first], self.texts[lines[1]], self.texts[lines[2]])
            if lines[2] == first + 2:
                cost = _cost(rows) + (BODY_AS_TOP if kind == BODY else 0)
                yield _Choice(3, cost, Group(first, lines[2], rows))
            elif kind == TOP and _belong_together(rows):
                # A stray line runs through the entry.
                yield _Choice(3, TORN, Group(first, lines[2]))
        if len(lines) > 1:
            second = lines[1]
            if second == first + 1 and self._has_pipes(first) and self._has_pipes(second):
                rows = ("", self.texts[first], self.texts[second])
                start = first - 1 if self._is_blank(first - 1) else first
                if kind == BODY or read_entry(rows).legible:
                    yield _Choice(2, _cost(rows), Group(start, second, rows))
            if (kind != BODY and self._has_pipes(second)) or kind == self.kinds[second] == TOP:
                yield _Choice(2, TORN, Group(first, second))
        if lines[1:] == [first + 1, first + 2] and kind == TOP:
            # Three rows, of which a lower one has lost its pipes.
            yield _Choice(3, TORN + 0.1, Group(first, first + 2))
        if self._is_stray(first):
            yield _Choice(1, SKIPPED, Group(first, first, is_entry=False))
        else:
            yield _Choice(1, TORN, Group(first, first))

    def _whole(self, middle: int) -> Group:
        rows = (self.texts.get(middle - 1, ""), self.texts[middle], self.texts[middle + 1])
        return Group(middle - 1, middle + 1, rows)

    def _is_stray(self, line: int) -> bool:
        """Whether a row on its own is a ruler or dirt, rather than the remains of an entry."""
        marks = [(at, mark) for at, mark in enumerate(self.texts[line]) if mark != " "]
        cut_in_top_row = line == len(self.kinds) - 1 and self.kinds[line] == TOP and marks[0][0] > 0
        if len(marks) <= 2 and not cut_in_top_row:
            return True
        on_grid = max(
            sum(mark == "|_|"[(at + phase) % 3] for at, mark in marks) for phase in range(3)
        )
        return on_grid < 0.75 * len(marks)

    def _has_pipes(self, line: int) -> bool:
        return line < len(self.kinds) and self.kinds[line] in (BODY, FAINT)

    def _is_blank(self, line: int) -> bool:
        return line >= 0 and self.kinds[line] in (EMPTY, WIDE_BLANK)


def _cost(rows: ThreeRows) -> float:
    return WHOLE + 1 - read_entry(rows).legible / LENGTH


def _belong_together(rows: ThreeRows) -> bool:
    without_top = ("", rows[1], rows[2])
    return read_entry(rows).legible >= LENGTH - 2 > read_entry(without_top).legible
