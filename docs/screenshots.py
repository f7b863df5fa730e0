"""Retake the manual's pictures from the demo desk: python -m docs.screenshots"""

import re
import tempfile
from pathlib import Path

from tests.browser.chromium import chromium
from tests.real_desk import RealDesk, wait_for

IMAGES = Path(__file__).with_name("images")
SCREEN = {"width": 1280, "height": 660}


def main():
    with tempfile.TemporaryDirectory() as folder, RealDesk(folder).serving("demo") as server:
        wait_for(lambda: "admin" in server.log.read_text())
        passwords = dict(re.findall(r"^  (\w+) +(\S+)$", server.log.read_text(), re.MULTILINE))
        with chromium() as browser:
            for locale, images in ("en-GB", IMAGES), ("zh-CN", IMAGES / "zh"):
                options = {"base_url": server.url, "viewport": SCREEN, "locale": locale}
                pages = {role: browser.new_page(**options) for role in ("reviewer", "approver")}
                for role, page in pages.items():
                    page.goto("/")
                    page.fill("[name=username]", role)
                    page.fill("[name=password]", passwords[role])
                    page.keyboard.press("Enter")
                    page.wait_for_url("/")
                take(images, **pages)


def take(images, reviewer, approver):
    def shoot(page, name, **options):
        page.wait_for_load_state("networkidle")
        page.screenshot(path=images / f"{name}.png", **options)

    shoot(reviewer, "batches")
    reviewer.goto("/review/")
    reviewer.wait_for_load_state("networkidle")
    shoot(reviewer, "review")
    reviewer.get_by_role("link", name=".txt").first.click()
    shoot(reviewer, "batch")
    reviewer.goto("/unresolved/")
    reviewer.locator("tr:has(.fault) a.button").click()
    shoot(reviewer, "cheque", full_page=True)
    reviewer.locator("[data-signs-out] button").click()  # It frees the bundle for the next round.
    approver.locator("a[href$='/approve/']").first.click()
    shoot(approver, "approve")
    approver.goto("/today/")
    shoot(approver, "today", full_page=True)
    approver.goto("/accuracy/")
    shoot(approver, "accuracy", full_page=True)


if __name__ == "__main__":
    main()
