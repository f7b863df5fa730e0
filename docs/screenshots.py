"""Retake the manual's pictures from the demo desk: python -m docs.screenshots"""

import re
import tempfile
from pathlib import Path

from tests.browser.chromium import chromium, sign_in
from tests.real_desk import RealDesk, wait_for

IMAGES = Path(__file__).with_name("images")


def main():
    with tempfile.TemporaryDirectory() as folder, RealDesk(folder).serving("demo") as server:
        wait_for(lambda: "admin" in server.log.read_text())
        passwords = dict(re.findall(r"^  (\w+) +(\S+)$", server.log.read_text(), re.MULTILINE))
        with chromium() as browser:

            def visit(role):
                page = browser.new_page(
                    base_url=server.url, viewport={"width": 1280, "height": 660}
                )
                page.goto("/")
                sign_in(page, role, passwords[role])
                return page

            page = visit("reviewer")
            page.screenshot(path=IMAGES / "batches.png")
            page.goto("/review/")
            page.get_by_text("Need the paper").click()
            page.wait_for_load_state("networkidle")
            page.keyboard.press("+")
            page.screenshot(path=IMAGES / "review.png")
            page.get_by_role("link", name=".txt").click()
            page.wait_for_load_state("networkidle")
            page.screenshot(path=IMAGES / "batch.png")
            page = visit("approver")
            page.locator("a[href$='/approve/']").first.click()
            page.wait_for_load_state("networkidle")
            page.screenshot(path=IMAGES / "approve.png")
            page.goto("/today/")
            page.screenshot(path=IMAGES / "today.png", full_page=True)


if __name__ == "__main__":
    main()
