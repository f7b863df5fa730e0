"""Tags and filters that show scans, report lines and chances. Every template has them.

A *place* is the index of a digit in an account number.
"""

import math
from collections.abc import Collection

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from scans.approval.risks import Risk
from scans.common import pictures
from scans.decoder.strokes import LENGTH, explain, places_to_check, reading_of
from scans.models import Batch, Entry
from scans.models.entries import Suggestion
from scans.ranking.candidates import plausible

register = template.Library()

# Unresolved cheques get at least this much of a progress bar, so that a single one is still seen.
LEAST_UNRESOLVED_PERCENT = 4


@register.filter
def chance(probability: float) -> str:
    """Show a chance in per cent, rounded down and never 100 %, so as not to claim too much."""
    if probability < 0.01:
        return "<1\u00a0%"
    if probability < 0.99:
        return f"{math.floor(100 * probability)}\u00a0%"
    per_mille = min(999, math.floor(1000 * probability))
    return f"{per_mille / 10:.1f}\u00a0%"


@register.filter("plausible")
def plausible_ones(candidates: list[Suggestion]) -> list[Suggestion]:
    """Keep the suggestions that are likely enough to matter. The list has the likeliest first."""
    count = len(plausible(candidates))
    return candidates[:count]


register.filter("rules_out", Batch.rules_out)


@register.filter
def risk_label(risk: int) -> str:
    return str(Risk(risk).label)


@register.filter
def verdict(result: str) -> str:
    """Show a repair rule's result, which is an account number or a word. Translate the word."""
    words = {"ambiguous": _("ambiguous"), "failure": _("no valid number")}
    return words.get(result, result)


@register.inclusion_tag("common/progress.html")
def progress(batch: Batch) -> dict[str, object]:
    """Draw a batch's progress bar. `done` and `unresolved` are widths, in per cent."""
    total = batch.workload
    if total == 0:
        return {"batch": batch, "done": 100, "unresolved": 0}
    unresolved = 0
    if batch.unresolved_count:
        unresolved = max(LEAST_UNRESOLVED_PERCENT, round(100 * batch.unresolved_count / total))
    done = min(100 * batch.resolved_count // total, 100 - unresolved)
    return {"batch": batch, "done": done, "unresolved": unresolved}


@register.simple_tag
def report_line(line: str, before: str = "") -> SafeString:
    """Show a report line, with ERR or ILL coloured.

    Each legible digit that differs from the digit in the line `before` is highlighted.
    """
    number, _space, status = line.partition(" ")
    old_number = before[:LENGTH]
    changed_places = [
        place for place, old_digit in enumerate(old_number) if number[place] not in (old_digit, "?")
    ]
    digits = marked(number, changed_places) if changed_places else number
    if status:
        return format_html(
            '<span class="line">{} <b class="{}">{}</b></span>', digits, status.lower(), status
        )
    return format_html('<span class="line">{}</span>', digits)


@register.simple_tag
def marked(number: str, places: Collection[int]) -> SafeString:
    """Show a number, with the digits at these places highlighted."""
    digits = [
        format_html("<mark>{}</mark>", digit) if place in places else digit
        for place, digit in enumerate(number)
    ]
    return format_html_join("", "{}", ((digit,) for digit in digits))


@register.simple_tag
def scan(cells: bytes, suggestion: str = "") -> SafeString:
    """Draw a scan, and point out the digits to check against the suggestion."""
    places = places_to_check(reading_of(cells), [suggestion])
    return pictures.scan_picture(cells, places)


@register.simple_tag
def large_scan(entry: Entry) -> SafeString:
    """Draw a cheque's scan, and point out the digits to check against its plausible suggestions."""
    places = places_to_check(entry.reading, plausible(entry.candidates))
    return pictures.scan_picture(entry.cells, places, unlit=True)


@register.simple_tag
def candidate_scan(cells: bytes, number: str) -> SafeString:
    return pictures.candidate_picture(cells, number)


@register.simple_tag
def explanation(cells: bytes, number: str) -> str:
    """Say in words how the scan differs from this number."""
    differences = _("; ").join(explain(cells, number, _))
    return capfirst(differences) or _("As scanned")
