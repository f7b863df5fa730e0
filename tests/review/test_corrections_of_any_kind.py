"""One verb changes an approved cheque, whatever its outcome, and one step declines that."""

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from scans.approval import amendments
from scans.audit import packs, seals
from scans.common.errors import Refused
from scans.models import Action, Event
from scans.review import corrections
from scans.sending import downloads
from tests import cast
from tests.pages import form_with, parsed, press

CORRECT = "Correct this cheque"


@pytest.fixture
def sent(reviewer, approved):
    downloads.download(reviewer, batch=approved)
    approved.refresh_from_db()
    return approved


def rows_for_the_approver(client, batch):
    """Return the position, the old line and the new line of each change on the approver's page."""
    page = parsed(client.get(f"/batches/{batch.pk}/approve/"))
    rows = []
    for row in page.select(".changes tbody tr"):
        cells = row.select("td")[:3]
        rows.append([" ".join(cell.text.split()) for cell in cells])
    return rows


@pytest.mark.parametrize(
    ("outcome", "number", "line"),
    [
        ("invalid", "490067718", "490067718 ERR"),
        ("not_in_bundle", "", "490067715 ERR"),
        ("no_cheque", "", "????????? ILL"),
    ],
)
def test_any_outcome_is_one_correction(as_, reviewer, approver, sent, outcome, number, line):
    typed = {"outcome": outcome, "number": number, "keyed_before": number, "reason": "A query."}
    press(as_(reviewer), cast.entry(sent, 3).get_absolute_url(), CORRECT, **typed)
    assert rows_for_the_approver(as_(approver), sent) == [["3", "490067719", line]]
    assert cast.approve(approver, sent).lines[2] == line


def test_a_number_with_a_choice_that_takes_none_is_refused(as_, reviewer, sent):
    typed = {"outcome": "no_cheque", "number": "490067115", "reason": "A query."}
    answer = press(as_(reviewer), cast.entry(sent, 3).get_absolute_url(), CORRECT, **typed)
    assertContains(answer, "takes no number", status_code=422)


def test_the_approver_sees_no_third_number(as_, reviewer, approver, sent):
    cast.correct(reviewer, sent, 3, "490067115")
    page = as_(approver).get(f"/batches/{sent.pk}/approve/")
    assertContains(page, "The bank holds")
    assert cast.entry(sent, 3).reading not in parsed(page).text


@pytest.mark.parametrize("typed", ["1, 2-3", "１、２至３", "3 1 2 2"])
def test_several_cheques_go_to_review_and_none_as_sure(as_, reviewer, sent, typed):
    asked = {"positions": typed, "reason": "Wrong bundle."}
    answer = press(as_(reviewer), sent.get_absolute_url(), "Key them from the paper", **asked)
    assert answer.url == sent.review_url()
    sent.refresh_from_db()
    assert sent.paper_count == 3


@pytest.mark.parametrize(
    ("typed", "message"),
    [("6", "from 1 to 5"), ("3-1", "no place"), ("490067719", "no place"), ("1-999", "to 200")],
)
def test_a_wrong_list_of_cheques_opens_nothing(as_, reviewer, sent, typed, message):
    asked = {"positions": typed, "reason": "Wrong bundle."}
    answer = press(as_(reviewer), sent.get_absolute_url(), "Key them from the paper", **asked)
    assertContains(answer, message, status_code=422)
    sent.refresh_from_db()
    assert sent.is_sent


def test_an_approved_cheque_offers_no_reopening_during_another_correction(as_, reviewer, sent):
    cast.correct(reviewer, sent, 3, "490067115")
    cheque = cast.entry(sent, 2)
    assertNotContains(as_(reviewer).get(cheque.get_absolute_url()), "Reopen")
    assert as_(reviewer).get(cheque.review_url()).url == f"{cheque.get_absolute_url()}#correct"


def test_declining_is_one_step_and_is_on_record(as_, reviewer, approver, sent):
    cast.correct(reviewer, sent, 3, "490067115")
    page = f"/batches/{sent.pk}/approve/"
    assert press(as_(approver), page, "Decline the correction").status_code == 422
    press(as_(approver), page, "Decline the correction", reason="The paper says 719.")
    sent.refresh_from_db()
    assert sent.is_sent
    assert cast.entry(sent, 3).report_line == "490067719"
    assert cast.told(Event.objects.filter(action=Action.DECLINED)) == ["The paper says 719."]
    seals.check_all()


def test_one_of_two_corrections_is_declined_and_takes_its_reason_along(
    as_, reviewer, approver, sent
):
    cast.correct(reviewer, sent, 1, "457508000", reason="The first.")
    cast.correct(reviewer, sent, 3, "490067115", reason="The second.")
    press(as_(approver), f"/batches/{sent.pk}/approve/", "Decline no. 1", reason="No.")
    assert rows_for_the_approver(as_(approver), sent) == [["3", "490067719", "490067115"]]
    report = cast.approve(approver, sent)
    assert report.amendment_reason == "The second."
    assert packs.verify(report).faults == []


@pytest.fixture
def declined(reviewer, approver, approved):
    subject = cast.entry(approved, 3)
    corrections.correct(
        reviewer,
        entry=subject,
        last_decision_id=subject.last_decision_id,
        number="490067115",
        reason="A call.",
    )
    amendments.decline(approver, batch=approved, reason="The paper says otherwise.")


def test_whoever_made_a_declined_correction_is_told_why(as_, reviewer, declined):
    page = cast.words(as_(reviewer).get("/"))
    assert "approver declined your correction" in page
    assert "The paper says otherwise." in page


def test_a_decline_links_to_its_cheque(as_, reviewer, approved, declined):
    links = parsed(as_(reviewer).get("/")).select("form.note a")
    assert [link["href"] for link in links] == [f"/batches/{approved.pk}/entries/3/"]


def test_a_decline_is_told_until_it_is_dismissed(as_, reviewer, declined):
    form = form_with(as_(reviewer), "/", "Dismiss")
    for _ in range(2):
        assert form.send().url == "/"
    assert "declined your correction" not in cast.words(as_(reviewer).get("/"))


def test_an_old_page_is_told_of_the_decline(reviewer, approver, approved, declined):
    with pytest.raises(Refused, match="was declined"):
        cast.approve(approver, approved)
    with pytest.raises(Refused, match="was declined"):
        cast.decide(reviewer, approved, 3, "490067115")


def test_declining_too_late_says_that_it_was_approved(reviewer, approver, approved):
    cast.amend(approver, reviewer, approved)
    with pytest.raises(Refused, match="already been approved"):
        amendments.decline(approver, batch=approved, reason="No.")


def test_an_old_list_says_that_a_correction_keeps_the_report_back(as_, reviewer, approved):
    form = form_with(as_(reviewer), "/", "Download and send")
    corrections.correct_several(reviewer, batch=approved, positions=[3], reason="A call.")
    assert "this batch is being corrected" in cast.words(form.send(follow=True))


def test_nobody_else_is_told_of_a_declined_correction(as_, colleague, declined):
    assert "declined your correction" not in cast.words(as_(colleague).get("/"))


def test_a_correction_that_is_keyed_in_review_is_called_one_in_the_trail(reviewer, approved):
    corrections.correct_several(reviewer, batch=approved, positions=[3], reason="A call.")
    decision = cast.decide(reviewer, approved, 3, "490067115")
    assert cast.told(Event.objects.filter(decisions=decision)) == [
        "A correction of an approved line."
    ]
