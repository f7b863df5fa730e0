"""What only a browser shows of the open items and of a day's sheet."""

from playwright.sync_api import expect

from scans.models import Scanner
from scans.setup import expected
from tests import cast
from tests.branches import THURSDAY, bring, expect_scanners, finish
from tests.browser.chromium import poll

BLUE_BUTTONS = """[...document.querySelectorAll("main :is(button, .button)")]
    .filter((each) => getComputedStyle(each).backgroundColor === getComputedStyle(each).borderColor)
    .filter((each) => !each.matches(".plain"))
    .map((each) => each.textContent.trim())"""


def test_the_list_and_the_title_follow_a_colleague_even_while_it_is_unfolded(
    visit, reviewer, approver
):
    batches = [bring(reviewer, f"Branch {number}") for number in range(7)]
    page = visit(approver, "/", clock=True)
    rows = page.locator("#own-items .item:visible")
    expect(page).to_have_title("(7) Batches · bankocr")
    expect(rows).to_have_count(5)
    page.get_by_text("Show all 7").click()
    expect(rows).to_have_count(7)

    finish(approver, batches[0])
    cast.approve(approver, batches[1])
    poll(page)
    expect(page).to_have_title("(6) Batches · bankocr")
    expect(rows).to_have_count(6)
    expect(rows.first).to_contain_text("It is approved, and not yet sent.")
    assert page.evaluate(BLUE_BUTTONS) == ["Download and send"]


def test_four_eyes_is_mentioned_only_once_a_file_is_chosen(visit, approver):
    page = visit(approver, "/")
    warning = page.get_by_text("you cannot approve a batch that you upload")
    expect(warning).to_be_hidden()
    page.get_by_label("Scanner files").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": cast.FILE}
    )
    expect(warning).to_be_visible()


def test_a_printed_sheet_has_the_branches_that_are_folded_away(
    visit, admin, reviewer, approver, clock
):
    clock(THURSDAY, 12)
    expect_scanners(admin, "Harbour", "Market")
    finish(approver, bring(reviewer, "Harbour"))
    page = visit(approver, "/today/")
    page.get_by_role("button", name="Close the day").click()
    expect(page.get_by_text("Closed by approver")).to_be_visible()
    harbour = page.get_by_role("row", name="Harbour All sent")
    expect(harbour).to_be_hidden()
    page.emulate_media(media="print")
    expect(harbour).to_be_visible()
    expect(page.get_by_text("Since the day was closed")).to_be_hidden()


def test_a_press_meant_for_one_row_does_not_land_on_the_next(
    visit, admin, reviewer, approver, clock
):
    clock(THURSDAY, 12)
    expect_scanners(admin, "Dock", "Harbour", "Market")
    page = visit(approver, "/", clock=True)
    page.get_by_role("button", name="No cheques today").first.hover()
    # With the page's time stopped, the press comes at the very moment at which the rows move.
    page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000)
    expected.excuse(approver, scanner=Scanner.objects.named("Dock"), day=THURSDAY, no_cheques=True)
    page.evaluate("document.body.dispatchEvent(new Event('changed'))")
    expect(page.get_by_text("Dock has sent no file")).to_be_hidden()
    page.mouse.down()
    page.mouse.up()

    page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000 + 1)
    page.get_by_role("button", name="No cheques today").last.click()
    expect(page.locator(".note.success")).to_contain_text("Market had no cheques")
    expect(page.get_by_text("Harbour has sent no file")).to_be_visible()
