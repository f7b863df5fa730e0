"""Checking account numbers, ID numbers and scanner text at the counter.

What is typed here is never stored, and is sent by POST so that it stays out of the URL.
"""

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

MOST_ANSWERS = 1000
# A scan takes fewer than 200 characters, so this is enough text for all the answers.
CHARACTERS_READ = 200 * MOST_ANSWERS


@dataclass(frozen=True)
class Answer:
    """The verdict on one number.

    `kind` is the translated word for an account number or an ID number. `terms` pairs each digit
    with its weight in the checksum, and `working` shows the arithmetic.
    """

    typed: str
    kind: str
    good: bool
    verdict: str
    odd_birth_date: bool = False
    terms: list[tuple[str, int]] = field(default_factory=list)
    working: str = ""


@dataclass(frozen=True)
class Row:
    """One line of the pasted text, with an answer for each number in it."""

    number: int  # This is the line's number, from 1.
    text: str
    answers: list[Answer]

    @property
    def has_other_text(self) -> bool:
        """Whether the line is anything but a single number."""
        is_one_number = len(self.answers) == 1 and self.answers[0].typed == self.text
        return not is_one_number


@sensitive_post_parameters()
@allow(GET=Right.READ, POST=Right.READ)
def check(request: DeskRequest) -> HttpResponse:
    form = CheckForm(request.POST)
    if form.is_valid():
        context = _check_text(form.cleaned_data["text"])
    else:
        context = {"error": errors_of(form)}
    template = "overview/check_answers.html" if request.htmx else "overview/check.html"
    return render(request, template, context | {"form": form})


def _check_text(whole_text: str) -> dict[str, Any]:
    """Return the page's context. Text with a "|" is first tried as scanner text.

    The context's `cut_to` says how many answers are shown, and is 0 if nothing was left out.
    """
    text = _part_to_read(whole_text)
    is_text_cut = text != whole_text
    if "|" in text:
        try:
            return _check_scanner_text(text, is_text_cut)
        except Unreadable as error:
            # Text with digits may be a list of numbers that happens to have a "|" in it.
            may_be_a_list_of_numbers = any(map(str.isdecimal, text))
            if not may_be_a_list_of_numbers:
                return {"error": BadInput.because_of(error)}
    return _check_numbers(text, is_text_cut)


def _part_to_read(text: str) -> str:
    """Cut a text that is too long, at the end of a line if possible."""
    if len(text) <= CHARACTERS_READ:
        return text
    start = text[:CHARACTERS_READ]
    whole_lines, _newline, _cut_line = start.rpartition("\n")
    return whole_lines or start


def _check_scanner_text(text: str, is_text_cut: bool) -> dict[str, Any]:
    scan = read_scan([text.encode()])
    entries = [_describe_scan(bytes(cells)) for cells in scan.cells[:MOST_ANSWERS]]
    has_more = len(scan) > MOST_ANSWERS or is_text_cut
    return {
        "entries": entries,
        # If the text was cut, its notices are hidden, because the cut itself may have caused them.
        "notices": [] if is_text_cut else scan.notices,
        "cut_to": len(entries) if has_more else 0,
    }


def _check_numbers(text: str, is_text_cut: bool) -> dict[str, Any]:
    rows, has_more = _first_rows(text)
    answers = [answer for row in rows for answer in row.answers]
    return {
        "rows": rows,
        "answers": answers,
        "bad_count": len([answer for answer in answers if not answer.good]),
        "empty_count": len([row for row in rows if not row.answers]),
        "cut_to": len(answers) if has_more or is_text_cut else 0,
    }


def _first_rows(text: str) -> tuple[list[Row], bool]:
    """Return the first rows with their answers, and whether anything was left out."""
    lines = [
        (line_number, line)
        for line_number, line in enumerate(text.split("\n"), start=1)
        if compact(line)
    ]
    rows: list[Row] = []
    room = MOST_ANSWERS  # This is how many more answers may be shown.
    for line_number, line in lines:
        if room <= 0:
            return rows, True
        numbers = numbers_in(line, is_in_a_list=len(lines) > 1)
        answers = [_answer(number) for number in numbers[:room]]
        rows.append(Row(line_number, " ".join(line.split()), answers))
        room -= max(len(numbers), 1)  # A row without a number takes up room too.
    is_last_row_cut = room < 0
    return rows, is_last_row_cut


def _describe_scan(cells: bytes) -> dict[str, object]:
    reading = reading_of(cells)
    return {
        "cells": cells,
        "line": line_of(reading),
        "is_valid": checksum.is_valid(reading),
        "verdicts": repair.verdicts(cells),
    }


def _answer(typed: str) -> Answer:
    return _id_answer(typed) if looks_like_an_id(typed) else _account_answer(typed)


def _account_answer(typed: str) -> Answer:
    kind = _("Account")
    if is_scientific(typed):
        return Answer(typed, kind, good=False, verdict=str(BadInput("account_rounded")))
    try:
        number = checksum.parse_number(typed)
    except checksum.InvalidNumber as fault:
        return Answer(typed, kind, good=False, verdict=str(BadInput.because_of(fault)))
    total = checksum.weighted_sum(number)
    quotient, remainder = divmod(total, checksum.MODULUS)
    is_valid = remainder == 0
    return Answer(
        typed,
        kind,
        good=is_valid,
        verdict=_("Valid.") if is_valid else _("Invalid: it fails the checksum."),
        terms=list(zip(number, checksum.WEIGHTS, strict=True)),
        working=f"{total} = {quotient} × {checksum.MODULUS} + {remainder}",
    )


def _id_answer(typed: str) -> Answer:
    kind = _("ID")
    try:
        number = idcard.check(idcard.find(typed))
        is_valid = True
        verdict = _id_verdict(number)
    except idcard.WrongCode as fault:
        number = fault.number
        is_valid = False
        verdict = str(BadInput.because_of(fault))
    except idcard.InvalidId as fault:
        return Answer(typed, kind, good=False, verdict=str(BadInput.because_of(fault)))
    working = _("{total}, and (12 − {total} mod 11) mod 11 = {code}")
    return Answer(
        typed,
        kind,
        good=is_valid,
        verdict=verdict,
        odd_birth_date=bool(number.warning),
        terms=list(zip(number.digits, idcard.WEIGHTS, strict=True)),
        working=working.format(total=number.weighted_sum, code=number.code),
    )


def _id_verdict(number: idcard.IdNumber) -> str:
    if number.complete:
        return _("Valid.")
    if number.printed_code == "X":
        return _("The check code is 10, written X on the card.")
    return _("The check code is {code}.").format(code=number.code)
