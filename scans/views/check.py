"""Checks at the counter. What is typed here is posted, answered and forgotten."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from scans import idcard
from scans.decoder import checksum, repair
from scans.decoder.reader import read_scan
from scans.decoder.report import line_of
from scans.decoder.strokes import reading_of
from scans.decoder.text import Unreadable
from scans.forms.lookups import CheckForm
from scans.lib.digits import compact, is_scientific
from scans.models import Right
from scans.views.common import DeskRequest, allow, errors_of
from scans.workflow.errors import BadInput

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
    odd_birth_date: bool = False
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
    template = "check/answers.html" if request.htmx else "check/page.html"
    context |= {"form": form, "most": MOST, "is_cut": context.get("count", 0) > MOST}
    return render(request, template, context)


def _decode(text: str) -> dict[str, Any]:
    try:
        scan = read_scan([text.encode()])
    except Unreadable as error:
        return {"error": BadInput.because_of(error)}
    entries = [_read(bytes(cells)) for cells in scan.cells[:MOST]]
    return {"entries": entries, "notices": scan.notices, "count": len(scan)}


def _read(cells: bytes) -> dict[str, object]:
    reading = reading_of(cells)
    return {
        "cells": cells,
        "line": line_of(reading),
        "is_valid": checksum.is_valid(reading),
        "verdicts": repair.verdicts(cells),
    }


def _answer(typed: str) -> Answer:
    if is_scientific(typed) or len(compact(typed)) >= ID_LENGTH_FROM:
        return _id_answer(typed)
    try:
        number = checksum.parse_number(typed)
    except checksum.InvalidNumber as fault:
        return Answer(typed, _("Account"), False, str(BadInput.because_of(fault)))
    total = checksum.weighted_sum(number)
    times, rest = divmod(total, checksum.MODULUS)
    return Answer(
        typed,
        _("Account"),
        good=not rest,
        verdict=_("Invalid: it fails the checksum.") if rest else _("Valid."),
        terms=list(zip(number, checksum.WEIGHTS, strict=True)),
        working=f"{total} = {times} × 11 + {rest}",
    )


def _id_answer(typed: str) -> Answer:
    try:
        number, good = idcard.check(typed), True
        verdict = _id_verdict(number)
    except idcard.WrongCode as fault:
        number, good, verdict = fault.number, False, str(BadInput.because_of(fault))
    except idcard.InvalidId as fault:
        return Answer(typed, _("ID"), False, str(BadInput.because_of(fault)))
    total = number.weighted_sum
    return Answer(
        typed,
        _("ID"),
        good,
        verdict,
        bool(number.warning),
        terms=list(zip(number.digits, idcard.WEIGHTS, strict=True)),
        working=_("{total}, and (12 − {total} mod 11) mod 11 = {code}").format(
            total=total, code=number.code
        ),
    )


def _id_verdict(number: idcard.IdNumber) -> str:
    if number.complete:
        return _("Valid.")
    if number.printed_code == "X":
        return _("The check code is 10, written X on the card.")
    return _("The check code is {code}.").format(code=number.code)
