"""Tags and filters that every template has."""

import math
from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.timesince import timesince

from scans import pictures
from scans.decoder.ranking import plausible
from scans.decoder.strokes import STROKES, doubtful_places, explain, reading_of
from scans.models import Batch, Entry
from scans.models.entries import Risk

register = template.Library()


@register.filter
def commas(count: int) -> str:
    return f"{count:,}"


@register.filter
def digits(number: int) -> SafeString:
    """Skips the localising of a number, which is most of the cost of a table row."""
    return SafeString(int(number))


@register.filter
def age(moment: datetime) -> str:
    return timesince(moment, depth=1).replace("minute", "min").replace("mins", "min")


@register.filter
def when(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local.day} {local:%b %Y, %H:%M}"


@register.filter
def chance(probability: float) -> str:
    """Rounded down, so that it never claims more than is known, and never 100 %."""
    if probability < 0.01:
        return "<1\u00a0%"
    if probability < 0.99:
        return f"{math.floor(100 * probability)}\u00a0%"
    return f"{min(999, math.floor(1000 * probability)) / 10:.1f}\u00a0%"


@register.filter
def percent(share: float) -> str:
    return f"{100 * share:.1f}\u00a0%"


@register.filter
def risk_label(risk: int) -> str:
    return str(Risk(risk).label)


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, route: str, label: str) -> SafeString:
    address = reverse(route)
    current = "page" if context["request"].path == address else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', address, current, label)


@register.simple_tag
def progress(batch: Batch) -> SafeString:
    done, total = (batch.decided_count, batch.workload) if batch.workload else (1, 1)
    return format_html(
        '<progress value="{}" max="{}" aria-label="Decided"></progress>', done, total
    )


@register.simple_tag
def report_line(line: str, before: str = "") -> SafeString:
    """A report line, with its mark coloured and any digit that differs from `before` marked."""
    number, _, mark = line.partition(" ")
    changed = [at for at, old in enumerate(before[:9]) if number[at] not in (old, "?")]
    digits = marked(number, changed) if changed else number
    if mark:
        return format_html(
            '<span class="line">{} <b class="{}">{}</b></span>', digits, mark.lower(), mark
        )
    return format_html('<span class="line">{}</span>', digits)


@register.simple_tag
def marked(number: str, places: Collection[int]) -> SafeString:
    digits = (
        format_html("<mark>{}</mark>", d) if at in places else d for at, d in enumerate(number)
    )
    return format_html_join("", "{}", ((digit,) for digit in digits))


@register.simple_tag
def scan(cells: bytes, suggestion: str = "") -> SafeString:
    return pictures.scan_picture(cells, doubtful_places(reading_of(cells), [suggestion]))


@register.simple_tag
def large_scan(entry: Entry) -> SafeString:
    numbers = plausible(entry.candidates) if entry.flagged else []
    return pictures.scan_picture(entry.cells, doubtful_places(entry.reading, numbers), unlit=True)


@register.simple_tag
def candidate_scan(cells: bytes, number: str) -> SafeString:
    return pictures.candidate_picture(cells, number)


@register.simple_tag
def explanation(cells: bytes, number: str) -> str:
    return "; ".join(explain(cells, number)).capitalize() or "As scanned"


@register.inclusion_tag("scanners.html#digit")
def fault_digit(title: str, rates: Sequence[float]) -> dict[str, Any]:
    """Each stroke of one large digit, with its rate beside it."""
    labels = ((15, 1), (-3, 15), (15, 17.5), (33, 15), (-3, 31), (15, 45), (33, 31))
    strokes = [
        {"name": stroke.name, "d": f"M{x} {y}{run}", "x": at[0], "y": at[1], "rate": rate}
        | {"level": "high" if rate >= 0.03 else "raised" if rate >= 0.01 else "low"}
        for stroke, (x, y, run), at, rate in zip(
            STROKES, pictures.SEGMENTS, labels, rates, strict=True
        )
    ]
    return {"title": title, "strokes": strokes}


@register.inclusion_tag("scanners.html#days")
def flagged_by_day(days: Sequence[tuple[date, float]]) -> dict[str, Any]:
    ceiling = max(0.1, math.ceil(10 * max(share for _, share in days)) / 10)
    pitch = min(60, 420 // len(days))
    bars = []
    for at, (day, share) in enumerate(days):
        height, middle = max(1, round(100 * share / ceiling)), 46 + pitch * at + pitch // 2
        box = {"x": middle - pitch // 3, "y": 100 - height, "height": height}
        bars.append({"day": day, "share": share, "middle": middle, **box})
    label_every = math.ceil(50 / pitch)
    return {"bars": bars, "ceiling": ceiling, "width": pitch // 3 * 2, "label_every": label_every}
