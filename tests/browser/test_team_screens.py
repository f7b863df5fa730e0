import pytest
from playwright.sync_api import expect

from scans.models import Batch
from tests.cast import FILE, decide, entry, reopen, upload
from tests.drawing import CLEAN, scanned

pytestmark = pytest.mark.any_database

A_POLL = {"timeout": 10_000}


def file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_a_batch_page_updates_itself_around_what_is_being_typed(visit, reviewer, colleague, batch):
    page = visit(reviewer, batch.get_absolute_url())
    page.get_by_text("Leave the rest as scanned").click()
    page.keyboard.type("Half a rea")
    typing = page.get_by_label("Number for cheque 3")
    typing.press_sequentially("4900")
    decide(colleague, batch, 2, "345882865")
    decide(colleague, batch, 3, "490067115")
    expect(page.locator("#entry-2")).to_contain_text("by colleague", **A_POLL)
    expect(page.locator("#tabs")).to_contain_text("Decided 2")
    expect(page.locator("#rest-reason")).to_have_value("Half a rea")

    page.keyboard.type("67719\n")
    expect(page.locator("#entry-3")).to_contain_text("colleague has decided")
    expect(typing).to_have_value("490067719")
    expect(typing).to_be_focused()


def test_the_list_updates_itself(visit, reviewer, colleague):
    page = visit(reviewer, "/")
    page.get_by_label("Scanner name").fill("Post ro")
    upload(colleague)
    expect(page.locator("#batches")).to_contain_text("monday.txt", **A_POLL)
    expect(page.get_by_label("Scanner name")).to_have_value("Post ro")


def test_many_files_each_get_a_verdict_and_a_copy_can_be_forced(visit, reviewer, batch):
    page = visit(reviewer, "/")
    files = [file("new.txt", scanned(CLEAN)), file("copy.txt", FILE), file("blank.txt", b"")]
    page.get_by_label("Scanner files").set_input_files(files)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#results .error")).to_have_count(2)
    expect(page.locator("#batches")).to_contain_text("new.txt")
    page.get_by_label("Reason to take it again").fill("Standing orders")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#results .success")).to_contain_text("copy.txt")
    expect(page.locator("#results")).not_to_contain_text("new.txt")
    assert sorted(each.name for each in Batch.objects.all()) == [
        "copy.txt",
        "monday.txt",
        "new.txt",
    ]


def test_a_dropped_file_waits_for_the_button(visit, reviewer):
    page = visit(reviewer, "/")
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'drop.txt'));"
        " return data; }",
        FILE.decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("button", name="Upload")).to_be_focused()
    assert not Batch.objects.exists()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="drop.txt")).to_be_visible()


def test_an_approver_sends_an_entry_back(visit, approver, ready):
    page = visit(approver, f"/batches/{ready.pk}/approve/")
    page.locator("summary", has_text="Send back").first.click()
    page.keyboard.type("Find the paper\n")
    expect(page.get_by_text("1 cheque is still open")).to_be_visible()
    assert entry(ready, 4).decision.note == "Find the paper"


def test_a_refused_step_keeps_its_reason(visit, approver, approved):
    page = visit(approver, approved.get_absolute_url())
    page.request.get(f"/batches/{approved.pk}/report.txt")
    page.get_by_text("Void", exact=True).click()
    page.keyboard.type("Wrong day\n")
    expect(page.get_by_role("alert")).to_contain_text("amended but not voided")
    expect(page.locator("#void-reason")).to_have_value("Wrong day")


def test_numbers_get_their_verdict_as_they_are_typed(visit, reviewer):
    page = visit(reviewer, "/check/")
    page.keyboard.type("345882865\n53010219200508011")
    expect(page.locator("#answers")).to_contain_text("10, written X")
    page.get_by_text("Weighted sum").first.click()
    expect(page.get_by_text("231 = 21 × 11 + 0")).to_be_visible()
    assert page.url.endswith("/check/")


def test_rows_that_a_colleague_decides_leave_the_open_tab(visit, reviewer, colleague, batch):
    page = visit(reviewer, f"{batch.get_absolute_url()}?show=open")
    page.get_by_label("Number for cheque 3").fill("4900")
    decide(colleague, batch, 2, "345882865")
    reopen(colleague, batch, 5)
    expect(page.locator("tbody td.num")).to_have_text(["3", "4", "5"], **A_POLL)
    expect(page.get_by_label("Number for cheque 3")).to_be_focused()


def test_a_row_records_the_paper_switch_that_is_on_its_own_page(visit, reviewer, batch):
    page = visit(reviewer, batch.get_absolute_url())
    tab = page.context.new_page()
    tab.goto("/review/")
    with tab.expect_response("**/paper/"):
        tab.get_by_label("I have the paper").check()
    page.get_by_role("button", name="Use 345882865").click()
    expect(page.locator("#entry-2")).to_contain_text("taken on suggestion")
