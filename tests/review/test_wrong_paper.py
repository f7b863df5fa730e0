"""A number that may come from another cheque's paper is keyed a second time."""

import pytest

from scans.approval import risks
from scans.models import Decision, Outcome
from scans.review.wrong_paper import KeyAgain
from tests import cast
from tests.cast import decide, entry, load_register, upload, words
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, scanned, wiped

# These clean cheques lie between two flagged ones, which are then neighbours only on the pull list.
OTHERS = ("000000051", "457508000", CLEAN, "664371485", "000000051")
STAMPED = wiped("412300230", 1, 2, 9)  # It reads ??230023?.


def key_once(person, batch, position, number, outcome=None):
    return decide(person, batch, position, number, outcome, keyed_before="")


def test_a_near_number_from_the_paper_beside_it_names_that_cheque(reviewer):
    batch = upload(reviewer, scanned("412300435", STAMPED))
    with pytest.raises(KeyAgain, match="412300435 fits cheque 1 much better"):
        key_once(reviewer, batch, 2, "412300435")
    assert not Decision.objects.exists()
    decide(reviewer, batch, 2, "412300435", keyed_before="412300435")
    assert entry(batch, 2).report_line == "412300435"


def test_a_number_that_the_scan_rules_out_is_keyed_again_though_two_digits_differ(reviewer):
    batch = upload(reviewer, scanned(STAMPED))
    with pytest.raises(KeyAgain, match="very unlike the scan"):
        key_once(reviewer, batch, 1, "412300435")


def test_a_torn_scan_takes_any_number_but_that_of_the_next_on_the_pull_list(reviewer):
    batch = upload(reviewer, scanned(TORN, *OTHERS, AMBIGUOUS))
    with pytest.raises(KeyAgain, match="fits cheque 7"):
        key_once(reviewer, batch, 1, "490067719")
    assert key_once(reviewer, batch, 1, "345882865").keyed


def test_the_paper_that_was_keyed_last_is_not_taken_twice(reviewer):
    batch = upload(reviewer, scanned(TORN, *OTHERS, TORN))
    key_once(reviewer, batch, 1, "345882865")
    with pytest.raises(KeyAgain, match="fits cheque 1"):
        key_once(reviewer, batch, 7, "345882865")


def test_a_customers_second_cheque_is_keyed_once(reviewer):
    batch = upload(reviewer, scanned("345882865", SMUDGED))
    assert key_once(reviewer, batch, 2, "345882865").keyed


def test_two_like_scans_of_one_account_are_keyed_once_each(reviewer):
    batch = upload(reviewer, scanned(AMBIGUOUS) * 2)
    for position in 1, 2:
        assert key_once(reviewer, batch, position, "490067115").keyed


def test_a_misprinted_number_that_matches_its_scan_is_keyed_once(reviewer):
    batch = upload(reviewer, scanned(CLEAN, AMBIGUOUS))
    assert key_once(reviewer, batch, 2, AMBIGUOUS, Outcome.INVALID).keyed


@pytest.mark.parametrize(("chance", "is_risky"), [(0.03, True), (0.06, False)])
def test_the_approver_sees_a_number_that_was_keyed_against_the_odds(
    as_, reviewer, approver, chance, is_risky
):
    batch = upload(reviewer, scanned(AMBIGUOUS))
    ranking = [["490067719", 0.94, False], ["490067115", chance, False]]
    batch.entries.update(ranking=ranking, suggestion="490067719", confidence=0.94)
    key_once(reviewer, batch, 1, "490067115")
    page = words(as_(approver).get(f"/batches/{batch.pk}/approve/"))
    assert ("It had 3 %, against 94 % for 490067719." in page) == is_risky
    routine = [] if is_risky else [batch]
    assert cast.routine_batches(approver) == routine


def test_one_of_many_equally_likely_numbers_is_routine(reviewer):
    batch = upload(reviewer, scanned(wiped("345882865", 1, 2, 3)))
    key_once(reviewer, batch, 1, entry(batch, 1).ranked[-1].number)
    assert entry(batch, 1).decision.probability < 0.05
    assert risks.decided_in(batch).get().risk == risks.Risk.NONE


def test_the_approver_is_told_that_the_register_lacks_the_reading_and_not_the_keyed_number(
    as_, admin, reviewer, approver
):
    load_register(admin, b"457508000\n", complete=True)
    batch = upload(reviewer, scanned(CLEAN))
    decide(reviewer, batch, 1, "457508000")
    page = words(as_(approver).get(f"/batches/{batch.pk}/approve/"))
    assert f"the register lacks {CLEAN}" in page
    assert "Not in the register" not in page
