"""What stands beside the cheque in Review, and how the page follows what colleagues do."""

import pytest
from playwright.sync_api import expect

from scans.approval import voiding
from scans.models import Claim
from scans.review import claims
from scans.setup import rules
from tests.browser.chromium import POLL_MILLISECONDS, poll
from tests.browser.keying import ONE, box, lines, listen, numpad, shows, stop
from tests.cast import upload
from tests.drawing import AMBIGUOUS, SMUDGED, scanned


@pytest.fixture
def paper(reviewer):
    return upload(reviewer, scanned(AMBIGUOUS) * 6, scanner="Quay")


def test_a_helper_takes_cheques_that_the_page_already_had(visit, reviewer, colleague, paper):
    page = visit(reviewer, "/review/")
    place = box(page).bounding_box()
    claims.help_with(colleague, batch=paper)
    numpad(page, f"{ONE}\n")
    expect(page.get_by_text("colleague has no. 4 to 6.").first).to_be_visible()
    assert box(page).bounding_box() == place
    numpad(page, f"{ONE}\n" * 2)
    expect(page.get_by_role("button", name="Help with monday.txt")).to_be_visible()
    assert lines(page, paper) == [ONE] * 3


def test_after_a_helper_has_left_the_cheques_come_in_their_order(visit, reviewer, colleague):
    batch = upload(reviewer, scanned(AMBIGUOUS) * 24)
    page = visit(reviewer, "/review/", clock=True)
    numpad(page, f"{ONE}\n" * 6)
    assert len(lines(page, batch)) == 6
    claims.help_with(colleague, batch=batch)
    page.clock.run_for(POLL_MILLISECONDS)  # A page that has just saved skips one poll.
    poll(page)
    expect(page.locator("#holders")).to_contain_text("You have no. 1 to 15.")
    claims.end_claim(colleague)
    with page.expect_response("**/further/?batch=*&after=15"):
        poll(page)
    numpad(page, f"{ONE}\n" * 9)
    shows(page, 16)


def test_a_second_press_of_accept_takes_no_suggestion_in_the_next_bundle(visit, reviewer):
    upload(reviewer, scanned(SMUDGED), "sure.txt")
    following = upload(reviewer, scanned(AMBIGUOUS))
    page = visit(reviewer, "/review/")
    # With the page's time stopped, the second press follows the first at once.
    page.evaluate("() => { performance.now = () => 0 }")
    numpad(page, "+\n")
    shows(page, 1)
    numpad(page, "+\n")
    expect(stop(page)).to_contain_text("its suggestion was not taken")
    assert lines(page, following) == []


def test_a_batch_that_is_made_void_leaves_the_screen(visit, reviewer, approver, paper):
    page = visit(reviewer, "/review/", clock=True)
    voiding.void(approver, batch=paper, reason="The wrong file.")
    poll(page)
    expect(stop(page)).to_contain_text("This batch is void.")
    numpad(page, "-")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()


def test_an_idle_page_takes_new_work_only_while_somebody_is_there(visit, reviewer):
    page = visit(reviewer, "/review/", clock=True)
    page.clock.fast_forward("03:00")
    upload(reviewer, scanned(AMBIGUOUS))
    poll(page)
    expect(page.get_by_role("link", name="Take monday.txt")).to_be_visible()
    assert not Claim.objects.exists()
    page.mouse.move(5, 5)
    poll(page)
    shows(page, 1)


def test_a_required_count_takes_no_account_number_and_leads_to_the_first_cheque(
    visit, admin, reviewer, paper
):
    rules.set_rules(admin, four_eyes=True, count_required=True)
    page = visit(reviewer, "/review/")
    numpad(page, f"{ONE}\n")
    expect(stop(page)).to_contain_text("is no count")
    numpad(page, "--2\n")
    expect(stop(page)).to_contain_text("“-2” is no count")
    numpad(page, f"-7\n{ONE}\n")
    shows(page, 2)
    expect(page.locator("#reminders")).to_contain_text("7 cheques were counted")
    assert lines(page, paper) == [ONE]


def test_a_reminder_outlasts_saves_and_a_reload_and_goes_with_an_undo(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    place = box(page).bounding_box()
    reminders = page.get_by_text("Take its paper out of the bundle.")
    numpad(page, f"-4\n{ONE}\n-4\n")
    expect(reminders).to_have_count(2)
    assert box(page).bounding_box() == place
    numpad(page, "*")
    expect(reminders).to_have_count(1)
    expect(page.locator("#last-step")).to_contain_text("Saved no. 2")
    page.reload()
    page.get_by_role("button", name="Done").click()
    expect(reminders).to_have_count(0)


def test_a_miss_stops_the_clerk_and_goes_back_to_the_first_cheque(visit, reviewer):
    batch = upload(reviewer, scanned(SMUDGED, SMUDGED, AMBIGUOUS))
    batch.entries.filter(position=2).update(is_sure=False, is_spot_check=True)
    batch.paper_count += 1
    batch.save()
    page = visit(reviewer, "/review/")
    numpad(page, "711111111\n")
    expect(stop(page)).to_be_visible()
    listen(page)
    numpad(page, "-711111111\n")
    expect(stop(page)).to_contain_text("The spot check missed")
    expect(stop(page)).to_contain_text("Start again with cheque 1.")
    assert page.evaluate("sounds")
    numpad(page, "-345882865\n")
    shows(page, 3)
    expect(page.locator("#reminders")).to_contain_text("The spot check missed")


def test_the_pull_list_is_printed_without_leaving_the_cheque(visit, reviewer, paper):
    page = visit(reviewer, "/review/")
    page.evaluate("() => { window.print = () => (window.printed = true) }")
    page.get_by_role("link", name="Print the pull list").click()
    page.wait_for_function("() => window.printed")
    shows(page, 1)
    page.emulate_media(media="print")
    expect(page.locator(".sheet header")).to_contain_text("Quay")
    expect(page.locator(".sheet tbody tr:visible")).to_have_count(6)
    expect(box(page)).to_be_hidden()
