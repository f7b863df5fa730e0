"""Checks at the counter. What is typed here is posted, answered and forgotten."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters

from scans import idcard
from scans.decoder import checksum, repair
from scans.decoder.reader import read_scan
from scans.decoder.report import line_of
from scans.decoder.strokes import reading_of
from scans.decoder.text import Unreadable
from scans.forms import CheckForm
from scans.lib.digits import compact, is_scientific
from scans.models import Right
from scans.views.common import DeskRequest, allow, errors_of

MOST = 1000
# Nearer to an ID number's length than to an account number's.
ID_LENGTH_FROM = 13
# A space parts two account numbers, but not the groups of one number.
_BETWEEN_NUMBERS = re.compile(r"[\r\n\t;]|(?<=\d{9})[ ,]+(?=\d{9})")


@dataclass(frozen=True)
class Answer:
    typed: str
    kind: str
    good: bool
    verdict: str
    warning: str = ""
    terms: list[tuple[str, int]] = field(default_factory=list)  # Each digit with its weight.
    working: str = ""


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def check(request: DeskRequest) -> HttpResponse:
    form = CheckForm(request.POST)
    if not form.is_valid():
        context: dict[str, Any] = {"error": errors_of(form)}
    elif "|" in (text := form.cleaned_data["text"]):
        context = _decode(text)
    else:
        numbers = [cell.strip() for cell in _BETWEEN_NUMBERS.split(text) if cell.strip()]
        context = {"answers": [_answer(number) for number in numbers[:MOST]], "count": len(numbers)}
    template = "check.html#answers" if request.htmx else "check.html"
    return render(request, template, context | {"text": request.POST.get("text", ""), "most": MOST})


def _decode(text: str) -> dict[str, Any]:
    try:
        scan = read_scan([text.encode()])
    except Unreadable as refusal:
        return {"error": refusal}
    entries = [
        {"cells": cells, "line": line_of(reading_of(cells)), "verdicts": repair.verdicts(cells)}
        for cells in map(bytes, scan.cells[:MOST])
    ]
    return {"entries": entries, "notices": scan.notices, "count": len(scan)}


def _answer(typed: str) -> Answer:
    if is_scientific(typed) or len(compact(typed)) >= ID_LENGTH_FROM:
        return _id_answer(typed)
    try:
        number = checksum.parse_number(typed)
    except checksum.InvalidNumber as fault:
        return Answer(typed, "Account", False, str(fault))
    total = checksum.weighted_sum(number)
    times, rest = divmod(total, checksum.MODULUS)
    return Answer(
        typed,
        "Account",
        good=not rest,
        verdict="Invalid: it fails the checksum." if rest else "Valid.",
        terms=list(zip(number, checksum.WEIGHTS, strict=True)),
        working=f"{total} = {times} × 11 + {rest}",
    )


def _id_answer(typed: str) -> Answer:
    try:
        number, good = idcard.check(typed), True
        code = "10, written X on the card" if number.code == 10 else number.code
        verdict = "Valid." if number.complete else f"The check code is {code}."
    except idcard.WrongCode as fault:
        number, good, verdict = fault.number, False, f"Invalid: {fault}."
    except idcard.InvalidId as fault:
        return Answer(typed, "ID", False, f"Invalid: {fault}.")
    total = number.weighted_sum
    return Answer(
        typed,
        "ID",
        good,
        verdict,
        number.warning,
        terms=list(zip(number.digits, idcard.WEIGHTS, strict=True)),
        working=f"{total}, and (12 − {total} mod 11) mod 11 = {number.code}",
    )
