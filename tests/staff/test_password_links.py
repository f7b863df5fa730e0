"""The one-time link with which a colleague chooses their password."""

from datetime import datetime, timedelta

import pytest
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from scans.models import Action, Event, Person
from scans.staff import password_links, people
from tests.authenticator import Phone
from tests.cast import hire, told
from tests.pages import parsed, press

OWN_PASSWORD = "known to me alone"
PASSWORD_FORM = {"new_password1": OWN_PASSWORD, "new_password2": OWN_PASSWORD}


def link_on(page):
    return parsed(page).select_one("input[readonly]")["value"].removeprefix("http://testserver")


@pytest.fixture
def admins_browser(as_, admin):
    return as_(admin)


@pytest.fixture
def link(admins_browser):
    return link_on(
        press(admins_browser, "/settings/staff/add/", "Add them", username="wei", follow=True)
    )


def test_a_new_colleague_chooses_a_password_and_is_signed_in(link, client):
    assert press(client, link, "Save it and sign in", **PASSWORD_FORM).url == "/"
    assertContains(client.get("/"), "wei")
    assert told(Event.objects.filter(action=Action.PASSWORD_SET)) == ["With a one-time link."]


def test_a_link_works_once(link, client, admins_browser):
    client.post(link, PASSWORD_FORM)
    assertContains(Client().post(link, PASSWORD_FORM, follow=True), "That link has been used")
    assertNotContains(admins_browser.get("/settings/staff/"), link)


def test_a_weak_password_leaves_the_link_working(link, client):
    weak = dict.fromkeys(PASSWORD_FORM, "1234567890123")
    assertContains(client.post(link, weak), "entirely numeric")
    assert client.post(link, PASSWORD_FORM).url == "/"


def test_only_whoever_made_a_link_sees_it(as_, link, admins_browser):
    assertContains(admins_browser.get("/settings/staff/"), link)
    assertNotContains(as_(hire("other", "admin")).get("/settings/staff/"), "/welcome/")


@pytest.mark.parametrize("meanwhile", ["a new link", "deactivated", "four days"])
def test_a_link_ends(admin, link, client, monkeypatch, meanwhile):
    person = Person.objects.get(username="wei")
    if meanwhile == "a new link":
        password_links.renew(admin, person=person)
    elif meanwhile == "deactivated":
        people.change_person(admin, person=person, is_active=False)
    else:
        later = datetime.now() + timedelta(days=4)
        monkeypatch.setattr(PasswordResetTokenGenerator, "_now", lambda self: later)
    assert client.post(link, PASSWORD_FORM).url == "/login/?used=1"


def test_a_new_link_ends_the_password_and_its_sessions(as_, admins_browser, reviewer):
    at_work = as_(reviewer)
    press(admins_browser, f"/settings/staff/{reviewer.pk}/", "Make a new one-time link")
    assert at_work.get("/").url.startswith("/login/")


def test_a_link_does_not_get_round_the_second_factor(admin, reviewer, client):
    Phone(reviewer)
    token = password_links.renew(admin, person=reviewer)
    assert client.post(f"/welcome/{reviewer.pk}/{token}/", PASSWORD_FORM).url.startswith(
        "/login/code/"
    )
    assert client.get("/").url.startswith("/login/")
