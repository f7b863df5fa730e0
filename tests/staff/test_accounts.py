import logging
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from bankocr_site.logs import MaskingFormatter
from scans.common.errors import Forbidden, Refused
from scans.models import Action, Claim, Desk, Event, Person
from scans.review import next_work
from scans.staff import password_links, people
from scans.staff.views.accounts import first_run_path
from scans.templatetags.pages import event_text
from tests import clock
from tests.cast import decide, hire, require_a_new_password, told, upload
from tests.pages import form_with, parsed, press
from tests.real_desk import PASSWORD

NEW_PASSWORD = "a brand new secret"


def sign_in(username, password=PASSWORD, path="/login/", **extra):
    """Return the status: 302 if it worked, 200 if it failed, and 429 if the name is locked."""
    return Client().post(path, {"username": username, "password": password}, **extra).status_code


def page_of(person):
    return f"/settings/staff/{person.pk}/"


def test_the_first_run_link_works_once(db, client):
    form = {"username": "chief", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/first-run/guess/", form).status_code == 404
    weak = form | {"password1": "password123", "password2": "password123"}
    assertContains(client.post(first_run_path(), weak), "too common")
    assert client.post(first_run_path(), form).url == "/"
    assert Person.objects.get().role == "admin"
    assert Desk.current().four_eyes is False
    again = Client().post(first_run_path(), form | {"username": "another"}, follow=True)
    assert again.request["PATH_INFO"] == "/login/"
    assert Person.objects.count() == 1


@pytest.mark.parametrize("path", ["/login/", "/admin/login/"])
def test_guessing_locks_one_name_at_one_address_and_not_the_office(admin, reviewer, path):
    for _ in range(5):
        sign_in("admin", "guess", path)
    assert sign_in("admin", path=path) == 429
    assert sign_in("admin") == 429
    assert sign_in("reviewer") == 302
    assert sign_in("admin", REMOTE_ADDR="127.0.0.2") == 302


def test_sign_ins_are_events_and_an_unknown_name_is_not_kept(reviewer):
    sign_in("reviewer", "guess")
    sign_in("my password by mistake")
    sign_in("reviewer")
    events = Event.objects.order_by("pk")
    assert [(event.action, event.actor, event.subject, event_text(event)) for event in events] == [
        (Action.SIGN_IN_FAILED, None, reviewer, "Password, from 127.0.0.1."),
        (Action.SIGN_IN_FAILED, None, None, "Password, from 127.0.0.1. Unknown username."),
        (Action.SIGNED_IN, reviewer, None, "Password, from 127.0.0.1."),
    ]


def test_no_table_keeps_a_misplaced_password_or_a_searched_number(reviewer):
    search = "/search/?q=345882865"
    attempts = [("mistaken-secret", "x"), ("reviewer", "x"), ("reviewer", PASSWORD)]
    for username, password in attempts:
        form = {"username": username, "password": password, "next": search}
        Client().post(f"/login/?next={search}", form)
    stored = str([list(model._base_manager.values()) for model in apps.get_models()])
    assert "unknown " in stored
    assert "mistaken-secret" not in stored
    assert "345882865" not in stored


@pytest.mark.parametrize("name", ["Desk.One", "Öztürk"])
def test_a_name_signs_in_whatever_its_case_and_has_one_lock(admin, name):
    person = hire(name, "reviewer")
    assert sign_in(name.lower()) == 302
    assert sign_in(name.upper()) == 302
    for spelling in name, name.lower(), name.upper(), name.swapcase(), name.title():
        sign_in(spelling, "guess")
    assert sign_in(name) == 429
    assert "was locked" in told(Event.objects.all())[-1]
    token = password_links.renew(admin, person=person)
    password_links.use(person, token=token, password=NEW_PASSWORD)
    assert sign_in(name.upper(), NEW_PASSWORD) == 302
    with pytest.raises(Refused, match="is taken"):
        people.add_person(admin, username=name.swapcase(), role="auditor")


def test_old_names_that_differ_only_in_case_keep_their_own_accounts(db):
    namesakes = [hire(name, "reviewer") for name in ("Émile", "émile")]
    assert sign_in("Émile") == 302
    assert sign_in("émile") == 302
    assert sign_in("ÉMILE") == 200
    signed_in = Event.objects.filter(action=Action.SIGNED_IN).order_by("pk")
    assert [event.actor for event in signed_in] == namesakes


def test_only_a_password_that_an_administrator_typed_must_be_changed(admin, client):
    def change_to(password):
        form = {"new_password1": password, "new_password2": password}
        return client.post("/login/password/?next=/today/", form)

    people.add_person_from_shell(username="shell", role="reviewer", password=PASSWORD)
    require_a_new_password(hire("screen", "reviewer"))
    assert client.post("/login/", {"username": "shell", "password": PASSWORD}).url == "/"
    client.post("/login/", {"username": "screen", "password": PASSWORD})
    assert client.get("/").url.startswith("/login/")
    assertContains(change_to(PASSWORD), "your administrator does not know")
    assertContains(change_to("1234567890123"), "entirely numeric")
    assert change_to(NEW_PASSWORD).url == "/today/"
    assert Client().post("/login/", {"username": "screen", "password": NEW_PASSWORD}).url == "/"


def test_the_staff_form_explains_each_role(as_, admin):
    page = parsed(as_(admin).get("/settings/staff/add/"))
    labels = [box.find_parent("label") for box in page.select("[name=role]")]
    roles = [label.get_text().split()[0] for label in labels]
    assert roles == ["Reviewer", "Approver", "Auditor", "Administrator"]
    for label in labels:
        assert label.small.get_text().strip().endswith(".")


def test_the_staff_form_takes_a_full_name(as_, admin):
    client = as_(admin)
    press(client, "/settings/staff/add/", "Add them", username="new", full_name="李伟")
    press(client, page_of(admin), "Save", full_name="The chief")
    names = [person.both_names for person in Person.objects.all()]
    assert names == ["admin (The chief)", "new (李伟)"]
    assertContains(client.get("/audit/"), "The chief")


def test_adding_a_name_again_with_another_role_is_refused_and_on_record(as_, admin):
    form = form_with(as_(admin), "/settings/staff/add/", "Add them")
    assert form.send(username="new", role="reviewer").status_code == 302
    assert form.send(username="new", role="auditor").status_code == 409
    assert told(Event.objects.filter(action=Action.REFUSED)) == [
        "Edit staff: The username new is taken."
    ]


@pytest.mark.parametrize("wanted", ["https://elsewhere.example/", "//elsewhere.example", "home"])
def test_signing_in_never_leads_off_the_desk(reviewer, client, wanted):
    form = {"username": "reviewer", "password": PASSWORD, "next": wanted}
    assert client.post("/login/", form).url == "/"


def test_behind_https_without_the_desks_address_sign_in_names_the_setting(db):
    client = Client(enforce_csrf_checks=True, headers={"Origin": "https://testserver"})
    assertContains(client.post("/login/"), "BANKOCR_URL", status_code=403)


def test_polling_does_not_keep_a_session_alive_but_working_does(as_, reviewer, batch):
    client = as_(reviewer)  # The session has noted no activity yet, so the first will be saved.
    soon = timezone.now() + timedelta(minutes=1)
    Session.objects.update(expire_date=soon)
    for path in ("/live/", f"/batches/{batch.pk}/live/", "/importing/"):
        assert client.get(path).status_code == 200
    assert Session.objects.get().expire_date == soon
    client.get("/")
    assert Session.objects.get().expire_date > soon + timedelta(minutes=28)


def test_a_session_ends_after_twelve_hours_however_busy(admin, client, monkeypatch):
    let_pass = clock.movable(monkeypatch)
    client.post("/login/", {"username": "admin", "password": PASSWORD})
    for _ in range(35):
        let_pass(timedelta(minutes=20))
        assert client.get("/check/").status_code == 200
    let_pass(timedelta(minutes=21))
    assert client.get("/check/").url.startswith("/login/")


def test_an_ended_session_sends_htmx_to_sign_in_and_back_to_the_page(db):
    client = Client(enforce_csrf_checks=True)
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/review/"}
    response = client.post("/review/skip/", headers=headers)
    assert response["HX-Redirect"] == "/login/?next=%2Freview%2F&ended=1"


def test_a_form_sent_after_the_session_ended_leads_back_to_its_page(db, client):
    response = client.post("/logout/", headers={"Referer": "http://testserver/batches/1/?show=err"})
    assert response.url == "/login/?next=%2Fbatches%2F1%2F%3Fshow%3Derr&ended=1"


def test_a_leaver_loses_sessions_and_claims_but_keeps_their_name(as_, admin, reviewer, batch):
    decide(reviewer, batch, 2, "345882865")
    next_work.next_for(reviewer)
    leavers_browser = as_(reviewer)
    admins_browser = as_(admin)
    press(admins_browser, page_of(reviewer), "Save", is_active=False)
    assert not Claim.objects.exists()
    assert sign_in("reviewer") == 200
    assertContains(admins_browser.get(f"/batches/{batch.pk}/entries/2/"), "reviewer,")
    reviewer.refresh_from_db()
    with pytest.raises(Forbidden):
        upload(reviewer)
    people.change_person(admin, person=reviewer, role="reviewer", is_active=True)
    assert leavers_browser.get("/").status_code == 302


def test_adding_staff_changing_a_role_and_making_a_link_are_on_record(as_, admin):
    client = as_(admin)
    press(client, "/settings/staff/add/", "Add them", username="new")
    page = page_of(Person.objects.get(username="new"))
    press(client, page, "Save", role="approver")
    press(client, page, "Make a new one-time link")
    events = Event.objects.filter(actor=admin, subject__username="new")
    assert told(events)[:2] == ["Role: reviewer.", "Role: reviewer → approver."]
    assert events.latest("pk").action == Action.LINK_MADE


def test_the_last_administrator_stays(as_, admin):
    with pytest.raises(Refused, match="at least one"):
        people.change_person(admin, person=admin, role="auditor", is_active=True)
    press(as_(admin), page_of(admin), "Save", role="auditor")
    assert Person.objects.get().can["manage"]


def test_nobody_changes_their_own_role_or_resets_their_own_password(admin):
    hire("deputy", "admin")
    for role, is_active in [("approver", True), ("admin", False)]:
        with pytest.raises(Forbidden, match="your own role"):
            people.change_person(admin, person=admin, role=role, is_active=is_active)
    with pytest.raises(Forbidden, match="your own password"):
        password_links.renew(admin, person=admin)
    admin.refresh_from_db()
    assert admin.role == "admin"
    assert admin.is_active
    assert admin.check_password(PASSWORD)


def test_people_change_their_own_password_which_ends_their_other_sessions(as_, auditor):
    here = as_(auditor)
    elsewhere = as_(auditor)
    form = {"old_password": PASSWORD, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    assertContains(here.post("/password/", form | {"old_password": "x"}), "not your current")
    here.post("/password/", form)
    assert here.get("/").status_code == 200
    assert elsewhere.get("/").status_code == 302
    assert sign_in("auditor", NEW_PASSWORD) == 302


def test_a_weak_new_password_is_refused_at_its_own_box_and_is_on_record(as_, auditor):
    form = {"old_password": PASSWORD, "new_password1": "xq7", "new_password2": "xq7"}
    assert list(as_(auditor).post("/password/", form).context["form"].errors) == ["new_password1"]
    [refusal] = told(Event.objects.filter(action=Action.REFUSED))
    assert refusal.startswith("Set a password: This password is too short.")


@pytest.mark.parametrize("path", ["/", "/review/", "/admin/scans/entry/", "/nowhere/"])
def test_pages_are_never_cached_and_have_a_strict_policy(as_, admin, path):
    response = as_(admin).get(path)
    assert "no-store" in response["Cache-Control"]
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_users_text_stays_text(as_, reviewer, admin):
    markup = '<img src=x onerror="alert(1)">'
    batch = upload(reviewer, name=f"../{markup}\r\n\0.txt", scanner=markup)
    decide(reviewer, batch, 4, note=markup)
    base = batch.get_absolute_url()
    for path in ("/", base, f"{base}approve/", f"{base}entries/4/", "/audit/", "/accuracy/"):
        assertNotContains(as_(admin).get(path), "<img src=x")
        assertContains(as_(admin).get(path), "&lt;img src=x")


def test_numbers_are_masked_in_the_log():
    message = "Failed on 345882865, 49006771?, 345 882 865 and 53010219200508011X in batch 12"
    record = logging.makeLogRecord({"msg": message})
    line = MaskingFormatter("%(asctime)s %(message)s").format(record)
    assert line.endswith("Failed on [number], [number], [number] and [number] in batch 12")
    assert line[:4].isdigit()


def test_the_first_run_link_outlasts_an_account_that_nobody_has_used(reviewer, client):
    assert client.get(first_run_path()).status_code == 200
    client.post("/login/", {"username": "reviewer", "password": PASSWORD})
    assert Client().get(first_run_path()).status_code == 302
