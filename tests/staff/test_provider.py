"""The way to a real sign-on provider and back."""

import re
import time
from urllib.parse import urljoin

import pytest
import requests
from django.contrib.sessions.models import Session
from django.test import Client

from scans.models import Action, Event, Identity
from tests.pages import press
from tests.provider import RealProvider, needs_provider, use

pytestmark = needs_provider
DESK = "http://testserver"


class Visitor:
    """A browser's cookies, for both the desk and the provider."""

    def __init__(self):
        self.desk, self.at_provider, self.was_asked = Client(), requests.Session(), False
        self.at_provider.trust_env = False

    def sign_on(self, url=None, **answer):
        url, self.was_asked = url or self.desk.get("/sign-on/").url, False
        while not url.startswith(DESK):
            page = self.at_provider.get(url, allow_redirects=False, timeout=10)
            if not page.is_redirect:
                self.was_asked = True
                page = self.at_provider.get(
                    url, params=answer or {"who": "s-1"}, allow_redirects=False, timeout=10
                )
            url = urljoin(url, page.headers["Location"])
        return self.desk.get(url)

    @property
    def role(self):
        home = self.desk.get("/")
        return home.context["user"].role if home.status_code == 200 else None


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with RealProvider(tmp_path_factory.mktemp("provider"), DESK) as provider:
        yield provider


@pytest.fixture
def provider(running, settings):
    return use(running, settings)


@pytest.fixture
def visitor(provider, reviewer):
    Identity.objects.create(issuer=provider.issuer, subject="s-1", person=reviewer, role="reviewer")
    return Visitor()


def assert_turned_away(visitor, answer, words):
    assert (words in answer.text, visitor.role) == (True, None)
    assert not Event.objects.filter(action=Action.SIGNED_IN).exists()


def test_after_an_idle_session_the_provider_asks_who_is_there(visitor):
    visitor.sign_on()
    assert visitor.role == "reviewer"
    Session.objects.all().delete()
    visitor.sign_on()
    assert visitor.was_asked


def test_no_group_means_no_entry(provider, visitor):
    provider.knows("s-1", "canteen")
    assert_turned_away(visitor, visitor.sign_on(), "None of your groups")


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
def test_a_wrong_token_lets_nobody_in(provider, visitor, claims):
    provider.forge(claims)
    assert_turned_away(visitor, visitor.sign_on(), "could not trust")


def test_groups_may_come_in_the_token(provider, visitor):
    """It also shows that a token which was forged without a fault is accepted."""
    provider.forge({"groups": "seniors"})
    visitor.sign_on()
    assert visitor.role == "approver"


def test_an_answer_with_a_wrong_state_lets_nobody_in(visitor):
    made_up = visitor.desk.get("/sign-on/callback/?code=x&state=y")
    assert_turned_away(visitor, made_up, "out of date")
    # A true code, in a browser that started another sign-in.
    started = visitor.desk.get("/sign-on/").url
    assert "code_challenge_method=S256" in started
    answer = visitor.sign_on(re.sub("state=[^&]+", "state=another", started))
    assert "code" in answer.wsgi_request.GET
    assert_turned_away(visitor, answer, "out of date")


def test_a_rotated_key_is_taken_up_at_once(provider, visitor):
    visitor.sign_on()
    press(visitor.desk, "/", "Sign out")
    provider.stop()
    provider.start()
    visitor.sign_on()
    assert Event.objects.filter(action=Action.SIGNED_IN).count() == 2


def test_a_provider_that_refuses_or_is_down_ends_nobodys_work(provider, visitor):
    assert_turned_away(visitor, visitor.sign_on(refuse=1), "did not let you in (access_denied)")
    visitor.sign_on()
    provider.stop()
    answer = visitor.desk.get("/sign-on/")
    provider.start()
    assert (answer.status_code, "is not answering" in answer.text) == (502, True)
    assert visitor.role == "reviewer"
