"""Review's keys, its queue of saves and its stops."""

from itertools import product

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from scans.models import Decision
from tests.browser.chromium import hold_back, intercept, sign_in
from tests.browser.keying import ONE, OTHER, SAVES, box, lines, listen, numpad, shows, stop
from tests.cast import decide, entry, upload
from tests.drawing import AMBIGUOUS, SMUDGED, scanned


@pytest.fixture
def paper(reviewer):
    return upload(reviewer, scanned(AMBIGUOUS) * 14)


def test_the_whole_bundle_works_from_the_numpad(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    numpad(page, "\n/")
    shows(page, 4)
    numpad(page, "457508001\n")
    expect(stop(page)).to_contain_text("457508001 fails the checksum")
    numpad(page, f"{ONE}\n+*/\n")
    expect(box(page)).to_have_value("457508001")
    numpad(page, "-457508000\n")
    shows(page, 3)
    expect(page.locator("#stage").get_by_text("You skipped this cheque before.")).to_be_visible()
    numpad(page, "\n++\n")
    expect(page.get_by_role("button", name="Accept the sure one")).to_be_visible()
    numpad(page, "\n")
    page.keyboard.press("*")
    shows(page, 3)
    page.keyboard.press("*")
    shows(page, 4)
    numpad(page, "1234-0457508000\n")
    shows(page, 3)
    numpad(page, "++\n")
    expect(page.get_by_role("button", name="Accept the sure one")).to_be_visible()
    numpad(page, "+\n")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_focused()
    assert lines(page, batch) == ["345882865", entry(batch, 3).candidates[1].number, "457508000"]


def test_every_outcome_is_on_the_number_pad_and_a_reason_is_asked_for(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    numpad(page, f"{AMBIGUOUS}\n")
    expect(stop(page)).to_contain_text("press - 1 Enter")
    numpad(page, "-1\n-2\n-4\n")
    page.get_by_role("button", name="Leave unresolved").click()
    page.keyboard.type("Torn 1/2 + wet\n")
    shows(page, 5)
    assert lines(page, paper) == [
        "490067715 ERR",
        "490067715 ERR",
        "????????? ILL",
        "490067715 ERR",
    ]
    assert list(Decision.objects.order_by("pk").values_list("outcome", "note")) == [
        ("invalid", ""),
        ("unresolved", "The cheque is not in the bundle."),
        ("set_aside", "It is no cheque."),
        ("unresolved", "Torn 1/2 + wet"),
    ]


def test_a_key_that_is_brushed_within_a_number_changes_nothing(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    slips = [*product("+/*-", [1, 6, 9]), ("+", 0), ("-", 0)]
    for key, digits_before in slips:
        numpad(page, f"{OTHER[:digits_before]}{key}{OTHER[digits_before:]}\n")
    assert lines(page, paper) == [OTHER] * len(slips)


def test_undo_goes_back_at_once_however_slow_the_server(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    held = hold_back(page, SAVES, times=1)
    numpad(page, f"{ONE}\n" * 3 + "*")
    page.keyboard.insert_text("×")  # A Chinese input method types this for the "*" key.
    shows(page, 2)
    numpad(page, f"{OTHER}\n")
    shows(page, 3)
    held[0].continue_()
    assert lines(page, paper) == [ONE, OTHER]


@pytest.mark.parametrize("key", "4/*+-\n")
def test_with_no_cheque_on_screen_every_key_stops_and_says_where_to_start_again(
    visit, reviewer, paper, key
):
    decide(reviewer, paper, 1, ONE)
    page = visit(reviewer, "/review/")
    held = hold_back(page, "**/review/undo/", times=1)
    with page.expect_request("**/review/undo/"):
        numpad(page, f"*{key}")
    expect(stop(page)).to_contain_text("No cheque was on screen")
    held[0].continue_()
    expect(stop(page)).to_contain_text("Start again with cheque 1.")


def test_a_late_conflict_stops_the_typist_and_keeps_every_digit(visit, reviewer, colleague, paper):
    page = visit(reviewer, "/review/")
    listen(page)
    held = hold_back(page, SAVES, times=1)
    decide(colleague, paper, 1, OTHER)
    numpad(page, f"{ONE}\n{ONE}\n4900")
    held[0].continue_()
    expect(stop(page)).to_contain_text("Cheque 1: colleague had the paper")
    expect(stop(page)).to_contain_text("Start again with cheque 1. After it comes cheque 3.")
    assert page.evaluate("sounds")
    numpad(page, "67719\n-")
    shows(page, 1)
    expect(box(page)).to_have_value(ONE)
    numpad(page, "-9\n")
    shows(page, 3)
    expect(box(page)).to_have_value("4900")
    assert lines(page, paper) == [ONE, ONE]


def test_an_invalid_number_overrules_a_colleague(visit, reviewer, colleague, paper):
    page = visit(reviewer, "/review/")
    decide(colleague, paper, 1, OTHER)
    numpad(page, f"{AMBIGUOUS}-1\n")
    expect(stop(page)).to_contain_text("colleague had the paper")
    numpad(page, "-9\n")
    shows(page, 2)
    assert lines(page, paper) == ["490067715 ERR"]


def test_a_stop_outlasts_the_next_bundles_arrival(visit, reviewer):
    upload(reviewer, scanned(SMUDGED), "sure.txt")
    upload(reviewer, scanned(AMBIGUOUS))
    page = visit(reviewer, "/review/")
    held = hold_back(page, "**/sure/", times=1)
    with page.expect_request("**/sure/"):
        numpad(page, "+\n490")
    held[0].continue_()
    expect(page.locator("#another-bundle")).to_be_visible()
    expect(stop(page)).to_contain_text("No cheque was on screen")


def test_an_undo_behind_a_refused_save_undoes_no_earlier_one(visit, reviewer, paper):
    decide(reviewer, paper, 1, ONE)
    page = visit(reviewer, "/review/")
    held = hold_back(page, SAVES, times=1)
    numpad(page, "123456789\n*")
    held[0].continue_()
    shows(page, 2)
    numpad(page, "123456789\n")
    expect(stop(page)).to_contain_text("very unlike the scan")
    numpad(page, "-123456789\n")
    assert lines(page, paper) == [ONE, "123456789"]


def test_what_is_unsaved_warns_outlasts_a_reload_and_is_sent_by_nobody_else(
    visit, reviewer, colleague, paper
):
    page = visit(reviewer, "/review/")
    intercept(page, SAVES, lambda route: route.abort(), times=1)
    numpad(page, f"{ONE}\n")
    expect(stop(page)).to_contain_text("did not answer")
    Session.objects.all().delete()
    asked = []

    def note_and_accept(dialog):
        asked.append(dialog.type)
        dialog.accept()

    page.on("dialog", note_and_accept)
    page.reload()
    sign_in(page, "colleague")
    expect(page.get_by_text("Colleagues hold every bundle")).to_be_visible()
    expect(page.locator("#left-behind")).to_contain_text("reviewer keyed cheques that are not yet")
    expect(page.locator("#left-behind")).to_contain_text("1 (monday.txt)")
    assert asked == ["beforeunload"]
    assert lines(page, paper) == []
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "reviewer")
    page.get_by_role("link", name="Review").first.click()
    shows(page, 2)
    assert lines(page, paper) == [ONE]


def test_keying_and_overruling_work_without_javascript(visit, reviewer, colleague, batch):
    page = visit(reviewer, "/review/", java_script_enabled=False)
    page.get_by_role("button", name=ONE).click()
    decide(colleague, batch, 4, "457508000")
    box(page).fill("711111111")
    box(page).press("Enter")
    expect(page.locator(".note.error")).to_contain_text("colleague had the paper")
    page.get_by_role("button", name="Overrule colleague").click()
    page.get_by_role("button", name="Accept the").click()
    assert lines(page, batch) == ["345882865", ONE, "711111111"]
