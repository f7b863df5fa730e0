"""A bundle that is scanned twice reaches the bank once."""

import json
from datetime import timedelta
from zipfile import ZipFile

import numpy as np
import pytest
from pytest_django.asserts import assertContains, assertNotContains

from scans.approval import risks, voiding
from scans.approval.risks import Risk
from scans.audit import packs
from scans.common.errors import Forbidden, Refused
from scans.models import Action, Batch, Outcome
from scans.ranking import simulator
from scans.repeats import finding, twins
from scans.review import deciding, the_rest
from tests.cast import (
    approve,
    begin_correction,
    correct,
    decide,
    entry,
    reopen,
    told,
    upload,
    words,
)

ACCOUNTS = simulator.random_accounts(100, np.random.default_rng(1))
SET_ASIDE_LINE = "????????? ILL"


def scan(person, accounts, scanner=simulator.TYPICAL):
    """Upload a scan of these accounts. Each call makes misreads of its own."""
    count = Batch.objects.count()
    cells = simulator.scan(accounts, scanner, np.random.default_rng(count))
    return upload(person, simulator.write(cells), name=f"scan-{count}.txt")


def set_aside(person, batch, first=1, last=1000):
    count = twins.set_aside(person, repeat=twins.unsettled(batch)[0], first=first, last=last)
    batch.refresh_from_db()
    return count


def finish(reviewer, approver, batch, **answers):
    """Leave the batch's open cheques unresolved, approve it, and return its report."""
    batch.refresh_from_db()
    if batch.open_count:
        the_rest.leave_the_rest(reviewer, batch=batch, reason="Cut-off.")
    return approve(approver, batch, **answers)


def lines_of(report):
    return bytes(report.content).decode().splitlines()


@pytest.fixture
def first(reviewer):
    return scan(reviewer, ACCOUNTS[:40])


@pytest.fixture
def second(reviewer, first):
    """Its cheques 1 to 12 are the first batch's 29 to 40."""
    return scan(reviewer, ACCOUNTS[28:50])


def test_the_warning_names_both_runs_wherever_the_batch_is_worked_on(as_, approver, first, second):
    client = as_(approver)
    warning = f"Cheques 1 to 12 repeat 29 to 40 of batch {first.pk}."
    flawless = second.entries.filter(flagged=False).first().position
    reopen(approver, second, flawless)
    comparison = second.repeats.get().get_absolute_url()
    for path in (f"/batches/{second.pk}/", f"/batches/{second.pk}/approve/", comparison):
        assertContains(client.get(path), warning)
    review = client.get(f"/review/?batch={second.pk}&cheque={flawless}", follow=True)
    assertContains(review, warning)
    assertContains(client.get(comparison), f"/batches/{first.pk}/entries/", count=12)
    assertNotContains(client.get(first.get_absolute_url()), "repeat")


def test_repeats_are_set_aside_in_one_step(as_, reviewer, colleague, approver, first, second):
    as_(colleague).post(second.repeats.get().get_absolute_url(), {"first": 1, "last": 12})
    assert entry(second, 1).decision.twin == entry(first, 29)
    assert "No. 1 of batch" in words(as_(reviewer).get(entry(first, 29).get_absolute_url()))
    assert risks.decided_in(second).filter(risk=Risk.AGREEING_REPEAT).count() == 12
    assert told(second.events.filter(action=Action.SET_ASIDE_REPEATS))[0].startswith("12 cheques.")

    report = finish(reviewer, approver, second)
    assert [line == SET_ASIDE_LINE for line in lines_of(report)] == [True] * 12 + [False] * 10
    assert packs.verify(report).faults == []
    with ZipFile(packs.evidence_pack(report)) as pack:
        decision = json.loads(pack.read("decisions.jsonl").splitlines()[0])
    assert decision["outcome"] == "set_aside"
    assert decision["twin"]["batch"] == first.pk


def test_setting_aside_is_a_decision_under_four_eyes(reviewer, approver, second):
    set_aside(approver, second)
    with pytest.raises(Forbidden):
        finish(reviewer, approver, second)


def test_undo_puts_each_cheque_back_as_it_was(as_, reviewer, approver, second):
    def state():
        second.refresh_from_db()
        cheques = second.entries.order_by("position").values_list("is_open", "decision")
        return list(cheques), second.open_count, second.decided_count

    decide(reviewer, second, 1, f"{ACCOUNTS[28]:09}")
    before = state()
    set_aside(reviewer, second)
    step = second.events.get(action=Action.SET_ASIDE_REPEATS)
    page = as_(reviewer).post(f"/batches/{second.pk}/undo/", {"event": step.pk}, follow=True)
    assertContains(page, "Cheques restored: 12")
    assert state() == before
    report = finish(reviewer, approver, second, repeats_explanation="Standing orders.")
    assert lines_of(report)[0] == f"{ACCOUNTS[28]:09}"
    assert packs.verify(report).faults == []


def test_what_is_not_set_aside_needs_the_approvers_reason(as_, reviewer, approver, second):
    assert set_aside(reviewer, second, last=11) == 11
    with pytest.raises(Refused, match="why they are not repeats"):
        finish(reviewer, approver, second)
    report = finish(reviewer, approver, second, repeats_explanation="He pays twice.")
    assert "not repeats, because: “He pays twice.”" in told(report.events)[0]
    assertContains(as_(reviewer).get(second.get_absolute_url()), "He pays twice.")
    with ZipFile(packs.evidence_pack(report)) as pack:
        assert json.loads(pack.read("approval.json"))["repeats_kept"][0]["twin_last"] == 40


def test_a_twin_must_reach_the_bank_until_its_repeat_is_restored(reviewer, approver, first, second):
    set_aside(reviewer, second)
    with pytest.raises(Refused, match=f"repeats in batch {second.pk}"):
        voiding.void(approver, batch=first, reason="Wrong.")
    with pytest.raises(Refused, match=f"no. 1 of batch {second.pk}"):
        decide(reviewer, first, 29, outcome=Outcome.SET_ASIDE)
    reopen(reviewer, second, 1)
    decide(reviewer, first, 29, outcome=Outcome.SET_ASIDE)
    assert entry(first, 29).decision.twin == entry(second, 1)
    assert twins.unsettled(second) == []
    with pytest.raises(Refused, match="has to reach the bank"):
        decide(reviewer, second, 1, outcome=Outcome.SET_ASIDE)
    reopen(reviewer, first, 29)
    voiding.void(approver, batch=second, reason="Wrong.")
    voiding.void(approver, batch=first, reason="Wrong.")


def test_a_restoring_amendment_frees_the_twin_only_once_it_is_approved(
    reviewer, approver, first, second
):
    set_aside(reviewer, second)
    finish(reviewer, approver, second)
    begin_correction(approver, second, "No. 1 is another cheque.")
    decide(reviewer, second, 1, f"{ACCOUNTS[28]:09}")
    with pytest.raises(Refused, match="has to reach the bank"):
        decide(reviewer, first, 29, outcome=Outcome.SET_ASIDE)
    approve(approver, second, repeats_explanation="It is another cheque.")
    decide(reviewer, first, 29, outcome=Outcome.SET_ASIDE)


def test_voiding_the_earlier_batch_ends_the_warning(reviewer, approver, first, second):
    [repeat] = twins.of(second)
    voiding.void(approver, batch=first, reason="A bad scan.")
    with pytest.raises(Refused, match="only scans"):
        twins.set_aside(reviewer, repeat=repeat, first=1, last=12)
    assert SET_ASIDE_LINE not in lines_of(finish(reviewer, approver, second))


def test_void_and_old_batches_are_not_compared(reviewer, approver, first):
    voiding.void(approver, batch=first, reason="A bad scan.")
    again = scan(reviewer, ACCOUNTS[:40])
    Batch.objects.filter(pk=again.pk).update(uploaded_at=again.uploaded_at - timedelta(days=31))
    assert not again.repeats.exists()
    assert not scan(reviewer, ACCOUNTS[:40]).repeats.exists()


def test_a_third_scan_names_the_scan_that_survives(reviewer, first, second):
    set_aside(reviewer, second)
    third = scan(reviewer, ACCOUNTS[28:50])
    repeat = twins.compare(third, third.repeats.get(twin_batch=second))
    twins.set_aside(reviewer, repeat=repeat, first=1, last=22)
    assert entry(third, 1).decision.twin == entry(first, 29)
    assert entry(third, 13).decision.twin == entry(second, 13)
    assert twins.unsettled(third) == []


def test_a_file_that_holds_its_bundle_three_times_keeps_the_first(as_, reviewer, approver):
    batch = scan(reviewer, np.tile(ACCOUNTS[:10], 3))
    page = as_(reviewer).get(batch.get_absolute_url())
    assertContains(page, "Cheques 11 to 30 repeat 1 to 20 of this batch.")
    set_aside(reviewer, batch)
    assert entry(batch, 11).decision.twin.position == 1
    assert entry(batch, 21).decision.twin.position == 11
    assert entry(batch, 30).decision.twin.position == 20
    voiding.void(approver, batch=batch, reason="Scan it again.")


def test_a_cheque_within_the_run_that_has_no_twin_stays(reviewer, first):
    batch = scan(reviewer, np.insert(ACCOUNTS[:20], 10, ACCOUNTS[99]))
    assert set_aside(reviewer, batch) == 20
    assert entry(batch, 11).decision is None


def test_a_batch_that_arrives_during_the_search_is_compared_too(reviewer, monkeypatch):
    real_find = finding.find

    def find_then_be_overtaken(*arguments, **options):
        found = real_find(*arguments, **options)
        monkeypatch.undo()
        scan(reviewer, ACCOUNTS[:20])
        return found

    monkeypatch.setattr(finding, "find", find_then_be_overtaken)
    assert scan(reviewer, ACCOUNTS[:20]).repeats.count() == 1


def test_a_slip_that_is_no_cheque_is_set_aside_with_a_reason(as_, reviewer, approver, batch):
    form = {"entry": entry(batch, 2).pk, "last_decision_id": 0, "outcome": "set_aside"}
    assert "Give a reason for setting" in words(as_(reviewer).post("/review/", form))
    as_(reviewer).post("/review/", form | {"note": "A paying-in slip."})
    slip = risks.decided_in(batch).get()
    assert slip.report_line == SET_ASIDE_LINE
    assert slip.risk == Risk.SET_ASIDE
    assert slip.decision.twin is None
    with pytest.raises(deciding.Conflict, match="set this cheque aside"):
        decide(approver, batch, 2, "345882865", last_decision_id=0)


def test_one_repeat_that_is_set_aside_by_itself_names_its_twin(reviewer, first, second):
    assert decide(reviewer, second, 2, outcome=Outcome.SET_ASIDE).twin == entry(first, 30)


def test_a_third_scan_that_is_set_aside_first_does_not_block_the_second(reviewer, first, second):
    third = scan(reviewer, ACCOUNTS[28:50])
    repeat = twins.compare(third, third.repeats.get(twin_batch=second))
    twins.set_aside(reviewer, repeat=repeat, first=1, last=22)
    assert set_aside(reviewer, second) == 12


def test_the_comparison_names_twins_that_have_no_number(as_, reviewer, first, second):
    decide(reviewer, first, 30)
    assertContains(as_(reviewer).get(second.repeats.get().get_absolute_url()), "for them: no. 30.")


def test_a_cheque_that_was_fed_in_twice_names_its_neighbour(reviewer):
    batch = scan(reviewer, ACCOUNTS[[0, 1, 1, 2]])
    assert decide(reviewer, batch, 3, outcome=Outcome.SET_ASIDE).twin == entry(batch, 2)
    with pytest.raises(Refused, match="has to reach the bank"):
        decide(reviewer, batch, 2, outcome=Outcome.SET_ASIDE)


def test_the_last_scan_goes_only_if_the_paper_is_no_cheque(reviewer, first, second):
    no_cheque = {"outcome": Outcome.SET_ASIDE, "note": "It is no cheque."}
    decide(reviewer, first, 29, **no_cheque)
    assert set_aside(reviewer, second) == 11
    with pytest.raises(Refused, match="last scan"):
        decide(reviewer, second, 1, outcome=Outcome.SET_ASIDE)
    assert decide(reviewer, second, 1, **no_cheque).twin is None


def test_a_twin_that_is_restored_after_its_repeat_was_approved_is_caught(
    reviewer, approver, first, second
):
    decide(reviewer, first, 29, outcome=Outcome.SET_ASIDE)
    set_aside(reviewer, second)
    finish(reviewer, approver, second)
    decide(reviewer, first, 29, f"{ACCOUNTS[28]:09}")
    with pytest.raises(Refused, match="why they are not repeats"):
        finish(reviewer, approver, first)
    assert set_aside(reviewer, first) == 1
    assert lines_of(finish(reviewer, approver, first)).count(SET_ASIDE_LINE) == 1


def test_one_approvers_word_does_for_both_batches(reviewer, approver, first, second):
    finish(reviewer, approver, second, repeats_explanation="Standing orders.")
    assert SET_ASIDE_LINE not in lines_of(finish(reviewer, approver, first))


def test_a_repeat_is_not_unlike_its_scan_and_search_names_its_twin(as_, approver, reviewer, second):
    set_aside(reviewer, second)
    assertNotContains(as_(approver).get(f"/batches/{second.pk}/approve/"), "very unlike")
    clean = second.entries.filter(status="OK").earliest("position")
    assertContains(as_(reviewer).get(f"/search/?q={clean.reading}"), "It repeats")


@pytest.mark.parametrize(("rescanned", "place"), [(slice(19, 40), 1), (slice(0, 20), 20)])
def test_a_cheque_that_was_corrected_wrongly_is_uncertain_at_either_end_of_a_rescan(
    reviewer, approver, rescanned, place
):
    flawless = simulator.even_wear(0, 0)
    earlier = scan(reviewer, ACCOUNTS[:40], flawless)
    approve(approver, earlier)
    correct(reviewer, earlier, 20, f"{ACCOUNTS[99]:09}")
    approve(approver, earlier)
    again = scan(reviewer, ACCOUNTS[rescanned], flawless)
    set_aside(reviewer, again)
    [repeat] = twins.unsettled(again)
    assert repeat.uncertain == [place]
    decide(reviewer, again, place, f"{ACCOUNTS[19]:09}")
    with pytest.raises(Refused, match="say why they are not repeats"):
        approve(approver, again)
