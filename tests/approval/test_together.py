"""Approving routine batches in one step."""

import pytest

from scans.approval import details
from scans.models import Report
from tests import cast
from tests.drawing import AMBIGUOUS, CLEAN, scanned
from tests.pages import form_with, parsed


def routine(person, cheques=1, content=b"", **options):
    """Return a batch that awaits approval, with one keyed cheque and this many clean ones."""
    file = scanned(AMBIGUOUS, *[CLEAN] * cheques) + content
    batch = cast.upload(person, file, f"{cheques}.txt", **options)
    cast.decide(person, batch, 1, "490067719")
    assert batch.awaits_approval
    return batch


def test_only_batches_with_nothing_to_think_about_are_listed(reviewer, approver, ready):
    plain = routine(reviewer)
    routine(approver, 2)  # The approver has worked on this one.
    routine(reviewer, 3, counted=9)  # This one's count differs.
    routine(reviewer, 4, b"\n" * 12 + scanned("000000051"))  # This one's file gets a warning.
    unsure = routine(reviewer, 5)
    cast.decide(reviewer, unsure, 1, pick="490067115")
    recounted = routine(reviewer, 6, counted=9)
    details.change_details(reviewer, batch=recounted, scanner="", counted=7)
    assert cast.routine_batches(approver) == [plain]


@pytest.mark.parametrize(("changed_by", "rows_left"), [("reviewer", 2), ("approver", 1)])
def test_each_revision_and_four_eyes_still_hold(as_, reviewer, approver, changed_by, rows_left):
    changed = routine(reviewer, 1)
    kept = routine(reviewer, 2)
    unticked = routine(reviewer, 3)
    form = form_with(as_(approver), "/approve/", "Approve the ticked ones")
    person = reviewer if changed_by == "reviewer" else approver
    cast.decide(person, changed, 1, "490067115")
    page = form.send(batches=[kept.pk, changed.pk], follow=True)
    assert f"Not approved: {changed}." in cast.words(page)
    assert len(page.context["rows"]) == rows_left
    assert [report.batch for report in Report.objects.all()] == [kept]
    assert unticked in cast.routine_batches(approver)


def test_somebody_who_works_alone_has_no_send_back_and_is_told_a_way_out(as_, admin):
    batch = cast.work_through(admin, cast.upload(admin))
    page = cast.words(as_(admin).get(f"/batches/{batch.pk}/approve/"))
    assert "Send back" not in page
    assert "make this batch void</a> and upload its file again" in page


def test_the_page_says_why_each_batch_is_left_out(as_, reviewer, approver):
    routine(approver, 2)
    routine(reviewer, 3, counted=9)
    cast.decide(reviewer, routine(reviewer, 5), 1, pick="490067115")
    rows = parsed(as_(approver).get("/approve/")).select("[aria-labelledby=left-out] tr")
    reasons = {row.a.get_text(): row.p.get_text() for row in rows}
    assert "Four eyes" in reasons["2.txt"]
    assert reasons["3.txt"] == "Its count differs from the file."
    assert reasons["5.txt"] == "1 decision needs a look."
