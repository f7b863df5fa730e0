"""The one list of all that waits for a person."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scans.approval import shortfalls
from scans.days import closing
from scans.models import Sending
from scans.open_items import kinds
from scans.open_items.finding import open_items
from scans.review import next_work
from scans.sending import downloads, receipts, restores
from scans.setup import rules
from tests import cast
from tests.branches import FRIDAY, MONDAY, THURSDAY, TUESDAY, bring, expect_scanners, finish
from tests.drawing import SMUDGED, scanned
from tests.pages import form_with, parsed, press


@pytest.fixture(autouse=True)
def thursday(clock):
    clock(THURSDAY, 9)


@pytest.fixture
def rows(as_):
    """Give a function that reads a person's "own" or "other" rows on Batches, as text."""

    def read(person, whose="own"):
        found = parsed(as_(person).get("/")).select(f"#{whose}-items .item")
        return [" ".join(row.text.split()) for row in found]

    return read


def work():
    """Return the open items, without those that concern only administrators."""
    return [item for item in open_items() if item.kind not in kinds.OF_ADMINISTRATORS]


def sentences():
    return [str(item) for item in work()]


def test_a_batch_is_one_item_from_its_upload_until_it_is_sent(as_, rows, reviewer, approver, clock):
    batch = cast.upload(reviewer, cast.FILE + scanned(SMUDGED), scanner="Quay")
    clock(THURSDAY, 11)
    assert rows(reviewer) == ["monday.txt · Quay 2 cheques need the paper. 2 hours Key the paper"]
    cast.decide(reviewer, batch, 3, "490067719")
    cast.decide(reviewer, batch, 4, "457508000")
    press(as_(reviewer), "/", "Accept the 2 sure ones")
    assert rows(approver) == ["monday.txt · Quay It awaits approval. 2 hours Check and approve"]
    cast.approve(approver, batch)
    button = form_with(as_(reviewer), "/", "Download and send")
    assert f'"batch-{batch.pk}-monday-v1.txt"' in button.send()["Content-Disposition"]
    assert "has nothing to send" in button.send(follow=True).text
    assert Sending.objects.count() == 1
    assert "Nothing needs you just now" in as_(reviewer).get("/").text


def test_an_item_that_is_not_theirs_says_who_can(
    rows, admin, reviewer, colleague, approver, auditor
):
    bring(admin, "Quay")
    next_work.choose(colleague, batch=bring(reviewer, "Dock", torn=1))
    assert rows(reviewer) == []
    assert rows(reviewer, "other") == [
        "quay.txt · Quay It awaits approval. just now For an approver: approver",
        "dock.txt · Dock 1 cheque needs the paper. just now In the hands of colleague",
    ]
    assert rows(auditor, "other") == rows(reviewer, "other")
    assert len(rows(colleague)) == 1


def test_a_batch_that_nobody_may_approve_goes_to_the_administrator(rows, admin):
    bring(admin)
    assert "nobody is left who may approve" in rows(admin)[0]


def test_a_file_that_was_not_received_waits_for_a_second_approver(rows, admin, reviewer, approver):
    finish(approver, bring(reviewer))
    receipts.say_not_received(approver, sending=Sending.objects.get(), reason="They rang.")
    assert rows(approver) == []
    assert rows(approver, "other")[0].endswith("For an approver: admin")


def test_a_report_that_goes_by_export_waits_for_no_person(rows, admin, reviewer, approver):
    rules.set_rules(admin, four_eyes=True, route="export")
    cast.approve(approver, bring(reviewer))
    assert rows(reviewer) == []
    assert rows(reviewer, "other")[0].endswith("For the next export")


def test_the_most_urgent_comes_first_and_the_title_counts(as_, admin, reviewer, approver):
    bring(reviewer, torn=1)
    cast.approve(approver, bring(reviewer))
    restores.mark_as_restored()
    assert [item.kind for item in work()] == [kinds.RESTORE, kinds.KEPT_BACK, kinds.TO_KEY]
    for path in "/", "/live/":
        page = parsed(as_(reviewer).get(path))
        assert page.title.text.split() == ["(1)", "Batches", "·", "bankocr"]


def test_a_rejection_waits_with_its_correction_until_that_is_sent(as_, reviewer, approver):
    batch = finish(approver, bring(reviewer))
    cast.reject(reviewer, batch, 2)
    [item] = work()
    assert as_(reviewer).get(item.url).url == f"/batches/{batch.pk}/entries/2/"
    cast.correct(reviewer, batch, 2, "457508000")
    assert sentences() == ["It awaits approval."]
    cast.approve(approver, batch)
    assert sentences() == ["It is approved, and not yet sent."]
    downloads.download_unsent(reviewer)
    assert sentences() == []


def test_a_rejection_whose_correction_came_to_nothing_is_listed_again(reviewer, approver):
    batch = finish(approver, bring(reviewer))
    rejected = cast.reject(reviewer, batch, 2).number
    for number in "457508000", rejected:
        cast.correct(reviewer, batch, 2, number)
        cast.approve(approver, batch)
    assert sentences() == ["1 cheque was rejected by the bank."]


def test_a_shortfall_counts_what_is_not_yet_accounted_for(reviewer, approver):
    batch = finish(approver, bring(reviewer, counted=8), count_explanation="Four are lost.")
    for _ in range(2):
        shortfalls.account_for(approver, batch=batch, whereabouts="recount", cheques=1)
    assert sentences() == ["2 cheques were counted and never scanned."]


def test_a_missing_branch_carries_over_until_its_file_comes(admin, reviewer, approver, clock):
    expect_scanners(admin, "Quay")
    closing.close(approver, day=THURSDAY)
    clock(FRIDAY, 9)
    assert [(item.name, item.since) for item in work()] == [("Quay", THURSDAY), ("Quay", FRIDAY)]
    finish(approver, bring(reviewer, "Quay"))
    assert work() == []


def test_a_desk_that_never_closes_days_is_asked_about_today_alone(admin, clock):
    expect_scanners(admin, "Quay")
    clock(TUESDAY, 17)
    assert [(item.kind, item.since) for item in work()] == [(kinds.MISSING_BRANCH, TUESDAY)]


def test_once_a_day_was_closed_every_later_one_has_to_be(admin, approver, clock):
    expect_scanners(admin)
    closing.close(approver, day=THURSDAY)
    clock(MONDAY, 9)
    assert sentences() == ["Nobody has closed Friday 8 January."]
    clock(MONDAY, 17)
    closing.close(approver, day=FRIDAY)
    assert sentences() == ["Nobody has closed Monday 11 January."]


def test_a_day_that_was_opened_again_is_listed_however_old_it_is(approver, clock):
    closing.close(approver, day=THURSDAY)
    clock(THURSDAY + timedelta(days=100), 9)
    closing.reopen(approver, day=THURSDAY, reason="A query.")
    assert sentences()[0] == "Nobody has closed Thursday 7 January."


def test_a_new_desk_lists_what_is_not_set_up_until_it_is_or_is_dismissed(as_, rows, admin):
    assert len(rows(admin)) == 5
    clerk = cast.hire("clerk", "reviewer")
    expect_scanners(admin)
    press(as_(admin), "/", "Dismiss")
    assert rows(admin) == [
        "Nobody has chosen how reports reach the bank. Dismiss Choose a way",
        "The bank's account register is not loaded. Dismiss Load the register",
    ]
    assert rows(clerk) == []
    assert rows(clerk, "other") == []


def test_more_items_need_no_more_queries(as_, admin, reviewer, approver):
    def add_one_of_each():
        bring(reviewer, "Quay", torn=1)
        bring(reviewer, "Quay")
        cast.approve(approver, bring(reviewer, "Quay"))
        batch = bring(reviewer, "Quay", torn=1)
        cast.decide(reviewer, batch, 5)
        cast.reject(reviewer, finish(approver, batch), 1)

    def count_queries():
        client = as_(reviewer)
        client.get("/live/")
        with CaptureQueriesContext(connection) as made:
            client.get("/live/")
        return len(made)

    add_one_of_each()
    with_few = count_queries()
    for _ in range(3):
        add_one_of_each()
    assert count_queries() == with_few
