"""Scanner text for tests."""

import re

from scans.decoder.reader import read_scan
from scans.decoder.report import render
from scans.decoder.strokes import STROKES, cells_of, draw

BITS = {stroke.name.replace(" ", "_"): stroke.bit for stroke in STROKES}


def damaged(number, **places):
    """Flip the named strokes at these places, from 1: damaged("123456789", top=2)."""
    cells = bytearray(cells_of(number))
    for stroke, place in places.items():
        cells[place - 1] ^= BITS[stroke]
    return bytes(cells)


def wiped(number, *places):
    """Take all strokes from these places, from 1."""
    return bytes(0 if place in places else cell for place, cell in enumerate(cells_of(number), 1))


def rows(entry):
    """Return the rows of text for an entry, which is given as a number, as cells or as rows."""
    if isinstance(entry, list):
        return entry
    if isinstance(entry, str):
        return draw(cells_of(entry))
    return draw(entry)


def text(*entries, gap=(" " * 27,)):
    """Return a scanner's text for these entries, with the lines of `gap` after each."""
    lines = []
    for entry in entries:
        lines += rows(entry)
        lines += gap
    return "".join(f"{line}\n" for line in lines)


def scanned(*entries):
    return text(*entries).encode()


def stripped(content):
    return re.sub(" +$", "", content, flags=re.MULTILINE)


def squeezed(entry):
    """Return the entry's rows without the columns that are blank."""
    columns = [column for column in zip(*rows(entry), strict=True) if set(column) != {" "}]
    return ["".join(row) for row in zip(*columns, strict=True)]


def overwritten(entry, row, column, mark):
    lines = list(rows(entry))
    lines[row] = lines[row][:column] + mark + lines[row][column + 1 :]
    return lines


def read(content):
    return read_scan([content.encode() if isinstance(content, str) else content])


def report(content):
    return render(read(content).cells).decode().splitlines()


def notices(content):
    return {notice.kind: notice.message for notice in read(content).notices}


def warnings(content):
    return [notice.kind for notice in read(content).notices if notice.may_hide_a_cheque]


CLEAN = "123456789"
AMBIGUOUS = "490067715"  # It may be 490067115, 490067719 or 490867715.
SMUDGED = damaged("345882865", lower_right=1)  # It reads as ?45882865, and has one candidate.
TORN = rows("457508000")[:2]
