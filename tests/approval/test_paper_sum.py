"""The count against the scans less their repeats, and what becomes of a shortfall."""

import json
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.utils import timezone

from scans.approval import details, shortfalls, voiding
from scans.audit import keeping, packs
from scans.common.errors import Forbidden, Refused
from scans.common.wording.reasons import NO_CHEQUE
from scans.days.figures import Days
from scans.models import Outcome
from scans.models.outcomes import SCANNED_TWICE
from scans.review import deciding
from scans.sending import downloads
from tests import cast
from tests.cast import approve, begin_correction, correct, decide, entry, hire, told, upload, words
from tests.drawing import TORN, scanned
from tests.pages import press
from tests.repeats.paper import NUMBERS, set_aside


@pytest.fixture
def page(as_, reviewer):
    def text_of_page(path, person=reviewer):
        return words(as_(person).get(path))

    return text_of_page


@pytest.fixture
def short(reviewer, approver):
    """Three of its cheques were never scanned, and its report is sent."""
    batch = upload(reviewer, scanned(*NUMBERS[:20]), "short.txt", counted=23)
    approve(approver, batch, count_explanation="Three stuck together.")
    downloads.download(reviewer, batch=batch)
    return batch


def account_for(person, batch, whereabouts, cheques, **options):
    shortfalls.account_for(person, batch=batch, whereabouts=whereabouts, cheques=cheques, **options)


def test_repeats_that_are_set_aside_hide_no_shortfall(as_, page, reviewer, approver):
    batch = upload(reviewer, scanned(*NUMBERS[:30], *NUMBERS[15:30]), "jam.txt", counted=35)
    set_aside(as_(reviewer), batch)
    for path in (
        batch.get_absolute_url(),
        f"/batches/{batch.pk}/approve/",
        "/today/",
        "/unresolved/",
    ):
        text = page(path, approver)
        assert "The count is 35, and the file holds 45, less 15 repeats." in text
        assert "5 cheques were counted and never scanned." in text
    assert "The paper does not balance" in page("/today/")


def test_one_repeat_cannot_stand_in_for_a_lost_cheque(reviewer, approver):
    batch = upload(reviewer, scanned(*NUMBERS[:29], NUMBERS[28]), counted=30)
    decide(reviewer, batch, 30, outcome=Outcome.SET_ASIDE, note=SCANNED_TWICE)
    with pytest.raises(Refused, match="30 cheques were counted but 29 different ones"):
        approve(approver, batch)


def test_a_count_that_the_repeats_explain_needs_no_word(as_, page, reviewer, approver):
    batch = upload(reviewer, scanned(*NUMBERS[:30], *NUMBERS[15:30]), counted=30)
    set_aside(as_(reviewer), batch)
    assert "Why the count differs" not in page(f"/batches/{batch.pk}/approve/", approver)
    report = approve(approver, batch)
    assert packs.verify(report).faults == []
    with ZipFile(packs.evidence_pack(report)) as pack:
        assert json.loads(pack.read("approval.json"))["paper"]["repeats"] == 15


@pytest.mark.parametrize(
    ("counted", "missing", "extra"), [(9, 0, 1), (10, 0, 0), (11, 0, 0), (12, 1, 0)]
)
def test_a_slip_may_have_been_counted_or_not(reviewer, counted, missing, extra):
    batch = upload(reviewer, scanned(*NUMBERS[:10], TORN), counted=counted)
    decide(reviewer, batch, 11, outcome=Outcome.SET_ASIDE, note=NO_CHEQUE)
    assert batch.paper_sum.missing == missing
    assert batch.paper_sum.extra == extra


def test_undoing_the_repeats_undoes_their_shortfall(as_, page, reviewer):
    batch = upload(reviewer, scanned(*NUMBERS[:20], *NUMBERS[10:20]), "jam.txt", counted=30)
    set_aside(as_(reviewer), batch)
    assert "jam.txt" in page("/unresolved/")
    deciding.undo(reviewer, event=batch.events.get(action="set_aside_repeats"))
    assert "jam.txt" not in page("/unresolved/")


def test_a_shortfall_outlasts_its_report_and_its_day(page, short, clock):
    assert "3 never scanned" in page("/today/")
    clock(short.day + timedelta(days=1), 9)
    assert "3 cheques were counted and never scanned" in page("/today/")
    assert "3 cheques were counted and never scanned" in page("/")
    assert "short.txt" in page("/unresolved/")
    assert "never scanned" in keeping.reasons_to_stay(timezone.now())[short.pk]


def test_the_cheques_may_come_in_a_later_batch(as_, page, reviewer, approver, short):
    later = upload(reviewer, scanned(*NUMBERS[20:33]), counted=10)
    path = f"/batches/{short.pk}/count/"
    press(as_(reviewer), path, "Account for them", found_in=later.pk)
    assert told(short.events)[-1] == f"Cheques that turned up in batch {later.pk}: 3."
    assert "short.txt" not in page("/unresolved/")
    assert "The paper balances." in page("/today/")
    voiding.void(approver, batch=later, reason="A bad scan.")
    assert "short.txt" in page("/unresolved/")
    assert "no longer counts" in page(path)


def test_the_named_batch_must_be_able_to_hold_them(reviewer, approver):
    earlier = upload(reviewer, scanned(*NUMBERS[40:50]))
    batch = upload(reviewer, scanned(*NUMBERS[:20]), counted=23)
    tiny = upload(reviewer, scanned(*NUMBERS[50:52]))
    for named in earlier, batch, None:
        with pytest.raises(Refused, match="Choose the batch"):
            account_for(reviewer, batch, "other_batch", 1, found_in=named)
    account_for(reviewer, batch, "other_batch", 2, found_in=tiny)
    with pytest.raises(Refused, match="at most 0 more"):
        account_for(reviewer, batch, "other_batch", 1, found_in=tiny)


def test_one_scan_accounts_for_one_cheque_and_only_while_it_is_posted(page, reviewer, short):
    other = upload(reviewer, scanned(*NUMBERS[20:30]), counted=11)
    found = upload(reviewer, scanned(*NUMBERS[50:53]))
    account_for(reviewer, short, "other_batch", 3, found_in=found)
    with pytest.raises(Refused, match="at most 0 more"):
        account_for(reviewer, other, "other_batch", 1, found_in=found)
    decide(reviewer, found, 1, outcome=Outcome.SET_ASIDE, note=NO_CHEQUE)
    assert short.paper_sum.missing == 1
    assert "short.txt" in page("/unresolved/")


def test_a_bundle_that_was_counted_for_both_its_scans(as_, page, reviewer, approver):
    first = upload(reviewer, scanned(*NUMBERS[:20]), counted=20)
    again = upload(reviewer, scanned(*NUMBERS[19::-1]), "again.txt", counted=20)
    set_aside(as_(reviewer), again)
    assert "again.txt" in page("/unresolved/")
    press(as_(reviewer), f"/batches/{again.pk}/count/", "The count included the repeats")
    said = f"Cheques that turned up in batch {first.pk}: 20."
    assert said in page(f"/batches/{again.pk}/approve/", approver)
    assert said in page("/today/")
    assert "again.txt" not in page("/unresolved/")
    assert approve(approver, again).count_explanation == ""


def test_a_shortfall_is_settled_in_parts_and_can_be_put_back(as_, page, approver, short):
    account_for(approver, short, "recount", 1)
    assert "2 cheques were counted and never scanned" in page("/unresolved/")
    with pytest.raises(Refused, match="from 1 to 2"):
        account_for(approver, short, "given_up", 3, reason="Lost.")
    with pytest.raises(Refused, match="reason"):
        account_for(approver, short, "given_up", 2)
    account_for(approver, short, "given_up", 2, reason="Lost in the van.")
    assert "short.txt" not in page("/unresolved/")
    assert "Lost in the van." in page("/unresolved/?show=given_up")
    assert keeping.reasons_to_stay(timezone.now() + timedelta(days=1))[short.pk] == ""
    press(as_(approver), f"/batches/{short.pk}/count/", "Take this back")
    assert "1 cheque was counted and never scanned" in page("/unresolved/")


def test_writing_cheques_off_takes_an_approver_who_did_not_count_them(reviewer, approver):
    counter = hire("counter", "approver")
    batch = upload(counter, scanned(*NUMBERS[:20]), counted=21)
    with pytest.raises(Refused):
        account_for(approver, batch, "given_up", 1, reason="Too early.")
    approve(approver, batch, count_explanation="One is missing.")
    for person in reviewer, counter:
        with pytest.raises(Forbidden):
            account_for(person, batch, "recount", 1)


@pytest.mark.parametrize("counted", [None, 20])
def test_whoever_changes_the_count_cannot_approve(reviewer, approver, counted):
    batch = upload(reviewer, scanned(*NUMBERS[:20]), counted=21)
    details.change_details(approver, batch=batch, scanner="", counted=counted)
    with pytest.raises(Forbidden, match="Four eyes"):
        approve(approver, batch)


def test_naming_the_scanner_is_no_work_on_the_batch(reviewer, approver):
    batch = upload(reviewer, scanned(*NUMBERS[:20]), counted=20)
    details.change_details(approver, batch=batch, scanner="Quay", counted=20)
    assert approve(approver, batch).version == 1


def test_accounting_before_approval_is_work_and_is_not_routine(reviewer, approver, admin):
    batch = upload(reviewer, scanned(*NUMBERS[:20]), counted=21)
    later = upload(reviewer, scanned(NUMBERS[20]))
    account_for(approver, batch, "other_batch", 1, found_in=later)
    with pytest.raises(Forbidden, match="Four eyes"):
        approve(approver, batch)
    assert cast.routine_batches(admin) == [later]


def test_too_many_scans_lead_to_a_cheque_that_may_have_been_fed_twice(page, reviewer):
    batch = upload(reviewer, scanned(*NUMBERS[:5], *NUMBERS[4:10]), counted=10)
    link = entry(batch, 6).review_url().replace("&", "&amp;")
    assert link in page(f"/batches/{batch.pk}/count/")


def test_only_lines_that_the_bank_can_post_count_as_sent(as_, reviewer, approver):
    batch = upload(reviewer, scanned(*NUMBERS[:20], *NUMBERS[10:20], NUMBERS[30], TORN))
    decide(reviewer, batch, 32)
    set_aside(as_(reviewer), batch)
    approve(approver, batch, acknowledged=True)
    downloads.download(reviewer, batch=batch)

    def sent():
        return Days(batch.day, batch.day).total.sent

    assert sent() == 21
    correct(reviewer, batch, 32, NUMBERS[31])
    approve(approver, batch)
    assert sent() == 21
    downloads.download_unsent(reviewer)
    assert sent() == 22


def test_repeats_that_an_amendment_sets_aside_can_make_a_shortfall(as_, page, reviewer, approver):
    batch = upload(reviewer, scanned(*NUMBERS[:20], *NUMBERS[10:20]), "jam.txt", counted=30)
    approve(approver, batch, repeats_explanation="Standing orders.")
    begin_correction(approver, batch, "They were scanned twice.")
    set_aside(as_(reviewer), batch)
    report = approve(approver, batch)
    assert "10 cheques were counted and never scanned" in page("/unresolved/")
    assert packs.verify(report).faults == []
