import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from scans.models import Basis, Decision
from scans.review import claims, deciding
from tests.browser.chromium import intercept, sign_in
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
    numpad(page, "Multiply")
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
    page = visit(reviewer, "/review/")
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


@pytest.mark.parametrize("slip", ["Add", "Divide", "Multiply", "Subtract"])
@pytest.mark.parametrize("after", [0, 4, 9])
def test_a_brushed_key_never_stores_another_number(visit, reviewer, slip, after):
    batch, number = upload(reviewer, scanned(SMUDGED, SMUDGED, SMUDGED)), "677853343"
    decide(reviewer, batch, 1, "345882865")
    page = visit(reviewer, "/review/")
    for at in range(10):
        if at == after:
            numpad(page, slip)
            page.wait_for_timeout(100)
        numpad(page, *number[at : at + 1])
    numpad(page, "Enter")
    if (slip, after) == ("Subtract", 9):  # The first Enter closed the menu.
        numpad(page, "Enter")
    shows(page, 3)
    assert [entry(batch, at).report_line for at in (1, 2)] == ["345882865", number]


@pytest.mark.parametrize(
    ("keys", "outcome", "line", "note"),
    [
        (["111111111", "Subtract", "1"], "invalid", "111111111 ERR", ""),
        (["Subtract", "2"], "unresolved", "?45882865 ILL", "The cheque is not in the bundle."),
        (["Subtract", "4"], "set_aside", "????????? ILL", "It is no cheque."),
    ],
)
def test_every_outcome_is_on_the_number_pad(visit, reviewer, batch, keys, outcome, line, note):
    page = visit(reviewer, "/review/")
    numpad(page, "Subtract", "6", "Enter", *keys, "Enter")
    shows(page, 3)
    made = Decision.objects.get()
    assert (made.outcome, made.report_line, made.note, made.basis) == (outcome, line, note, "paper")


def test_a_chinese_input_method_can_skip(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    page.keyboard.insert_text("、")
    shows(page, 3)


def test_a_number_keyed_after_escape_is_a_correction(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    page.keyboard.press("Alt+u")
    expect(page.get_by_role("button", name="Save as unresolved")).to_be_visible()
    page.keyboard.press("Escape")
    numpad(page, "457508000", "Enter")
    shows(page, 3)
    assert (entry(batch, 2).report_line, entry(batch, 2).decision.note) == ("457508000", "")


def test_enter_repeats_an_outcome_that_did_not_reach_the_server(visit, reviewer, batch):
    page = visit(reviewer, entry(batch, 3).review_url())
    intercept(page, "**/review/", lambda route: route.abort(), times=1)
    page.keyboard.press("Alt+i")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.keyboard.press("Enter")
    shows(page, 2)
    assert entry(batch, 3).decision.outcome == "invalid"


@pytest.mark.parametrize("wait", [0, 150])
def test_alt_i_twice_marks_one_cheque(visit, reviewer, wait):
    upload(reviewer, scanned(AMBIGUOUS, AMBIGUOUS, AMBIGUOUS))
    page = visit(reviewer, "/review/")
    page.keyboard.press("Alt+i")
    page.wait_for_timeout(wait)
    page.keyboard.press("Alt+i")
    page.wait_for_timeout(PAUSE)
    shows(page, 2)
    assert Decision.objects.count() == 1


@pytest.mark.parametrize("how", ["at once", "as the next appears", "held down", "double click"])
def test_a_double_enter_never_decides_the_next_entry(visit, reviewer, how):
    upload(reviewer, scanned(SMUDGED, SMUDGED, SMUDGED))
    page = visit(reviewer, "/review/")
    if how == "double click":
        page.get_by_role("button", name="Save").dblclick(delay=100)
    elif how == "held down":
        page.keyboard.down("Enter")
        page.wait_for_timeout(2 * PAUSE)
        page.keyboard.down("Enter")
    elif how == "at once":
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    else:
        page.evaluate(
            """document.addEventListener("htmx:afterSettle", () => {
                const key = {key: "Enter", bubbles: true, cancelable: true};
                const box = document.activeElement;
                if (box.dispatchEvent(new KeyboardEvent("keydown", key))) box.form.requestSubmit();
            }, {once: true})"""
        )
        page.keyboard.press("Enter")
    page.wait_for_timeout(PAUSE)
    shows(page, 2)
    assert Decision.objects.count() == 1


def test_two_people_in_conflict(visit, reviewer, colleague, batch):
    mine, theirs = visit(reviewer, "/review/"), visit(colleague, batch.get_absolute_url())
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
    mine.wait_for_timeout(PAUSE)
    with mine.expect_response("**/review/"):
        numpad(mine, "000000051", "Enter")
    expect(box(mine)).to_have_value("000000051")
    assert entry(batch, 2).report_line == "345882865"
    mine.wait_for_timeout(PAUSE)
    numpad(mine, "Subtract", "9", "Enter")
    shows(mine, 3)
    assert entry(batch, 2).report_line == "000000051"


def test_after_a_session_ends_the_same_cheque_returns_with_all_that_was_chosen(
    visit, reviewer, colleague, batch
):
    page = visit(reviewer, "/review/")
    with page.expect_response("**/paper/"):
        page.keyboard.press("Alt+p")
    Session.objects.update(expire_date=timezone.now())
    claims.release_own_claim(reviewer)
    claims.claim_next(colleague)
    page.keyboard.press("Alt+u")
    page.keyboard.type("Wet\n")
    sign_in(page, "reviewer")
    shows(page, 2)
    expect(page.locator(".note.warning")).to_contain_text("colleague has this cheque now")
    page.keyboard.press("Enter")
    shows(page, 3)
    made = Decision.objects.get()
    assert (made.entry.position, made.outcome, made.note, made.basis) == (
        *(2, "unresolved", "Wet", "paper"),
    )


def test_digits_survive_back(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    numpad(page, "4575")
    page.get_by_role("link", name="no. 1").click()
    page.go_back()
    shows(page, 2)
    numpad(page, "08000", "Enter")
    shows(page, 3)
    assert entry(batch, 2).report_line == "457508000"


def test_a_hung_save_says_so(visit, reviewer, batch):
    page, held = visit(reviewer, "/review/"), []
    intercept(page, "**/review/", lambda route: held.append(route), times=1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("slow to answer")
    held[0].continue_()
    shows(page, 3)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_an_expired_session_is_plain_and_keeps_what_was_typed(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    page.keyboard.press("Enter")
    shows(page, 3)
    Session.objects.update(expire_date=timezone.now())
    page.keyboard.type("49006")
    expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
    page.keyboard.type("7115\n")
    expect(page.get_by_role("alert")).to_contain_text("All that you saved is safe")
    sign_in(page, "reviewer")
    shows(page, 3)
    numpad(page, "Add")
    expect(box(page)).to_have_value("490067115")
    assert Decision.objects.count() == 1


def break_the_token(page, monkeypatch):
    tab = page.context.new_page()
    tab.goto("/login/")
    sign_in(tab, "reviewer")
    tab.close()


def break_the_network(page, monkeypatch):
    intercept(page, "**/review/", lambda route: route.abort(), times=1)


def break_the_server(page, monkeypatch):
    monkeypatch.setattr(deciding, "decide", None)


@pytest.mark.parametrize(
    ("breakage", "message"),
    [
        (break_the_token, "out of date"),
        (break_the_network, "cannot be reached"),
        (break_the_server, "The server failed"),
    ],
)
def test_a_failure_is_plain_and_trying_again_works(visit, reviewer, batch, breakage, message):
    page = visit(reviewer, "/review/")
    with page.expect_response("**/review/typed/"):
        box(page).fill("457508000")
    with pytest.MonkeyPatch.context() as patch:
        breakage(page, patch)
        box(page).press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(message)
    expect(box(page)).to_have_value("457508000")
    assert not Decision.objects.exists()
    page.keyboard.press("Enter")
    shows(page, 3)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_loop_works_without_javascript(visit, reviewer, batch):
    page = visit(reviewer, "/review/", java_script_enabled=False)
    box(page).press("Enter")
    page.get_by_role("button", name="490067719").click()
    expect(page.get_by_role("heading", name="Cheque 4")).to_be_visible()
    assert Decision.objects.count() == 2


@pytest.mark.parametrize("scripts", [True, False])
def test_overruling_saves_the_outcome_that_was_chosen(visit, reviewer, colleague, batch, scripts):
    page = visit(reviewer, "/review/", java_script_enabled=scripts)
    page.get_by_role("button", name="Leave unresolved").click()
    page.get_by_label("Give a reason").fill("Lost.")
    decide(colleague, batch, 2, "345882865", on_paper=True)
    page.get_by_label("Note").press("Enter")
    expect(page.locator(".note.error")).to_contain_text("colleague had the paper")
    page.get_by_role("button", name="Overrule colleague").click()
    shows(page, 3)
    assert entry(batch, 2).report_line == "?45882865 ILL"


def test_digits_typed_during_a_slow_save_reach_the_next_entry(visit, reviewer, batch):
    page, held = visit(reviewer, "/review/"), []
    intercept(page, "**/review/", lambda route: held.append(route), times=1)
    with page.expect_request("**/review/"):
        page.keyboard.press("Enter")
    page.keyboard.type("490")
    held[0].continue_()
    shows(page, 3)
    page.keyboard.type("067719")
    expect(box(page)).to_have_value("490067719")


def test_a_typist_who_runs_ahead_of_a_refusal_is_stopped_and_told(visit, reviewer, batch):
    page, held = visit(reviewer, "/review/"), []
    intercept(page, "**/review/", lambda route: held.append(route), times=1)
    with page.expect_request("**/review/"):
        numpad(page, "457508001", "Enter")
    numpad(page, "490")
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("typing ahead")
    numpad(page, "067719", "Enter")
    expect(box(page)).to_have_value("457508001")
    expect(page.locator("#verdict")).to_contain_text("fails the checksum")
