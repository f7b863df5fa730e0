"""The details that each file in the list of uploads gets."""

from urllib.parse import urlsplit

import pytest
from django.conf import settings
from playwright.sync_api import expect

from scans.models import Batch
from tests.browser import firefox
from tests.cast import FILE, add_scanner
from tests.real_desk import wait_for


@pytest.fixture
def scan(tmp_path):
    path = tmp_path / "harbour-monday.txt"
    path.write_bytes(FILE)
    return path


def test_the_scanner_in_a_files_name_is_shown_before_the_upload(visit, admin, scan):
    add_scanner(admin, "Harbour")
    page = visit(admin, "/")
    page.get_by_label("Scanner files").set_input_files(scan)
    expect(page.get_by_label("Scanner name")).to_have_value("Harbour")


def test_what_was_just_typed_wins_over_an_old_draft(visit, reviewer, scan):
    page = visit(reviewer, "/")
    page.get_by_label("Scanner files").set_input_files(scan)
    page.get_by_label("Scanner name").fill("North")
    page.get_by_label("Cheques counted").fill("99")
    page.reload()
    page.get_by_label("Scanner name").fill("South")
    page.get_by_label("Cheques counted").fill("5")
    page.get_by_label("Scanner files").set_input_files(scan)
    expect(page.get_by_label("Scanner name")).to_have_value("South")
    expect(page.get_by_label("Cheques counted")).to_have_value("5")


def test_the_same_file_twice_is_one_success_and_one_refusal(visit, reviewer, scan):
    page = visit(reviewer, "/")
    page.get_by_label("Scanner files").set_input_files([scan, scan])
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#upload-list .error")).to_have_count(1)
    expect(page.locator("#upload-list .success")).to_have_count(1)


@pytest.mark.skipif(not firefox.PROGRAM, reason=firefox.HOW_TO_GET)
def test_firefox_is_told_that_a_file_has_grown(live_server, as_, reviewer, scan, tmp_path):
    with firefox.firefox(tmp_path) as tab:
        session = as_(reviewer).session.session_key
        tab.set_cookie(settings.SESSION_COOKIE_NAME, session, urlsplit(live_server.url).hostname)
        tab.goto(live_server.url)
        tab.choose_file("#upload [name=files]", scan)
        wait_for(lambda: tab.evaluate("document.querySelector('.upload-item') !== null"))
        scan.write_bytes(FILE * 2)
        tab.evaluate("document.getElementById('send').click()")
        result = "document.querySelector('.upload-item .result')?.innerText ?? 'It was taken.'"
        wait_for(lambda: tab.evaluate(result))
        assert "changed or moved after you chose it" in tab.evaluate(result)
    assert not Batch.objects.exists()
