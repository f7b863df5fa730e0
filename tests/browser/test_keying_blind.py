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
    """Upload a batch in which every cheque needs the paper. Return it with the true numbers."""
    accounts = simulator.random_accounts(size, np.random.default_rng(3))
    numbers = [f"{account:09}" for account in accounts]
    Desk.objects.update_or_create(pk=1, defaults={"threshold": 1})
    scans = (damaged(number, top=1, middle=1, bottom=1) for number in numbers)
    return upload(person, scanned(*scans)), numbers


@pytest.fixture
def in_chromium(visit, reviewer):
    """Open Review, and give one function that runs a script and one that presses keys."""

    def open_review():
        page = visit(reviewer, "/review/")
        return page.evaluate, partial(numpad, page)

    return open_review


@pytest.fixture
def in_firefox(live_server, as_, reviewer, tmp_path):
    """Do in Firefox what `in_chromium` does."""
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
# Even with this pause, the test keys ten times as fast as a person.
SECONDS_FOR_A_CHEQUE = 0.15


@pytest.mark.parametrize("program", ["in_chromium", "in_firefox"])
def test_a_bundle_is_keyed_without_a_pause_with_skips_and_undos(
    request, transactional_db, reviewer, program
):
    batch, numbers = bundle_to_key(reviewer, 64)
    open_review = request.getfixturevalue(program)
    evaluate, press = open_review()
    evaluate(LATE_ANSWERS)
    dice = random.Random(5)
    # These lists hold indexes of cheques. The stack is the paper still to key, from the top down.
    stack = list(range(len(numbers)))
    keyed = []
    skipped = []
    undos = 0
    while stack:
        roll = dice.random()
        if roll < 0.1 and keyed:
            press("*")
            stack.insert(0, keyed.pop())
            undos += 1
        elif roll > 0.9 and stack[0] not in skipped:
            press("/")
            skipped.append(stack[0])
            stack.append(stack.pop(0))
        else:
            press(f"{numbers[stack[0]]}\n")
            keyed.append(stack.pop(0))
            time.sleep(SECONDS_FOR_A_CHEQUE)
    assert evaluate(STOP) == ""
    evaluate("window.delay = 0")
    wait_for(lambda: evaluate(HEADING) == "Nothing to review")

    assert [cheque.report_line for cheque in batch.entries.order_by("position")] == numbers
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


def keyed_with_slips(numbers, index, roll):
    """Return what the clerk keys for a cheque. A low roll gives a typo, or the cheque before."""
    number = numbers[index]
    if roll < 0.1:
        wrong_last_digit = (int(number[8]) + 1) % 10
        return f"{number[:8]}{wrong_last_digit}"
    if roll < 0.15:
        return numbers[index - 1]
    return number


def index_on_screen(page):
    """Return the index of the cheque that is shown. If there is none, pause and return None."""
    headings = page.locator("#decision h1").all_inner_texts()
    if not headings:
        page.wait_for_timeout(20)
        return None
    position = int(headings[0].split()[1])
    return position - 1


def test_slips_and_a_bad_line_put_no_number_on_another_cheque(visit, reviewer):
    """The clerk looks at the screen only after a stop."""
    batch, numbers = bundle_to_key(reviewer, 48)
    dice = random.Random(3)
    page = visit(reviewer, "/check/")
    page.add_init_script(BAD_LINE)
    page.goto("/review/")
    done = page.get_by_role("heading", name="Nothing to review")
    index = 0  # The clerk holds this cheque's paper. After a stop, it is None until they look.
    keyed_count = 0
    causes = ""
    while not done.is_visible():
        if stop(page).is_visible():
            said = stop(page).inner_text()
            causes += said
            numpad(page, "-")
            if "sign in again" in said:
                sign_in(page, "reviewer")
            index = None
        elif index is None or index == len(numbers):
            index = index_on_screen(page)
        else:
            typed = keyed_with_slips(numbers, index, dice.random())
            numpad(page, f"{typed}\n")
            index += 1
            keyed_count += 1
            if keyed_count == 30:
                Session.objects.all().delete()
    assert lines(page, batch) == numbers
    for cause in "fails the checksum", "fits cheque", "did not answer", "sign in again":
        assert cause in causes
