"""The plots of a scanner's health, and of the cheques by day."""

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

DAYS_SHOWN = 30
HIGH_RATE = 0.03
RAISED_RATE = 0.01
# Where each stroke's rate is written, in the order of `STROKES`.
LABEL_PLACES = ((15, 1), (-3, 15), (15, 17.5), (33, 15), (-3, 31), (15, 45), (33, 31))


@register.filter
def percent(share: float) -> str:
    return f"{100 * share:.1f}\u00a0%"


@register.inclusion_tag("overview/accuracy/figure.html")
def beside_usual(now: float, usual: float | str) -> dict[str, str]:
    """A scanner with no earlier batches has no usual share."""
    return {"now": percent(now), "share": "" if isinstance(usual, str) else percent(usual)}


@register.inclusion_tag("overview/accuracy/digit.html")
def fault_digit(title: str, rates: Sequence[float]) -> dict[str, Any]:
    """Each stroke of one large digit, with its rate beside it."""
    strokes: list[dict[str, Any]] = [
        {"name": gettext(stroke.name), "d": f"M{x} {y}{run}", "x": at[0], "y": at[1], "rate": rate}
        | {"level": "high" if rate >= HIGH_RATE else "raised" if rate >= RAISED_RATE else "low"}
        for stroke, (x, y, run), at, rate in zip(
            STROKES, SEGMENTS, LABEL_PLACES, rates, strict=True
        )
    ]
    summary = listed(f"{stroke['name']} {percent(stroke['rate'])}" for stroke in strokes)
    return {"title": title, "strokes": strokes, "summary": summary}


@register.inclusion_tag("overview/accuracy/days.html")
def misread_by_day(days: Sequence[tuple[date, float]]) -> dict[str, Any]:
    days, ceiling = days[-DAYS_SHOWN:], 1  # One scale for all scanners.
    pitch = min(60, 420 // len(days))
    bars = []
    for at, (day, share) in enumerate(days):
        height, middle = max(1, round(100 * share / ceiling)), 46 + pitch * at + pitch // 2
        box = {"x": middle - pitch // 3, "y": 100 - height, "height": height}
        bars.append({"day": day, "share": share, "middle": middle, **box})
    return {
        "bars": bars,
        "latest": bars[-1],
        "ceiling": ceiling,
        "width": pitch // 3 * 2,
        "label_every": math.ceil(50 / pitch),
        "summary": listed(
            f"{date_format(day, 'MONTH_DAY_FORMAT')} {percent(share)}" for day, share in days
        ),
    }


@register.inclusion_tag("days/plot.html")
def cheques_by_day(days: Mapping[date, Figures]) -> dict[str, Any]:
    """Days without a batch leave a gap."""
    first, span = min(days), (max(days) - min(days)).days + 1
    highest = max(1, *(figures.received for figures in days.values()))
    step = 2 * 10 ** max(0, len(str(highest)) - 2)
    ceiling, pitch = math.ceil(highest / step) * step, min(80, 900 / span)
    width, bars, last_label = max(0.5, 0.7 * pitch), [], -math.inf
    for day, figures in days.items():
        middle = 70 + pitch * ((day - first).days + 0.5)
        height, sent = (160 * count / ceiling for count in (figures.received, figures.sent))
        if is_labelled := middle - last_label >= 56:
            last_label = middle
        sizes = {"x": middle - width / 2, "middle": middle, "top": 160 - height, "height": height}
        sizes |= {"sent_top": 160 - sent, "sent_height": sent}
        bars.append(
            {name: round(size, 1) for name, size in sizes.items()}
            | {"label": date_format(day, "MONTH_DAY_FORMAT"), "is_labelled": is_labelled}
            | {"received": figures.received}
        )
    return {"bars": bars, "width": round(width, 1), "ceiling": ceiling, "half": ceiling // 2}
