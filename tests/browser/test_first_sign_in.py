"""A new colleague's first sign-in, on a desk that requires a second factor."""

from playwright.sync_api import expect

from scans.models import Action, Event
from scans.setup import rules
from scans.staff import password_links, people
from tests.authenticator import code_for
from tests.browser.test_accessibility import violations_on

OWN_PASSWORD = "known to me alone"


def give_password(page, password):
    page.get_by_label("Username").fill("Desk.One")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").dblclick()


def test_they_choose_a_password_set_up_their_phone_and_later_lose_it(new_page, live_server, admin):
    rules.set_sign_in_rules(admin, second_factor_required=True, passwords_off=False)
    person = people.add_person(admin, username="desk.one", role="reviewer")
    page = new_page(live_server.url)
    page.goto(password_links.path_for(person, password_links.token_for(person)))
    page.get_by_label("New password").fill(OWN_PASSWORD)
    page.get_by_label("Type it again").fill(OWN_PASSWORD)
    page.get_by_role("button", name="Save it and sign in").dblclick()

    key = page.locator("#key").inner_text()
    assert violations_on(page, [page.url]) == []
    # The check for violations reloaded the page, which must not change the key.
    expect(page.locator("#key")).to_have_text(key)
    expect(page.get_by_role("img", name="QR code").locator("svg")).to_be_visible()
    recovery_code = page.locator("#recovery-codes li").first.inner_text()
    page.emulate_media(media="print")
    assert page.locator("#recovery-codes").is_visible()
    assert not page.locator("#key").is_visible()
    assert not page.locator(".qr").is_visible()
    page.emulate_media(media="screen")
    page.get_by_label("Code", exact=True).fill(code_for(key))
    page.get_by_role("button", name="Finish").dblclick()
    expect(page).to_have_url(f"{live_server.url}/")

    page.get_by_role("button", name="Sign out").click()
    give_password(page, OWN_PASSWORD)
    page.get_by_label("Code").fill(recovery_code)
    page.get_by_role("button", name="Sign in").dblclick()
    expect(page.locator("p.note").get_by_text("have 7 left")).to_be_visible()
    assert not Event.objects.filter(action__in=(Action.REFUSED, Action.SIGN_IN_FAILED)).exists()
