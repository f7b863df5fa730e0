"""Retake the manual's pictures from the demo desk: python -m docs.screenshots"""

import re
import tempfile
from pathlib import Path

from tests.browser.chromium import chromium
from tests.real_desk import RealDesk, wait_for

IMAGES = Path(__file__).with_name("images")
FOLDERS_BY_LOCALE = {"en-GB": IMAGES, "zh-CN": IMAGES / "zh"}
SCREEN = {"width": 1280, "height": 660}


def main():
    with tempfile.TemporaryDirectory() as folder, RealDesk(folder).serving("demo") as server:
        wait_for(lambda: "admin" in server.log.read_text())
        passwords = dict(re.findall(r"^  (\w+) +(\S+)$", server.log.read_text(), re.MULTILINE))
        with chromium() as browser:
            for locale, images in FOLDERS_BY_LOCALE.items():
                options = {"base_url": server.url, "viewport": SCREEN, "locale": locale}
                reviewer = browser.new_page(**options)
                approver = browser.new_page(**options)
                sign_in(reviewer, "reviewer", passwords["reviewer"])
                sign_in(approver, "approver", passwords["approver"])
                take_pictures(images, reviewer, approver)


def sign_in(page, username, password):
    page.goto("/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    page.keyboard.press("Enter")
    page.wait_for_url("/")


def take_pictures(images, reviewer, approver):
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
    # Signing out frees the bundle for the pictures in the next language.
    reviewer.locator("[data-signs-out] button").click()
    approver.locator("a[href$='/approve/']").first.click()
    shoot(approver, "approve")
    approver.goto("/today/")
    shoot(approver, "today", full_page=True)
    approver.goto("/accuracy/")
    shoot(approver, "accuracy", full_page=True)


if __name__ == "__main__":
    main()
