from datetime import timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from scans.common.errors import Forbidden, Refused
from scans.models import Basis, Decision, Entry, Outcome, State
from scans.review import claims, deciding
from tests.cast import approve, decide, entry, hire, reopen, upload, words
from tests.drawing import AMBIGUOUS, SMUDGED, scanned
from tests.pages import press


def save(client, batch, position, **fields):
    return client.post(
        "/review/", {"entry": entry(batch, position).pk, "last_decision_id": 0, **fields}
    )


def place(held):
    return held.batch_id, held.position


def go_idle(minutes):
    Entry.objects.claimed().update(claimed_at=timezone.now() - timedelta(minutes=minutes))


def test_each_person_gets_a_different_entry_in_paper_order(reviewer, colleague, batch):
    taken = [claims.claim_next(person).position for person in (reviewer, colleague, reviewer)]
    assert taken == [2, 3, 2]


def test_next_stays_in_my_batch_then_takes_a_free_one_then_joins(reviewer, colleague, batch):
    second = upload(reviewer, scanned(SMUDGED, SMUDGED))
    third = upload(reviewer, scanned(SMUDGED))
    claims.claim_next(colleague)
    visited = []
    while held := claims.claim_next(reviewer):
        visited.append(place(held))
        decide(reviewer, held.batch, held.position)
    assert visited == [(second.pk, 1), (second.pk, 2), (third.pk, 1), (batch.pk, 3), (batch.pk, 4)]


def test_choosing_a_batch_puts_down_the_entry_in_hand(as_, reviewer, batch):
    other = upload(reviewer, scanned(SMUDGED))
    claims.claim_next(reviewer)
    assertContains(as_(reviewer).get(f"/review/?batch={other.pk}", follow=True), "Cheque 1<")
    assert [place(held) for held in Entry.objects.claimed()] == [(other.pk, 1)]


@pytest.mark.parametrize(("minutes", "position"), [(9, 3), (11, 2)])
def test_a_claim_lapses_after_ten_idle_minutes(reviewer, colleague, batch, minutes, position):
    claims.claim_next(reviewer)
    go_idle(minutes)
    assert claims.claim_next(colleague).position == position


def test_typing_keeps_a_claim_alive(as_, reviewer, batch):
    claims.claim_next(reviewer)
    go_idle(9)
    as_(reviewer).post("/review/typed/", {"number": "34"})
    assert timezone.now() - entry(batch, 2).claimed_at < timedelta(minutes=1)


def test_an_empty_queue_says_who_holds_what_and_an_approver_can_release_it(as_, reviewer, approver):
    upload(reviewer, scanned(SMUDGED))
    claims.claim_next(reviewer)
    client = as_(approver)
    assertContains(client.get("/review/"), "<b>reviewer</b> has")
    press(client, "/review/", "Release")
    assertContains(client.get("/review/"), "Cheque 1<")


def test_skipped_entries_come_back_last(as_, reviewer, batch):
    client = as_(reviewer, htmx=True)
    for position, following in ((2, 3), (3, 4), (4, 2), (2, 3)):
        response = client.post("/review/skip/", {"entry": entry(batch, position).pk})
        assertContains(response, f"Cheque {following}<")


@pytest.mark.parametrize(
    ("position", "fields", "line"),
    [
        (3, {"pick": "490067719", "number": "1"}, "490067719"),
        (3, {"number": "４９０ 067-7.19"}, "490067719"),
        (3, {"outcome": "invalid"}, "490067715 ERR"),
        (2, {"outcome": "invalid", "number": "111111111"}, "111111111 ERR"),
        (2, {"outcome": "unresolved", "note": "Lost.", "number": "345882865"}, "?45882865 ILL"),
        (2, {"outcome": "not_in_bundle"}, "?45882865 ILL"),
        (2, {"outcome": "no_cheque", "number": "345882865"}, "????????? ILL"),
        (3, {"outcome": "unresolved", "pick": "490067719"}, "490067719"),
        (1, {"outcome": "unresolved", "note": "Doubted."}, "????????? ILL"),
    ],
)
def test_each_outcome_gives_its_report_line(as_, reviewer, batch, position, fields, line):
    assert save(as_(reviewer), batch, position, **fields).url == "/review/"
    assert entry(batch, position).report_line == line


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"number": "34588286"}, "this has 8"),
        ({"number": "345882866"}, "fails the checksum"),
        ({"number": "34588286²"}, "is not a digit"),
        ({"number": ""}, "Type the number"),
        ({"number": "345882865", "outcome": "invalid"}, "passes the checksum"),
        ({"number": "3458", "outcome": "unresolved"}, "data-announce> Give a reason"),
        ({"number": "", "outcome": "unresolved", "note": "345 882 865"}, "reason in words"),
    ],
)
def test_a_slip_is_named_and_stays_in_the_box(as_, reviewer, batch, fields, message):
    response = save(as_(reviewer, htmx=True), batch, 2, **fields)
    assert message in words(response)
    assertContains(response, f'name="number" value="{fields["number"]}"', status_code=422)
    assert not Decision.objects.exists()


@pytest.mark.parametrize(
    ("typed", "verdict"),
    [("345", "3 of 9"), ("345882865", "passes"), ("345882866", "fails"), ("3458828650", "has 10")],
)
def test_a_number_is_checked_as_it_is_typed(as_, reviewer, batch, typed, verdict):
    form = {"number": typed, "entry": entry(batch, 2).pk}
    assertContains(as_(reviewer).post("/review/typed/", form), verdict)


@pytest.mark.parametrize(("number", "warnings"), [("345882865", 0), ("123456789", 1)])
def test_another_cheques_number_is_pointed_out_to_reviewer_and_approver(
    as_, reviewer, approver, batch, number, warnings
):
    form = {"number": number, "entry": entry(batch, 2).pk}
    assertContains(as_(reviewer).post("/review/typed/", form), "unlike the scan", warnings)
    decide(reviewer, batch, 2, number)
    assertContains(as_(approver).get(f"/batches/{batch.pk}/approve/"), "unlike the scan", warnings)


def test_only_a_plain_case_is_preselected(batch):
    assert [entry(batch, at).preselection for at in (2, 3, 4)] == ["345882865", "", ""]


def test_the_candidates_of_both_rules_are_always_offered(batch):
    offered = [candidate.number for candidate in entry(batch, 3).candidates]
    assert {"490067115", "490067719", "490867715"} <= set(offered)


def test_the_paper_switch_stays_set_and_gives_the_basis(as_, reviewer, batch):
    client = as_(reviewer, htmx=True)
    save(client, batch, 2, number="345882865")
    save(client, batch, 4, number="457508000")
    assertContains(save(client, batch, 1, number="457508000", paper="on"), 'name="paper" checked')
    bases = list(Decision.objects.order_by("pk").values_list("basis", flat=True))
    assert bases == [Basis.SUGGESTION, Basis.SCAN, Basis.PAPER]


def test_a_resent_request_saves_once_and_shows_the_same_next_entry(as_, reviewer, batch):
    client = as_(reviewer, htmx=True)
    for _ in range(2):
        assertContains(save(client, batch, 2, number="345882865"), "Cheque 3<")
    assert Decision.objects.count() == 1


def test_a_conflict_shows_theirs_and_keeps_mine(as_, reviewer, colleague, batch):
    theirs = decide(colleague, batch, 3, "490067115")
    response = save(as_(reviewer, htmx=True), batch, 3, number="490067719")
    assertContains(response, "colleague has decided this cheque as 490067115", status_code=409)
    assertContains(response, 'name="number" value="490067719"', status_code=409)
    assert entry(batch, 3).decision == theirs


def test_a_request_resent_after_its_undo_decides_nothing(as_, reviewer, batch):
    deciding.undo(reviewer, event=decide(reviewer, batch, 2, "345882865").event)
    assert save(as_(reviewer), batch, 2, number="345882865").status_code == 409
    assert entry(batch, 2).is_open


def test_undo_brings_my_last_decision_back_and_then_the_one_before(as_, reviewer, ready):
    client = as_(reviewer, htmx=True)
    for position in (4, 3):
        response = client.post(
            "/review/undo/", {"event": deciding.last_undoable(reviewer).event_id}
        )
        assertContains(response, f"Cheque {position}<")
    ready.refresh_from_db()
    assert (ready.state, ready.open_count, ready.decided_count) == (State.REVIEW, 2, 1)


def test_undo_leaves_other_peoples_decisions_alone(reviewer, colleague, batch):
    mine = decide(reviewer, batch, 3, "490067719")
    with pytest.raises(Forbidden):
        deciding.undo(colleague, event=mine.event)
    decide(colleague, batch, 3, "490067115")
    with pytest.raises(Refused, match="no longer stands"):
        deciding.undo(reviewer, event=mine.event)


def test_a_clean_entry_can_be_reopened_and_must_then_be_decided(reviewer, ready):
    reopen(reviewer, ready, 1)
    assert (ready.state, claims.claim_next(reviewer).position) == (State.REVIEW, 1)
    assert entry(ready, 1).preselection == ""


def test_sending_back_shows_the_note_and_does_not_bar(as_, reviewer, approver, ready):
    form = {"last_decision_id": entry(ready, 3).last_decision_id, "note": "Look at digit 9"}
    as_(approver).post(f"/batches/{ready.pk}/entries/3/send-back/", form)
    assertContains(as_(reviewer).get("/review/"), "Sent back by approver: “Look at digit 9”")
    decide(reviewer, ready, 3, AMBIGUOUS, Outcome.INVALID)
    assert b"490067715 ERR" in bytes(approve(approver, ready).content)


def test_nothing_is_decided_in_an_approved_batch(reviewer, approved):
    with pytest.raises(Refused, match="amendment"):
        decide(reviewer, approved, 3, "490067115")
    assert deciding.last_undoable(reviewer) is None


def test_an_approver_is_warned_before_a_first_decision(as_, approver, batch):
    assertContains(as_(approver).get("/review/"), "Nobody would be left who may")
    hire("deputy", "approver")
    assert "you cannot approve it. </p>" in words(as_(approver).get("/review/"))
    decide(approver, batch, 2, "345882865")
    assertNotContains(as_(approver).get("/review/"), "you cannot approve")


def undo_the_last(client, person):
    return client.post("/review/undo/", {"event": deciding.last_undoable(person).event_id})


def test_undo_keeps_each_cheque_mine_and_gives_back_my_note(as_, reviewer, colleague, ready):
    client = as_(reviewer, htmx=True)
    assertContains(undo_the_last(client, reviewer), 'name="note" value="Torn."')
    undo_the_last(client, reviewer)
    assert claims.claim_next(colleague) is None
    seen = entry(ready, 3).last_decision_id
    assertContains(save(client, ready, 3, number="490067719", last_decision_id=seen), "Cheque 4<")


def test_an_undone_note_is_not_handed_to_a_colleague(as_, reviewer, colleague, ready):
    undo_the_last(as_(reviewer, htmx=True), reviewer)
    claims.release_own_claim(reviewer)
    page = as_(colleague).get("/review/")
    assertContains(page, "Cheque 4<")
    assertContains(page, 'name="note" value=""')


def test_undo_passes_over_what_a_colleague_has_reopened(as_, reviewer, colleague, ready):
    named = deciding.last_undoable(reviewer).event_id
    reopen(colleague, ready, 4)
    page = as_(reviewer, htmx=True).post("/review/undo/", {"event": named})
    assertContains(page, "Cheque 3<")
    assertContains(page, "colleague has had no. 4 since")


def test_undo_brings_back_the_approvers_note_which_they_see_too(as_, reviewer, approver, ready):
    form = {"last_decision_id": entry(ready, 3).last_decision_id, "note": "Look at digit 9"}
    as_(approver).post(f"/batches/{ready.pk}/entries/3/send-back/", form)
    decide(reviewer, ready, 3, "490867715")
    assertContains(undo_the_last(as_(reviewer, htmx=True), reviewer), "“Look at digit 9”")
    decide(reviewer, ready, 3, "490067115")
    page = words(as_(approver).get(f"/batches/{ready.pk}/approve/"))
    assert "Sent back by approver: “Look at digit 9”" in page
    assert 'Before that it was <span class="line">49006771<mark>9</mark>' in page


def test_leaving_a_bundle_names_what_was_skipped_in_it(as_, reviewer):
    first, _ = upload(reviewer, scanned(SMUDGED), "a.txt"), upload(reviewer, name="b.txt")
    page = as_(reviewer, htmx=True).post("/review/skip/", {"entry": entry(first, 1).pk})
    assertContains(page, "What you skipped is still open: no. 1 of")


def test_a_chosen_cheque_is_shown_though_a_colleague_has_it(as_, reviewer, colleague, batch):
    claims.claim_next(colleague)
    page = as_(reviewer).get(entry(batch, 2).review_url())
    for part in ("Cheque 2<", "colleague has this cheque now", 'name="number" value=""'):
        assertContains(page, part)
    decide(colleague, batch, 2, "345882865", on_paper=True)
    assertContains(
        as_(reviewer).get(entry(batch, 2).review_url()), 'name="last_decision_id" value="0"'
    )
