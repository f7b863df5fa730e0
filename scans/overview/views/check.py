"""Checks at the counter. What is typed here is posted, answered and forgotten."""

from dataclasses import dataclass, field
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from scans import idcard
from scans.common.errors import BadInput
from scans.common.views import DeskRequest, allow, errors_of
from scans.decoder import checksum, repair
from scans.decoder.reader import read_scan
from scans.decoder.report import line_of
from scans.decoder.strokes import reading_of
from scans.decoder.text import Unreadable
from scans.lib.digits import compact, is_scientific
from scans.models import Right
from scans.overview.forms import CheckForm
from scans.overview.pasted_numbers import looks_like_an_id, numbers_in

MOST = 1000
# More than that many scans can take.
CHARACTERS_READ = 200 * MOST


@dataclass(frozen=True)
class Answer:
    typed: str
    kind: str
    good: bool
    verdict: str
    odd_birth_date: bool = False
    terms: list[tuple[str, int]] = field(default_factory=list)  # Each digit with its weight.
    working: str = ""


@dataclass(frozen=True)
class Row:
    number: int
    text: str
    answers: list[Answer]

    @property
    def has_other_text(self) -> bool:
        return [self.text] != [answer.typed for answer in self.answers]


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def check(request: DeskRequest) -> HttpResponse:
    form = CheckForm(request.POST)
    context = _check(form.cleaned_data["text"]) if form.is_valid() else {"error": errors_of(form)}
    template = "overview/check_answers.html" if request.htmx else "overview/check.html"
    return render(request, template, context | {"form": form})


def _check(text: str) -> dict[str, Any]:
    head = text if len(text) <= CHARACTERS_READ else text[:CHARACTERS_READ].rpartition("\n")[0]
    head = head or text[:CHARACTERS_READ]
    if "|" in head:
        try:
            scan = read_scan([head.encode()])
        except Unreadable as error:
            if not any(map(str.isdecimal, head)):  # Else the mark is a stray one among numbers.
                return {"error": BadInput.because_of(error)}
        else:
            entries = [_read(bytes(cells)) for cells in scan.cells[:MOST]]
            is_cut = len(scan) > MOST or head != text
            notices = [] if head != text else scan.notices
            return {"entries": entries, "notices": notices, "cut_to": is_cut and len(entries)}
    rows, is_cut = _rows(head)
    answers = [answer for row in rows for answer in row.answers]
    return {
        "rows": rows,
        "answers": answers,
        "bad_count": sum(not answer.good for answer in answers),
        "empty_count": sum(not row.answers for row in rows),
        "cut_to": (is_cut or head != text) and len(answers),
    }


def _rows(text: str) -> tuple[list[Row], bool]:
    """Return the first rows with their verdicts, and whether there are more."""
    lines = [(at, line) for at, line in enumerate(text.split("\n"), 1) if compact(line)]
    rows: list[Row] = []
    room = MOST
    for at, line in lines:
        if room <= 0:
            return rows, True
        numbers = numbers_in(line, is_in_a_list=len(lines) > 1)
        rows.append(Row(at, " ".join(line.split()), [_answer(each) for each in numbers[:room]]))
        room -= len(numbers) or 1
    return rows, room < 0


def _read(cells: bytes) -> dict[str, object]:
    reading = reading_of(cells)
    return {
        "cells": cells,
        "line": line_of(reading),
        "is_valid": checksum.is_valid(reading),
        "verdicts": repair.verdicts(cells),
    }


def _answer(typed: str) -> Answer:
    if looks_like_an_id(typed):
        return _id_answer(typed)
    if is_scientific(typed):
        return Answer(typed, _("Account"), False, str(BadInput("account_rounded")))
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
        number, good = idcard.check(idcard.find(typed)), True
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
