"""Review's keys, its queue of saves and its stops."""

import random
from itertools import product

import numpy as np
import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from scans.models import Decision, Desk
from scans.ranking import simulator
from tests.browser.chromium import hold_back, intercept, sign_in
from tests.cast import decide, entry, upload
from tests.drawing import AMBIGUOUS, SMUDGED, damaged, scanned

KEYS = {"+": "Add", "-": "Subtract", "*": "Multiply", "/": "Divide", "\n": "Enter"}
ONE, OTHER = "490067719", "490067115"
SAVES = "**/review/"


def shows(page, position):
    expect(page.get_by_role("heading", name=f"Cheque {position}", exact=True)).to_be_visible()
    expect(box(page)).to_be_focused()


def box(page):
    return page.get_by_label("Account number")


def stop(page):
    return page.get_by_role("alertdialog")


def numpad(page, keys):
    for key in keys:  # Playwright's keyboard has Num Lock off.
        page.keyboard.press(f"Numpad{KEYS.get(key, key)}")


def lines(page, batch):
    expect(page.locator("#unsaved")).to_be_hidden()
    return [each.report_line for each in batch.entries.decided().order_by("position")]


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
    numpad(page, "-457508000\n\n")
    expect(page.get_by_role("button", name="Accept the sure one")).to_be_visible()
    numpad(page, "\n")
    page.keyboard.press("*")
    shows(page, 4)
    numpad(page, "1234-0000000051\n")
    expect(page.get_by_role("button", name="Accept the sure one")).to_be_visible()
    numpad(page, "+\n")
    shows(page, 3)
    numpad(page, "++\n")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_focused()
    assert lines(page, batch) == ["345882865", entry(batch, 3).candidates[1].number, "000000051"]


def test_every_outcome_is_on_the_number_pad_and_a_reason_is_asked_for(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    numpad(page, f"{AMBIGUOUS}\n--1\n-2\n-4\n")
    page.get_by_role("button", name="Leave unresolved").click()
    page.keyboard.type("Torn 1/2 + wet\n")
    shows(page, 5)
    assert lines(page, paper) == [*["490067715 ERR"] * 2, "????????? ILL", "490067715 ERR"]
    assert list(Decision.objects.order_by("pk").values_list("outcome", "note")) == [
        *(("invalid", ""), ("unresolved", "The cheque is not in the bundle.")),
        *(("set_aside", "It is no cheque."), ("unresolved", "Torn 1/2 + wet")),
    ]


def test_a_key_that_is_brushed_within_a_number_changes_nothing(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    slips = [*product("+/*-", [1, 6, 9]), ("+", 0), ("-", 0)]
    for slip, after in slips:
        numpad(page, f"{OTHER[:after]}{slip}{OTHER[after:]}\n")
    assert lines(page, paper) == [OTHER] * len(slips)


def test_two_undos_go_back_two_cheques_however_slow_the_server(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    held = hold_back(page, SAVES, times=1)
    numpad(page, f"{ONE}\n" * 3 + "*")
    numpad(page, "*4")
    expect(stop(page)).to_contain_text("No cheque was on screen")
    expect(page.locator("#unsaved")).to_contain_text(f"3: {ONE}")
    held[0].continue_()
    numpad(page, "-")
    shows(page, 2)
    page.keyboard.insert_text("×")  # What a Chinese input method makes of the key.
    shows(page, 1)
    assert lines(page, paper) == []


def test_a_late_conflict_stops_the_typist_and_keeps_every_digit(visit, reviewer, colleague, paper):
    page = visit(reviewer, "/review/")
    page.evaluate("() => { OscillatorNode.prototype.start = () => (window.sounded = true) }")
    page.evaluate("() => { OscillatorNode.prototype.stop = () => {} }")
    held = hold_back(page, SAVES, times=1)
    decide(colleague, paper, 1, OTHER)
    numpad(page, f"{ONE}\n{ONE}\n4900")
    held[0].continue_()
    expect(stop(page)).to_contain_text("Cheque 1: colleague had the paper")
    assert page.evaluate("window.sounded")
    numpad(page, "67719\n-")
    shows(page, 1)
    expect(box(page)).to_have_value(ONE)
    numpad(page, "-9\n")
    shows(page, 3)
    expect(box(page)).to_have_value("4900")
    assert lines(page, paper) == [ONE, ONE]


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
    expect(stop(page)).to_contain_text("very unlike the scan")
    expect(stop(page)).to_contain_text("Nothing was undone")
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
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    sign_in(page, "colleague")
    expect(page.get_by_text("Colleagues hold all that is open")).to_be_visible()
    assert (asked, lines(page, paper)) == (["beforeunload"], [])
    Session.objects.all().delete()
    page.reload()
    sign_in(page, "reviewer")
    shows(page, 2)
    assert lines(page, paper) == [ONE]


def test_keying_and_overruling_work_without_javascript(visit, reviewer, colleague, batch):
    page = visit(reviewer, "/review/", java_script_enabled=False)
    page.get_by_role("button", name=ONE).click()
    decide(colleague, batch, 4, "457508000")
    box(page).fill("000000051")
    box(page).press("Enter")
    expect(page.locator(".note.error")).to_contain_text("colleague had the paper")
    page.get_by_role("button", name="Overrule colleague").click()
    page.get_by_role("button", name="Accept the").click()
    assert lines(page, batch) == ["345882865", ONE, "000000051"]


# Each answer comes late, and some are lost on the way there or on the way back.
SLOW_LINE = """
const ask = fetch;
let seed = Number(sessionStorage.seed ?? 7);
const chance = () => (seed = sessionStorage.seed = (seed * 48271) % 2147483647) / 2147483647;
window.fetch = async (...request) => {
    const [delay, fate] = [400 * chance(), chance()];
    await new Promise((done) => setTimeout(done, delay));
    const answer = fate > 0.05 && (await ask(...request));
    if (fate < 0.1) throw new TypeError("Failed to fetch");
    return answer;
};
"""


def test_each_cheque_gets_its_own_number_at_any_delay(visit, reviewer):
    """The clerk keys without looking, and looks at the screen only after a stop."""
    accounts = simulator.random_accounts(48, np.random.default_rng(3))
    true, slips = [f"{each:09}" for each in accounts], random.Random(3)
    Desk.objects.create(pk=1, threshold=1)
    batch = upload(
        reviewer, scanned(*(damaged(number, top=1, middle=1, bottom=1) for number in true))
    )
    page = visit(reviewer, "/check/")
    page.add_init_script(SLOW_LINE)
    page.goto("/review/")
    done, heading = (
        page.get_by_role("heading", name="Nothing to review"),
        page.locator("#decision h1"),
    )
    at, keyed, causes = 0, 0, ""
    while not done.is_visible():
        if stop(page).is_visible():
            causes += (said := stop(page).inner_text())
            numpad(page, "-")
            if "sign in again" in said:
                sign_in(page, "reviewer")
            at = None
        elif at is None or at == len(true):
            shown = heading.all_inner_texts()
            at = int(shown[0].split()[1]) - 1 if shown else page.wait_for_timeout(20)
        else:
            slip, keyed = slips.random(), keyed + 1
            typo = true[at][:8] + str((int(true[at][8]) + 1) % 10)
            numpad(page, f"{typo if slip < 0.1 else true[at - 1] if slip < 0.15 else true[at]}\n")
            at += 1
            if keyed == 30:
                Session.objects.all().delete()
    assert lines(page, batch) == true
    for cause in "fails the checksum", "very unlike", "did not answer", "sign in again":
        assert cause in causes
