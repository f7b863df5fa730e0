"""Correcting one cheque of an approved report."""

import pytest

from scans.approval import risks
from scans.audit import packs
from scans.common.errors import Refused
from scans.intake import analysis
from scans.models import Batch, Report
from scans.review import deciding
from scans.sending import downloads
from scans.setup import rules
from tests import cast
from tests.cast import words
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.pages import form_with, parsed, press

BUTTON = "Correct this cheque"


def page_of(batch, position=3):
    return f"/batches/{batch.pk}/entries/{position}/"


def test_one_step_and_an_approval_of_that_line_alone(as_, reviewer, approver, sent):
    press(as_(reviewer), page_of(sent), BUTTON, number="490 067 115", reason="She called.")
    page = as_(approver).get(f"/batches/{sent.pk}/approve/")
    [row] = page.context["page"].rows
    assert row.position == 3
    assert row.risk == risks.Risk.MOVED
    assert page.context["totals"].decided == 1
    press(as_(approver), f"/batches/{sent.pk}/approve/", "Approve")
    file = downloads.download(reviewer, batch=sent, changes=True)
    assert file.content.splitlines()[1:] == [b'"3","490067719","490067115"']
    assert file.report.amendment_reason == "She called."
    assert packs.verify(file.report).faults == []


def test_giving_a_number_to_an_unresolved_cheque_moves_nothing(reviewer, sent):
    cast.correct(reviewer, sent, 4, "457508000")
    cast.correct(reviewer, sent, 1, "457508000")
    moved = risks.decided_in(sent).filter(risk=risks.Risk.MOVED)
    assert [cheque.position for cheque in moved] == [1]


def test_the_approver_is_not_asked_about_the_file_again(as_, reviewer, approver):
    batch = cast.upload(reviewer, cast.FILE + b"\n" * 9 + scanned(CLEAN), counted=9)
    cast.work_through(reviewer, batch)
    assert batch.warnings_to_acknowledge
    cast.approve(approver, batch, acknowledged=True, count_explanation="A slip.")
    cast.correct(reviewer, batch, 3, "490067115")
    form = form_with(as_(approver), f"/batches/{batch.pk}/approve/", "Approve")
    assert set(form.data) == {"csrfmiddlewaretoken", "revision"}
    form.send()
    report = Report.objects.get(version=2)
    assert report.count_explanation == "A slip."
    assert packs.verify(report).faults == []


@pytest.mark.parametrize(
    ("number", "reason", "message"),
    [
        ("490067718", "A call.", "fails the checksum"),
        ("490067719", "A call.", "already has that number"),
        ("490067115", " ", "Give a reason"),
    ],
)
def test_a_refusal_opens_no_amendment_and_keeps_what_was_typed(
    as_, reviewer, sent, number, reason, message
):
    answer = press(as_(reviewer), page_of(sent), BUTTON, number=number, reason=reason)
    assert message in words(answer)
    assert parsed(answer).select_one("#right-number")["value"] == number
    assert Batch.objects.get().is_sent


def test_a_number_that_is_unlike_the_scan_is_keyed_twice(as_, reviewer, sent):
    form = form_with(as_(reviewer), page_of(sent), BUTTON)
    again = parsed(form.send(number="123456789", reason="A call."))
    assert again.select_one("#right-number")["value"] == ""
    assert Batch.objects.get().is_sent is True
    before = again.select_one("[name=keyed_before]")["value"]
    form.send(number="123456789", reason="A call.", keyed_before=before)
    assert cast.entry(sent, 3).report_line == "123456789"


def test_the_last_approver_cannot_leave_a_correction_that_nobody_may_approve(as_, approver, sent):
    assert "Have a reviewer correct it" in words(as_(approver).get(page_of(sent)))
    with pytest.raises(Refused, match="nobody would be left"):
        cast.correct(approver, sent, 3, "490067115")
    cast.hire("second", "approver")
    cast.correct(approver, sent, 3, "490067115")
    with pytest.raises(Refused, match="Four eyes"):
        cast.approve(approver, sent)


def test_one_person_can_correct_alone(admin):
    rules.set_rules(admin, four_eyes=False)
    batch = cast.upload(admin, scanned(CLEAN))
    cast.approve(admin, batch)
    cast.correct(admin, batch, 1, "457508000")
    assert bytes(cast.approve(admin, batch).content) == b"457508000\n"


def test_it_touches_no_other_cheque_and_is_not_for_the_undo_key(reviewer, approver, monkeypatch):
    draws = iter([True, False])
    monkeypatch.setattr(analysis, "draw", lambda one_in: next(draws))
    batch = cast.upload(reviewer, scanned(SMUDGED) * 2)
    cast.decide(reviewer, batch, 1, "345882865")
    cast.accept(reviewer, batch)
    cast.approve(approver, batch)
    cast.correct(reviewer, batch, 1, "457508000")
    assert batch.open_count == 0
    assert cast.entry(batch, 1).paper_agrees is False
    assert deciding.last_undoable(reviewer) is None


def test_the_approver_is_told_what_the_bank_rejected(as_, reviewer, approver, sent):
    cast.reject(reviewer, sent, 1, "No such account")
    cast.reject(reviewer, sent, 3, "Frozen")
    cast.correct(reviewer, sent, 3, CLEAN)
    page = words(as_(approver).get(f"/batches/{sent.pk}/approve/"))
    assert "“Frozen”" in page
    assert "The bank has rejected this number." in page
