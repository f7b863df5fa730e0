"""The two repair rules. A candidate is a valid number that differs from the scan in one digit.

Nothing is searched. If eight digits stay as they are, the checksum leaves one possible value for
the remaining digit. That value is worked out for every *place*, which is a digit's index in the
number. A table then says whether the rule allows the scanned cell to have been that digit. A *cell*
is a byte with a bit for each stroke that was seen, and a *glyph* is the cell of a perfect digit.

>>> from scans.decoder.strokes import cells_of
>>> candidates(cells_of("490067715"), Rule.STROKE)
['490067115', '490067719', '490867715']
"""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, WEIGHTS, is_valid, remainders
from scans.decoder.report import Status, join, padded_lines, statuses_of
from scans.decoder.strokes import (
    CELL_VALUES,
    FOREIGN,
    GLYPHS,
    Cells,
    as_array,
    characters_of,
    reading_of,
)


class Rule(StrEnum):
    STROKE = "stroke"  # The digit has exactly one stroke missing or extra.
    MISSING = "missing"  # The digit has lost any number of strokes and gained none.


def _allowed_repairs(rule: Rule) -> NDArray[np.bool_]:
    """Build a table in which `[cell, digit]` says whether the rule may read the cell as the digit.

    No cell with a foreign mark is repaired. The checksum may ask for a digit 10, so the table has
    a column for it, in which nothing is allowed.
    """
    seen = np.arange(FOREIGN)[:, None]  # The cells below `FOREIGN` have only strokes.
    glyphs = np.frombuffer(GLYPHS, np.uint8)
    table = np.zeros((CELL_VALUES, MODULUS), bool)
    if rule == Rule.STROKE:
        differing_strokes = np.bitwise_count(seen ^ glyphs)
        table[:FOREIGN, : len(GLYPHS)] = differing_strokes == 1
    else:
        has_no_extra_stroke = (seen & ~glyphs) == 0
        table[:FOREIGN, : len(GLYPHS)] = has_no_extra_stroke & (seen != glyphs)
    return table


_ALLOWED_REPAIRS = {rule: _allowed_repairs(rule) for rule in Rule}
# Modulo 11, multiplying by a place's inverse weight is the same as dividing by its weight.
_INVERSE_WEIGHTS = np.array([pow(weight, -1, MODULUS) for weight in WEIGHTS], np.int16)


def _find_repairs(cells: Cells, *rules: Rule) -> tuple[NDArray[np.bool_], NDArray[np.uint8]]:
    """Return two arrays with the shape of `cells`.

    The first says whether any of the rules repairs the entry at that place. The second holds the
    ASCII digit that the repair would put there.
    """
    characters = characters_of(cells)
    is_unread = characters == ord("?")
    digits = np.where(is_unread, 0, characters - ord("0")).astype(np.uint8)
    # The checksum's remainder becomes 0 if one digit is lowered by remainder / weight.
    needed_digits = (digits - remainders(digits)[:, None] * _INVERSE_WEIGHTS) % MODULUS

    # A repair needs the other eight places to be read. So the entry's count of unread places must
    # be 1 if this place is unread (True), and 0 if this place is read (False).
    unread_counts = is_unread.sum(axis=1, keepdims=True)
    others_are_read = unread_counts == is_unread

    allowed = np.logical_or.reduce([_ALLOWED_REPAIRS[rule] for rule in rules])
    is_repairable = allowed[cells, needed_digits] & others_are_read
    replacements = (needed_digits + ord("0")).astype(np.uint8)
    return is_repairable, replacements


def _repaired_numbers(reading: str, is_repairable: list[bool], replacements: bytes) -> list[str]:
    """Return one entry's candidates, from its row in each array of `_find_repairs`."""
    return sorted(
        reading[:place] + chr(replacements[place]) + reading[place + 1 :]
        for place, can_repair in enumerate(is_repairable)
        if can_repair
    )


def candidates(cells: bytes, *rules: Rule) -> list[str]:
    """Return one entry's candidates, in ascending order. A valid reading has none."""
    return candidates_of_each(as_array(cells), *rules)[0]


def candidates_of_each(cells: Cells, *rules: Rule) -> list[list[str]]:
    is_repairable, replacements = _find_repairs(cells, *rules)
    readings = (reading_of(entry.tobytes()) for entry in cells)
    return list(map(_repaired_numbers, readings, is_repairable.tolist(), map(bytes, replacements)))


def verdicts(cells: bytes) -> dict[str, str]:
    """Return what each rule makes of one entry: the number, "ambiguous" or "failure"."""
    return {rule.value: _verdict(cells, rule) for rule in Rule}


def _verdict(cells: bytes, rule: Rule) -> str:
    reading = reading_of(cells)
    if is_valid(reading):
        return reading
    numbers = candidates(cells, rule)
    if not numbers:
        return "failure"
    if len(numbers) > 1:
        return "ambiguous"
    return numbers[0]


def render(cells: Cells, rule: Rule) -> bytes:
    """Return the report that this rule gives, with a line for each entry.

    An entry with one candidate shows that number. For the others, the rule "missing" writes
    "ambiguous" or "failure". The rule "stroke" lists the candidates after "AMB", or leaves the
    line as it was if there are none.
    """
    characters = characters_of(cells).copy()
    statuses = statuses_of(characters)
    flagged = np.flatnonzero(statuses)  # `Status.OK` is 0, so these entries are ERR or ILL.

    # These arrays have one row or item for each flagged entry.
    is_repairable, replacements = _find_repairs(cells[flagged], rule)
    candidate_counts = is_repairable.sum(axis=1)
    has_one = candidate_counts == 1
    has_several = candidate_counts > 1

    repaired = flagged[has_one]
    characters[repaired] = np.where(
        is_repairable[has_one], replacements[has_one], characters[repaired]
    )
    statuses[repaired] = Status.OK
    lines = padded_lines(characters, statuses)

    ambiguous = flagged[has_several]
    if rule == Rule.MISSING:
        lines[flagged[candidate_counts == 0]] = b"failure\n"
        lines[ambiguous] = b"ambiguous\n"
        return join(lines)

    # An AMB line is too long for the array, so "%s" stands in for it until the lines are joined.
    lines[ambiguous] = b"%s\n"
    # The view "S9" joins each row's nine characters into one string.
    readings = characters[ambiguous].view("S9").ravel().astype(str).tolist()
    numbers_of_each = map(
        _repaired_numbers,
        readings,
        is_repairable[has_several].tolist(),
        map(bytes, replacements[has_several]),
    )
    ambiguous_lines = tuple(
        f"{reading} AMB {numbers}".encode()
        for reading, numbers in zip(readings, numbers_of_each, strict=True)
    )
    return join(lines) % ambiguous_lines
