"""The whole job on a real server, from the first run to the downloaded report."""

import re

from playwright.sync_api import expect

from tests.browser.chromium import sign_in
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, scanned
from tests.real_desk import PASSWORD, wait_for


def first_run_link(server):
    """Wait for the link that a new desk prints as it starts, and return it."""
    wait_for(lambda: "/first-run/" in server.log.read_text())
    return re.search(r"\S+/first-run/\S+", server.log.read_text())[0]


def test_from_first_run_to_the_exact_report(empty_desk, new_page):
    scan = empty_desk.folder / "monday.txt"
    scan.write_bytes(scanned(CLEAN, AMBIGUOUS, TORN, SMUDGED, "000000051"))
    with empty_desk.serving() as server:
        link = first_run_link(server)
        page = new_page(server.url)
        page.goto(link)
        page.get_by_label("Username").fill("chief")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_label("Type it again").fill(PASSWORD)
        page.get_by_role("button", name="Create the administrator").click()
        empty_desk.run("adduser", "second", "--role", "approver", input=f"{PASSWORD}\n")
        # A real server draws spot checks by chance, and might draw the one sure cheque.
        empty_desk.shell("Desk.objects.update(spot_check_one_in=0)")

        page.get_by_label("Scanner files").set_input_files(scan)
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("link", name="Key the paper").click()
        expect(page.get_by_role("heading", name="Cheque 2")).to_be_visible()
        page.get_by_role("button", name="490067719").click()
        expect(page.get_by_role("heading", name="Cheque 3")).to_be_visible()
        page.get_by_label("Account number").fill("457508000")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Accept the").click()
        expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
        page.goto("/batches/1/approve/")
        expect(page.get_by_text("you cannot approve it")).to_be_visible()

        page = new_page(server.url)
        page.goto("/")
        sign_in(page, "second")
        page.get_by_role("link", name="Check and approve").click()
        page.get_by_role("button", name="Approve").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the report").click()
        assert download.value.suggested_filename == "batch-1-monday-v1.txt"
        assert download.value.path().read_bytes() == (
            b"123456789\n490067719\n457508000\n345882865\n000000051\n"
        )
        expect(page.get_by_role("link", name="Download a copy")).to_be_visible()
        expect(page.get_by_text("Not yet sent")).to_have_count(0)
        assert page.request.get("/static/desk.css").ok
    assert "Reports verified: 1" in empty_desk.run("verify").stdout


def test_a_one_person_desk_in_chinese(empty_desk, new_page):
    scan = empty_desk.folder / "星期一.txt"
    scan.write_bytes(scanned(CLEAN, AMBIGUOUS, TORN))
    empty_desk.env["BANKOCR_LANGUAGE"] = "zh-hans"
    with empty_desk.serving() as server:
        link = first_run_link(server)
        page = new_page(server.url, locale="de-DE")
        page.goto(link)
        page.get_by_label("用户名").fill("李伟")
        page.get_by_label("密码").fill(PASSWORD)
        page.get_by_label("再次输入").fill(PASSWORD)
        page.get_by_label("双人控制").uncheck()
        page.get_by_role("button", name="创建管理员").click()

        page.get_by_label("扫描文件").set_input_files(scan)
        page.get_by_role("button", name="上传").click()
        page.get_by_role("link", name="按原件录入").click()
        page.get_by_role("button", name="490067719").click()
        expect(page.get_by_role("heading", name="第 3 张支票")).to_be_visible()
        page.get_by_label("备注").fill("票捆中没有。")
        page.get_by_role("button", name="留作未解决", exact=True).click()
        page.get_by_role("link", name="检查并审批").click()
        page.get_by_role("button", name="审批通过").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="下载报告").click()
        assert download.value.suggested_filename == "batch-1-v1.txt"
        assert download.value.path().read_bytes() == b"123456789\n490067719\n????????? ILL\n"
    assert empty_desk.run("verify").stdout.isascii()
    refused = empty_desk.run("adduser", "李伟", "--role", "auditor", input=PASSWORD, status=1)
    assert "is taken" in refused.stderr
