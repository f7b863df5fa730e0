"""Start the system's Chromium, and steer its pages' requests and clocks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.real_desk import PASSWORD, wait_for

HOW_TO_GET = "Chromium is missing. On Debian: apt-get install chromium"
PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
POLL_MILLISECONDS = 4000


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=PROGRAM, args=OFFLINE)


def sign_in(page, username, password=PASSWORD):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()


def intercept(page, pattern, handler, **options):
    """Route these requests to the handler, and wait until that has taken effect.

    With `page.route` alone, a request that follows at once can slip past.
    """
    page.route(pattern, handler, **options)
    page.route("**/probe", lambda route: route.fulfill(status=204))
    wait_for(lambda: page.evaluate("fetch('/probe').then((answer) => answer.status)") == 204)


def hold_back(page, pattern, **options):
    """Hold these requests back. Return the list in which each waits for the test to continue it."""
    held = []
    intercept(page, pattern, lambda route: held.append(route), **options)
    return held


def poll(page):
    """Move the page's clock on to its next look at what colleagues have done."""
    with page.expect_response(lambda response: "hx-request" in response.request.headers):
        page.clock.run_for(POLL_MILLISECONDS)
