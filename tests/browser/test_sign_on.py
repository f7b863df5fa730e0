"""Single sign-on, through Chromium and a real provider."""

import pytest
from playwright.sync_api import expect

from scans.models import Action, Event, Person
from tests.browser.chromium import sign_in
from tests.browser.test_accessibility import violations_on
from tests.cast import told
from tests.provider import RealProvider, needs_provider, use
from tests.real_desk import PASSWORD

pytestmark = needs_provider


@pytest.fixture
def provider(tmp_path, live_server, settings):
    with RealProvider(tmp_path, live_server.url) as provider:
        yield use(provider, settings)


@pytest.fixture
def page(new_page, live_server):
    return new_page(live_server.url)


def say_who(page, subject):
    page.get_by_label("Who").fill(subject)
    page.get_by_role("button", name="Go").click()


def sign_on(page, path="/"):
    page.goto(path)
    page.get_by_role("link", name="Use the bank's sign-on").click()
    say_who(page, "s-1")


def test_somebody_links_their_account_and_then_signs_on(provider, page, reviewer):
    page.goto("/password/")
    sign_in(page, "reviewer")
    page.get_by_role("link", name="Link my account").click()
    say_who(page, "s-1")
    expect(page.get_by_text("Li Wei")).to_be_visible()
    assert violations_on(page, [page.url]) == []
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_role("button", name="Link my account").dblclick()
    expect(page.get_by_text("Your account is linked").first).to_be_visible()
    page.get_by_role("button", name="Sign out").click()

    # The provider still knows this browser, but must ask again after a sign-out.
    provider.knows("s-1", "clerks", "seniors", "canteen", name="Li Wei")
    sign_on(page, path="/search/?q=123456789")
    expect(page.get_by_role("heading", name="Search for 123456789")).to_be_visible()
    reviewer.refresh_from_db()
    assert reviewer.role == "approver"
    assert reviewer.full_name == "Li Wei"
    assert told(Event.objects.all())[-2] == "The bank's sign-on, from 127.0.0.1."


def test_a_matching_name_gets_nothing_until_an_administrator_decides(
    provider, page, visit, admin, reviewer
):
    sign_on(page)
    expect(page.get_by_role("alert")).to_contain_text("An administrator has to confirm")
    assert not Event.objects.filter(action=Action.SIGNED_IN).exists()
    desk = visit(admin, "/")
    desk.get_by_role("row", name="Li Wei").get_by_role("link", name="Look into it").click()
    assert violations_on(desk, [desk.url]) == []
    desk.get_by_role("button", name="Add them").click()
    expect(desk.get_by_role("alert")).to_contain_text("is taken")
    desk.get_by_label("Their account").select_option("reviewer")
    desk.get_by_role("button", name="Link it").click()
    expect(desk.get_by_text("is linked to the account reviewer").first).to_be_visible()
    sign_on(page)
    expect(page.locator(".me")).to_contain_text("reviewer")
    assert Person.objects.count() == 2
