"""What the scripts add to every form. `tests/common/test_every_form.py` has the server's part."""

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from scans.models import Action, Desk, Event
from scans.setup import rules
from tests.browser.chromium import hold_back, sign_in
from tests.cast import approve, decide, entry


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_choice_made_after_back_is_the_one_that_is_stored(visit, admin, reviewer):
    page = visit(admin, f"/settings/staff/{reviewer.pk}/")
    page.get_by_role("radio", name="Administrator").check()
    button(page, "Save").click()
    page.locator(".note.success").wait_for()
    page.go_back()
    expect(page.locator("header .quiet")).to_contain_text("Admin")
    page.get_by_role("radio", name="Auditor").check()
    button(page, "Save").click()
    page.locator(".note.success").wait_for()
    reviewer.refresh_from_db()
    assert reviewer.role == "auditor"


def test_an_old_page_is_refused_once_and_shown_as_it_is_now(
    visit, approver, admin, reviewer, ready
):
    decide(reviewer, ready, 3)
    reviewers_page = visit(reviewer, "/unresolved/")
    page = visit(admin, "/unresolved/")
    approve(approver, ready)
    with page.expect_navigation():
        button(page, "Reopen 2 unresolved cheques").click()
    expect(page.locator(".note.error")).to_contain_text("changed after you opened the page")
    with reviewers_page.expect_navigation():
        button(reviewers_page, "Reopen 2 unresolved cheques").click()
    expect(button(reviewers_page, "Correct 2 unresolved cheques")).to_be_visible()
    page.reload()
    with page.expect_navigation():
        button(page, "Correct 2 unresolved cheques").click()
    assert entry(ready, 4).is_open
    assert Event.objects.filter(action=Action.REFUSED).count() == 2


def test_an_ended_session_keeps_typed_text_and_no_tick(visit, admin):
    page = visit(admin, "/settings/rules/")
    page.locator("[name=four_eyes]").uncheck()
    page.locator("[name=threshold]").fill("98")
    Session.objects.all().delete()
    button(page, "Save the rules").click()
    sign_in(page, "admin")
    expect(page.locator("[name=threshold]")).to_have_value("98")
    expect(page.locator("[name=four_eyes]")).to_be_checked()

    # A plain reload shows only what is stored.
    page.locator("[name=four_eyes]").uncheck()
    rules.set_rules(admin, four_eyes=True, count_required=True)
    page.reload()
    expect(page.locator("[name=threshold]")).to_have_value("99")
    expect(page.locator("[name=four_eyes]")).to_be_checked()
    assert Desk.current().four_eyes


def test_a_button_is_disabled_in_flight_and_a_refusal_keeps_the_reason(visit, approver, approved):
    page = visit(approver, approved.get_absolute_url())
    page.get_by_text("Void", exact=True).click()
    held = hold_back(page, "**/void/")
    with page.expect_request("**/void/"):
        page.keyboard.type("Wrong day\n")
    expect(button(page, "Void this batch")).to_be_disabled()
    page.request.get(f"/batches/{approved.pk}/report.txt")
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("corrected but not made void")
    expect(page.locator("#void-reason")).to_have_value("Wrong day")
    expect(button(page, "Void this batch")).to_be_enabled()


def test_a_preview_cannot_be_recorded_once_another_column_is_chosen(visit, reviewer, sent):
    page = visit(reviewer, "/rejections/")
    page.get_by_label("Paste the rejected lines").fill("000000051,Cheque,Closed")
    button(page, "Read the list").click()
    page.get_by_text("How the list was read").click()
    page.get_by_label("What the bank said", exact=True).select_option("2")
    expect(button(page, "Record them")).to_be_hidden()
    button(page, "Read it this way").click()
    page.get_by_label("Closed", exact=True).check()
    button(page, "Record them").click()
    expect(page.locator(".success")).to_contain_text("Recorded: 1.")


def test_a_second_click_never_lands_on_the_answer_while_its_scripts_load(visit, reviewer, batch):
    page = visit(reviewer, batch.get_absolute_url())
    page.get_by_text("Leave the rest as scanned").click()
    page.keyboard.type("Late.")
    held = hold_back(page, "**/js/desk.js")
    with page.expect_request("**/js/desk.js"):
        button(page, "Leave the rest").click()
    draft = page.get_by_role("link", name="See the draft report")
    draft.wait_for()
    is_followed = draft.evaluate(
        """link => {
            const { at } = JSON.parse(sessionStorage.getItem("last press"));
            Date.now = () => at + 200;
            const second = { detail: 2, bubbles: true, cancelable: true };
            return link.dispatchEvent(new MouseEvent("click", second));
        }"""
    )
    held[0].continue_()
    assert not is_followed
    # The guard must be a plain script, as Firefox draws a page before modules or deferred ones run.
    guard = page.locator("head script[src*='presses']")
    assert guard.evaluate("script => script.getAttributeNames()") == ["src"]
