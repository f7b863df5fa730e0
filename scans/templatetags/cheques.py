"""Tags and filters that show scans, report lines and chances. Every template has them."""

import math
from collections.abc import Collection

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from scans.approval.risks import Risk
from scans.common import pictures
from scans.decoder.strokes import explain, places_to_check, reading_of
from scans.models import Batch, Entry
from scans.models.entries import Suggestion
from scans.ranking.candidates import plausible

register = template.Library()


@register.filter
def chance(probability: float) -> str:
    """Rounded down, so that it never claims more than is known, and never 100 %."""
    if probability < 0.01:
        return "<1\u00a0%"
    if probability < 0.99:
        return f"{math.floor(100 * probability)}\u00a0%"
    return f"{min(999, math.floor(1000 * probability)) / 10:.1f}\u00a0%"


@register.filter("plausible")
def plausible_ones(candidates: list[Suggestion]) -> list[Suggestion]:
    return candidates[: len(plausible(candidates))]


register.filter("rules_out", Batch.rules_out)


@register.filter
def risk_label(risk: int) -> str:
    return str(Risk(risk).label)


@register.filter
def verdict(result: str) -> str:
    """What a repair rule gives: a number, or a word."""
    return {"ambiguous": _("ambiguous"), "failure": _("no valid number")}.get(result, result)


@register.inclusion_tag("common/progress.html")
def progress(batch: Batch) -> dict[str, object]:
    resolved, total = (batch.resolved_count, batch.workload) if batch.workload else (1, 1)
    # A single unresolved cheque must still be seen.
    unresolved = max(4, round(100 * batch.unresolved_count / total)) * bool(batch.unresolved_count)
    done = min(100 * resolved // total, 100 - unresolved)
    return {"batch": batch, "done": done, "unresolved": unresolved}


@register.simple_tag
def report_line(line: str, before: str = "") -> SafeString:
    """A report line, with its mark coloured and any digit that differs from `before` marked."""
    number, _space, mark = line.partition(" ")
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
    return pictures.scan_picture(cells, places_to_check(reading_of(cells), [suggestion]))


@register.simple_tag
def large_scan(entry: Entry) -> SafeString:
    numbers = plausible(entry.candidates)
    return pictures.scan_picture(entry.cells, places_to_check(entry.reading, numbers), unlit=True)


@register.simple_tag
def candidate_scan(cells: bytes, number: str) -> SafeString:
    return pictures.candidate_picture(cells, number)


@register.simple_tag
def explanation(cells: bytes, number: str) -> str:
    return capfirst(_("; ").join(explain(cells, number, _))) or _("As scanned")
