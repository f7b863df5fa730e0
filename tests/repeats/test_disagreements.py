"""Two clean scans of one cheque bear different numbers, and the paper decides."""

from datetime import timedelta

import pytest
from django.utils import timezone

from scans.approval import amendments, voiding
from scans.audit import keeping, packs
from scans.common.errors import Refused
from scans.models import Report
from scans.open_items.kinds import SCANS_DISAGREE
from scans.sending import downloads, rejections
from tests.cast import (
    approve,
    correct,
    decide,
    entry,
    open_cheques,
    reject,
    reopen,
    told,
    upload,
    words,
)
from tests.drawing import scanned
from tests.repeats.paper import NUMBERS, posted, set_aside, two_digits_from

RIGHT = NUMBERS[7]
WRONG = two_digits_from(RIGHT)


def scan(person, eighth):
    """Upload a bundle of twenty, whose eighth cheque reads as this number."""
    return upload(person, scanned(*NUMBERS[:7], eighth, *NUMBERS[8:20]), f"{eighth}.txt")


def send(reviewer, approver, batch):
    approve(approver, batch)
    downloads.download_unsent(reviewer)
    batch.refresh_from_db()
    return batch


@pytest.fixture
def is_listed(as_, reviewer):
    def is_eighth_an_open_item(batch):
        return entry(batch, 8).get_absolute_url() in as_(reviewer).get("/unresolved/").text

    return is_eighth_an_open_item


@pytest.mark.parametrize("wrong", [WRONG, NUMBERS[59]], ids=["near", "far"])
def test_both_scans_go_to_review_if_neither_is_approved(as_, reviewer, approver, wrong):
    first = scan(reviewer, wrong)
    again = scan(reviewer, RIGHT)
    set_aside(as_(reviewer), again)
    for batch in first, again:
        page = words(as_(reviewer).get(f"/review/?batch={batch.pk}"))
        assert "Cheque 8" in page
        assert "Its two scans bear different numbers." in page
        decide(reviewer, batch, 8, RIGHT)
    set_aside(as_(reviewer), again)
    approve(approver, first)
    approve(approver, again)
    assert posted() == sorted(NUMBERS[:20])


def test_a_sent_cheque_is_listed_until_it_is_keyed(as_, reviewer, approver, is_listed):
    first = send(reviewer, approver, scan(reviewer, WRONG))
    again = scan(reviewer, RIGHT)
    assert is_listed(first)
    decide(reviewer, again, 8, RIGHT)
    set_aside(as_(reviewer), again)
    approve(approver, again, repeats_explanation="No. 8 is another cheque.")
    assert is_listed(first)
    later = timezone.now() + timedelta(days=1)
    assert "a second scan contradicts" in keeping.reasons_to_stay(later)[first.pk]
    correct(reviewer, first, 8, RIGHT)
    assert not is_listed(first)
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, first)


def test_keying_the_second_scan_can_clear_the_first(as_, reviewer, approver, is_listed):
    first = send(reviewer, approver, scan(reviewer, RIGHT))
    again = scan(reviewer, WRONG)
    decide(reviewer, again, 8, RIGHT)
    assert not is_listed(first)
    set_aside(as_(reviewer), again)
    approve(approver, again)
    assert not is_listed(first)
    assert posted() == sorted(NUMBERS[:20])


def test_a_sent_number_that_proves_right_can_be_confirmed(as_, reviewer, approver, is_listed):
    first = send(reviewer, approver, scan(reviewer, WRONG))
    again = scan(reviewer, RIGHT)
    decide(reviewer, again, 8, RIGHT)
    correct(reviewer, first, 8, WRONG, "Each scan missed another cheque.")
    assert "Its two scans had disagreed." in told(first.events)[-1]
    approve(approver, first)
    assert first.is_sent
    assert packs.verify(Report.objects.of(first)).faults == []
    set_aside(as_(reviewer), again)
    approve(approver, again)
    assert not is_listed(first)
    assert posted() == sorted([*NUMBERS[:20], WRONG])


def test_a_withdrawn_correction_is_listed_again(as_, reviewer, approver, is_listed):
    first = send(reviewer, approver, scan(reviewer, WRONG))
    again = scan(reviewer, RIGHT)
    decide(reviewer, again, 8, RIGHT)
    correct(reviewer, first, 8, RIGHT)
    set_aside(as_(reviewer), again)
    approve(approver, again)
    reopen(approver, first, 8)
    amendments.decline(approver, batch=first)
    assert is_listed(first)


def test_an_approved_report_waits_until_the_cheque_is_keyed(as_, reviewer, approver):
    first = scan(reviewer, WRONG)
    approve(approver, first)
    again = scan(reviewer, RIGHT)
    assert downloads.download_unsent(reviewer) is None
    assert downloads.download(reviewer, batch=first).is_copy
    assert "not sent until it is keyed" in words(as_(reviewer).get(first.get_absolute_url()))
    voiding.void(approver, batch=again, reason="A wrong file.")
    assert not downloads.download(reviewer, batch=first).is_copy


def test_a_suggestion_does_not_settle_it(reviewer, approver):
    first = scan(reviewer, WRONG)
    again = scan(reviewer, RIGHT)
    decide(reviewer, again, 8, RIGHT)
    entries = first.entries.filter(position=8)
    entries.update(ranking=[[WRONG, 0.9, False]])
    decide(reviewer, first, 8, pick=WRONG)
    with pytest.raises(Refused, match="8 bears another number"):
        approve(approver, first)


def test_a_returned_cheque_leaves_the_list(reviewer, approver, is_listed):
    first = send(reviewer, approver, scan(reviewer, WRONG))
    decide(reviewer, scan(reviewer, RIGHT), 8, RIGHT)
    rejection = reject(reviewer, first, 8)
    rejections.return_to_customer(reviewer, entry=entry(first, 8), rejection=rejection.pk)
    assert not is_listed(first)
    assert open_cheques(SCANS_DISAGREE) == 0
