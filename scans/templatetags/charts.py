"""The plots of a scanner's health, and of the cheques by day.

Each tag works out the coordinates that its template draws as SVG. The coordinates are in the units
of that template's `viewBox`, where y grows downwards. A plot's *pitch* is the room that each bar
has, including the gap beside it. A plot's *ceiling* is the value at its top.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django import template
from django.utils.formats import date_format
from django.utils.translation import gettext

from scans.common.pictures import SEGMENTS
from scans.common.wording.punctuation import listed
from scans.days.figures import Figures
from scans.decoder.strokes import STROKES

register = template.Library()

# A stroke's rate of faults is drawn as "high" or "raised" from these rates upwards.
HIGH_RATE = 0.03
RAISED_RATE = 0.01
# Each stroke's rate is written at one of these points, in the order of `STROKES`.
LABEL_PLACES = ((15, 1), (-3, 15), (15, 17.5), (33, 15), (-3, 31), (15, 45), (33, 31))

DAYS_SHOWN = 30
# The plot of misread cheques always reaches up to 100 %, so that scanners can be compared.
MISREAD_CEILING = 1
MISREAD_PLOT_LEFT = 46
MISREAD_PLOT_WIDTH = 420
MISREAD_PLOT_HEIGHT = 100
MISREAD_WIDEST_PITCH = 60
MISREAD_LABEL_WIDTH = 50

CHEQUES_PLOT_LEFT = 70
CHEQUES_PLOT_WIDTH = 900
CHEQUES_PLOT_HEIGHT = 160
CHEQUES_WIDEST_PITCH = 80
CHEQUES_LABEL_WIDTH = 56
CHEQUES_BAR_SHARE_OF_PITCH = 0.7
CHEQUES_THINNEST_BAR = 0.5


@register.filter
def percent(share: float) -> str:
    return f"{100 * share:.1f}\u00a0%"


@register.inclusion_tag("overview/accuracy/figure.html")
def beside_usual(now: float, usual: float | str) -> dict[str, str]:
    """Show a scanner's present share, with its usual share below it."""
    # A scanner with no earlier batches has no usual share, and the template then passes "".
    usual_text = "" if isinstance(usual, str) else percent(usual)
    return {"now": percent(now), "share": usual_text}


def _level_of(rate: float) -> str:
    if rate >= HIGH_RATE:
        return "high"
    if rate >= RAISED_RATE:
        return "raised"
    return "low"


@register.inclusion_tag("overview/accuracy/digit.html")
def fault_digit(title: str, rates: Sequence[float]) -> dict[str, Any]:
    """Draw one large digit, with each stroke's rate of faults beside that stroke."""
    strokes: list[dict[str, Any]] = []
    for stroke, segment, place, rate in zip(STROKES, SEGMENTS, LABEL_PLACES, rates, strict=True):
        start_x, start_y, path_command = segment
        label_x, label_y = place
        strokes.append(
            {
                "name": gettext(stroke.name),
                "d": f"M{start_x} {start_y}{path_command}",
                "x": label_x,
                "y": label_y,
                "rate": rate,
                "level": _level_of(rate),
            }
        )
    summary = listed(f"{drawn['name']} {percent(drawn['rate'])}" for drawn in strokes)
    return {"title": title, "strokes": strokes, "summary": summary}


def _day_label(day: date) -> str:
    return date_format(day, "MONTH_DAY_FORMAT")


@register.inclusion_tag("overview/accuracy/days.html")
def misread_by_day(days: Sequence[tuple[date, float]]) -> dict[str, Any]:
    """Plot the share of cheques that a scanner misread, with a bar for each of its latest days."""
    shown = days[-DAYS_SHOWN:]
    pitch = min(MISREAD_WIDEST_PITCH, MISREAD_PLOT_WIDTH // len(shown))
    half_width = pitch // 3  # A bar fills about two thirds of its pitch.
    bars = []
    for index, (day, share) in enumerate(shown):
        height = max(1, round(MISREAD_PLOT_HEIGHT * share / MISREAD_CEILING))
        middle = MISREAD_PLOT_LEFT + pitch * index + pitch // 2
        bars.append(
            {
                "day": day,
                "share": share,
                "middle": middle,
                "x": middle - half_width,
                "y": MISREAD_PLOT_HEIGHT - height,
                "height": height,
            }
        )
    return {
        "bars": bars,
        "latest": bars[-1],
        "ceiling": MISREAD_CEILING,
        "width": 2 * half_width,
        "label_every": math.ceil(MISREAD_LABEL_WIDTH / pitch),
        "summary": listed(f"{_day_label(day)} {percent(share)}" for day, share in shown),
    }


def _round_ceiling(highest: int) -> int:
    """Round a count up for the top of a plot, so that half of the result is a round number too.

    >>> [_round_ceiling(highest) for highest in (7, 99, 101, 1234)]
    [8, 100, 120, 1400]
    """
    digits = len(str(highest))
    # Round up to an even second digit, followed by zeros. A single digit is rounded up to even.
    step: int = 2 * 10 ** max(0, digits - 2)
    return math.ceil(highest / step) * step


@register.inclusion_tag("days/plot.html")
def cheques_by_day(days: Mapping[date, Figures]) -> dict[str, Any]:
    """Plot the cheques that were received and sent. Days without a batch leave a gap."""
    first_day = min(days)
    day_count = (max(days) - first_day).days + 1
    most_received = max(figures.received for figures in days.values())
    ceiling = _round_ceiling(max(1, most_received))
    pitch = min(CHEQUES_WIDEST_PITCH, CHEQUES_PLOT_WIDTH / day_count)
    width = max(CHEQUES_THINNEST_BAR, CHEQUES_BAR_SHARE_OF_PITCH * pitch)

    bars = []
    last_label_x = -math.inf  # So the first bar always has room for a label.
    for day, figures in days.items():
        index = (day - first_day).days
        middle = CHEQUES_PLOT_LEFT + pitch * (index + 0.5)
        height = CHEQUES_PLOT_HEIGHT * figures.received / ceiling
        sent_height = CHEQUES_PLOT_HEIGHT * figures.sent / ceiling
        has_room_for_a_label = middle - last_label_x >= CHEQUES_LABEL_WIDTH
        if has_room_for_a_label:
            last_label_x = middle
        bars.append(
            {
                "x": round(middle - width / 2, 1),
                "middle": round(middle, 1),
                "top": round(CHEQUES_PLOT_HEIGHT - height, 1),
                "height": round(height, 1),
                "sent_top": round(CHEQUES_PLOT_HEIGHT - sent_height, 1),
                "sent_height": round(sent_height, 1),
                "label": _day_label(day),
                "is_labelled": has_room_for_a_label,
                "received": figures.received,
            }
        )
    return {"bars": bars, "width": round(width, 1), "ceiling": ceiling, "half": ceiling // 2}
