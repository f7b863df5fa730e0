"""Approving a batch under four eyes, voiding it, and approving or declining a correction."""

import re

import pytest
from pytest_django.asserts import assertContains

from scans.approval import amendments, approving, details
from scans.audit import packs
from scans.common.errors import Forbidden, Refused
from scans.models import Action, Event, State
from scans.review import corrections, deciding, the_rest
from scans.setup import rules
from tests.cast import (
    REPORT,
    amend,
    approve,
    begin_correction,
    decide,
    entry,
    reopen,
    told,
    upload,
    words,
    work_through,
)
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, scanned
from tests.pages import form_with, parsed, press


def test_approval_freezes_the_report_under_a_telling_name(as_, approver, reviewer, ready):
    waiting = upload(reviewer, scanned(CLEAN))
    client = as_(approver)
    page = press(client, f"/batches/{ready.pk}/approve/", "Approve", follow=True)
    assertContains(page, f'href="/batches/{waiting.pk}/approve/"')
    button = parsed(page).select_one("#download a")["href"]
    for _ in range(2):
        response = client.get(button)
        assert response.content == REPORT
        assert f'filename="batch-{ready.pk}-monday-v1.txt"' in response["Content-Disposition"]


def test_the_risky_decisions_are_listed(as_, reviewer, approver, batch):
    decide(reviewer, batch, 2, pick="345882865")
    decide(reviewer, batch, 3)
    decide(reviewer, batch, 4, "457508000")
    decide(reviewer, batch, 5, "457508000")
    response = as_(approver).get(f"/batches/{batch.pk}/approve/")
    assert re.findall(r'entries/(\d)/">', response.text) == ["3", "4", "5"]
    totals = response.context["totals"]
    assert totals.risky == 3
    assert totals.on_suggestion == 1
    assert totals.expected_wrong == pytest.approx(1 - batch.entries.get(position=2).confidence)


def test_the_rate_of_errors_is_of_the_suggestions_alone(as_, reviewer, approver):
    batch = upload(reviewer, scanned(SMUDGED, SMUDGED, AMBIGUOUS))
    batch.entries.update(confidence=0.9959, ranking=[["345882865", 0.9959, False]])
    for position in 1, 2:
        decide(reviewer, batch, position, pick="345882865")
    decide(reviewer, batch, 3, "490067719")
    page = as_(approver).get(f"/batches/{batch.pk}/approve/")
    assert "About <b>1 in 240</b> of these is wrong" in words(page)


def test_unlikely_suggestions_are_listed_and_get_no_rate(as_, reviewer, approver):
    batch = upload(reviewer, scanned(AMBIGUOUS, AMBIGUOUS))
    for position in 1, 2:
        decide(reviewer, batch, position, pick="490067719")
    page = words(as_(approver).get(f"/batches/{batch.pk}/approve/"))
    assert "Most of these are likely to be wrong" in page
    assert page.count("taken on suggestion (") == 2


def test_open_entries_block_approval(approver, batch):
    with pytest.raises(Refused, match="still to do"):
        approve(approver, batch)


@pytest.mark.parametrize("work", ["upload", "undone", "superseded", "in bulk"])
def test_any_work_on_a_batch_blocks_even_an_administrator(admin, reviewer, work):
    batch = upload(admin if work == "upload" else reviewer)
    if work == "undone":
        decision = decide(admin, batch, 2, "345882865")
        deciding.undo(admin, event=decision.event)
    elif work == "superseded":
        decide(admin, batch, 2, "345882865")
    elif work == "in bulk":
        the_rest.leave_the_rest(admin, batch=batch, reason="Cut-off.")
    work_through(reviewer, batch)
    with pytest.raises(Forbidden, match="Four eyes"):
        approve(admin, batch)
    assert batch.events.filter(action=Action.REFUSED, actor=admin).count() == 1


def test_turning_four_eyes_off_frees_only_later_batches_and_is_shown(as_, admin):
    earlier = upload(admin, scanned(CLEAN))
    rules.set_rules(admin, four_eyes=False)
    later = upload(admin, scanned(CLEAN, CLEAN), name="later.txt")
    with pytest.raises(Forbidden):
        approve(admin, earlier)
    assertContains(as_(admin).get(earlier.get_absolute_url()), "nobody is left who may approve")
    report = approve(admin, later)
    assert "four-eyes rule off" in packs.verify(report).remarks[0]
    assertContains(as_(admin).get(later.get_absolute_url()), "four-eyes rule off")
    assert told(Event.objects.filter(action=Action.RULES_CHANGED)) == ["Four eyes: off."]


@pytest.mark.parametrize("change", ["number", "count"])
def test_approval_binds_to_what_was_on_screen(as_, approver, reviewer, ready, change):
    form = form_with(as_(approver), f"/batches/{ready.pk}/approve/", "Approve")
    if change == "number":
        decide(reviewer, ready, 3, "490067115")
    else:
        details.change_details(reviewer, batch=ready, scanner="", counted=5)
    assertContains(form.send(), "changed after you opened", status_code=409)


def test_a_change_while_the_report_is_built_fails_approval(approver, reviewer, ready, monkeypatch):
    def build_then_change(batch):
        decide(reviewer, ready, 3, "490067115")
        return REPORT

    monkeypatch.setattr(approving, "draft_report", build_then_change)
    with pytest.raises(Refused, match="changed after"):
        approve(approver, ready)


def test_a_count_that_differs_must_be_explained(as_, approver, reviewer, ready):
    form = form_with(as_(reviewer), ready.get_absolute_url(), "Save the details")
    form.send(counted=6)
    with pytest.raises(Refused, match="6 cheques were counted but 5 different ones"):
        approve(approver, ready)
    assert approve(approver, ready, count_explanation="A slip.").count_explanation == "A slip."
    assert form.send(counted=5).status_code == 409


def test_a_notice_that_could_hide_a_cheque_must_be_acknowledged(as_, approver, reviewer):
    batch = upload(reviewer, b"2\n" + scanned(CLEAN))
    for path in ("", "approve/"):
        assertContains(as_(approver).get(f"/batches/{batch.pk}/{path}"), "Line 1: the count line")
    with pytest.raises(Refused, match="Acknowledge"):
        approve(approver, batch)
    assert approve(approver, batch, acknowledged=True).version == 1


def test_a_void_batch_stays_listed_but_gives_no_report(as_, approver, approved):
    client = as_(approver)
    form = form_with(client, approved.get_absolute_url(), "Void this batch")
    assert form.send(reason="").status_code == 409
    assert form.send(reason="Wrong day.").status_code == 302
    assertContains(client.get("/"), "monday.txt")
    assertContains(client.get(f"/batches/{approved.pk}/report.txt"), "void", status_code=409)


def test_a_correction_needs_a_reason(approver, approved):
    with pytest.raises(Refused, match="reason"):
        corrections.correct_several(approver, batch=approved, positions=[3], reason=" ")


def test_a_correction_needs_fresh_four_eyes(approver, approved):
    with pytest.raises(Forbidden):
        amend(approver, approver, approved)


@pytest.mark.parametrize(
    ("work", "refusal", "way_out"),
    [
        ("none", "changes nothing", "Close the correction"),
        ("reopened", "to do", "Decline the correction"),
        ("decided alike", "changes nothing", "Close the correction"),
        ("clean one confirmed", "changes nothing", "Close the correction"),
    ],
)
def test_an_amendment_that_changes_nothing_is_withdrawn_and_never_approved(
    as_, approver, reviewer, approved, work, refusal, way_out
):
    before = list(approved.entries.values_list("decision", "is_open").order_by("position"))
    begin_correction(approver, approved, "Wrong batch.")
    if work == "reopened":
        reopen(reviewer, approved, 1)
        reopen(reviewer, approved, 3)
    elif work == "decided alike":
        decide(reviewer, approved, 3, "490067115")
        decide(reviewer, approved, 3, "490067719")
        decide(reviewer, approved, 4, note="Still torn.")
    elif work == "clean one confirmed":
        decide(reviewer, approved, 1, CLEAN)
    with pytest.raises(Refused, match=refusal):
        approve(approver, approved)
    assertContains(as_(approver).get(f"/batches/{approved.pk}/approve/"), way_out)

    amendments.decline(approver, batch=approved)
    approved.refresh_from_db()
    assert approved.state == State.APPROVED
    assert approved.version == 1
    assert approved.open_count == 0
    assert approved.decided_count == 3
    assert list(approved.entries.values_list("decision", "is_open").order_by("position")) == before

    begin_correction(approver, approved, "Right batch.")
    decide(reviewer, approved, 5, "457508000")
    report = approve(approver, approved)
    assert bytes(report.content) == REPORT.replace(b"000000051", b"457508000")
    assert packs.verify(report).faults == []
    assert [line for _, line in entry(approved, 3).approved_lines()] == ["490067719"] * 2


def test_a_correction_that_changes_a_line_is_declined_only_with_a_reason(
    approver, reviewer, approved
):
    begin_correction(approver, approved, "A query.")
    decide(reviewer, approved, 3, "490067115")
    with pytest.raises(Refused, match="Say why"):
        amendments.decline(approver, batch=approved)


def test_a_page_from_before_a_withdrawal_cannot_decide_in_the_next_amendment(
    approver, reviewer, approved
):
    begin_correction(approver, approved, "A query.")
    reopen(reviewer, approved, 1)
    seen = entry(approved, 1).last_decision_id
    amendments.decline(approver, batch=approved)
    begin_correction(approver, approved, "Another query.")
    with pytest.raises(deciding.Conflict, match="put back"):
        decide(reviewer, approved, 1, "457508000", last_decision_id=seen)


def test_an_entry_that_was_sent_back_returns_as_risky(as_, approver, reviewer, ready):
    deciding.send_back(
        approver,
        entry=entry(ready, 2),
        last_decision_id=entry(ready, 2).last_decision_id,
        note="Look.",
    )
    assertContains(as_(reviewer).get(ready.get_absolute_url()), "“Look.”")
    decide(reviewer, ready, 2, "345882865")
    page = as_(approver).get(f"/batches/{ready.pk}/approve/")
    assert [row.position for row in page.context["page"].rows] == [2, 4]


def test_the_page_of_a_report_reloads_once_that_report_is_out_of_date(
    as_, approver, reviewer, approved
):
    page = f"/batches/{approved.pk}/approve/"
    poll = f"{page}live/?version=1"
    client = as_(approver, htmx=True)
    assertContains(client.get(page), poll)
    assertContains(client.get(poll), "Not yet sent.")
    begin_correction(approver, approved, "The customer called.")
    assert client.get(poll)["HX-Redirect"] == page
    decide(reviewer, approved, 3, "490067115")
    approve(approver, approved)
    assert client.get(poll)["HX-Redirect"] == page
