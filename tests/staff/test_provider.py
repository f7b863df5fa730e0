"""Signing on through a real provider."""

import re
import time
from datetime import timedelta
from urllib.parse import urljoin

import pytest
import requests
from django.contrib.sessions.models import Session
from django.test import Client

from scans.models import Action, Event, Identity
from tests.cast import told
from tests.pages import parsed, press
from tests.provider import RealProvider, needs_provider, use

pytestmark = needs_provider
DESK = "http://testserver"


class Visitor:
    """A browser's cookies, for both the desk and the provider."""

    def __init__(self):
        self.desk = Client()
        self.at_provider = requests.Session()
        self.at_provider.trust_env = False
        self.was_asked = False

    def sign_on(self, url=None, **answer):
        """Follow the redirects, answer the provider if it asks, and return the desk's response."""
        url = url or self.desk.get("/sign-on/").url
        self.was_asked = False
        while not url.startswith(DESK):
            page = self.at_provider.get(url, allow_redirects=False, timeout=10)
            if not page.is_redirect:
                self.was_asked = True
                page = self.at_provider.get(
                    url, params=answer or {"who": "s-1"}, allow_redirects=False, timeout=10
                )
            url = urljoin(url, page.headers["Location"])
        response = self.desk.get(url)
        is_sent_back = response.get("Location", "").startswith("http")
        return self.sign_on(response.url) if is_sent_back else response

    @property
    def role(self):
        """The role with which this browser is signed in, or None if it is not."""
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
    assert words in answer.text
    assert visitor.role is None
    assert not Event.objects.filter(action=Action.SIGNED_IN).exists()


def test_after_an_idle_session_the_provider_asks_who_is_there(visitor):
    visitor.sign_on()
    assert visitor.role == "reviewer"
    Session.objects.all().delete()
    visitor.sign_on()
    assert visitor.was_asked


def test_after_a_sign_out_the_next_person_cannot_pass_for_the_last(provider, visitor, caplog):
    visitor.sign_on()
    visitor.desk.cookies.pop("sign_on_used")
    cookie = visitor.desk.post("/logout/").cookies["sign_on_used"]
    assert cookie["max-age"] > timedelta(days=300).total_seconds()
    for auth_time, logged in [(int(time.time()) - 20, "too early"), (None, "lacks auth_time")]:
        provider.forge({"auth_time": auth_time})
        url = visitor.desk.get("/sign-on/").url
        visitor.sign_on(url.replace("&prompt=login&max_age=0", ""))
        assert not visitor.was_asked
        assert visitor.role is None
        assert logged in caplog.text
    assert "did not ask who is at this computer" in told(Event.objects.order_by("pk"))[-2]


def test_the_sign_in_page_leads_to_a_sign_out_at_the_provider(visitor):
    visitor.sign_on()
    visitor.desk.post("/logout/")
    [link] = parsed(visitor.desk.get("/login/")).select("a[target]")
    asked = visitor.at_provider.get(visitor.desk.get(link["href"]).url, timeout=10)
    form = parsed(asked).form
    answer = {"xsrf": form.input["value"], "logout": "yes"}
    visitor.at_provider.post(form["action"], answer, timeout=10)

    visitor.desk.cookies.pop("sign_on_used")
    visitor.sign_on()
    assert visitor.was_asked


@pytest.mark.parametrize("ahead", [-90, 90])
def test_a_fresh_sign_on_is_known_by_the_providers_clock(provider, visitor, ahead):
    visitor.desk.get("/sign-on/")
    now = int(time.time()) + ahead
    for auth_time, role in [(now - 20, None), (now + 9, "reviewer")]:
        provider.forge({"iat": now + 9, "auth_time": auth_time})
        visitor.sign_on()
        assert visitor.role == role


def test_no_group_means_no_entry(provider, visitor, caplog):
    provider.knows("s-1", "canteen")
    answer = visitor.sign_on()
    assert_turned_away(visitor, answer, "None of your groups")
    assert "password" not in answer.text
    assert "'groups' holds ['canteen']" in caplog.text


def test_being_turned_away_ends_every_session(as_, provider, visitor, reviewer):
    visitor.sign_on()
    elsewhere = as_(reviewer)
    provider.knows("s-1", "canteen")
    answer = visitor.sign_on()
    assert answer.status_code == 403
    assert "still signed in" not in answer.text
    assert visitor.role is None
    assert elsewhere.get("/").status_code == 302


def test_the_log_names_the_cause(provider, visitor, settings, caplog):
    provider.forge({"iat": int(time.time()) + 200})
    visitor.sign_on()
    assert "issued in the future. Do the clocks differ" in caplog.text
    use(provider, settings, CLIENT_SECRET="another")
    visitor.sign_on()
    assert "client authentication failed" in caplog.text


def test_keycloak_may_refuse_a_scope_that_it_offers(provider, visitor, settings, caplog):
    provider.forge({"groups": ["/clerks", "/north/seniors"]}, refusedScope="groups")
    visitor.sign_on()
    assert visitor.role == "reviewer"
    use(provider, settings, GROUPS_CLAIM="realm_access.roles")
    provider.forge({"realm_access": {"roles": ["seniors"]}}, refusedScope="groups")
    visitor.sign_on()
    assert visitor.role == "approver"
    provider.forge(None, refusedScope="profile")
    assert "(invalid_scope)" in visitor.sign_on().text
    assert "Invalid scopes" in caplog.text


def test_entra_id_leaves_out_too_many_groups(as_, provider, visitor, reviewer, admin):
    provider.knows("s-1")
    provider.forge({"_claim_names": {"groups": "src1"}})
    working = as_(reviewer)
    assert_turned_away(visitor, visitor.sign_on(), "you are in too many")
    assert working.get("/").status_code == 200
    assert "deactivate them" not in as_(admin).get("/settings/").text


def test_ad_fs_needs_a_scope_and_has_no_user_info(provider, visitor, settings):
    use(provider, settings, SCOPES="allatclaims", GROUPS_CLAIM="group")
    assert "scope=openid+profile+allatclaims&" in visitor.desk.get("/sign-on/").url
    for status, words in [(500, "not answering"), (401, "None of your"), (None, "None of your")]:
        provider.forge(None, userInfoStatus=status)
        assert_turned_away(visitor, visitor.sign_on(), words)
    provider.forge({"group": "seniors", "upn": "li@bank.example"}, userInfoStatus=401)
    visitor.sign_on()
    assert visitor.role == "approver"
    assert Identity.objects.get().username == "li@bank.example"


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
    # Now the code is genuine, but its state is not the one that this browser started with.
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
    assert answer.status_code == 502
    assert "is not answering" in answer.text
    assert visitor.role == "reviewer"
