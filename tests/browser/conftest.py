from collections import defaultdict

import pytest
from django.conf import settings

from tests.browser.chromium import HOW_TO_GET, PROGRAM, chromium


@pytest.fixture(scope="package")
def browser():
    if not PROGRAM:
        pytest.skip(HOW_TO_GET)
    with pytest.MonkeyPatch.context() as patch, chromium() as browser:
        # Playwright runs an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield browser


@pytest.fixture(scope="package")
def spare_contexts():
    """Keep idle browser contexts by their options. A used one has the scripts in its cache."""
    return defaultdict(list)


@pytest.fixture
def new_page(browser, spare_contexts):
    """Open a page in a session of its own. A script error or a policy breach fails the test.

    With `clock`, a test can move the page's time on instead of waiting.
    """
    in_use = []
    faults = []

    def note_policy_breach(message):
        if "Security Policy" in message.text:
            faults.append(message.text)

    def open_page(url, clock=False, **options):
        spares = spare_contexts[repr((url, clock, options))]
        if spares:
            context = spares.pop()
        else:
            context = browser.new_context(base_url=url, **options)
            if clock:
                context.clock.install()
        in_use.append((context, spares))
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_policy_breach)
        return page

    yield open_page
    for context, spares in in_use:
        for page in context.pages:
            page.close()
        context.clear_cookies()
        spares.append(context)
    assert faults == []


@pytest.fixture
def visit(live_server, new_page, as_):
    """Open a path in a new page, on which the person is already signed in."""

    def signed_in(person, path, **options):
        page = new_page(live_server.url, **options)
        session = as_(person).session.session_key
        page.context.add_cookies(
            [{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}]
        )
        page.goto(path)
        return page

    return signed_in
