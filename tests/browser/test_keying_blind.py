"""A clerk who looks at the paper, and not at the screen, gives each cheque its own number."""

import random
import time
from functools import partial
from urllib.parse import urlsplit

import numpy as np
import pytest
from django.conf import settings
from django.contrib.sessions.models import Session

from scans.models import Desk
from scans.ranking import simulator
from tests.browser import firefox
from tests.browser.chromium import sign_in
from tests.browser.keying import lines, numpad, stop
from tests.cast import upload
from tests.drawing import damaged, scanned
from tests.real_desk import wait_for


def bundle_to_key(person, size):
    accounts = simulator.random_accounts(size, np.random.default_rng(3))
    true = [f"{each:09}" for each in accounts]
    Desk.objects.update_or_create(pk=1, defaults={"threshold": 1})
    scans = (damaged(number, top=1, middle=1, bottom=1) for number in true)
    return upload(person, scanned(*scans)), true


@pytest.fixture
def in_chromium(visit, reviewer):
    def open_review():
        page = visit(reviewer, "/review/")
        return page.evaluate, partial(numpad, page)

    return open_review


@pytest.fixture
def in_firefox(live_server, as_, reviewer, tmp_path):
    if not firefox.PROGRAM:
        pytest.skip(firefox.HOW_TO_GET)
    with firefox.firefox(tmp_path) as tab:

        def open_review():
            session = as_(reviewer).session.session_key
            tab.set_cookie(
                settings.SESSION_COOKIE_NAME, session, urlsplit(live_server.url).hostname
            )
            tab.goto(f"{live_server.url}/review/")
            return tab.evaluate, tab.numpad

        yield open_review


LATE_ANSWERS = """(() => {
    const ask = fetch;
    window.delay = 300;
    window.fetch = async (...request) => {
        const answer = await ask(...request);
        await new Promise((done) => setTimeout(done, window.delay));
        return answer;
    };
})()"""
STOP = "document.getElementById('stop').open ? document.getElementById('stop').innerText : ''"
HEADING = "document.querySelector('#stage h1')?.innerText"
# This is still ten times as fast as a person.
SECONDS_FOR_A_CHEQUE = 0.15


@pytest.mark.parametrize("program", ["in_chromium", "in_firefox"])
def test_a_bundle_is_keyed_without_a_pause_with_skips_and_undos(
    request, transactional_db, reviewer, program
):
    batch, true = bundle_to_key(reviewer, 64)
    evaluate, press = request.getfixturevalue(program)()
    evaluate(LATE_ANSWERS)
    chance = random.Random(5)
    stack, keyed, skipped, undos = list(range(len(true))), [], [], 0
    while stack:
        whim = chance.random()
        if whim < 0.1 and keyed:
            press("*")
            stack.insert(0, keyed.pop())
            undos += 1
        elif whim > 0.9 and stack[0] not in skipped:
            press("/")
            skipped.append(stack[0])
            stack.append(stack.pop(0))
        else:
            press(f"{true[stack[0]]}\n")
            keyed.append(stack.pop(0))
            time.sleep(SECONDS_FOR_A_CHEQUE)
    assert evaluate(STOP) == ""
    evaluate("window.delay = 0")
    wait_for(lambda: evaluate(HEADING) == "Nothing to review")

    assert [each.report_line for each in batch.entries.order_by("position")] == true
    assert batch.events.filter(action="undone").count() == undos
    assert undos > 3
    assert len(skipped) > 3


# Each answer comes late, and some are lost on the way there or on the way back.
BAD_LINE = """
const ask = fetch;
let seed = Number(sessionStorage.seed ?? 7);
const chance = () => (seed = sessionStorage.seed = (seed * 48271) % 2147483647) / 2147483647;
window.fetch = async (...request) => {
    const [delay, fate] = [400 * chance(), chance()];
    await new Promise((done) => setTimeout(done, delay));
    const answer = fate > 0.05 && (await ask(...request));
    if (fate < 0.1) throw new TypeError("Failed to fetch");
    return answer;
};
"""


def test_slips_and_a_bad_line_put_no_number_on_another_cheque(visit, reviewer):
    """The clerk looks at the screen only after a stop."""
    batch, true = bundle_to_key(reviewer, 48)
    slips = random.Random(3)
    page = visit(reviewer, "/check/")
    page.add_init_script(BAD_LINE)
    page.goto("/review/")
    done = page.get_by_role("heading", name="Nothing to review")
    heading = page.locator("#decision h1")
    at, keyed, causes = 0, 0, ""
    while not done.is_visible():
        if stop(page).is_visible():
            said = stop(page).inner_text()
            causes += said
            numpad(page, "-")
            if "sign in again" in said:
                sign_in(page, "reviewer")
            at = None
        elif at is None or at == len(true):
            shown = heading.all_inner_texts()
            at = int(shown[0].split()[1]) - 1 if shown else page.wait_for_timeout(20)
        else:
            slip, keyed = slips.random(), keyed + 1
            typo = true[at][:8] + str((int(true[at][8]) + 1) % 10)
            numpad(page, f"{typo if slip < 0.1 else true[at - 1] if slip < 0.15 else true[at]}\n")
            at += 1
            if keyed == 30:
                Session.objects.all().delete()
    assert lines(page, batch) == true
    for cause in "fails the checksum", "fits cheque", "did not answer", "sign in again":
        assert cause in causes
