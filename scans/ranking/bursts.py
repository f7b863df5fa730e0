"""Model damage that covers several digits at once: a stamp, a fold, a cut or a blot.

A *place* is one of a number's nine positions, and a *cell* is the strokes that were seen there.
Each place is either scanned as usual or lies under a *burst* of one kind, and a burst tends to go
on to the next place. So even a legible digit is believed less if it is beside a damaged digit.

This is a hidden Markov model, whose *states* are the usual scanning and then each kind of burst.
"""

from typing import NamedTuple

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


class BurstKind(NamedTuple):
    """The chances that the burst removes a digit's stroke, and that it adds a false stroke."""

    lost: float
    gained: float


BURST_KINDS = {
    "cut": BurstKind(lost=0.999, gained=0.0001),
    "stamp": BurstKind(lost=0.005, gained=0.35),
    "ink": BurstKind(lost=0.005, gained=0.97),
    "fold": BurstKind(lost=0.4, gained=0.001),
    "blot": BurstKind(lost=0.5, gained=0.5),
}
# This is the chance that a burst also covers the next place.
BURST_GOES_ON = 0.7
# The model does not describe a scan that has more unreadable digits than this.
MOST_UNREADABLE = 3
# If a scanner loses at least this share of its top strokes, then missing top strokes are no sign
# that the end of a scan's top row is cut off.
DEAD_STROKE_RATE = 0.2

_STROKE_BITS = np.array([stroke.bit for stroke in STROKES])
CELL_HAS_STROKE = (np.arange(ALL_STROKES + 1)[:, None] & _STROKE_BITS) != 0
DIGIT_HAS_STROKE = CELL_HAS_STROKE[list(GLYPHS)]
_MIDDLE_ROW = sum(stroke.bit for stroke in STROKES if stroke.row == 1)
_BOTTOM_ROW = sum(stroke.bit for stroke in STROKES if stroke.row == 2)
_CELL_LACKS_ONLY_ITS_TOP = np.array(
    [cell not in GLYPHS and (cell | TOP_STROKE) in GLYPHS for cell in range(256)]
)


def stroke_table(lost: Floats | float, gained: Floats | float) -> Floats:
    """Return, by cell and digit, the chance that the digit is scanned as that cell.

    Each stroke is taken to fail independently of the others.
    """
    chance_present = np.where(DIGIT_HAS_STROKE, 1 - np.asarray(lost), gained)
    chance_as_seen = np.where(CELL_HAS_STROKE[:, None], chance_present, 1 - chance_present)
    return np.asarray(chance_as_seen.prod(axis=2))


# The axes are the cell, the kind of burst and the digit.
BURST_TABLES = np.stack(
    [stroke_table(kind.lost, kind.gained) for kind in BURST_KINDS.values()], axis=1
)


def chances_of_bursts(cells: Cells, usual_table: Floats, starts: tuple[float, ...]) -> Floats:
    """Return each state's chance at each place, judged only from the cheque's other places.

    The axes of the result are the cheque, the place and the state.

    `usual_table` is the stroke table without bursts. `starts` holds the chance that each kind of
    burst begins at a place.
    """
    start_chances = np.array([1 - sum(starts), *starts])
    # From one place to the next, either a burst goes on or the state is drawn afresh. After the
    # usual state, which has index 0, the next state is always drawn afresh.
    goes_on_by_state = [0] + [BURST_GOES_ON] * len(starts)
    goes_on = np.diag(goes_on_by_state)
    drawn_afresh = 1 - goes_on.sum(axis=1, keepdims=True)
    transitions = goes_on + drawn_afresh * start_chances

    # The true digits are unknown, so a state's fit to a cell is averaged over all ten.
    fit_by_cell = np.column_stack((usual_table.mean(axis=1), BURST_TABLES.mean(axis=2)))
    fits = fit_by_cell[cells & ALL_STROKES]

    # The first loop brings in the evidence to the left of each place. The second loop brings in the
    # evidence to the right.
    chances = np.empty((len(cells), LENGTH, len(start_chances)))
    chances[:, 0] = start_chances
    for place in range(1, LENGTH):
        chances[:, place] = (chances[:, place - 1] * fits[:, place - 1]) @ transitions
    from_the_right = np.ones((len(cells), len(start_chances)))
    for place in reversed(range(LENGTH - 1)):
        from_the_right = (from_the_right * fits[:, place + 1]) @ transitions.T
        chances[:, place] *= from_the_right
    return np.asarray(chances / chances.sum(axis=2, keepdims=True))


def are_beyond_the_model(cells: Cells, top_lost_rate: float) -> NDArray[np.bool_]:
    """Return which scans have too many unreadable digits, or a row that stops short.

    A row *stops short* if it ends before the last digit.
    """
    unreadable_digits = (characters_of(cells) == ord("?")).sum(axis=1)
    # Every digit has strokes in both lower rows. So a lower row stops short if the last cell has
    # neither a stroke in that row nor a foreign character.
    last_cells = cells[:, -1]
    middle_stops_short = (last_cells & (_MIDDLE_ROW | FOREIGN)) == 0
    bottom_stops_short = (last_cells & (_BOTTOM_ROW | FOREIGN)) == 0
    stops_short = middle_stops_short | bottom_stops_short
    scanner_draws_tops = top_lost_rate < DEAD_STROKE_RATE
    if scanner_draws_tops:
        stops_short |= _top_row_stops_short(cells)
    return np.asarray((unreadable_digits > MOST_UNREADABLE) | stops_short)


def _top_row_stops_short(cells: Cells) -> NDArray[np.bool_]:
    """Return which scans have, after their last top stroke, several digits that lack their top."""
    tops_right_to_left = cells[:, ::-1] & TOP_STROKE
    running_totals = np.cumsum(tops_right_to_left, axis=1)
    tops_from_here_on = running_totals[:, ::-1]  # The places run left to right again.
    is_cut_off = (tops_from_here_on == 0) & _CELL_LACKS_ONLY_ITS_TOP[cells]
    return np.asarray(is_cut_off.sum(axis=1) > 1)
