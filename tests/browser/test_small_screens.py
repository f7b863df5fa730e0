"""Pages read well from 1024 pixels, with long names too. They fit a phone as well."""

import pytest
from playwright.sync_api import expect

from scans.common.errors import Refused
from scans.intake import alerts
from scans.review import next_work
from scans.sending import downloads
from tests.busy_desk import make_busy
from tests.cast import FILE, amend, approve, decide, hire, upload, work_through
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, scanned

LONG = "Northern_Region_Market_Street_Branch_afternoon_run_2026-12-25_153000_part_2.txt"
# These scripts find what sticks out of the page or its card, and text in too narrow a column.
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll("main .card")].filter(
    (box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1)"""
SQUEEZED = """[...document.querySelectorAll("main td, main h1, main .note")].filter(
    (box) => box.checkVisibility() && box.clientWidth < 90 && box.innerText.trim().length > 25)"""
FAULTS = f"[...{TOO_WIDE}, ...{SQUEEZED}]"
DESCRIBE_EACH = ".map((box) => `${location.pathname}: ${box.innerText.slice(0, 40)}`)"


@pytest.fixture
def batches(admin, approver):
    clerk = hire("alexandra.featherstonehaugh-whitmore", "reviewer")

    def upload_with(*extra):
        return upload(clerk, FILE + scanned(*extra), f"{len(extra)}{LONG}", scanner=LONG[:40])

    sent = upload_with()
    waiting = upload_with(CLEAN)
    fresh = upload_with(SMUDGED, AMBIGUOUS)
    approve(approver, work_through(clerk, sent))
    downloads.download_unsent(clerk)
    decide(clerk, work_through(clerk, waiting), 1, "457508000", note="A note. " * 30)
    next_work.next_for(clerk)
    alerts.add((LONG,), Refused("file_empty"), path=f"/scans/{LONG}")
    return sent, waiting, fresh


def faults_on(page, paths, faults=FAULTS):
    found = []
    for path in paths:
        assert page.goto(path), path
        found += page.evaluate(faults + DESCRIBE_EACH)
    return found


def test_every_page_fits_1024_pixels(visit, admin, batches):
    page = visit(admin, "/", viewport={"width": 1024, "height": 700})
    paths = [
        "/",
        "/review/",
        "/sent/",
        "/alerts/",
        "/accuracy/",
        "/audit/",
        "/settings/",
        "/today/",
        "/today/?from=2020-01-01",
        "/unresolved/",
        "/cheques/",
        "/sure/",
        "/approve/",
    ]
    ends = ("", "approve/", "entries/3/", "pull-list/")
    paths += [f"/batches/{batch.pk}/{end}" for batch in batches for end in ends]
    assert faults_on(page, [*paths, f"/search/?q={CLEAN}"]) == []


def test_the_table_of_batches_fits_1280_pixels_after_an_amendment(visit, admin, approver, batches):
    sent = batches[0]
    amend(approver, sent.uploader, sent, repeats_explanation="They are others.")
    downloads.download_unsent(approver)
    page = visit(admin, "/", viewport={"width": 1280, "height": 700})
    assert faults_on(page, ["/"]) == []


def test_approval_and_the_number_check_fit_a_phone_and_lists_can_be_read_there(
    visit, admin, batches
):
    page = visit(admin, "/", viewport={"width": 360, "height": 700})
    approval_paths = [f"/batches/{batch.pk}/approve/" for batch in batches]
    found = faults_on(page, ["/", "/sure/", "/accuracy/", *approval_paths])
    found += faults_on(page, ["/today/", "/unresolved/"], SQUEEZED)
    page.goto("/check/")
    for text, result in (
        ("53010219200230011X\n" + "4" * 40, ".answers"),
        (FILE.decode(), ".entries"),
    ):
        page.get_by_label("Numbers or scanner text").fill(text)
        page.locator(result).wait_for()
        found += page.evaluate(FAULTS + DESCRIBE_EACH)
    assert found == []


def test_the_preview_of_the_banks_list_fits_a_phone(visit, admin, batches):
    page = visit(admin, "/rejections/", viewport={"width": 390, "height": 700})
    rows = f"{LONG}\n000000051,{LONG},The account was closed\n888888888,{LONG},No such account"
    page.get_by_label("Paste the rejected lines").fill(rows)
    page.get_by_role("button", name="Read the list").click()
    page.get_by_text("How the list was read").click()
    assert page.evaluate(FAULTS + DESCRIBE_EACH) == []


def test_the_header_keeps_sign_out_with_large_text(visit, admin, batches):
    page = visit(admin, "/")
    page.set_viewport_size({"width": 1024, "height": 700})
    assert page.locator(".bar").bounding_box()["height"] < 55
    page.evaluate("document.documentElement.style.fontSize = '30px'")
    for width in 1024, 1280, 1920:
        page.set_viewport_size({"width": width, "height": 700})
        box = page.get_by_role("button", name="Sign out").bounding_box()
        assert box["x"] + box["width"] <= width


def test_on_a_phone_the_header_is_one_row_with_its_links_folded(visit, admin):
    page = visit(admin, "/", viewport={"width": 390, "height": 700})
    assert page.locator(".bar").bounding_box()["height"] < 55
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Sent", exact=True).click()
    expect(page.get_by_role("heading", name="Sent to the bank")).to_be_visible()
    page.get_by_role("button", name="admin").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Username")).to_be_visible()


def test_every_page_fits_a_phone(visit, admin, approver, reviewer, approved):
    paths = make_busy(admin, approver, reviewer, approved)
    page = visit(admin, "/", viewport={"width": 390, "height": 700})
    assert faults_on(page, paths) == []
