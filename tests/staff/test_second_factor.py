import html
import re
import time
from datetime import timedelta
from urllib.parse import unquote, urlsplit

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from scans.common.errors import Refused
from scans.models import Action, Event, Person, SecondFactor
from scans.setup import rules
from scans.staff import password_links, people, second_factor
from scans.staff.second_factor import Secrets
from tests.authenticator import Phone, code_for
from tests.cast import require_a_new_password, told
from tests.common.test_access import TABLE, result_of, routes
from tests.pages import form_with, press
from tests.real_desk import PASSWORD

CODE_PAGE = "/login/code/"
SET_UP_PAGE = "/login/second-factor/"


@pytest.fixture
def phone(admin):
    return Phone(admin)


def after_password(username="admin"):
    client = Client()
    client.post("/login/", {"username": username, "password": PASSWORD})
    return client


def is_signed_in(client):
    return client.get("/").status_code == 200


def end_the_throttling():
    SecondFactor.objects.update(throttling_failure_timestamp=timezone.now() - timedelta(hours=1))


def sign_ins():
    return told(Event.objects.filter(action__in=(Action.SIGNED_IN, Action.SIGN_IN_FAILED)))


def test_no_page_is_reachable_between_the_two_steps(as_, phone, auditor):
    client = as_(auditor)  # Somebody else was signed in at this browser.
    client.post("/admin/login/", {"username": "admin", "password": PASSWORD})
    for route in routes(get_resolver().url_patterns):
        may_get, _may_post = TABLE[route]
        is_public = "stranger" in (may_get or ())
        has_parameters = "<" in route
        if not is_public and not has_parameters and not route.startswith("login/"):
            assert result_of(client.get(f"/{route}")) == "turned away", route
    for other_step in "/login/password/", SET_UP_PAGE:
        assert client.get(other_step).url.startswith(CODE_PAGE)
    assert not is_signed_in(client)
    assert sign_ins() == []
    assert client.post(f"{CODE_PAGE}?next=/admin/", {"code": phone.code}).url == "/admin/"
    assert sign_ins() == ["Password and authenticator app, from 127.0.0.1."]


def test_each_code_works_once_however_it_is_typed(phone):
    wide = phone.code.translate(str.maketrans("0123456789", "０１２３４５６７８９"))
    for code in f"{wide[:3]} {wide[3:]}", phone.recovery_codes[0].upper():
        for works in True, False:
            end_the_throttling()
            client = after_password()
            client.post(CODE_PAGE, {"code": code})
            assert is_signed_in(client) == works
    assert phone.recovery_codes[1][:5] not in str(SecondFactor.objects.values().get())


def test_wrong_codes_are_throttled_across_sign_ins_and_are_on_record(phone):
    for _ in range(6):
        end_the_throttling()
        assertContains(after_password().post(CODE_PAGE, {"code": "guess"}), "code is wrong")
    for code in phone.code, phone.recovery_codes[0]:
        assertContains(after_password().post(CODE_PAGE, {"code": code}), "Wait ")
    assert len(sign_ins()) == 6


@pytest.mark.parametrize("meanwhile", ["deactivated", "new password", "a long pause"])
def test_the_first_step_stops_counting(admin, reviewer, monkeypatch, meanwhile):
    phone = Phone(reviewer)
    client = after_password("reviewer")
    if meanwhile == "deactivated":
        people.change_person(admin, person=reviewer, is_active=False)
    elif meanwhile == "new password":
        password_links.renew(admin, person=reviewer)
    else:
        later = time.time() + 16 * 60
        monkeypatch.setattr(time, "time", lambda: later)
    assert "over=1" in client.post(CODE_PAGE, {"code": phone.recovery_codes[0]}).url


def test_an_old_tab_sets_nobody_elses_password(reviewer, colleague, client):
    tabs = []
    for person in reviewer, colleague:
        require_a_new_password(person)
        tabs.append(client.post("/login/", {"username": person.username, "password": PASSWORD}).url)
    new = dict.fromkeys(("new_password1", "new_password2"), PASSWORD[::-1])
    assert "over=1" in client.post(tabs[0], new).url
    # After "Start again", the page that the Back button leads to sets no password either.
    start_again = re.search('href="([^"]*)">Start again', client.get(tabs[1]).text)[1]
    client.get(html.unescape(start_again))
    assert "over=1" in client.post(tabs[1], new).url
    assert Person.objects.filter(must_change_password=True).count() == 2


def test_a_set_up_is_saved_though_it_is_no_longer_required(admin):
    rules.set_sign_in_rules(admin, second_factor_required=True, passwords_off=False)
    client = after_password()
    key = client.get(SET_UP_PAGE).context["key"]
    rules.set_sign_in_rules(admin, second_factor_required=False, passwords_off=False)
    client.post(SET_UP_PAGE, {"code": code_for(key)})
    assert is_signed_in(client)
    assert SecondFactor.objects.count() == 1


def test_the_second_factor_comes_before_a_new_password(reviewer):
    phone = Phone(reviewer)
    require_a_new_password(reviewer)
    client = after_password("reviewer")
    assert client.get("/login/password/").url.startswith(CODE_PAGE)
    assert client.post(CODE_PAGE, {"code": phone.code}).url.startswith("/login/password/")


def test_requiring_it_is_on_record_and_takes_effect_at_the_next_sign_in(as_, admin, reviewer):
    working = as_(reviewer)
    press(as_(admin), "/settings/sign-in/", "Save the sign-in rules", second_factor_required="on")
    assert told(Event.objects.all()) == ["A second factor is required."]
    client = after_password("reviewer")
    assert is_signed_in(working)
    assert not is_signed_in(client)
    key = client.get(SET_UP_PAGE).context["key"]
    assertContains(client.post(SET_UP_PAGE, {"code": code_for(key, 5)}), "code is wrong")
    client.post(SET_UP_PAGE, {"code": code_for(key)})
    assert is_signed_in(client)
    assertContains(client.post("/second-factor/remove/", {"password": PASSWORD}), "requires")


def test_the_next_person_at_a_browser_gets_another_key(admin, reviewer):
    rules.set_sign_in_rules(admin, second_factor_required=True, passwords_off=False)
    client = after_password()
    first = client.get(SET_UP_PAGE).context["key"]
    client.post("/login/", {"username": "reviewer", "password": PASSWORD})
    assert client.get(SET_UP_PAGE).context["key"] != first


def test_a_password_alone_never_replaces_a_second_factor(admin):
    rules.set_sign_in_rules(admin, second_factor_required=True, passwords_off=False)
    client = after_password()
    key = client.get(SET_UP_PAGE).context["key"]
    phone = Phone(admin)
    assert client.post(SET_UP_PAGE, {"code": code_for(key)}).url.startswith(CODE_PAGE)
    assert SecondFactor.objects.get().key_to_type == phone.key


def test_replacing_or_removing_ones_own_needs_the_password(as_, admin, phone):
    client = as_(admin)
    key = client.get("/second-factor/").context["key"]
    code = code_for(key)
    for path in "/second-factor/", "/second-factor/remove/":
        assertContains(client.post(path, {"code": code, "password": "x"}), "not your current")
    client.post("/second-factor/", {"code": code, "password": PASSWORD})
    assert SecondFactor.objects.get().key_to_type == key.replace(" ", "")
    client.post("/second-factor/remove/", {"password": PASSWORD})
    assert is_signed_in(after_password())


def test_a_new_phone_ends_the_persons_other_sessions(as_, admin, reviewer, phone):
    on_lost_phone = as_(admin)
    at_the_desk = as_(admin)
    colleague = as_(reviewer)
    code = code_for(at_the_desk.get("/second-factor/").context["key"])
    at_the_desk.post("/second-factor/", {"code": code, "password": PASSWORD})
    assert not is_signed_in(on_lost_phone)
    assert is_signed_in(at_the_desk)
    assert is_signed_in(colleague)


def test_an_administrator_resets_a_colleagues_but_not_a_newer_one(as_, admin, reviewer, phone):
    Phone(reviewer)
    admins_browser = as_(admin)
    path = f"/settings/staff/{reviewer.pk}/"
    old_page = form_with(admins_browser, path, "Reset their second factor")
    reviewers_browser = as_(reviewer)
    Phone(reviewer)
    assertContains(old_page.send(follow=True), "a new second factor")
    press(admins_browser, path, "Reset their second factor")
    assert second_factor.id_for(reviewer) is None
    assert not is_signed_in(reviewers_browser)
    resets = Event.objects.filter(action=Action.FACTOR_REMOVED, actor=admin, subject=reviewer)
    assert told(resets) == ["Reset by an administrator."]
    with pytest.raises(Refused, match="another administrator"):
        second_factor.reset(admin, person=admin)


def test_the_shell_resets_the_only_administrators(phone):
    call_command("resetsecondfactor", "Admin")
    assert told(Event.objects.filter(action=Action.FACTOR_REMOVED)) == [
        "On the server's command line."
    ]
    assert is_signed_in(after_password())


def test_no_auditor_sees_a_secret(as_, auditor, admin, phone):
    key = SecondFactor.objects.get().key
    for path in "/admin/", f"/admin/scans/person/{admin.pk}/change/", "/audit/":
        for secret in key, phone.key:
            assertNotContains(as_(auditor).get(path), secret)


@pytest.mark.parametrize(
    ("seconds", "words"), [(1, "1 second"), (61, "2 minutes"), (4093, "1 hour, 9 minutes")]
)
def test_a_wait_is_told_as_people_say_it(seconds, words):
    assert f"Wait {words}," in str(Refused("code_too_soon", seconds=seconds)).replace("\xa0", " ")


def test_the_apps_label_names_the_desk(reviewer):
    label = urlsplit(Secrets.new().factor_for(reviewer).url_for_app("localhost:8001")).path
    assert unquote(label) == "/bankocr:reviewer (localhost 8001)"
