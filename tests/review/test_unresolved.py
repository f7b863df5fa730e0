"""Unresolved cheques are not done."""

import pytest

from scans.approval import amendments, voiding
from scans.common.errors import Refused
from scans.models import State
from scans.open_items.kinds import UNRESOLVED
from scans.review import deciding, next_work, the_rest, unresolved
from tests import cast
from tests.cast import FILE, words
from tests.drawing import SMUDGED, scanned
from tests.pages import form_with, parsed, press


@pytest.fixture
def left(reviewer):
    """A batch whose cheques 2, 3, 4 and 6 were left unresolved."""
    batch = cast.upload(reviewer, FILE + scanned(SMUDGED), "late.txt")
    the_rest.leave_the_rest(reviewer, batch=batch, reason="The cut-off is near.")
    batch.refresh_from_db()
    return batch


def give_up(person, batch, position, note="It was shredded."):
    entry = cast.entry(batch, position)
    unresolved.give_up(person, entry=entry, last_decision_id=entry.last_decision_id, note=note)


def test_they_are_listed_oldest_first_and_counted(as_, auditor, approver, ready, left):
    client = as_(auditor)
    rows = client.get("/unresolved/").context["page"].rows
    assert [(row.batch, row.position) for row in rows] == [
        (ready, 4),
        (left, 2),
        (left, 3),
        (left, 4),
        (left, 6),
    ]
    assert "4 unresolved cheques still have no number" in words(client.get("/"))
    assert "Unresolved <small>4</small>" in words(client.get(left.get_absolute_url()))
    voiding.void(approver, batch=left, reason="Wrong.")
    assert cast.open_cheques(UNRESOLVED) == 1


def test_one_step_reopens_them_with_their_suggestions(reviewer):
    batch = cast.upload(reviewer, FILE + scanned(SMUDGED))
    sure = list(batch.entries.sure().values_list("position", "suggestion"))
    assert sure != []
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")
    assert unresolved.reopen(reviewer, batch=batch) == 4
    assert list(batch.entries.sure().values_list("position", "suggestion")) == sure


def test_reopening_them_after_approval_is_a_correction(reviewer, approver, left):
    cast.approve(approver, left)
    unresolved.reopen(reviewer, batch=left)
    left.refresh_from_db()
    assert left.state == State.REVIEW
    assert left.open_count == 4
    amendments.decline(approver, batch=left)
    assert cast.open_cheques(UNRESOLVED) == 4


def test_reopening_leaves_the_approver_free_to_approve(reviewer, approver, approved):
    unresolved.reopen(approver, batch=approved)
    cast.decide(reviewer, approved, 4, "457508000")
    assert cast.approve(approver, approved).version == 2


def test_giving_up_needs_a_reason_changes_no_report_and_can_be_reversed(as_, approver, approved):
    with pytest.raises(Refused):
        give_up(approver, approved, 4, " ")
    give_up(approver, approved, 4)
    approved.refresh_from_db()
    assert cast.open_cheques(UNRESOLVED) == 0
    assert approved.unresolved_count == 1
    assert approved.is_approved is True
    for path in "/unresolved/?show=given_up", approved.get_absolute_url():
        assert "It was shredded." in as_(approver).get(path).text
    assert as_(approver).get(f"/batches/{approved.pk}/report.txt").getvalue() == cast.REPORT
    unresolved.put_back(approver, entry=cast.entry(approved, 4))
    assert cast.open_cheques(UNRESOLVED) == 1


def test_giving_up_outlasts_the_amendment_in_which_it_was_looked_for(reviewer, approver, approved):
    unresolved.reopen(approver, batch=approved)
    cast.decide(reviewer, approved, 4)
    give_up(approver, approved, 4)
    amendments.decline(approver, batch=approved)
    approved.refresh_from_db()
    assert cast.open_cheques(UNRESOLVED) == 0
    assert approved.given_up_count == 1


def test_a_reviewers_undo_leaves_alone_what_was_given_up(reviewer, approver, left):
    give_up(approver, left, 4)
    assert deciding.undo(reviewer, event=cast.entry(left, 4).decision.event) == 3


def test_one_that_was_given_up_is_not_reopened_with_the_others(reviewer, approver, left):
    give_up(approver, left, 4)
    assert unresolved.reopen(reviewer, batch=left) == 3
    cast.reopen(reviewer, left, 4)
    cast.decide(reviewer, left, 4)
    assert [entry.position for entry in left.entries.unresolved()] == [4]


def test_the_sure_ones_are_offered_before_leaving_the_rest(as_, reviewer):
    batch = cast.upload(reviewer, FILE + scanned(SMUDGED))
    page = words(as_(reviewer).get(batch.get_absolute_url()))
    assert "2 cheques are sure, and need no paper. Accept those first" in page


def buttons_in_each_row(client, path="/unresolved/"):
    labels = []
    for row in parsed(client.get(path)).select("tr:has(td)"):
        buttons = row.select(".button, button, summary")
        labels.append([button.text.strip() for button in buttons])
    return labels


def test_each_row_has_one_button_for_its_next_step(as_, reviewer, approver, auditor, sent):
    cast.reject(reviewer, sent, 3)
    for person in reviewer, approver:
        assert buttons_in_each_row(as_(person)) == [["Correct or return"], ["Key it"]]
    assert buttons_in_each_row(as_(auditor)) == [[], []]


def test_a_clerk_finds_the_number_of_a_sent_cheque_without_an_approver(as_, reviewer, sent):
    client = as_(reviewer)
    page = client.get("/unresolved/")
    assert "An approver can" not in page.text
    url = parsed(page).find("a", string="Key it")["href"]
    typed = {"number": "457508000", "keyed_before": "457508000", "reason": "It was found."}
    press(client, url, "Correct this cheque", **typed)
    assert cast.entry(sent, 4).report_line == "457508000"


def test_finding_a_number_before_approval_overrules_nobody(as_, colleague, ready):
    client = as_(colleague)
    url = parsed(client.get("/unresolved/")).find("a", string="Key it")["href"]
    assert "Overrule" not in client.get(url).text
    press(client, url, "Save", number="457508000", keyed_before="457508000")
    assert cast.entry(ready, 4).report_line == "457508000"


def test_a_cheque_that_was_left_meanwhile_is_still_a_conflict(as_, reviewer, colleague, batch):
    form = form_with(as_(colleague), cast.entry(batch, 4).review_url(), "Save")
    cast.decide(reviewer, batch, 4)
    assert "Overrule reviewer" in form.send(number="457508000", keyed_before="457508000").text


def test_the_list_can_be_narrowed_to_one_batch(as_, reviewer, ready, left):
    rows = as_(reviewer).get("/unresolved/", {"batch": left.pk}).context["page"].rows
    assert [row.batch for row in rows] == [left] * 4


def test_leaving_the_rest_names_the_holder_and_offers_a_release(as_, reviewer, approver, batch):
    next_work.choose(reviewer, batch=batch)
    client = as_(approver)
    url = batch.get_absolute_url()
    step = parsed(client.get(url)).find(id="rest-step")
    assert step.b.text == "reviewer"
    assert step.find("button", string="Release")
    assert "in the hands of reviewer" in press(client, url, "Leave the rest", reason="Late.").text
    press(client, url, "Release")
    press(client, url, "Leave the rest", reason="Late.")
    assert cast.open_cheques(UNRESOLVED) == 3
