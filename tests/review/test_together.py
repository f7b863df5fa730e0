"""Many cheques in one step."""

import re

import pytest
from pytest_django.asserts import assertContains

from scans.common.errors import Refused
from scans.models import Action, Basis, Event
from scans.review import claims, deciding, in_bulk
from scans.setup import rules
from tests.cast import FILE, approve, decide, entry, upload
from tests.drawing import SMUDGED, report, scanned
from tests.pages import form_with


def test_leaving_the_rest_gives_the_lines_that_decode_prints(reviewer, approver, batch):
    in_bulk.leave_the_rest(reviewer, batch=batch, reason="Cut-off.")
    assert bytes(approve(approver, batch).content).decode().splitlines() == report(FILE)


def test_leaving_the_rest_spares_claims_and_is_undone_in_one_step(as_, reviewer, colleague, batch):
    claims.claim_next(colleague)
    client = as_(reviewer)
    form = form_with(client, batch.get_absolute_url(), "Leave the rest")
    assert [form.send(reason=each).status_code for each in (" ", "Cut-off.")] == [409, 302]
    assert [each.position for each in batch.entries.filter(is_open=True)] == [2]
    decide(colleague, batch, 3, "490067719")
    client.post(f"/batches/{batch.pk}/undo/", {"event": entry(batch, 4).decision.event_id})
    assert sorted(each.position for each in batch.entries.filter(is_open=True)) == [2, 4]


@pytest.fixture
def sure(reviewer, admin):
    rules.set_rules(admin, four_eyes=True, bulk_accept=True)
    return upload(reviewer, FILE + scanned(SMUDGED, SMUDGED, SMUDGED))


def test_accepting_in_bulk_is_off_unless_it_is_turned_on(as_, reviewer, batch):
    assertContains(as_(reviewer).get(f"/batches/{batch.pk}/sheet/"), "must turn it on")
    with pytest.raises(Refused, match="turned off"):
        in_bulk.accept_suggestions(reviewer, batch=batch, positions=[2])


def test_accepting_in_bulk_takes_only_ticked_sure_and_unclaimed_entries(
    as_, reviewer, colleague, sure
):
    client, path = as_(reviewer), f"/batches/{sure.pk}/sheet/"
    assert re.findall(r'name="accept" value="(\d)"', client.get(path).text) == ["2", "6", "7", "8"]
    claims.claim_next(colleague)
    client.post(path, {"accept": [2, 3, 4, 6, 8], "last": 8})
    decided = sure.entries.decided().order_by("position")
    assert [(e.position, e.report_line) for e in decided] == [(6, "345882865"), (8, "345882865")]
    assert {(e.decision.person, e.decision.basis) for e in decided} == {
        (reviewer, Basis.SUGGESTION)
    }
    assert deciding.undo(reviewer, event=Event.objects.get(action=Action.ACCEPTED_IN_BULK)) == 2
    assert re.findall(r'name="accept" value="(\d)"', client.get(path).text) == ["6", "7", "8"]


def test_an_untick_makes_the_cheque_doubted_for_everyone(as_, reviewer, colleague, sure):
    form = {"offered": [2, 6, 7, 8], "accept": [2, 7, 8], "last": 8}
    as_(reviewer).post(f"/batches/{sure.pk}/sheet/", form)
    assertContains(as_(colleague).get(f"/batches/{sure.pk}/sheet/"), "No more sure suggestions")
    assertContains(as_(colleague).get(sure.get_absolute_url()), "Doubted by reviewer")
    assert (entry(sure, 6).is_open, entry(sure, 6).preselection) == (True, "")


def test_a_bulk_step_can_be_undone_after_the_last_cheque_has_closed(as_, reviewer, sure):
    in_bulk.accept_suggestions(reviewer, batch=sure, positions=[2, 6, 7, 8])
    in_bulk.leave_the_rest(reviewer, batch=sure, reason="Cut-off.")
    page = as_(reviewer).get(sure.get_absolute_url())
    assertContains(page, "Undo the last page of suggestions")
    assertContains(page, "Undo leaving the rest")
