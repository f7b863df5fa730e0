"""Deciding one cheque in Review: its outcomes, conflicts, undoing and sending back."""

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from scans.common.errors import Forbidden, Refused
from scans.models import Basis, Decision, Outcome, State
from scans.review import deciding, next_work
from tests.cast import approve, begin_correction, decide, entry, hire, reopen, words
from tests.drawing import AMBIGUOUS
from tests.pages import form_with, parsed


def save(client, batch, position, **fields):
    return client.post(
        "/review/", {"entry": entry(batch, position).pk, "last_decision_id": 0, **fields}
    )


@pytest.mark.parametrize(
    ("position", "fields", "line"),
    [
        (3, {"pick": "490067719", "number": "1"}, "490067719"),
        (3, {"number": "４９０ 067-7.19"}, "490067719"),
        (3, {"outcome": "invalid", "number": "490067715"}, "490067715 ERR"),
        (4, {"outcome": "invalid", "number": "111111111"}, "111111111 ERR"),
        (2, {"outcome": "unresolved", "note": "Lost.", "number": "345882865"}, "?45882865 ILL"),
        (2, {"outcome": "not_in_bundle"}, "?45882865 ILL"),
        (2, {"outcome": "no_cheque", "number": "345882865"}, "????????? ILL"),
        (1, {"outcome": "unresolved", "note": "Doubted."}, "????????? ILL"),
    ],
)
def test_each_outcome_gives_its_report_line(as_, reviewer, batch, position, fields, line):
    assert save(as_(reviewer), batch, position, **fields).status_code == 302
    assert entry(batch, position).report_line == line


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"number": "34588286"}, "this has 8"),
        ({"number": "345882866"}, "fails the checksum"),
        ({"number": "34588286²"}, "is not a digit"),
        ({"number": ""}, "Key the number"),
        ({"number": "", "outcome": "invalid"}, "Key the number"),
        ({"number": "", "pick": "457508000"}, "not one of this cheque"),
        ({"number": "345882865", "outcome": "invalid"}, "passes the checksum"),
        ({"number": "3458", "outcome": "unresolved"}, "Give a reason for leaving"),
        ({"number": "", "outcome": "unresolved", "note": "345 882 865"}, "reason in words"),
    ],
)
def test_a_slip_is_named_and_stays_in_the_box(as_, reviewer, batch, fields, message):
    response = save(as_(reviewer, htmx=True), batch, 2, **fields)
    assert message in words(response)
    assertContains(response, f'name="number" value="{fields["number"]}"', status_code=422)
    assert not Decision.objects.exists()


def test_a_number_that_is_unlike_the_scan_has_to_be_keyed_twice(as_, reviewer, approver, batch):
    client = as_(reviewer)
    for typed in [{}, {}, {"keyed_before": "457508000"}]:
        refused = save(client, batch, 2, number="711111111", **typed)
        assert "711111111 is very unlike the scan" in words(refused)
    assert not Decision.objects.exists()
    form = parsed(refused).select_one("#decision")
    assert form.select_one("#number")["value"] == ""
    again = form.select_one("[name=keyed_before]")["value"]
    assert save(client, batch, 2, number="711111111", keyed_before=again).status_code == 302
    assertContains(as_(approver).get(f"/batches/{batch.pk}/approve/"), "unlike the scan")


def test_the_candidates_of_both_rules_are_always_offered(batch):
    offered = [candidate.number for candidate in entry(batch, 3).candidates]
    assert {"490067115", "490067719", "490867715"} <= set(offered)


def test_only_a_keyed_number_is_recorded_as_from_the_paper(as_, reviewer, batch):
    client = as_(reviewer, htmx=True)
    save(client, batch, 2, number="345882865")
    save(client, batch, 3, pick="490067719", number="490067719")
    save(client, batch, 4, outcome="illegible", number="457508000")
    assert list(Decision.objects.order_by("pk").values_list("basis", "keyed")) == [
        (Basis.PAPER, True),
        (Basis.SUGGESTION, False),
        (Basis.SCAN, False),
    ]


def test_a_save_takes_few_statements(as_, reviewer, batch, django_assert_max_num_queries):
    client = as_(reviewer, htmx=True)
    client.get("/review/")
    form = {"entry": entry(batch, 3).pk, "last_decision_id": 0, "number": "490067719"}
    # Two statements find the person, two begin and end the step, and three find the cheque and its
    # batch. Two look for a wrong paper, seven store the decision, six seal it, and one reads the
    # claims. Two count the cheque before and after, so that no counter needs its rule in Python.
    with django_assert_max_num_queries(25):
        assertContains(client.post("/review/", form), "Saved")


def test_a_resent_request_saves_once(as_, reviewer, batch):
    client = as_(reviewer, htmx=True)
    for _ in range(2):
        assertContains(save(client, batch, 2, number="345882865"), "no. 2</a> as")
    assert Decision.objects.count() == 1


def test_a_conflict_shows_theirs_and_keeps_mine(as_, reviewer, colleague, batch):
    theirs = decide(colleague, batch, 3, "490067115")
    response = save(as_(reviewer, htmx=True), batch, 3, number="490067719")
    assertContains(
        response,
        "colleague had the paper, and has decided this cheque as 490067115",
        status_code=409,
    )
    assertContains(response, 'name="number" value="490067719"', status_code=409)
    assert entry(batch, 3).decision == theirs


def test_keying_the_same_number_as_a_colleague_is_no_conflict(as_, reviewer, colleague, batch):
    decide(colleague, batch, 3, pick="490067719")
    assert save(as_(reviewer), batch, 3, number="490067719").status_code == 302
    assert entry(batch, 3).decision.keyed


def overrule(client, refused, **typed):
    """Send the refused form again, as pressing its Overrule button does."""
    form = parsed(refused).select_one("#decision")
    fields = {field["name"]: field["value"] for field in form.select("input, [name=overrule]")}
    return client.post("/review/", fields | typed)


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"number": "490067719"}, Outcome.CORRECTED),
        ({"number": AMBIGUOUS, "outcome": "invalid"}, Outcome.INVALID),
        ({"number": "49", "pick": "490067719"}, Outcome.CORRECTED),
        ({"outcome": "illegible"}, Outcome.UNRESOLVED),
        ({"outcome": "no_cheque"}, Outcome.SET_ASIDE),
    ],
)
def test_every_outcome_can_overrule_a_colleague(as_, reviewer, colleague, batch, fields, outcome):
    decide(colleague, batch, 3, "490067115")
    client = as_(reviewer, htmx=True)
    refused = save(client, batch, 3, **fields)
    assert refused.status_code == 409
    assert overrule(client, refused).status_code == 200
    assert entry(batch, 3).decision.person == reviewer
    assert entry(batch, 3).decision.outcome == outcome


def test_a_number_that_overrules_and_is_keyed_twice_overrules_once(as_, reviewer, colleague, batch):
    decide(colleague, batch, 3, "490067115")
    client = as_(reviewer, htmx=True)
    asked_again = overrule(client, save(client, batch, 3, number="711111111"))
    assert "very unlike the scan" in asked_again.text
    assert overrule(client, asked_again, number="711111111").status_code == 200


@pytest.mark.parametrize(
    ("outcome", "said"), [("illegible", "was left unresolved"), ("no_cheque", "was set aside")]
)
def test_the_status_line_names_an_outcome_that_has_no_number(as_, reviewer, batch, outcome, said):
    answer = parsed(save(as_(reviewer, htmx=True), batch, 2, outcome=outcome))
    assert " ".join(answer.select_one(".saved").text.split()) == f"No. 2 {said}"


def test_a_request_resent_after_its_undo_decides_nothing(as_, reviewer, batch):
    decision = decide(reviewer, batch, 2, "345882865")
    deciding.undo(reviewer, event=decision.event)
    assert save(as_(reviewer), batch, 2, number="345882865").status_code == 409
    assert entry(batch, 2).is_open


def test_undo_brings_my_last_decision_back_and_then_the_one_before(as_, reviewer, ready):
    client = as_(reviewer, htmx=True)
    for position in (4, 3):
        response = client.post("/review/undo/", {"event": deciding.last_undoable(reviewer).pk})
        assertContains(response, f"Cheque {position}<")
    ready.refresh_from_db()
    assert ready.state == State.REVIEW
    assert ready.open_count == 2
    assert ready.decided_count == 1


def test_undo_leaves_other_peoples_decisions_alone(reviewer, colleague, batch):
    mine = decide(reviewer, batch, 3, "490067719")
    with pytest.raises(Forbidden):
        deciding.undo(colleague, event=mine.event)
    decide(colleague, batch, 3, "490067115")
    with pytest.raises(Refused, match="no longer stands"):
        deciding.undo(reviewer, event=mine.event)


def test_a_clean_entry_can_be_reopened_and_must_then_be_decided(reviewer, ready):
    reopen(reviewer, ready, 1)
    assert ready.state == State.REVIEW
    assert next_work.next_for(reviewer).run == [entry(ready, 1)]


def test_sending_back_shows_the_note_and_does_not_bar(as_, reviewer, approver, ready):
    form = {"last_decision_id": entry(ready, 3).last_decision_id, "note": "Look at digit 9"}
    as_(approver).post(f"/batches/{ready.pk}/entries/3/send-back/", form)
    assert history(as_(reviewer).get("/review/"))[-1] == "Sent back by approver “Look at digit 9”"
    decide(reviewer, ready, 3, AMBIGUOUS, Outcome.INVALID)
    assert b"490067715 ERR" in bytes(approve(approver, ready).content)


def test_nothing_is_decided_in_an_approved_batch(reviewer, approved):
    with pytest.raises(Refused, match="correct it"):
        decide(reviewer, approved, 3, "490067115")
    assert deciding.last_undoable(reviewer) is None


def test_an_approver_is_warned_before_a_first_decision(as_, approver, batch):
    assertContains(as_(approver).get("/review/"), "Nobody would be left who may")
    hire("deputy", "approver")
    assert "you cannot approve it. </p>" in words(as_(approver).get("/review/"))
    decide(approver, batch, 2, "345882865")
    assertNotContains(as_(approver).get("/review/"), "you cannot approve")


def history(page):
    return [" ".join(step.text.split()) for step in parsed(page).select_one(".trail").select("li")]


def test_after_an_undo_the_history_names_what_stood_before(as_, reviewer, approver, ready):
    form = {"last_decision_id": entry(ready, 3).last_decision_id, "note": "Look at digit 9"}
    as_(approver).post(f"/batches/{ready.pk}/entries/3/send-back/", form)
    decide(reviewer, ready, 3, "490867715")
    steps = [
        "Repaired by reviewer 490067719",
        "Sent back by approver “Look at digit 9”",
        "Repaired by reviewer 490867715",
        "Undone by reviewer",
    ]
    assert history(form_with(as_(reviewer), "/review/", "Undo").send(htmx=True)) == steps
    decide(reviewer, ready, 3, "490067115")
    assert history(as_(approver).get(f"/batches/{ready.pk}/approve/")) == steps


def test_a_cheque_in_an_amendment_shows_the_reason_and_its_approved_line(
    as_, reviewer, approver, approved
):
    begin_correction(approver, approved, "The customer called.")
    reopen(reviewer, approved, 3)
    page = as_(reviewer).get("/review/")
    assertContains(page, "The customer called.")
    assert history(page) == ["Repaired by reviewer 490067719", "Reopened by reviewer “A query.”"]
