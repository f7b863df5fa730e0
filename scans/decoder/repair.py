"""The two repair rules. A candidate is a valid number that differs from the scan in one digit.

>>> from scans.decoder.strokes import cells_of
>>> candidates(cells_of("490067715"), Rule.STROKE)
['490067115', '490067719', '490867715']
"""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from scans.decoder.checksum import MODULUS, WEIGHTS, is_valid, remainders
from scans.decoder.report import Status, join, padded_lines, statuses_of
from scans.decoder.strokes import FOREIGN, GLYPHS, Cells, as_array, characters_of, reading_of


class Rule(StrEnum):
    STROKE = "stroke"  # The digit has exactly one stroke missing or extra.
    MISSING = "missing"  # The digit has lost any number of strokes and gained none.


def _allowed(rule: Rule) -> NDArray[np.bool_]:
    """By cell and digit. The checksum may ask for a digit 10, which nothing allows."""
    seen, true = np.arange(FOREIGN)[:, None], np.frombuffer(GLYPHS, np.uint8)
    table = np.zeros((256, MODULUS), bool)
    if rule == Rule.STROKE:
        table[:FOREIGN, :10] = np.bitwise_count(seen ^ true) == 1
    else:
        table[:FOREIGN, :10] = (seen & ~true == 0) & (seen != true)
    return table


_ALLOWED = {rule: _allowed(rule) for rule in Rule}
_INVERSE_WEIGHTS = np.array([pow(weight, -1, MODULUS) for weight in WEIGHTS], np.int16)


def _repairs(cells: Cells, *rules: Rule) -> tuple[NDArray[np.bool_], NDArray[np.uint8]]:
    """For each place: whether a rule repairs the entry there, and with which character.

    The checksum leaves one possible digit for each place, so nothing is searched.
    """
    characters = characters_of(cells)
    unread = characters == ord("?")
    digits = np.where(unread, 0, characters - ord("0")).astype(np.uint8)
    needed = (digits - remainders(digits)[:, None] * _INVERSE_WEIGHTS) % MODULUS
    others_are_read = unread.sum(axis=1, keepdims=True) == unread
    allowed = np.logical_or.reduce([_ALLOWED[rule] for rule in rules])
    return allowed[cells, needed] & others_are_read, (needed + ord("0")).astype(np.uint8)


def _numbers(reading: str, works: list[bool], needed: bytes) -> list[str]:
    return sorted(
        reading[:place] + chr(needed[place]) + reading[place + 1 :]
        for place, repairs in enumerate(works)
        if repairs
    )


def candidates(cells: bytes, *rules: Rule) -> list[str]:
    """In ascending order. A valid reading has none."""
    return candidates_of_each(as_array(cells), *rules)[0]


def candidates_of_each(cells: Cells, *rules: Rule) -> list[list[str]]:
    works, needed = _repairs(cells, *rules)
    readings = (reading_of(entry.tobytes()) for entry in cells)
    return list(map(_numbers, readings, works.tolist(), map(bytes, needed)))


def verdicts(cells: bytes) -> dict[str, str]:
    """By rule: the number, "ambiguous" or "failure"."""
    reading = reading_of(cells)
    found = {rule: [reading] if is_valid(reading) else candidates(cells, rule) for rule in Rule}
    return {
        rule.value: "ambiguous" if len(numbers) > 1 else numbers[0] if numbers else "failure"
        for rule, numbers in found.items()
    }


def render(cells: Cells, rule: Rule) -> bytes:
    """The rule's own line for each entry."""
    characters = characters_of(cells).copy()
    statuses = statuses_of(characters)
    flagged = np.flatnonzero(statuses)
    works, needed = _repairs(cells[flagged], rule)
    found = works.sum(axis=1)

    one, several = found == 1, found > 1
    characters[flagged[one]] = np.where(works[one], needed[one], characters[flagged[one]])
    statuses[flagged[one]] = Status.OK
    lines = padded_lines(characters, statuses)
    if rule == Rule.MISSING:
        lines[flagged[found == 0]] = b"failure\n"
        lines[flagged[several]] = b"ambiguous\n"
        return join(lines)

    # These lines are too long for the array, so they are filled in afterwards.
    lines[flagged[several]] = b"%s\n"
    readings = characters[flagged[several]].view("S9").ravel().astype(str).tolist()
    repairs = zip(readings, works[several].tolist(), map(bytes, needed[several]), strict=True)
    return join(lines) % tuple(f"{r[0]} AMB {_numbers(*r)}".encode() for r in repairs)
