"""Who gets which account. The tests in `test_provider.py` talk to a real provider."""

import os

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from bankocr_site import environment
from scans.common.errors import Refused
from scans.lib.oidc import Provider
from scans.models import Action, Claim, Event, Identity, Person, Role
from scans.review import next_work
from scans.setup import rules
from scans.staff import password_links, people, sign_on
from scans.staff.sign_on import Visitor
from tests.cast import hire, told
from tests.pages import press
from tests.real_desk import PASSWORD

ISSUER = "https://login.bank.example"
PROVIDER = Provider(ISSUER, "desk", "secret", {f"{role}s": role for role in Role.values})
SETTINGS = {
    "BANKOCR_OIDC_ISSUER": f"{ISSUER}/",
    "BANKOCR_OIDC_CLIENT_ID": "desk",
    "BANKOCR_OIDC_CLIENT_SECRET": "secret",
    "BANKOCR_OIDC_ROLES": "reviewers=reviewer, approvers = approver,auditors=auditor,admins=admin",
}


@pytest.fixture(autouse=True)
def provider(settings):
    settings.OIDC = PROVIDER


def visitor(subject="s-1", groups=("reviewers",), **claims):
    return Visitor.of(PROVIDER, {"sub": subject, "groups": list(groups), **claims})


def admit(who):
    return sign_on.admit(who, address="192.0.2.7")


def sign_in(username="reviewer", password=PASSWORD):
    return Client().post("/login/", {"username": username, "password": password})


def waiting(who):
    """Let somebody without an account try to sign on, and return their waiting identity."""
    with pytest.raises(Refused, match="has to confirm"):
        admit(who)
    return Identity.objects.get(issuer=who.issuer, subject=who.subject)


def test_the_settings_make_a_provider(monkeypatch):
    monkeypatch.setattr(os, "environ", SETTINGS)
    assert environment.sign_on_provider() == PROVIDER
    assert "secret" not in repr(PROVIDER)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in SETTINGS),
        ("BANKOCR_OIDC_ISSUER", "http://login.bank.example"),
        ("BANKOCR_OIDC_ISSUER", f"{ISSUER}/.well-known/openid-configuration"),
        ("BANKOCR_OIDC_ROLES", "clerks=revewer,it=admin"),
        ("BANKOCR_OIDC_ROLES", "reviewer=clerks"),
        ("BANKOCR_OIDC_ROLES", "it=admin,it=auditor"),
    ],
)
def test_a_missing_or_wrong_setting_is_named(monkeypatch, name, value):
    monkeypatch.setattr(os, "environ", SETTINGS | {name: value})
    with pytest.raises(ImproperlyConfigured, match=name):
        environment.sign_on_provider()


def test_neither_a_name_nor_another_issuers_subject_is_a_person(reviewer):
    sign_on.link_own(reviewer, visitor=visitor())
    waiting(visitor("s-2", preferred_username="reviewer", email="reviewer"))
    waiting(visitor()._replace(issuer="https://other.bank.example"))
    assert admit(visitor(preferred_username="renamed")) == reviewer


def test_groups_give_the_role_at_each_sign_in(reviewer, batch):
    sign_on.link_own(reviewer, visitor=visitor())
    assert admit(visitor(groups=["auditors", "approvers", "reviewers"])).role == "approver"
    next_work.next_for(reviewer)
    assert admit(visitor(groups=["auditors"])).role == "auditor"
    assert not Claim.objects.exists()
    assert told(Event.objects.filter(action=Action.STAFF_CHANGED))[-1] == (
        "Role: approver → auditor. As the bank's sign-on says."
    )
    for groups in [], ["Reviewers"], [{"name": "reviewers"}]:
        with pytest.raises(Refused, match="None of your groups"):
            admit(visitor(groups=groups))


def test_administrators_hear_of_a_colleague_who_has_lost_their_groups(as_, admin, reviewer):
    sign_on.link_own(reviewer, visitor=visitor())
    with pytest.raises(Refused):
        admit(visitor(groups=[]))
    assertContains(as_(admin).get("/settings/"), "had none of")
    admit(visitor())
    assertNotContains(as_(admin).get("/settings/"), "had none of")


def test_somebody_without_a_group_is_not_even_listed(admin):
    waiting(visitor())
    with pytest.raises(Refused, match="None of your groups"):
        admit(visitor(groups=[]))
    assert not Identity.objects.exists()


def test_a_deactivated_person_stays_out(admin, reviewer):
    sign_on.link_own(reviewer, visitor=visitor())
    people.change_person(admin, person=reviewer, is_active=False)
    with pytest.raises(Refused, match="deactivated"):
        admit(visitor(groups=["admins"]))
    [failure] = told(Event.objects.filter(action=Action.SIGN_IN_FAILED, subject=reviewer))
    assert failure.startswith("The bank's sign-on, from 192.0.2.7.")


def test_one_human_is_one_account(admin, reviewer, colleague):
    sign_on.link_own(reviewer, visitor=visitor())
    with pytest.raises(Refused, match="linked to another account"):
        sign_on.link_own(colleague, visitor=visitor())
    with pytest.raises(Refused, match="already linked"):
        sign_on.link_own(reviewer, visitor=visitor("s-2"))
    with pytest.raises(Refused, match="already linked"):
        sign_on.link(admin, identity_id=waiting(visitor("s-2")).pk, person=reviewer)


def test_a_new_person_has_no_password_and_two_administrators_add_them_once(as_, admin):
    path = waiting(visitor(name="<b>Li\0 Wei</b>")).get_absolute_url()
    assertNotContains(as_(admin).get(path), "<b>Li")
    as_(admin).post(f"{path}add/", {"username": "li.wei"})
    for step in "add/", "link/", "dismiss/":
        other_admin = hire(step, "admin")
        late = as_(other_admin).post(path + step, {"username": "wei", "person": admin.pk})
        assertContains(late, "no longer waiting", status_code=409)
    person = admit(visitor())
    assert person.username == "li.wei"
    assert not person.has_usable_password()
    assertNotContains(as_(person).get("/password/"), "Current password")


def test_somebody_who_is_waiting_can_still_link_their_own_account(reviewer):
    waiting(visitor())
    sign_on.link_own(reviewer, visitor=visitor())
    assert not Identity.objects.waiting().exists()


def test_a_wrong_link_can_be_undone(as_, admin, reviewer):
    sign_on.link(admin, identity_id=waiting(visitor()).pk, person=reviewer)
    reviewers_browser = as_(reviewer)
    press(as_(admin), f"/settings/staff/{reviewer.pk}/", "Unlink their sign-on")
    assert reviewers_browser.get("/").status_code == 302
    sign_on.dismiss(admin, identity_id=waiting(visitor()).pk)
    assert told(Event.objects.filter(actor=admin)) == [f"s-1: subject s-1 at {ISSUER}."] * 3


def test_linking_cannot_leave_the_desk_without_an_administrator(admin):
    with pytest.raises(Refused, match="without an administrator"):
        sign_on.link_own(admin, visitor=visitor())


def test_passwords_go_off_only_with_a_way_in_and_the_shell_turns_them_on(as_, admin, reviewer):
    with pytest.raises(Refused, match="lock yourself out"):
        rules.set_sign_in_rules(admin, second_factor_required=False, passwords_off=True)
    sign_on.link_own(admin, visitor=visitor(groups=["admins"]))
    working = as_(reviewer)
    assertContains(as_(admin).get("/settings/sign-in/"), "sign-on: reviewer.")
    press(as_(admin), "/settings/sign-in/", "Save the sign-in rules", passwords_off="on")
    assertContains(sign_in(), "Passwords are turned off")
    assertNotContains(Client().get("/login/"), 'type="password"')
    assert working.get("/").status_code == 200
    press(as_(admin), "/settings/staff/add/", "Add them", username="scanner")
    assert not Person.objects.get(username="scanner").has_usable_password()

    call_command("allowpasswords")
    assert sign_in().url == "/"
    assert told(Event.objects.filter(action=Action.RULES_CHANGED)) == [
        "Passwords: off.",
        "Passwords: on. On the server's command line.",
    ]


def test_linking_ends_the_password_while_sign_on_is_set_up(as_, admin, reviewer, settings):
    sign_on.link_own(reviewer, visitor=visitor())
    assertContains(sign_in(), "no longer with a password")
    assertNotContains(sign_in(password="a guess"), "no longer")
    assertNotContains(as_(reviewer).get("/password/"), "Current password")
    with pytest.raises(Refused, match="no longer with a password"):
        password_links.renew(admin, person=reviewer)
    assertContains(as_(reviewer).post("/password/", {"old": "page"}), "no longer", status_code=409)
    settings.OIDC = None
    assert sign_in().url == "/"


def test_a_password_from_the_shell_works_until_the_next_sign_on(reviewer):
    sign_on.link_own(reviewer, visitor=visitor())
    people.reset_password_from_shell(person=reviewer, password=PASSWORD)
    assert sign_in().url == "/"
    admit(visitor())
    assertContains(sign_in(), "no longer with a password")


def test_everybody_can_be_linked_anew_when_the_subjects_change(admin, reviewer):
    sign_on.link_own(admin, visitor=visitor("s-0", ["admins"]))
    sign_on.link_own(reviewer, visitor=visitor())
    people.reset_password_from_shell(person=admin, password=PASSWORD)
    call_command("unlinkall")
    assertContains(sign_in(), "password is wrong")
    assert sign_in("admin").url == "/"
    sign_on.link_own(admin, visitor=visitor("new-0", ["admins"]))
    sign_on.link(admin, identity_id=waiting(visitor("new-1")).pk, person=reviewer)
    assert admit(visitor("new-1")) == reviewer
