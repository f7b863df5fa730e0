"""Every form withstands slips of the keys, a second press, an old page and an ended session."""

import re
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from scans.approval import details
from scans.models import Action, Event, Sending
from scans.staff import people
from tests.browser.chromium import sign_in
from tests.browser.forms import ELSEWHERE, FORMS, World
from tests.real_desk import wait_for

pytestmark = pytest.mark.any_database

TEMPLATES = Path(__file__).parents[2] / "templates"
FAULTS = "#alert:not(:empty), .note.error:not(:text('is void')), td .fault, .errornote"


def test_the_list_has_every_form():
    posting = {
        path.relative_to(TEMPLATES).as_posix()
        for path in TEMPLATES.rglob("*.html")
        if 'method="post"' in path.read_text()
    }
    assert posting - {form.template for form in FORMS} == ELSEWHERE


class Visit:
    def __init__(self, visit, form):
        self.form, self.world = form, World()
        self.page = visit(self.world.admin, "/healthz")
        self.page.route(re.compile("/live/"), lambda route: route.fulfill(status=204))
        self.page.goto(form.reach(self.world))
        if form.opened_by:
            self.page.locator("summary").get_by_text(form.opened_by, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label).and_(self.page.locator("input:visible")).first

    def fill(self, labels=None):
        for label in self.form.typed if labels is None else labels:
            value, field = self.form.typed[label], self.field(label)
            if isinstance(value, bytes):
                field.set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": value})
            elif isinstance(value, bool):
                field.set_checked(value)
                field.press("Enter")  # It must send nothing.
            else:
                field.fill(value.rstrip("0123456789"))
                for digit in re.search("[0-9]*$", value)[0]:
                    field.press(f"Numpad{digit}")  # With Num Lock off.

    def holds_what_was_typed(self):
        for label, value in self.form.typed.items():
            if isinstance(value, bool):
                expect(self.field(label)).to_be_checked(checked=value)
            elif label not in self.never_kept():
                expect(self.field(label)).to_have_value(value)

    def never_kept(self):
        labels = self.form.typed
        return [
            each
            for each in labels
            if self.field(each).get_attribute("type") in ("password", "file")
        ]

    @property
    def button(self):
        return self.page.get_by_role("button", name=self.form.button, exact=True).first


def changes():
    return list(Event.objects.exclude(action=Action.SIGNED_IN).order_by("pk"))


def send_twice(route):
    if route.request.method == "POST" and "multipart" not in route.request.headers["content-type"]:
        route.fetch(max_redirects=0)
    route.fallback()


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_typing_outlives_the_session_and_is_then_stored_once(visit, form):
    at = Visit(visit, form)
    before = changes()
    at.fill()
    at.page.wait_for_load_state("networkidle")
    Session.objects.update(expire_date=timezone.now())
    at.button.click()
    sign_in(at.page, "admin")
    at.holds_what_was_typed()
    assert changes() == before

    at.fill(at.never_kept())
    at.page.route("**/*", send_twice)
    at.button.dblclick(delay=60)
    wait_for(lambda: at.page.wait_for_timeout(20) or changes() != before)
    at.page.wait_for_timeout(400)
    expect(at.page.locator(FAULTS)).to_have_count(0)
    actions = [event.action for event in changes()[len(before) :]]
    assert Action.REFUSED not in actions
    # A second press of a download gets the same zip again, and that is on record.
    assert len(actions) == len(set(actions)) or Sending.objects.count() == len(set(actions)) == 1
    at.page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("form", [form for form in FORMS if form.meanwhile], ids=str)
def test_an_old_page_undoes_nothing_and_says_what_changed(visit, form):
    at = Visit(visit, form)
    at.fill()
    form.meanwhile(at.world)
    before = changes()
    at.button.click()
    if form.stands:
        expect(at.page.get_by_text("A colleague changed this")).to_be_visible()
        for record in (at.world.clerk, *filter(None, [vars(at.world).get("batch")])):
            record.refresh_from_db()
        assert form.stands(at.world)
    else:
        expect(
            at.page.locator(FAULTS).or_(at.page.get_by_text("Nothing was saved")).first
        ).to_be_visible()
        at.holds_what_was_typed()
        assert [event.action for event in changes()[len(before) :]] == [Action.REFUSED]


@pytest.mark.parametrize("form", ["details", "staff"])
def test_a_value_that_two_people_changed_is_stored_only_on_a_second_try(visit, form):
    world = World()
    if form == "details":
        page = visit(world.admin, world.page())
        page.get_by_text("Scanner and count").click()
        page.get_by_label("Cheques counted").fill("5")
        details.change_details(world.clerk, batch=world.batch, scanner="", counted=7)
        record, told, field, wanted = world.batch, "counted: 6 → 7", "counted", 5
    else:
        page = visit(world.admin, f"/admin/scans/person/{world.clerk.pk}/change/")
        page.get_by_label("Role").select_option("approver")
        people.change_person(world.other, person=world.clerk, role="auditor", is_active=True)
        record, told, field, wanted = world.clerk, "reviewer → auditor", "role", "approver"
    save = page.get_by_role("button", name=re.compile("^Save( the details)?$")).last
    save.click()
    expect(page.get_by_text(told)).to_be_visible()
    if form == "details":  # Admin's refusal is a new page, with the button in another place.
        with page.expect_response("**/details/") as too_soon:
            save.click()
        assert too_soon.value.status == 409
        page.wait_for_timeout(1600)
    save.click()
    expect(page.get_by_text(told)).to_be_hidden()
    record.refresh_from_db()
    assert getattr(record, field) == wanted
