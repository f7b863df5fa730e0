"""Could a stretch of skipped text have held a cheque?

A stretch is all that stands between two entries, before the first or after the last. It could if
it has room for an entry and does not look like the titles and rulers of a page:

    │###########################
    │###########################  → (skipped) (lost)
    │###########################

But these are harmless:

    │###########################
    │#         Page 2          #  → (skipped)
    │###########################
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scans.decoder.reader.appearance import (
    OVERWRITTEN_ROW,
    SMALLEST_ENTRY,
    SPECKS,
    WHOLE_ENTRY,
    WRECKAGE,
    appearance_of,
    count_controls,
)
from scans.decoder.reader.entries import Entries, SlowEntry
from scans.decoder.reader.fast_path import FirstPass
from scans.decoder.reader.grid import Reading
from scans.decoder.reader.other_lines import LONG_LINE
from scans.decoder.reader.rows import REMARK, Kinds
from scans.decoder.scan import Form
from scans.decoder.strokes import FOREIGN, LENGTH, WIDTH

CONTROLS_IN_A_HEADER = 3
LARGEST_HEADER = 3000  # In characters. A disk's usual block is larger.

# In the letters of `appearance`.
_LIKE_AN_ENTRY = re.compile(
    rb"""
      w                             # Wreckage.
    | d[dno] | [no]d                # Two lower rows, in other marks.
    | [dlb]{3} | [no]{3}            # Three smudged rows.
    | [db] (?: (?<=[eW]{2}.) | (?<=\A[eW].) ) [db] (?![rnlx])  # Two, under a blank top row.
    """,
    re.VERBOSE,
)
_TEXT_AT_A_STROKE = re.compile(r"[|_][^\s|_]|[^\s|_][|_]")
_SIDES_WITHOUT_A_BOX = re.compile(rb"x(?<![rnlbdx]x)x*+(?![rnlbd])")


class Losses(NamedTuple):
    lines: list[int]  # Where each such stretch starts to be skipped.
    characters: int  # In them all.
    kinds: Kinds  # Of the file's lines, where each skipped one is specks or a remark.


class _Examined(NamedTuple):
    lines: NDArray[np.int32]
    looks: Kinds
    sizes: NDArray[np.int32]
    controls: NDArray[np.int32]


def find_losses(
    first_pass: FirstPass, entries: Entries, skipped: NDArray[np.bool_], slow: list[SlowEntry]
) -> Losses:
    lines, looks, sizes, controls = map(
        np.concatenate, zip(*_examine(first_pass, skipped), strict=True)
    )
    if not len(lines):
        return Losses([], 0, first_pass.kinds)
    # Rows of entries count too: a smudged one may have swallowed its neighbours.
    in_doubt = skipped[lines] | (sizes >= SMALLEST_ENTRY)
    stretches = entries.firsts.searchsorted(lines, "right")

    def per_stretch(values: NDArray[np.int32] | NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(stretches, values, len(entries.firsts) + 1).astype(np.intp)

    characters = per_stretch(sizes * in_doubt)
    suspect = characters > LARGEST_HEADER
    suspect |= (per_stretch(controls) > CONTROLS_IN_A_HEADER) & (characters >= WIDTH)
    suspect |= (per_stretch(looks == OVERWRITTEN_ROW) > 0) & (characters >= SMALLEST_ENTRY)
    kinds = first_pass.kinds.copy()
    kinds[skipped] = WRECKAGE  # Unless examined.
    shown = skipped[lines] | (looks == WRECKAGE)
    kinds[lines[shown]] = looks[shown]
    starts = np.fromiter((found.start() for found in _LIKE_AN_ENTRY.finditer(kinds.data)), np.int32)
    suspect[entries.firsts.searchsorted(starts, "right")] = True
    # Text that overwrites entries seldom stops between two, so it leaves a damaged one beside it.
    for index in (entries.index_of(entry) for entry in slow if _is_overwritten(entry.reading)):
        around = characters[index : index + 2]
        if around.sum() >= SMALLEST_ENTRY:
            suspect[index : index + 2] |= around > 0

    named = np.sort(np.concatenate((lines[in_doubt & suspect[stretches]], starts)))
    _, first_named = np.unique(entries.firsts.searchsorted(named, "right"), return_index=True)
    _keep_only_specks(kinds, skipped)
    return Losses(named[first_named].tolist(), int(characters[suspect].sum()), kinds)


def _examine(first_pass: FirstPass, skipped: NDArray[np.bool_]) -> Iterator[_Examined]:
    """Look at every skipped line, and at the rows that are smudged or very long."""
    padded = 2 * first_pass.other_lines.long_lines > len(skipped)
    strays = {line: text for line, text in first_pass.leftovers.items() if skipped[line]}
    for lines, texts in first_pass.other_lines.blocks():
        if strays:
            for line in lines.tolist():
                strays.pop(line, None)
        yield _examine_lines(lines, list(map(str.rstrip, texts)) if padded else texts, skipped)
    yield _examine_lines(np.fromiter(strays, np.int32), list(strays.values()), skipped)


def _examine_lines(
    lines: NDArray[np.int32], texts: list[str], skipped: NDArray[np.bool_]
) -> _Examined:
    sizes = np.fromiter(map(len, texts), np.int32)
    looks = np.fromiter(map(appearance_of, texts), np.uint8)
    for at in np.flatnonzero(~skipped[lines]).tolist():
        looks[at] = WRECKAGE if _hides_more_than_a_row(texts[at]) else REMARK
    return _Examined(lines, looks, sizes, np.fromiter(map(count_controls, texts), np.int32))


def _hides_more_than_a_row(row: str) -> bool:
    """Text beside an entry keeps its distance, and text that has overwritten one does not."""
    return len(row) > LONG_LINE or (len(row) > WHOLE_ENTRY and bool(_TEXT_AT_A_STROKE.search(row)))


def _is_overwritten(reading: Reading) -> bool:
    if reading.form in (Form.GRID, Form.SQUEEZED):
        foreign = sum(cell >= FOREIGN for cell in reading.cells)
        return foreign > 1 or (reading.beside > LENGTH and reading.legible < LENGTH)
    return True


def _keep_only_specks(kinds: Kinds, skipped: NDArray[np.bool_]) -> None:
    """Turn each skipped line into a remark, unless it could be a row of a blank scan."""
    for start, end in [sides.span() for sides in _SIDES_WITHOUT_A_BOX.finditer(kinds.data)]:
        kinds[start:end] = SPECKS
    kinds[skipped & (kinds != SPECKS)] = REMARK
