"""Deciding many cheques in one step: accepting the sure ones, and leaving the rest."""

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from scans.approval import voiding
from scans.common.errors import Refused
from scans.common.revisions import OutOfDate
from scans.models import Basis, Decision
from scans.review import claims, next_work, sure, the_rest
from tests.cast import FILE, accept, approve, decide, entry, upload
from tests.drawing import AMBIGUOUS, SMUDGED, report, scanned
from tests.pages import form_with, press


def open_positions(batch):
    return sorted(cheque.position for cheque in batch.entries.filter(is_open=True))


def test_leaving_the_rest_gives_the_lines_that_decode_prints(reviewer, approver, batch):
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Cut-off.")
    assert bytes(approve(approver, batch).content).decode().splitlines() == report(FILE)


def test_leaving_the_rest_spares_a_colleagues_part_and_is_undone_in_one_step(
    as_, reviewer, colleague
):
    batch = upload(reviewer, scanned(AMBIGUOUS) * 4)
    client = as_(reviewer)
    next_work.next_for(reviewer)
    claims.help_with(colleague, batch=batch)
    form = form_with(client, batch.get_absolute_url(), "Leave the rest")
    assert form.send(reason=" ").status_code == 409
    assert form.send(reason="Cut-off.").status_code == 302
    assert open_positions(batch) == [3, 4]
    decide(colleague, batch, 1, "490067719")
    client.post(f"/batches/{batch.pk}/undo/", {"event": entry(batch, 2).decision.event_id})
    assert open_positions(batch) == [2, 3, 4]


@pytest.fixture
def mostly_sure(reviewer):
    """Positions 2, 6, 7 and 8 are sure."""
    return upload(reviewer, FILE + scanned(SMUDGED) * 3)


def accepted(batch):
    return sorted(batch.entries.decided().values_list("position", flat=True))


def test_one_press_accepts_a_bundles_sure_ones_as_that_persons_decision(as_, approver, reviewer):
    batch = upload(reviewer, scanned(SMUDGED) * 45)
    client = as_(approver)
    expected_wrong = 45 * (1 - entry(batch, 1).confidence)
    offer = sure.offer(approver, [batch])
    assert offer.counts == [(batch.pk, 45)]
    assert offer.expected_wrong == pytest.approx(expected_wrong)
    assertNotContains(client.get("/review/"), "Cheque 1<")
    press(client, "/review/", "Accept the 45 sure ones")
    assert set(Decision.objects.values_list("person", "number", "basis")) == {
        (approver.pk, "345882865", Basis.SUGGESTION)
    }
    with pytest.raises(Refused, match="Four eyes"):
        approve(approver, batch)
    press(client, "/review/", "Undo")
    batch.refresh_from_db()
    offer = sure.offer(approver, [batch])
    assert offer.counts == [(batch.pk, 45)]
    assert offer.expected_wrong == pytest.approx(expected_wrong)


@pytest.mark.parametrize("page", ["/", "/review/", "/sure/"])
def test_only_bundles_whose_paper_is_done_are_offered_and_none_that_came_later(
    as_, reviewer, colleague, approver, batch, mostly_sure, page
):
    next_work.choose(colleague, batch=batch)
    next_work.choose(approver, batch=mostly_sure)
    assertNotContains(as_(reviewer).get(page), "Accept the")
    for position in 3, 4:
        decide(approver, mostly_sure, position)
    form = form_with(as_(reviewer), page, "Accept the 4 sure ones")
    later = upload(reviewer, scanned(SMUDGED))
    form.send()
    assert accepted(mostly_sure) == [2, 3, 4, 6, 7, 8]
    assert accepted(batch) == []
    assert accepted(later) == []


def test_an_old_page_accepts_no_more_than_it_showed(reviewer, mostly_sure):
    with pytest.raises(OutOfDate):
        sure.accept(reviewer, counts={mostly_sure.pk: 3})


def test_a_cheque_that_is_sent_to_the_paper_is_left_out_of_an_old_pages_press(
    as_, reviewer, colleague, mostly_sure
):
    old = form_with(as_(colleague), mostly_sure.get_absolute_url(), "Accept the 4 sure ones")
    press(as_(reviewer), f"/sure/?batch={mostly_sure.pk}", "Send to the paper")
    assertContains(old.send(follow=True), "Sure cheques accepted: 3.")
    assert [cheque.position for cheque in next_work.next_for(colleague).run] == [2, 3, 4]


def test_a_void_batch_gets_no_decisions(reviewer, approver, batch):
    voiding.void(approver, batch=batch, reason="Wrong.")
    assert accept(reviewer, batch) == 0


def test_a_step_on_many_can_be_undone_after_the_last_cheque_has_closed(as_, reviewer, mostly_sure):
    accept(reviewer, mostly_sure)
    the_rest.leave_the_rest(reviewer, batch=mostly_sure, reason="Cut-off.")
    for button in "Undo accepting the sure ones", "Undo leaving the rest":
        press(as_(reviewer), mostly_sure.get_absolute_url(), button)
    assert accepted(mostly_sure) == []
