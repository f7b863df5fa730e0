"""Damage that covers several digits at once: a stamp, a fold, a cut or a blot.

Each place is either scanned as usual or lies under a *burst* of one kind, and a burst tends to go
on to the next place. So beside a ruined digit, even a legible one is believed less.
"""

import numpy as np
from numpy.typing import NDArray

from scans.decoder.strokes import (
    ALL_STROKES,
    FOREIGN,
    GLYPHS,
    LENGTH,
    STROKES,
    TOP_STROKE,
    Cells,
    characters_of,
)

Floats = NDArray[np.float64]

# For each kind: the chances that a stroke is lost, and that one is gained.
KINDS = {
    "cut": (0.999, 0.0001),
    "stamp": (0.005, 0.35),
    "ink": (0.005, 0.97),
    "fold": (0.4, 0.001),
    "blot": (0.5, 0.5),
}
GOES_ON = 0.7
MOST_UNREADABLE = 3
# A scanner that loses more of its top strokes than this has no top row to cut short.
DEAD_STROKE = 0.2

_BITS = np.array([stroke.bit for stroke in STROKES])
SEEN = (np.arange(ALL_STROKES + 1)[:, None] & _BITS) != 0  # By cell and stroke.
TRUE = SEEN[list(GLYPHS)]  # By digit and stroke.
_ROWS = [sum(stroke.bit for stroke in STROKES if stroke.row == row) for row in range(3)]
_LACKS_ITS_TOP = np.array([c | TOP_STROKE in GLYPHS and c not in GLYPHS for c in range(256)])


def stroke_table(lost: Floats | float, gained: Floats | float) -> Floats:
    """By cell and digit: the chance that the digit is scanned so, if strokes fail one by one."""
    present = np.where(TRUE, 1 - np.asarray(lost), gained)
    return np.asarray(np.where(SEEN[:, None], present, 1 - present).prod(axis=2))


BURST_TABLES = np.stack([stroke_table(*rates) for rates in KINDS.values()], axis=1)


def chances_of_bursts(cells: Cells, usual: Floats, starts: tuple[float, ...]) -> Floats:
    """By entry and place: the chance of no burst, and of each kind, judged by the other places.

    `usual` is the table without bursts, and `starts` the chance that each kind begins at a place.
    """
    fresh = np.array([1 - sum(starts), *starts])
    moves = np.diag([0, *[GOES_ON] * len(starts)])
    moves = moves + (1 - moves.sum(axis=1, keepdims=True)) * fresh
    fits = np.column_stack((usual.mean(axis=1), BURST_TABLES.mean(axis=2)))[cells & ALL_STROKES]

    chances = np.empty((len(cells), LENGTH, len(fresh)))
    chances[:, 0] = fresh
    for place in range(1, LENGTH):
        chances[:, place] = (chances[:, place - 1] * fits[:, place - 1]) @ moves
    from_the_right = np.ones((len(cells), len(fresh)))
    for place in reversed(range(LENGTH - 1)):
        from_the_right = (from_the_right * fits[:, place + 1]) @ moves.T
        chances[:, place] *= from_the_right
    return np.asarray(chances / chances.sum(axis=2, keepdims=True))


def are_beyond_the_model(cells: Cells, top_lost: float) -> NDArray[np.bool_]:
    """Whether a row stops short, or so much is unreadable that anything may have happened."""
    unreadable = (characters_of(cells) == ord("?")).sum(axis=1) > MOST_UNREADABLE
    # Every digit has strokes in both lower rows.
    last = cells[:, -1]
    stops_short = (last & (_ROWS[1] | FOREIGN) == 0) | (last & (_ROWS[2] | FOREIGN) == 0)
    if top_lost < DEAD_STROKE:
        after_the_last_top = np.cumsum(cells[:, ::-1] & TOP_STROKE, axis=1)[:, ::-1] == 0
        stops_short |= (after_the_last_top & _LACKS_ITS_TOP[cells]).sum(axis=1) > 1
    return np.asarray(unreadable | stops_short)
