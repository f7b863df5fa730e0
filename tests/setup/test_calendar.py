"""Putting the calendar right: who was missing on a day, and which day a batch belongs to."""

from datetime import time, timedelta

import pytest

from scans.audit import seals
from scans.common.errors import Refused
from scans.days import closing
from scans.days.figures import Days
from scans.models import Action, Batch, Event, Scanner
from scans.setup import batch_days, expected, scanners
from tests import cast
from tests.branches import (
    FRIDAY,
    MONDAY,
    THURSDAY,
    TUESDAY,
    bring,
    expect_scanners,
    finish,
    set_calendar,
)
from tests.pages import press

pytestmark = pytest.mark.usefixtures("thursday")


@pytest.fixture
def thursday(admin, clock):
    clock(THURSDAY, 9)
    expect_scanners(admin, "Harbour", "Market")


def missing_on(day):
    return [branch.name for branch in Days(day, day).by_scanner if branch.days_missing]


def day_of(batch):
    return Batch.objects.get(pk=batch.pk).day


def excuse(approver, name, day, no_cheques=True):
    expected.excuse(approver, scanner=Scanner.objects.named(name), day=day, no_cheques=no_cheques)


def test_a_mistyped_cut_off_can_be_put_right(as_, admin, reviewer):
    in_time = bring(reviewer, "Harbour")
    saved = press(
        as_(admin), "/settings/working-day/", "Save the working day", cut_off="04:00", follow=True
    )
    assert "new files belong to Friday 8 January" in saved.text
    late = bring(reviewer, "Market")
    assert day_of(in_time) == THURSDAY
    assert day_of(late) == FRIDAY

    saved = press(
        as_(admin), "/settings/working-day/", "Save the working day", cut_off="16:00", follow=True
    )
    assert "1 batch has moved" in saved.text
    assert day_of(late) == THURSDAY
    cast.add_scanner(admin, "Quay")
    assert missing_on(THURSDAY) == ["Quay"]


def test_a_later_cut_off_pulls_no_batch_into_a_day_that_is_over(admin, reviewer, clock):
    clock(THURSDAY, 17)
    late = bring(reviewer, "Market")
    clock(FRIDAY, 9)
    set_calendar(admin, cut_off=time(18))
    assert day_of(late) == FRIDAY


@pytest.mark.parametrize("declared_on", [FRIDAY, MONDAY, TUESDAY])
def test_a_holiday_that_is_declared_late_strands_no_batch(admin, reviewer, clock, declared_on):
    clock(FRIDAY, 17)
    batch = bring(reviewer, "Market")
    clock(declared_on, 18)
    set_calendar(admin, holidays=[MONDAY])
    clock(TUESDAY, 19)
    assert day_of(batch) == TUESDAY
    assert missing_on(MONDAY) == []
    assert missing_on(TUESDAY) == ["Harbour"]


def test_a_sent_batch_follows_a_holiday_that_is_still_to_come(admin, reviewer, approver, clock):
    clock(FRIDAY, 17)
    batch = finish(approver, bring(reviewer, "Market"))
    set_calendar(admin, holidays=[MONDAY])
    assert day_of(batch) == TUESDAY
    set_calendar(admin, holidays=[])
    assert day_of(batch) == MONDAY


def test_no_setting_changes_a_closed_day(admin, reviewer, approver):
    batch = bring(reviewer, "Harbour")
    closing.close(approver, day=THURSDAY)
    cast.add_scanner(admin, "Quay")
    set_calendar(admin, holidays=[THURSDAY], expected=[])
    assert missing_on(THURSDAY) == ["Market"]
    assert day_of(batch) == THURSDAY


def test_a_day_that_is_opened_again_follows_the_settings_again(admin, approver):
    closing.close(approver, day=THURSDAY)
    set_calendar(admin, expected=[Scanner.objects.named("Market")])
    closing.reopen(approver, day=THURSDAY, reason="Too early.")
    assert missing_on(THURSDAY) == ["Market"]


def test_who_is_expected_from_now_on_changes_no_day_that_is_over(admin, clock):
    clock(FRIDAY, 9)
    scanners.change(admin, scanner=Scanner.objects.named("Market"), name="Market", is_retired=True)
    cast.add_scanner(admin, "Quay")
    set_calendar(admin, working_days="1235")
    assert missing_on(THURSDAY) == ["Harbour", "Market"]
    assert missing_on(FRIDAY) == ["Harbour", "Quay"]


@pytest.mark.parametrize(("merged", "into"), [("Harbour", "Market"), ("Market", "Harbour")])
def test_a_merge_changes_nobody_who_was_missing(admin, reviewer, approver, clock, merged, into):
    bring(reviewer, "Harbour")
    clock(FRIDAY, 9)
    excuse(approver, "Market", FRIDAY)
    clock(MONDAY, 9)
    scanners.merge_into(
        admin, scanner=Scanner.objects.named(merged), into=Scanner.objects.named(into)
    )
    assert missing_on(THURSDAY) == ["Market"]
    assert missing_on(FRIDAY) == ["Harbour"]
    assert missing_on(MONDAY) == [into]


def test_an_excused_scanner_that_is_no_longer_expected_never_becomes_missing(
    admin, approver, clock
):
    excuse(approver, "Market", THURSDAY)
    set_calendar(admin, expected=[Scanner.objects.named("Harbour")])
    for day in THURSDAY, FRIDAY:
        clock(day, 12)
        cast.add_scanner(admin, f"Quay {day}")
        with pytest.raises(Refused, match="No file is expected"):
            excuse(approver, "Market", THURSDAY, no_cheques=False)
        assert "Market" not in missing_on(THURSDAY)


def test_an_approver_moves_a_batch_and_the_calendar_leaves_it_there(as_, admin, reviewer, approver):
    batch = bring(reviewer, "Market")
    press(as_(approver), batch.get_absolute_url(), "Move it to Friday 8 January")
    assert cast.told(Event.objects.all())[-1] == "Working day: 2027-01-07 → 2027-01-08."
    set_calendar(admin, cut_off=time(17))
    assert day_of(batch) == FRIDAY
    assert missing_on(THURSDAY) == ["Harbour", "Market"]
    set_calendar(admin, holidays=[FRIDAY])
    assert day_of(batch) == MONDAY
    set_calendar(admin, holidays=[])
    assert day_of(batch) == FRIDAY


def test_a_batch_moves_only_while_it_is_unsent_and_both_days_are_open(reviewer, approver, clock):
    sent = finish(approver, bring(reviewer))
    unsent = bring(reviewer)
    with pytest.raises(Refused, match="has been sent"):
        batch_days.move(approver, batch=sent, day=FRIDAY)
    with pytest.raises(Refused, match="cannot be moved"):
        batch_days.move(approver, batch=unsent, day=FRIDAY + timedelta(days=1))
    closing.close(approver, day=THURSDAY)
    of_friday = bring(reviewer)
    with pytest.raises(Refused, match="2027-01-07 is closed"):
        batch_days.move(approver, batch=unsent, day=FRIDAY)
    with pytest.raises(Refused, match="2027-01-07 is closed"):
        batch_days.move(approver, batch=of_friday, day=THURSDAY)


@pytest.mark.parametrize("was_moved", [False, True])
def test_the_chain_allows_a_move_and_notices_any_other_change_of_day(reviewer, approver, was_moved):
    batch = bring(reviewer)
    if was_moved:
        batch_days.move(approver, batch=batch, day=FRIDAY)
    seals.check_all()
    Batch.objects.update(day=THURSDAY if was_moved else FRIDAY)
    with pytest.raises(Refused, match="its working day was changed"):
        seals.check_all()


def test_a_moved_batch_can_be_erased(admin, reviewer, approver, clock):
    batch = bring(reviewer)
    batch_days.move(approver, batch=batch, day=FRIDAY)
    finish(approver, batch)
    clock(THURSDAY + timedelta(days=200), 9)
    cast.erase(admin)
    assert Event.objects.get(action=Action.MOVED).data == {}
    seals.check_all()
