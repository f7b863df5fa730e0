"""Drawing scans as seven-segment digits in SVG.

A cell is one digit of a scan, as a byte with a bit for each stroke. Its place is its position in
the number, from 0. A cell's eighth bit, `FOREIGN`, says that it holds something that is no stroke.

Text has to be escaped here, because the finished markup is marked as safe.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from scans.decoder.strokes import ALL_STROKES, FOREIGN, LENGTH, STROKES, cells_of, reading_of

CELL_WIDTH = 30
CELL_HEIGHT = 44
STROKE_LENGTH = 9
CROSS_SIZE = 7

# Each of these SVG path commands draws one stroke.
_ACROSS = f"h{STROKE_LENGTH}"
_DOWN = f"v{STROKE_LENGTH}"
# These commands draw a cross, starting at the cross's top left corner.
_CROSS = f"l{CROSS_SIZE} {CROSS_SIZE}m0-{CROSS_SIZE}l-{CROSS_SIZE} {CROSS_SIZE}"


class Segment(NamedTuple):
    """Where a stroke starts within its cell, and the path command that draws it from there."""

    x: float
    y: float
    command: str


# The segments are in the order of `STROKES`.
SEGMENTS = (
    Segment(10.5, 6, _ACROSS),  # top
    Segment(7, 9.5, _DOWN),  # upper left
    Segment(10.5, 22, _ACROSS),  # middle
    Segment(23, 9.5, _DOWN),  # upper right
    Segment(7, 25.5, _DOWN),  # lower left
    Segment(10.5, 38, _ACROSS),  # bottom
    Segment(23, 25.5, _DOWN),  # lower right
)


def _segments_of(cell: int) -> list[Segment]:
    return [segment for stroke, segment in zip(STROKES, SEGMENTS, strict=True) if cell & stroke.bit]


@cache
def _lines(place: int, cell: int) -> str:
    """Return the path commands that draw the cell's strokes."""
    left = CELL_WIDTH * place
    return "".join(f"M{left + x:g} {y:g}{command}" for x, y, command in _segments_of(cell))


def _crosses(place: int, cell: int) -> str:
    """Return the path commands that draw a cross on the middle of each of the cell's strokes."""
    crosses = []
    for segment in _segments_of(cell):
        middle_x = CELL_WIDTH * place + segment.x
        middle_y = segment.y
        if segment.command == _ACROSS:
            middle_x += STROKE_LENGTH / 2
        else:
            middle_y += STROKE_LENGTH / 2
        crosses.append(f"M{middle_x - CROSS_SIZE / 2:g} {middle_y - CROSS_SIZE / 2:g}{_CROSS}")
    return "".join(crosses)


def _path(css_class: str, commands: str) -> str:
    return f'<path class="{css_class}" d="{commands}"/>' if commands else ""


def _strokes(css_class: str, cells: Collection[int]) -> str:
    commands = "".join(_lines(place, cell) for place, cell in enumerate(cells))
    return _path(css_class, commands)


def _crossed_out(cells: Collection[int]) -> str:
    commands = "".join(_crosses(place, cell) for place, cell in enumerate(cells))
    return _path("removed", commands)


def _foreign_marks(cells: bytes) -> str:
    """Return a dot for each cell with a foreign character, unless the scan has no stroke at all."""
    if not any(cell & ALL_STROKES for cell in cells):
        return ""
    return "".join(
        f'<circle class="foreign" cx="{CELL_WIDTH * place + CELL_WIDTH // 2}" cy="14" r="2"/>'
        for place, cell in enumerate(cells)
        if cell & FOREIGN
    )


def _frames(places: Collection[int]) -> str:
    """Return a frame for each of these places, drawn just inside the edges of its cell."""
    return "".join(
        f'<rect class="to-check" x="{CELL_WIDTH * place + 1}" y=".5" '
        f'width="{CELL_WIDTH - 2}" height="{CELL_HEIGHT - 1}" rx="4"/>'
        for place in places
    )


def _svg(label: str, *parts: str) -> SafeString:
    box = f"0 0 {LENGTH * CELL_WIDTH} {CELL_HEIGHT}"
    head = f'<svg class="scan" viewBox="{box}" role="img" aria-label="{escape(label)}">'
    return mark_safe(f"{head}{''.join(parts)}</svg>")


def scan_picture(cells: bytes, places: Collection[int], *, unlit: bool = False) -> SafeString:
    """Draw a scan, with a frame round each of these places.

    With `unlit`, the strokes that the scan lacks are drawn too, but faintly.
    """
    label = _("Scan that reads {digits}")
    spelt_out = " ".join(reading_of(cells)).replace("?", _("unread"))
    faint_strokes = ""
    if unlit:
        faint_strokes = _strokes("unlit", [~cell & ALL_STROKES for cell in cells])
    return _svg(
        label.format(digits=spelt_out),
        _frames(places),
        faint_strokes,
        _strokes("lit", cells),
        _foreign_marks(cells),
    )


def candidate_picture(cells: bytes, number: str) -> SafeString:
    """Redraw a scan as this account number, with a frame round each digit that differs.

    A stroke that only the number has is dotted. A stroke that only the scan has is crossed out.
    """
    pairs = list(zip(cells, cells_of(number), strict=True))
    differing_places = [place for place, (seen, wanted) in enumerate(pairs) if seen != wanted]
    kept = [seen & wanted for seen, wanted in pairs]
    added = [wanted & ~seen for seen, wanted in pairs]
    removed = [seen & ~wanted for seen, wanted in pairs]
    return _svg(
        _("The scan, redrawn as {number}").format(number=number),
        _frames(differing_places),
        _strokes("lit", kept),
        _strokes("added", added),
        _crossed_out(removed),
    )
