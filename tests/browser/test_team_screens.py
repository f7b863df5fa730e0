"""Uploading, and the pages that have to keep up with what colleagues do."""

import os

from playwright.sync_api import expect

from scans.models import Action, Batch, Event
from scans.ranking import simulator
from tests.browser.chromium import hold_back, intercept, poll
from tests.cast import FILE, decide, reopen, upload
from tests.drawing import AMBIGUOUS, CLEAN, scanned


def file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_a_batch_page_updates_itself_around_what_is_being_typed(visit, reviewer, colleague, batch):
    page = visit(reviewer, f"{batch.get_absolute_url()}?show=all", clock=True)
    page.get_by_text("Leave the rest as scanned").click()
    page.keyboard.type("Half a rea")
    decide(colleague, batch, 2, "345882865")
    poll(page)
    expect(page.locator("#entry-2")).to_contain_text("by colleague")
    expect(page.locator("#tabs")).to_contain_text("Done 1")
    expect(page.locator("#rest-reason")).to_have_value("Half a rea")

    decide(colleague, batch, 3, "490067115")
    page.get_by_role("button", name="490067719").click()
    expect(page.get_by_role("alert")).to_contain_text("has decided this cheque as 490067115")


def drop(page, name, content):
    """Drag a file with this name and content onto the page."""
    dropped = page.evaluate_handle(
        "([name, text]) => { const data = new DataTransfer();"
        " data.items.add(new File([text], name)); return data; }",
        [name, content.decode()],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})


def batch_names():
    return sorted(Batch.objects.values_list("name", flat=True))


def test_each_file_in_the_list_has_its_own_details_result_and_reason(visit, reviewer, colleague):
    page = visit(reviewer, "/", clock=True)
    page.get_by_label("Scanner name").fill("Post room")
    upload(colleague)
    poll(page)
    expect(page.locator("#batches")).to_contain_text("monday.txt")
    files = [file("new.txt", scanned(CLEAN)), file("copy.txt", FILE), file("blank.txt", b"")]
    page.get_by_label("Scanner files").set_input_files(files)
    drop(page, "copy too.txt", FILE)
    drop(page, "unwanted.txt", scanned(CLEAN, CLEAN))

    def item(name):
        return page.get_by_role("form", name=name, exact=True)

    item("unwanted.txt").get_by_role("button", name="Remove").click()
    item("new.txt").get_by_label("Cheques counted").fill("2")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#upload-list .error")).to_have_count(3)
    expect(item("new.txt")).to_contain_text("2 cheques were counted, but the file holds 1")

    item("copy.txt").get_by_label("Reason to take it again").fill("Standing orders")
    page.keyboard.press("Enter")
    expect(item("copy.txt").locator(".success")).to_be_visible()
    assert batch_names() == ["copy.txt", "monday.txt", "new.txt"]
    assert Batch.objects.filter(scanner__name="Post room").count() == 2
    # The other refused files were not sent again, so each was refused only once.
    assert Event.objects.filter(action=Action.REFUSED).count() == 3


def test_a_dropped_file_waits_for_the_button_and_hidden_text_stays_behind(visit, reviewer):
    page = visit(reviewer, "/")
    page.get_by_text("Paste text instead").click()
    page.keyboard.insert_text(scanned(CLEAN).decode())
    page.get_by_text("Paste text instead").click()
    expect(page.locator(".upload-item")).to_have_count(0)
    drop(page, "drop.txt", FILE)
    expect(page.get_by_role("button", name="Upload")).to_be_focused()
    assert not Batch.objects.exists()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="drop.txt")).to_be_visible()
    assert batch_names() == ["drop.txt"]


def test_a_file_chosen_before_the_scripts_arrive_is_listed_and_a_change_to_it_is_named(
    visit, reviewer, tmp_path
):
    page = visit(reviewer, "/check/")
    path = tmp_path / "scan.txt"
    path.write_bytes(FILE)
    os.utime(path, (0, 1e9))  # With an old date, the browser is sure to notice the later change.
    held = hold_back(page, "**/js/desk*.js", times=1)
    with page.expect_request("**/js/desk*.js"):
        page.goto("/", wait_until="commit")
    page.get_by_label("Scanner files").set_input_files(path)
    held[0].continue_()
    expect(page.locator(".upload-item")).to_contain_text("scan.txt")
    # The browser notes a file's date a moment after the choice, and reading it waits for that.
    page.locator(".upload-item").evaluate("item => item.elements.files.files[0].slice(0, 1).text()")
    path.write_bytes(FILE * 2)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".upload-item")).to_contain_text("changed or moved after you chose it")
    page.get_by_label("Scanner files").set_input_files(path)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("heading", name="scan.txt")).to_be_visible()


def test_sending_back_after_a_refused_approval_approves_nothing(visit, approver, reviewer, ready):
    page = visit(approver, f"/batches/{ready.pk}/approve/")
    decide(reviewer, ready, 3, "490067115")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("changed after you opened")).to_be_visible()
    page.locator("summary", has_text="Send back").first.click()
    page.keyboard.type("Find the paper\n")
    expect(page.get_by_text("1 cheque is not done yet")).to_be_visible()
    assert Event.objects.filter(action=Action.REFUSED).count() == 1
    assert ready.entries.get(is_open=True).decision.note == "Find the paper"


def test_numbers_get_their_verdict_as_they_are_typed_and_never_keep_an_old_one(visit, reviewer):
    page = visit(reviewer, "/check/")
    page.keyboard.type("345882865\n53010219200508011")
    expect(page.locator("#answers")).to_contain_text("10, written X")
    page.get_by_text("Weighted sum").first.click()
    expect(page.get_by_text("231 = 21 × 11 + 0")).to_be_visible()
    assert page.url.endswith("/check/")
    intercept(page, "**/check/", lambda route: route.abort())
    page.get_by_label("Numbers or scanner text").press("1")
    expect(page.locator("#answers")).not_to_contain_text("Valid")


def test_no_row_moves_when_a_colleague_saves(visit, reviewer, colleague):
    batch = upload(reviewer, scanned(AMBIGUOUS, AMBIGUOUS, CLEAN, AMBIGUOUS))
    page = visit(reviewer, batch.get_absolute_url(), clock=True)
    button = page.locator("#entry-4").get_by_role("button", name="490067719")
    before = button.bounding_box()
    decide(colleague, batch, 1, "490067719", note="A long note. " * 20)
    reopen(colleague, batch, 3)
    poll(page)
    expect(page.locator("#entry-1")).to_contain_text("by colleague")
    assert button.bounding_box() == before
    page.get_by_role("link", name="Bring this list up to date").click()
    expect(page.locator("tbody td.num")).to_have_text(["2", "3", "4"])


def test_a_batchs_filters_stand_on_one_line(visit, reviewer):
    batch = upload(reviewer, simulator.simulate(900, simulator.WORN))
    decide(reviewer, batch, batch.entries.sure().first().position)
    page = visit(reviewer, batch.get_absolute_url(), viewport={"width": 1280, "height": 720})
    assert page.evaluate(
        "[...document.querySelectorAll('td form')].every((f) => f.scrollWidth <= f.clientWidth)"
    )
    tops = {tab.bounding_box()["y"] for tab in page.locator("#tabs a").all()}
    assert len(tops) == 1


def test_files_of_one_name_and_one_dropped_during_an_upload_all_arrive(visit, reviewer):
    page = visit(reviewer, "/")
    drop(page, "scan.txt", scanned(CLEAN))
    page.get_by_label("Scanner name").fill("North")
    held = hold_back(page, page.url, times=1)
    with page.expect_request(page.url):
        page.get_by_role("button", name="Upload").click()
    for scanner, number in ("South", "457508000"), ("East", "345882865"):
        drop(page, "scan.txt", scanned(number))
        page.get_by_label("Scanner name").last.fill(scanner)
    held[0].continue_()
    expect(page.locator("#upload-list .success")).to_have_count(1)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#upload-list .success")).to_have_count(3)
    scanners = [batch.scanner_name for batch in Batch.objects.order_by("pk")]
    assert scanners == ["North", "South", "East"]
