"""Closing a day, its stored sheet, and opening it again."""

import json
import re
from datetime import timedelta

import pytest

from scans.audit import seals
from scans.common.errors import Forbidden, Refused
from scans.days import closing
from scans.days.sheets import Sheet
from scans.intake import alerts
from scans.models import Action, Batch, Closing, Event, Scanner
from scans.setup import expected, scanners
from tests import cast
from tests.branches import FRIDAY, MONDAY, THURSDAY, bring, expect_scanners, finish, set_calendar
from tests.cast import words
from tests.pages import form_with, parsed, press

PAGE = f"/today/?to={THURSDAY}"


@pytest.fixture
def harbour(admin, reviewer, approver, clock):
    """It is Thursday noon. Harbour's batch is sent, and Market's file has not come."""
    clock(THURSDAY, 12)
    expect_scanners(admin, "Harbour", "Market")
    return finish(approver, bring(reviewer, "Harbour"))


def text_of(client, *ids, path=PAGE):
    """Return the text of the elements with these ids, with each run of white space as one space."""
    page = parsed(client.get(path))
    text = " ".join(page.find(id=element_id).text for element_id in ids)
    return " ".join(text.split())


def sheet_on(client, path=PAGE):
    return text_of(client, "sheet", "scanners", "balance", path=path)


def test_a_closed_day_keeps_its_sheet_and_its_seal(as_, admin, reviewer, approver, harbour, clock):
    unsent = bring(reviewer, "Harbour")
    press(as_(approver), "/today/", "Close the day")
    printed = sheet_on(as_(approver))
    assert "1 of 2 branches sent their files. 2 things were carried over." in printed
    assert "Closed by approver, 7 Jan 2027, 12:00." in printed
    assert "Nothing has changed." in text_of(as_(approver), "since")

    clock(FRIDAY, 9)
    finish(approver, unsent)
    cast.reject(reviewer, harbour, 2)
    expected.excuse(
        approver, scanner=Scanner.objects.named("Market"), day=THURSDAY, no_cheques=True
    )
    scanners.change(admin, scanner=harbour.scanner, name="Quay", is_retired=False)
    set_calendar(admin, holidays=[THURSDAY], expected=[])
    assert sheet_on(as_(reviewer)) == printed
    since = text_of(as_(reviewer), "since")
    assert "Sent to the bank 4 → 8" in since
    assert "Recorded a rejection by the bank · “Account closed”" in since
    assert "Market had none on 2027-01-07." in since


def test_the_sheet_says_that_a_missing_file_came_late(as_, reviewer, approver, harbour, clock):
    clock(THURSDAY, 17)
    bring(reviewer, "Market")
    closing.close(approver, day=THURSDAY)
    assert "Market Missing Its file came late" in sheet_on(as_(approver))


def test_a_file_that_comes_after_the_closing_is_listed_below_the_sheet(
    as_, reviewer, approver, harbour, clock
):
    closing.close(approver, day=THURSDAY)
    late = bring(reviewer, "Market")
    clock(FRIDAY, 9)
    bring(reviewer, "Harbour")
    [step] = parsed(as_(approver).get(PAGE)).select("#since li")
    assert step.a["href"] == late.get_absolute_url()
    assert "It belongs to Friday 8 January." in step.text


def test_the_seal_covers_the_sheet(as_, approver, harbour):
    closing.close(approver, day=THURSDAY)
    seal = text_of(as_(approver), "seal")
    seals.check_up_to(seal)
    event = Closing.objects.get().event
    event.data["sheet"]["total"]["received"] = 3
    Event._base_manager.filter(pk=event.pk).update(data=event.data)
    with pytest.raises(Refused, match="was changed"):
        seals.check_up_to(seal)


def test_a_sheet_holds_no_number_and_outlasts_erasing(
    as_, admin, reviewer, approver, harbour, clock
):
    cast.reject(reviewer, harbour, 2, "Account 457508000 is closed")
    alerts.add(("a file",), Refused("file_empty"), path="/scans/457508000.txt")
    short = finish(approver, bring(reviewer, "Market", counted=3), count_explanation="457508000")
    closing.close(approver, day=THURSDAY)
    assert not re.search(r"\d{9}", json.dumps(Closing.objects.get().event.data))
    printed = sheet_on(as_(approver))
    assert " “457508000”" in printed
    clock(THURSDAY + timedelta(days=200), 9)
    assert cast.erase(admin).batches == [short.pk]
    assert sheet_on(as_(approver)) == printed.replace(" “457508000”", "")
    seals.check_all()


def test_a_stored_sheet_is_read_for_good():
    batch = {"id": 7, "file": "a.txt", "scanner": "Quay"}
    figures = {"batch_count": 1, "received": 4, "valid": 4, "on_paper": 5, "missing": 1}
    paper = {"counted": 5, "scans": 4, "repeats": 0, "slips": 0, "accounted_for": 0, "arrived": 0}
    stored = {
        "total": figures,
        "branches": [
            {
                "name": "Dock",
                "figures": {},
                "days_missing": ["2027-01-07"],
                "excused_by": "",
                "came_late": False,
            },
            {
                "name": "Quay",
                "figures": figures,
                "days_missing": [],
                "excused_by": "",
                "came_late": False,
            },
        ],
        "uneven": [{"batch": batch, "paper": paper}],
        "items": [
            {
                "kind": "shortfall",
                "since": "2027-01-07T04:00:00+00:00",
                "batch": batch,
                "count": 1,
                "name": "",
            },
            {
                "kind": "missing_branch",
                "since": "2027-01-07",
                "batch": None,
                "count": 1,
                "name": "Dock",
            },
        ],
        "item_count": 2,
    }
    sheet = Sheet.load(stored)
    assert [str(item) for item in sheet.items] == [
        "1 cheque was counted and never scanned.",
        "Dock has sent no file.",
    ]
    assert sheet.dump() == stored


@pytest.mark.parametrize("has_a_cut_off", [True, False])
def test_a_file_for_a_closed_day_belongs_to_the_next_working_day(
    admin, reviewer, approver, harbour, clock, has_a_cut_off
):
    if not has_a_cut_off:
        set_calendar(admin, cut_off=None)
    clock(FRIDAY, 12)
    closing.close(approver, day=FRIDAY)
    assert bring(reviewer, "Market").day == MONDAY


def test_a_day_that_is_opened_again_gets_its_late_file_and_keeps_both_sheets(
    as_, reviewer, approver, harbour
):
    closing.close(approver, day=THURSDAY)
    client = as_(approver)
    first = sheet_on(client)
    late = bring(reviewer, "Market")
    assert "Give a reason" in press(client, PAGE, "Open the day again", reason=" ").text
    press(client, PAGE, "Open the day again", reason="Market was on its way.")
    assert Batch.objects.get(pk=late.pk).day == THURSDAY
    press(client, PAGE, "Close the day")

    assert "2 of 2 branches" in sheet_on(client)
    assert "“Market was on its way.”" in text_of(client, "earlier-sheets")
    earlier = parsed(client.get(PAGE)).select_one("#earlier-sheets a")["href"]
    assert sheet_on(client, earlier) == first


def test_nobody_closes_a_day_whose_open_items_they_have_not_seen(as_, reviewer, approver, harbour):
    old_page = form_with(as_(approver), "/today/", "Close the day")
    cast.reject(reviewer, harbour, 2)
    assert "open items have changed" in words(old_page.send(follow=True))
    assert not Closing.objects.exists()


def test_keying_that_goes_on_does_not_stop_the_closing(as_, reviewer, approver, harbour):
    batch = bring(reviewer, "Market", torn=2)
    page = form_with(as_(approver), "/today/", "Close the day")
    cast.decide(reviewer, batch, 5, "457508000")
    page.send()
    assert closing.sheet_of(Closing.objects.get()).total.paper == 1


def test_a_second_approver_is_told_who_closed_it(as_, admin, approver, harbour):
    old_page = form_with(as_(admin), "/today/", "Close the day")
    closing.close(approver, day=THURSDAY)
    assert "approver has already closed this day" in old_page.send().text
    assert Event.objects.filter(action=Action.DAY_CLOSED).count() == 1


def test_it_takes_an_approver_and_a_day_that_has_begun(reviewer, approver, harbour):
    with pytest.raises(Forbidden):
        closing.close(reviewer, day=THURSDAY)
    with pytest.raises(Refused, match="has not begun"):
        closing.close(approver, day=FRIDAY)


def test_a_page_that_is_open_elsewhere_learns_of_the_closing(as_, reviewer, approver, harbour):
    poll = as_(reviewer).get("/today/").context["poll_url"]
    closing.close(approver, day=THURSDAY)
    assert as_(reviewer).get(poll)["HX-Refresh"] == "true"
