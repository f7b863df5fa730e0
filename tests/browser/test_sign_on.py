"""Single sign-on, through Chromium and a real provider."""

import re
import time

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from bankocr_site import environment
from scans.models import Action, Event, Identity, Person
from tests import provider as providers
from tests.browser.chromium import sign_in
from tests.browser.test_accessibility import violations_on
from tests.cast import told
from tests.real_desk import PASSWORD

pytestmark = [
    pytest.mark.skipif(not providers.IS_INSTALLED, reason=providers.HOW_TO_GET),
]


@pytest.fixture
def provider(tmp_path, live_server, settings, monkeypatch):
    provider = providers.RealProvider(tmp_path, live_server.url)
    provider.knows("s-1", "clerks", name="Li Wei", preferred_username="reviewer")
    for name, value in provider.environment.items():
        monkeypatch.setenv(name, value)
    settings.OIDC = environment.sign_on_provider()
    provider.start()
    yield provider
    provider.stop()


@pytest.fixture
def page(new_page, live_server):
    return new_page(live_server.url)


@pytest.fixture
def linked(provider, reviewer):
    Identity.objects.create(issuer=provider.issuer, subject="s-1", person=reviewer, role="reviewer")


def say_who(page, subject, button="Go"):
    page.get_by_label("Who").fill(subject)
    page.get_by_role("button", name=button).click()


def sign_on(page, subject="s-1", path="/", button="Go"):
    page.goto(path)
    page.get_by_role("link", name="Use the bank's sign-on").click()
    say_who(page, subject, button)


def expect_turned_away(page, words):
    expect(page.get_by_role("alert")).to_contain_text(words)
    assert not Event.objects.filter(action=Action.SIGNED_IN).exists()
    page.goto("/")
    expect(page).to_have_url(re.compile("/login/"))


def test_somebody_links_their_account_and_then_signs_on(provider, page, reviewer):
    page.goto("/password/")
    sign_in(page, "reviewer")
    page.get_by_role("link", name="Link my account").click()
    say_who(page, "s-1")
    expect(page.get_by_text("Li Wei")).to_be_visible()
    assert violations_on(page, [page.url]) == []
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_role("button", name="Link my account").dblclick()
    expect(page.get_by_text("Your account is linked to Li Wei")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()

    # The provider still knows this browser, but must ask again after a sign-out.
    provider.knows("s-1", "clerks", "seniors", "canteen", name="Li Wei")
    sign_on(page, path="/search/?q=123456789")
    expect(page.get_by_role("heading", name="Search for 123456789")).to_be_visible()
    reviewer.refresh_from_db()
    assert (reviewer.role, reviewer.full_name) == ("approver", "Li Wei")
    assert told(Event.objects.all())[-1] == "The bank's sign-on, from 127.0.0.1."


def test_a_matching_name_gets_nothing_until_an_administrator_decides(
    provider, page, visit, admin, reviewer
):
    sign_on(page)
    expect_turned_away(page, "An administrator has to confirm")
    desk = visit(admin, "/")
    desk.get_by_role("link", name="Somebody is waiting").click()
    desk.get_by_role("link", name="Li Wei").click()
    assert violations_on(desk, [desk.url]) == []
    desk.get_by_role("button", name="Add them").click()
    expect(desk.locator("#alert")).to_contain_text("is taken")
    desk.get_by_label("Their account").select_option("reviewer")
    desk.get_by_role("button", name="Link it").click()
    expect(desk.get_by_text("is linked to the account reviewer").first).to_be_visible()
    sign_on(page)
    expect(page.locator(".me")).to_contain_text("reviewer")
    assert Person.objects.count() == 2


def test_after_an_idle_session_the_provider_asks_who_is_there(provider, linked, page):
    sign_on(page)
    page.get_by_role("button", name="Sign out").wait_for()
    Session.objects.all().delete()
    page.goto("/sign-on/")
    expect(page.get_by_label("Who")).to_be_visible()


def test_no_group_means_no_entry(provider, linked, page):
    provider.knows("s-1", "canteen")
    sign_on(page)
    expect_turned_away(page, "None of your groups")


@pytest.mark.parametrize(
    "claims",
    [
        {"aud": "another desk"},
        {"iss": "http://127.0.0.1:1"},
        {"exp": int(time.time()) - 600},
        {"nonce": "another sign-in"},
        {"byAnotherKey": True},
    ],
    ids=lambda claims: next(iter(claims)),
)
def test_a_wrong_token_lets_nobody_in(provider, linked, page, claims):
    provider.forge(claims)
    sign_on(page)
    expect_turned_away(page, "could not trust")


def test_groups_may_come_in_the_token(provider, linked, page):
    """It also shows that a token which was forged without a fault is accepted."""
    provider.forge({"groups": "seniors"})
    sign_on(page)
    expect(page.locator(".me")).to_contain_text("approver")


def test_an_answer_with_a_wrong_state_lets_nobody_in(provider, linked, page):
    page.goto("/sign-on/callback/?code=x&state=y")
    expect_turned_away(page, "out of date")
    # A true code, in a browser that started another sign-in.
    started = page.request.get("/sign-on/", max_redirects=0).headers["location"]
    assert "code_challenge_method=S256" in started
    page.goto(re.sub("state=[^&]+", "state=another", started))
    say_who(page, "s-1")
    expect(page).to_have_url(re.compile("code=.*state=another"))
    expect_turned_away(page, "out of date")


def test_a_rotated_key_is_taken_up_at_once(provider, linked, page):
    for _ in range(3):
        sign_on(page)
        page.get_by_role("button", name="Sign out").click()
        provider.stop()
        provider.start()
    assert Event.objects.filter(action=Action.SIGNED_IN).count() == 3


def test_a_provider_that_refuses_or_is_down_ends_nobodys_work(provider, linked, page):
    sign_on(page, button="Refuse")
    expect_turned_away(page, "did not let you in (access_denied)")
    sign_on(page)
    page.get_by_role("button", name="Sign out").wait_for()
    provider.stop()
    assert page.goto("/sign-on/").status == 502
    expect(page.get_by_role("alert")).to_contain_text("is not answering")
    page.get_by_role("link", name="Back to the desk").click()
    expect(page.locator(".me")).to_contain_text("reviewer")
    provider.start()
