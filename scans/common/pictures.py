"""Scans as seven-segment SVG. Only numbers go into the markup unescaped."""

from collections.abc import Collection
from functools import cache

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from scans.decoder.strokes import ALL_STROKES, FOREIGN, STROKES, cells_of, reading_of

PITCH = 30
HEIGHT = 44
# Each stroke's start within its cell, and its run, in the order of `STROKES`.
SEGMENTS = (
    (10.5, 6, "h9"),
    (7, 9.5, "v9"),
    (10.5, 22, "h9"),
    (23, 9.5, "v9"),
    (7, 25.5, "v9"),
    (10.5, 38, "h9"),
    (23, 25.5, "v9"),
)


@cache
def _lines(place: int, cell: int) -> str:
    return "".join(
        f"M{x + PITCH * place:g} {y:g}{run}"
        for stroke, (x, y, run) in zip(STROKES, SEGMENTS, strict=True)
        if cell & stroke.bit
    )


def _crosses(place: int, cell: int) -> str:
    middles = (
        (x + PITCH * place + 4.5 * (run[0] == "h"), y + 4.5 * (run[0] == "v"))
        for stroke, (x, y, run) in zip(STROKES, SEGMENTS, strict=True)
        if cell & stroke.bit
    )
    return "".join(f"M{x - 3.5:g} {y - 3.5:g}l7 7m0-7l-7 7" for x, y in middles)


def _path(style: str, cells: Collection[int]) -> str:
    lines = "".join(_lines(place, cell) for place, cell in enumerate(cells))
    return f'<path class="{style}" d="{lines}"/>' if lines else ""


def _frames(places: Collection[int]) -> str:
    return "".join(
        f'<rect class="to-check" x="{PITCH * place + 1}" y=".5" '
        f'width="{PITCH - 2}" height="{HEIGHT - 1}" rx="4"/>'
        for place in places
    )


def _svg(label: str, *parts: str) -> SafeString:
    box = f"0 0 {9 * PITCH} {HEIGHT}"
    head = f'<svg class="scan" viewBox="{box}" role="img" aria-label="{escape(label)}">'
    return mark_safe(f"{head}{''.join(parts)}</svg>")


def scan_picture(cells: bytes, places: Collection[int], *, unlit: bool = False) -> SafeString:
    """`unlit` also draws, faintly, the strokes that are not there."""
    reading = reading_of(cells)
    foreign = "".join(
        f'<circle class="foreign" cx="{PITCH * place + 15}" cy="14" r="2"/>'
        for place, cell in enumerate(cells)
        if cell & FOREIGN and any(each & ALL_STROKES for each in cells)
    )
    return _svg(
        _("Scan that reads {digits}").format(digits=" ".join(reading).replace("?", _("unread"))),
        _frames(places),
        _path("unlit", [~cell & ALL_STROKES for cell in cells]) if unlit else "",
        _path("lit", cells),
        foreign,
    )


def candidate_picture(cells: bytes, number: str) -> SafeString:
    """A stroke that the number adds is dotted, and one that it removes is crossed out."""
    pairs = list(zip(cells, cells_of(number), strict=True))
    crosses = "".join(_crosses(place, seen & ~true) for place, (seen, true) in enumerate(pairs))
    return _svg(
        _("The scan, redrawn as {number}").format(number=number),
        _frames([place for place, (seen, true) in enumerate(pairs) if seen != true]),
        _path("lit", [seen & true for seen, true in pairs]),
        _path("added", [true & ~seen for seen, true in pairs]),
        f'<path class="removed" d="{crosses}"/>' if crosses else "",
    )
