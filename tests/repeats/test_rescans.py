"""Rescans after jams and accidents: each cheque is posted once."""

from datetime import timedelta

import pytest
from django.db.models import F

from scans.approval import voiding
from scans.common.errors import Refused
from scans.common.wording.reasons import NO_CHEQUE
from scans.models import Batch, Outcome
from scans.models.outcomes import SCANNED_TWICE
from scans.repeats import twins
from tests import cast
from tests.cast import approve, correct, decide, entry, told, upload, words
from tests.drawing import TORN, damaged, scanned
from tests.pages import label_of, parsed
from tests.repeats.paper import NUMBERS, compare_page, posted, set_aside, two_digits_from

BACKWARDS = NUMBERS[39::-1]
SHUFFLED = [NUMBERS[index * 7 % 40] for index in range(40)]


@pytest.fixture
def jam(reviewer):
    """The first scan ends in a ruined no. 30. The second has all forty."""
    first = upload(reviewer, scanned(*NUMBERS[:29], TORN), "first.txt")
    return first, upload(reviewer, scanned(*NUMBERS[:40]), "again.txt")


def test_a_ruined_end_is_a_twin_once_its_keyed_number_agrees(as_, reviewer, approver, jam):
    first, again = jam
    client = as_(reviewer)
    set_aside(client, again)
    assert "Not certain: no. 30." in words(client.get(again.get_absolute_url()))
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, again)
    decide(reviewer, first, 30, NUMBERS[29])
    set_aside(client, again)
    page = words(client.get(again.get_absolute_url()))
    assert f"Cheques 1 to 30 repeat 1 to 30 of batch {first.pk}. They are set aside." in page
    approve(approver, first)
    approve(approver, again)
    assert posted() == sorted(NUMBERS[:40])


def test_a_ruined_end_that_is_keyed_as_another_number_stays(as_, reviewer, approver, jam):
    first, again = jam
    decide(reviewer, first, 30, NUMBERS[59])
    set_aside(as_(reviewer), again)
    approve(approver, first)
    approve(approver, again)
    assert posted() == sorted([*NUMBERS[:40], NUMBERS[59]])


def test_a_ruined_scan_is_not_set_aside_on_anybodys_word(as_, reviewer, jam):
    first, again = jam
    set_aside(as_(reviewer), again, same=30)
    assert again.entries.get(position=30).decision is None
    for batch in jam:
        with pytest.raises(Refused, match="key it from the paper first"):
            decide(reviewer, batch, 30, outcome=Outcome.SET_ASIDE, note=SCANNED_TWICE)
    assert decide(reviewer, first, 30, outcome=Outcome.SET_ASIDE, note=NO_CHEQUE).twin is None


def test_a_person_can_say_that_a_cheque_with_the_same_account_is_the_same(as_, reviewer):
    upload(reviewer, scanned(*NUMBERS[:20]))
    again = upload(reviewer, scanned(*NUMBERS[:20], NUMBERS[4]))
    set_aside(as_(reviewer), again, same=21)
    assert twins.unsettled(again) == []
    assert "said to be the same: no. 21." in told(again.events)[-1]


def test_the_earlier_batch_is_compared_if_it_is_approved_last(as_, reviewer, approver, jam):
    first, again = jam
    set_aside(as_(reviewer), again)
    approve(approver, again, repeats_explanation="No. 30 read clean.")
    decide(reviewer, first, 30, NUMBERS[29])
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, first)
    set_aside(as_(reviewer), first)
    approve(approver, first)
    assert posted() == sorted(NUMBERS[:40])


@pytest.mark.parametrize(
    "middle",
    [[NUMBERS[10], NUMBERS[59]], [NUMBERS[10], NUMBERS[10]]],
    ids=["one more", "fed in twice"],
)
def test_a_clean_cheque_without_a_twin_needs_somebodys_word(as_, reviewer, approver, middle):
    upload(reviewer, scanned(*NUMBERS[:20]))
    again = upload(reviewer, scanned(*NUMBERS[:10], *middle, *NUMBERS[11:20]))
    set_aside(as_(reviewer), again)
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, again)
    assert again.entry_count - again.set_aside_count == 1


def test_approval_finds_a_run_that_only_the_keyed_numbers_show(as_, reviewer, approver):
    def half_ruined(first_torn):
        torn = range(first_torn, 12, 2)
        scans = [TORN if index in torn else NUMBERS[index] for index in range(12)]
        batch = upload(reviewer, scanned(*scans), f"{first_torn}.txt")
        for index in torn:
            decide(reviewer, batch, index + 1, NUMBERS[index])
        return batch

    first = half_ruined(first_torn=0)
    again = half_ruined(first_torn=1)
    with pytest.raises(Refused, match="With their decided numbers"):
        approve(approver, again, acknowledged=True)
    set_aside(as_(reviewer), again)
    approve(approver, again, acknowledged=True)
    approve(approver, first, acknowledged=True)
    assert posted() == sorted(NUMBERS[:12])


def test_a_grown_file_is_compared_with_every_batch_of_its_name(reviewer, approver):
    start = upload(reviewer, scanned(*NUMBERS[:3]), "scan.txt")
    upload(reviewer, scanned(*NUMBERS[50:53]), "scan.txt")
    middle = upload(reviewer, scanned(*NUMBERS[:6]), "scan.txt")
    voiding.void(approver, batch=middle, reason="It was not whole.")
    whole = upload(reviewer, scanned(*NUMBERS[:9]), "scan.txt")
    [repeat] = twins.unsettled(whole)
    assert repeat.other == start
    assert repeat.remaining == {1, 2, 3}


@pytest.mark.parametrize("number", [NUMBERS[59], ""], ids=["another number", "unresolved"])
def test_both_approvers_see_a_twin_that_ends_unlike_its_repeat(as_, reviewer, approver, number):
    smudged = damaged(NUMBERS[5], middle=1)
    first = upload(reviewer, scanned(*NUMBERS[:5], smudged, *NUMBERS[6:14]))
    again = upload(reviewer, scanned(*NUMBERS[:14]))
    set_aside(as_(reviewer), again)
    near = two_digits_from(NUMBERS[5])
    with pytest.raises(Refused, match="reads clean as another number"):
        decide(reviewer, first, 6, near, keyed_before="")
    decide(reviewer, first, 6, number)
    for batch in first, again:
        page = words(as_(approver).get(f"/batches/{batch.pk}/approve/"))
        assert page.count("Its other scan differs") == 1
        assert NUMBERS[5] in page


def test_a_good_scan_stays_if_the_ruined_end_was_left_unresolved(as_, reviewer, approver, jam):
    first, again = jam
    decide(reviewer, first, 30)
    approve(approver, first)
    set_aside(as_(reviewer), again)
    approve(approver, again)
    assert posted() == sorted(NUMBERS[:40])


@pytest.mark.parametrize("order", [BACKWARDS, SHUFFLED], ids=["backwards", "shuffled"])
def test_a_bundle_in_another_order_is_posted_once(as_, reviewer, approver, order):
    first = upload(reviewer, scanned(*NUMBERS[:40]))
    again = upload(reviewer, scanned(*order))
    assert cast.routine_batches(approver) == [first]
    set_aside(as_(reviewer), again)
    approve(approver, first)
    approve(approver, again)
    assert posted() == sorted(NUMBERS[:40])


@pytest.mark.parametrize(("days_ago", "repeats"), [(1, 1), (5, 0)])
def test_another_order_counts_only_since_the_last_working_day(reviewer, days_ago, repeats):
    upload(reviewer, scanned(*NUMBERS[:40]))
    Batch.objects.update(day=F("day") - timedelta(days=days_ago))
    assert upload(reviewer, scanned(*SHUFFLED)).repeats.count() == repeats


def test_a_third_scan_in_yet_another_order_is_found(reviewer):
    for order in NUMBERS[:40], BACKWARDS:
        upload(reviewer, scanned(*order))
    third = upload(reviewer, scanned(*SHUFFLED))
    assert len(twins.unsettled(third)[0].remaining) == 40


@pytest.mark.parametrize("overlap", [2, 3, 7])
@pytest.mark.parametrize("in_one_file", [True, False])
def test_scanning_that_is_resumed_early_posts_nothing_twice(
    as_, reviewer, approver, overlap, in_one_file
):
    parts = [NUMBERS[:20], NUMBERS[20 - overlap : 40]]
    files = [parts[0] + parts[1]] if in_one_file else parts
    batches = [upload(reviewer, scanned(*file), scanner="Quay") for file in files]
    set_aside(as_(reviewer), batches[-1])
    for batch in batches:
        approve(approver, batch)
    assert posted() == sorted(NUMBERS[:40])


def test_one_customers_cheques_are_no_repeat_even_across_two_files(reviewer):
    first = upload(reviewer, scanned(*NUMBERS[:10], *[NUMBERS[10]] * 6))
    following = upload(reviewer, scanned(*[NUMBERS[10]] * 6, *NUMBERS[11:20]))
    assert twins.of(first) == []
    assert twins.of(following) == []


def test_a_jammed_cheque_that_is_fed_again_at_the_end_of_a_rescan(as_, reviewer, approver):
    first = upload(reviewer, scanned(*NUMBERS[:40]))
    again = upload(reviewer, scanned(*NUMBERS[:12], TORN, *NUMBERS[13:40], NUMBERS[12]))
    set_aside(as_(reviewer), again)
    assert entry(again, 41).decision.twin == entry(first, 13)
    assert "They are set aside" not in words(as_(reviewer).get(again.get_absolute_url()))
    decide(reviewer, again, 13, NUMBERS[12])
    set_aside(as_(reviewer), again)
    approve(approver, first)
    approve(approver, again, acknowledged=True)
    assert posted() == sorted(NUMBERS[:40])


@pytest.mark.parametrize("files", ["one", "the next, first", "the next, last"])
def test_a_jammed_cheque_is_found_by_its_keyed_number(as_, reviewer, approver, files):
    jammed = [*NUMBERS[:12], TORN, *NUMBERS[13:30]]
    scans = {
        "one": [[*jammed, *NUMBERS[30:40], NUMBERS[12]]],
        "the next, first": [jammed, [NUMBERS[12], *NUMBERS[30:40]]],
        "the next, last": [jammed, [*NUMBERS[27:40], NUMBERS[12]]],
    }[files]
    batches = [upload(reviewer, scanned(*file)) for file in scans]
    decide(reviewer, batches[0], 13, NUMBERS[12])
    for batch in batches[:-1]:
        approve(approver, batch, acknowledged=True)
    with pytest.raises(Refused, match="repeat"):
        approve(approver, batches[-1], acknowledged=True)
    set_aside(as_(reviewer), batches[-1])
    approve(approver, batches[-1], acknowledged=True)
    assert posted() == sorted(NUMBERS[:40])


def test_each_scan_may_have_missed_another_cheque(as_, reviewer, approver):
    first = upload(reviewer, scanned(*NUMBERS[:13], *NUMBERS[14:40]))
    again = upload(reviewer, scanned(*NUMBERS[:12], TORN, *NUMBERS[14:40]))
    set_aside(as_(reviewer), again)
    decide(reviewer, again, 13, NUMBERS[13])
    approve(approver, first)
    approve(approver, again, acknowledged=True)
    assert posted() == sorted(NUMBERS[:40])


def test_a_ruined_scan_that_is_corrected_later_is_not_posted_too(as_, reviewer, approver, jam):
    first, again = jam
    decide(reviewer, first, 30)
    approve(approver, first)
    set_aside(as_(reviewer), again)
    approve(approver, again)
    correct(reviewer, first, 30, NUMBERS[29])
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, first)


def test_comparing_is_the_main_button_until_the_repeats_are_settled(as_, reviewer):
    upload(reviewer, scanned(*NUMBERS[:20]))
    again = upload(reviewer, scanned(*NUMBERS[:20], TORN))
    client = as_(reviewer)

    def main_buttons():
        page = parsed(client.get(f"/batches/{again.pk}/"))
        return [label_of(button) for button in page.find_all(class_="primary")]

    def badges():
        page = parsed(client.get("/"))
        return [badge.text for badge in page.select("#batches td.wrap .badge")]

    assert main_buttons() == ["Compare them"]
    assert "Repeats" in badges()
    set_aside(client, again)
    assert main_buttons() == ["Key the paper"]
    assert "Repeats" not in badges()


def test_review_says_when_a_bundle_has_repeats_left(as_, reviewer, jam):
    first, _ = jam
    decide(reviewer, first, 30, NUMBERS[29])
    assert "again.txt has repeats that are not yet settled" in words(as_(reviewer).get("/review/"))


def test_approval_folds_the_repeats_that_agree(as_, reviewer, approver):
    upload(reviewer, scanned(*NUMBERS[:39]))
    again = upload(reviewer, scanned(*NUMBERS[:39], NUMBERS[4]))
    set_aside(as_(reviewer), again, same=40)
    page = as_(approver).get(f"/batches/{again.pk}/approve/")
    assert "<b>39 repeats</b> are set aside" in words(page)
    assert [cell.text for cell in parsed(page).select(".changes td.num")] == ["40"]
    assert again not in cast.routine_batches(approver)


@pytest.mark.parametrize(
    ("middle", "advice"),
    [
        ([NUMBERS[10]], set()),
        ([TORN], {"too damaged"}),
        ([NUMBERS[59]], {"bear different numbers"}),
        ([NUMBERS[10], NUMBERS[59]], {"The other scan lacks it"}),
        ([NUMBERS[10], NUMBERS[10]], {"tick each", "is the same cheque as"}),
    ],
    ids=["all agree", "torn", "another number", "one more", "fed in twice"],
)
def test_the_comparison_gives_only_the_advice_that_fits(as_, reviewer, middle, advice):
    upload(reviewer, scanned(*NUMBERS[:20]))
    again = upload(reviewer, scanned(*NUMBERS[:10], *middle, *NUMBERS[11:21]))
    page = words(as_(reviewer).get(compare_page(as_(reviewer), again)))
    all_advice = {
        "too damaged",
        "bear different numbers",
        "The other scan lacks it",
        "tick each",
        "is the same cheque as",
    }
    assert {phrase for phrase in all_advice if phrase in page} == advice


@pytest.mark.parametrize(("after", "to_key"), [([], 0), (NUMBERS[30:40], 2)])
def test_a_last_scan_is_suspect_only_where_the_other_file_goes_on(reviewer, after, to_key):
    upload(reviewer, scanned(*NUMBERS[:20], NUMBERS[58]))
    upload(reviewer, scanned(*NUMBERS[:20], NUMBERS[59], *after))
    assert sum(batch.paper_count for batch in Batch.objects.all()) == to_key
