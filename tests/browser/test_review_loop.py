from itertools import product
from unittest.mock import patch

from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from scans.models import Basis, Decision
from scans.review import claims, deciding
from tests.browser.chromium import hold_back, intercept, sign_in
from tests.cast import decide, entry, upload
from tests.drawing import AMBIGUOUS, SMUDGED, scanned

PAUSE = 750  # Longer than a double press.


def shows(page, position):
    expect(page.get_by_role("heading", name=f"Cheque {position}")).to_be_visible()
    expect(box(page)).to_be_focused()


def box(page):
    return page.get_by_label("Account number")


def numpad(page, *keys):
    for key in keys:
        if key.isdigit():
            for digit in key:  # Playwright's keyboard has Num Lock off.
                page.keyboard.press(f"Numpad{digit}")
        else:
            page.keyboard.press(f"Numpad{key}")


def test_the_whole_loop_works_from_the_numpad(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    shows(page, 2)
    numpad(page, "Enter")
    shows(page, 3)
    expect(page.get_by_role("status")).to_contain_text("Saved 2 as 345882865. Now number 3.")
    expect(box(page)).to_have_value("")
    numpad(page, "Divide")
    shows(page, 4)
    numpad(page, "457508001")
    expect(page.locator("#verdict")).to_contain_text("fails the checksum")
    numpad(page, "Enter")
    expect(box(page)).to_have_attribute("aria-invalid", "true")
    numpad(page, "457", "Subtract", "508000", "Enter")
    shows(page, 3)
    page.keyboard.insert_text("×")  # What a Chinese input method makes of the key.
    shows(page, 4)
    numpad(page, "000000051", "Enter")
    shows(page, 3)
    numpad(page, "Add", "Add", "Enter")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_focused()
    second_best = entry(batch, 3).candidates[1].number
    assert [entry(batch, at).report_line for at in (2, 3, 4)] == [
        "345882865",
        second_best,
        "000000051",
    ]


def test_the_other_outcomes_the_note_and_the_paper_have_keys(visit, reviewer, batch):
    page = visit(reviewer, "/review/", clock=True)
    page.keyboard.press("Alt+p")
    page.keyboard.press("Alt+u")
    expect(page.get_by_label("Note")).to_be_focused()
    page.keyboard.type("Torn 1/2 + wet")
    page.keyboard.press("Enter")
    shows(page, 3)
    page.keyboard.press("Alt+n")
    page.keyboard.type("Misprinted")
    page.keyboard.press("Alt+i")
    shows(page, 4)
    assert [(d.report_line, d.note, d.basis) for d in Decision.objects.order_by("pk")] == [
        ("?45882865 ILL", "Torn 1/2 + wet", Basis.PAPER),
        ("490067715 ERR", "Misprinted", Basis.PAPER),
    ]
    page.clock.run_for(PAUSE)
    page.keyboard.press("Alt+u")
    expect(page.get_by_role("button", name="Save as unresolved")).to_be_visible()
    page.keyboard.press("Escape")
    numpad(page, "457508000", "Enter")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    assert (entry(batch, 4).report_line, entry(batch, 4).decision.note) == ("457508000", "")


def test_a_brushed_key_never_stores_another_number(visit, reviewer):
    slips = list(product(["Add", "Divide", "Multiply", "Subtract"], [0, 4, 9]))
    batch, number = upload(reviewer, scanned(SMUDGED) * (len(slips) + 2)), "677853343"
    decide(reviewer, batch, 1, "345882865")
    page = visit(reviewer, "/review/")
    for position, (slip, after) in enumerate(slips, 2):
        numpad(page, *number[:after], slip, *number[after:], "Enter")
        if (slip, after) == ("Subtract", 9):  # The first Enter closed the menu.
            numpad(page, "Enter")
        shows(page, position + 1)
    lines = [each.report_line for each in batch.entries.decided().order_by("position")]
    assert lines == ["345882865", *[number] * len(slips)]


def test_every_outcome_is_on_the_number_pad(visit, reviewer):
    upload(reviewer, scanned(SMUDGED) * 4)
    page = visit(reviewer, "/review/", clock=True)
    numpad(page, "Subtract", "6", "Enter")
    for position, (typed, item) in enumerate([("111111111", "1"), ("", "2"), ("", "4")], 1):
        numpad(page, *typed, "Subtract", item, "Enter")
        shows(page, position + 1)
        page.clock.run_for(PAUSE)
    assert [
        (d.outcome, d.report_line, d.note, d.basis) for d in Decision.objects.order_by("pk")
    ] == [
        ("invalid", "111111111 ERR", "", "paper"),
        ("unresolved", "?45882865 ILL", "The cheque is not in the bundle.", "paper"),
        ("set_aside", "????????? ILL", "It is no cheque.", "paper"),
    ]


def test_a_double_press_never_decides_the_next_cheque(visit, reviewer):
    def as_the_next_appears():
        page.evaluate(
            """document.addEventListener("htmx:afterSettle", () => {
                const key = {key: "Enter", bubbles: true, cancelable: true};
                const box = document.activeElement;
                if (box.dispatchEvent(new KeyboardEvent("keydown", key))) box.form.requestSubmit();
            }, {once: true})"""
        )
        page.keyboard.press("Enter")

    def held_down():
        page.keyboard.down("Enter")
        page.clock.run_for(2 * PAUSE)
        page.keyboard.down("Enter")
        page.keyboard.up("Enter")

    ways = [
        lambda: [page.keyboard.press("Enter") for _ in range(2)],
        as_the_next_appears,
        held_down,
        lambda: page.get_by_role("button", name="Save").dblclick(),
        lambda: [page.keyboard.press("Alt+i") for _ in range(2)],
    ]
    upload(reviewer, scanned(SMUDGED) * 4 + scanned(AMBIGUOUS) * 3)
    page = visit(reviewer, "/review/", clock=True)
    for done, press_twice in enumerate(ways, 1):
        press_twice()
        shows(page, done + 1)
        page.clock.run_for(PAUSE)
        expect(page.locator(".htmx-request")).to_have_count(0)
        assert Decision.objects.count() == done


def test_two_people_in_conflict(visit, reviewer, colleague, batch):
    mine = visit(reviewer, "/review/", clock=True)
    theirs = visit(colleague, batch.get_absolute_url())
    box(mine).fill("457508000")
    expect(theirs.locator("#entry-2")).to_contain_text("reviewer has it")
    theirs.get_by_role("button", name="Use 345882865").click()
    expect(theirs.get_by_label("Number for cheque 3")).to_be_focused()

    mine.keyboard.press("Enter")
    expect(mine.locator(".note.error")).to_contain_text(
        "colleague has decided this cheque as 345882865"
    )
    expect(box(mine)).to_have_value("457508000")
    assert entry(batch, 2).report_line == "345882865"
    mine.clock.run_for(PAUSE)
    with mine.expect_response("**/review/"):
        numpad(mine, "000000051", "Enter")
    expect(box(mine)).to_have_value("000000051")
    assert entry(batch, 2).report_line == "345882865"
    mine.clock.run_for(PAUSE)
    numpad(mine, "Subtract", "9", "Enter")
    shows(mine, 3)
    assert entry(batch, 2).report_line == "000000051"


def test_digits_survive_back_and_an_ended_session_and_stay_with_their_cheque(
    visit, reviewer, colleague, batch
):
    page = visit(reviewer, "/review/")
    numpad(page, "4575")
    page.get_by_role("link", name="no. 1").click()
    page.go_back()
    shows(page, 2)
    Session.objects.update(expire_date=timezone.now())
    claims.release_own_claim(reviewer)
    claims.claim_next(colleague)
    numpad(page, "080")
    expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
    numpad(page, "00", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("All that you saved is safe")
    sign_in(page, "reviewer")
    shows(page, 2)
    expect(page.locator(".note.warning")).to_contain_text("colleague has this cheque now")
    expect(box(page)).to_have_value("457508000")
    assert not Decision.objects.exists()


def test_each_failure_is_plain_and_enter_tries_the_same_again(visit, reviewer, batch):
    def fails_with(words, key="Enter"):
        page.keyboard.press(key)
        expect(page.get_by_role("alert")).to_contain_text(words)
        expect(box(page)).to_have_value("111111111")

    page = visit(reviewer, "/review/")
    with page.expect_response("**/review/typed/"):
        box(page).fill("111111111")
    intercept(page, "**/review/", lambda route: route.abort(), times=1)
    fails_with("cannot be reached", "Alt+i")
    with patch.object(deciding, "decide", None):
        fails_with("The server failed")
    tab = page.context.new_page()
    tab.goto("/login/")
    sign_in(tab, "reviewer")
    tab.close()
    fails_with("out of date")
    assert not Decision.objects.exists()
    page.keyboard.press("Enter")
    shows(page, 3)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert entry(batch, 2).report_line == "111111111 ERR"


def test_the_loop_and_overruling_work_without_javascript(visit, reviewer, colleague, batch):
    page = visit(reviewer, "/review/", java_script_enabled=False)
    box(page).press("Enter")
    page.get_by_role("button", name="490067719").click()
    page.get_by_role("button", name="Leave unresolved").click()
    page.get_by_label("Give a reason").fill("Lost.")
    decide(colleague, batch, 4, "457508000", on_paper=True)
    page.get_by_label("Note").press("Enter")
    expect(page.locator(".note.error")).to_contain_text("colleague had the paper")
    page.get_by_role("button", name="Overrule colleague").click()
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    lines = [entry(batch, at).report_line for at in (2, 3, 4)]
    assert lines == ["345882865", "490067719", "????????? ILL"]


def test_a_slow_save_says_so_and_digits_typed_meanwhile_reach_the_next(visit, reviewer, batch):
    page = visit(reviewer, "/review/", clock=True)
    held = hold_back(page, "**/review/", times=1)
    with page.expect_request("**/review/"):
        page.keyboard.press("Enter")
    page.keyboard.type("490")
    page.clock.run_for(3000)
    expect(page.get_by_role("alert")).to_contain_text("slow to answer")
    held[0].continue_()
    shows(page, 3)
    expect(page.get_by_role("alert")).to_be_hidden()
    page.keyboard.type("067719")
    expect(box(page)).to_have_value("490067719")


def test_a_typist_who_runs_ahead_of_a_refusal_is_stopped_and_told(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    held = hold_back(page, "**/review/", times=1)
    with page.expect_request("**/review/"):
        numpad(page, "457508001", "Enter")
    numpad(page, "490")
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("typing ahead")
    numpad(page, "067719", "Enter")
    expect(box(page)).to_have_value("457508001")
    expect(page.locator("#verdict")).to_contain_text("fails the checksum")
