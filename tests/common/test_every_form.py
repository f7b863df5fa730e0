"""Every form withstands a second press, an old page and an ended session."""

from typing import NamedTuple

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import resolve
from django.utils.http import urlencode

from scans.lib.oidc import Provider
from scans.models import Action, Batch, Event, Sending
from scans.ranking import simulator
from scans.repeats import twins
from scans.setup import rules
from scans.staff.views.accounts import first_run_path
from tests import cast
from tests.authenticator import code_for
from tests.cast import words
from tests.common.every_form import FORMS, ISSUER, World
from tests.common.test_access import TABLE
from tests.drawing import CLEAN, scanned
from tests.pages import form_with, parsed, press, presses_on
from tests.real_desk import PASSWORD

# These routes store no step, or have a test of their own below.
NOT_IN_THE_LIST = {
    "review/skip/",
    "batches/<int:pk>/help/",
    "check/",
    "language/",
    "logout/",
    "rejections/",
    "rejections/columns/",
    "settings/register/read/",
    "second-factor/",
    "sign-on/confirm/",
    "first-run/<token>/",
    "welcome/<int:person_id>/<token>/",
    "declined/dismiss/",
    "login/",
    "login/code/",
    "login/password/",
    "login/second-factor/",
}


class Outcome(NamedTuple):
    """The status of a response, and the headers that say what the browser does next."""

    status: int
    location: str | None = None
    htmx_redirect: str | None = None
    htmx_refresh: str | None = None
    attachment: str | None = None


@pytest.fixture
def world(db, settings):
    settings.OIDC = Provider(ISSUER, "desk", "secret", {})
    return World()


def steps():
    """Return the action of each stored event, and then "sent" for each sending.

    Downloads are left out, because a zip that is fetched again is on record but sends nothing.
    """
    events = Event.objects.exclude(action=Action.DOWNLOADED).order_by("pk")
    actions = list(events.values_list("action", flat=True))
    return actions + ["sent"] * Sending.objects.count()


def outcome_of(response):
    return Outcome(
        status=response.status_code,
        location=response.get("Location"),
        htmx_redirect=response.get("HX-Redirect"),
        htmx_refresh=response.get("HX-Refresh"),
        attachment=response.get("Content-Disposition"),
    )


def test_the_list_has_every_route_that_takes_a_form(as_, world):
    reached = set()
    for form in FORMS:
        with transaction.atomic():
            filled = form.filled_in(world, as_(world.admin))
            reached.add(resolve(filled.action).route)
            transaction.set_rollback(True)
        # The rollback has removed the batch, so the world must forget its cached one.
        vars(world).pop("batch", None)
    posted = {
        route
        for route, (_may_get, may_post) in TABLE.items()
        if may_post and not route.startswith("admin/")
    }
    assert posted - reached == NOT_IN_THE_LIST


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_it_is_stored_once_for_two_presses_and_never_without_a_session(as_, world, form):
    filled = form.filled_in(world, as_(world.admin))
    before = steps()
    Session.objects.all().delete()
    back = urlencode({"next": filled.page, "ended": 1})
    assert filled.send(htmx=True)["HX-Redirect"] == f"/login/?{back}"
    assert steps() == before

    filled.client = as_(world.admin)
    first = filled.send()
    after = steps()
    assert first.status_code < 400
    assert after != before
    assert Action.REFUSED not in after

    second = filled.send()
    if "Content-Disposition" in first:
        # A zip is handed out only once, so the second press leads to Sent, which lists it.
        assert outcome_of(second) == Outcome(302, location="/sent/")
    else:
        assert outcome_of(second) == outcome_of(first)
    assert steps() == after

    if "Location" in first:
        notes = parsed(filled.client.get(first.url)).select("main > .note[data-announce]")
        levels = {note["class"][1] for note in notes}
        assert levels <= {"success", "info"}
        assert len(notes) == len(set(notes))


@pytest.mark.parametrize("form", [form for form in FORMS if form.meanwhile], ids=str)
def test_an_old_page_undoes_nothing(as_, world, form):
    filled = form.filled_in(world, as_(world.admin))
    form.meanwhile(world)
    before = steps()
    assert filled.send(htmx=True).status_code == 409
    assert sorted(steps()) == sorted([*before, Action.REFUSED])


def test_an_old_page_is_shown_as_it_is_now_and_then_goes_through(as_, world):
    client = as_(world.admin)
    old = form_with(client, "/settings/rules/", "Save the rules")
    rules.set_rules(world.colleague, four_eyes=False)
    answer = old.send(count_required="on", follow=True)
    assert "changed after you opened the page. Four eyes: off." in words(answer)
    assert old.send(count_required="on", htmx=True)["HX-Refresh"] == "true"
    press(client, "/settings/rules/", "Save the rules", count_required="on")
    changes = Event.objects.filter(action=Action.RULES_CHANGED)
    assert cast.told(changes) == ["Four eyes: off.", "A count is required."]


@pytest.mark.parametrize("revision", [False, "7"])
def test_a_form_without_its_revision_changes_nothing(as_, world, revision):
    answer = press(
        as_(world.admin), "/settings/rules/", "Save the rules", revision=revision, four_eyes=False
    )
    assert answer.status_code == 422
    assert steps() == []


def test_a_second_person_is_told_that_they_came_too_late(as_, world):
    page = world.ready("approve/")
    first = form_with(as_(world.admin), page, "Approve")
    second = form_with(as_(world.colleague), page, "Approve")
    assert first.send(count_explanation="A slip.").status_code == 302
    assert "already approved" in second.send(count_explanation="A slip.").text


def test_only_the_same_upload_from_the_same_page_is_a_second_press(as_, reviewer, colleague):
    def status(form, content=cast.FILE, **typed):
        return form.send(files=SimpleUploadedFile("scan.txt", content), **typed).status_code

    reviewers_form = form_with(as_(reviewer), "/", "Upload")
    colleagues_form = form_with(as_(colleague), "/", "Upload")
    assert status(reviewers_form) == 302
    assert status(reviewers_form, scanned(CLEAN)) == 302
    later_form = form_with(as_(reviewer), "/", "Upload")
    assert status(colleagues_form) == 422
    assert status(reviewers_form, scanner="Quay") == 422
    assert status(later_form) == 422
    assert Batch.objects.count() == 2


@pytest.mark.parametrize("first_answer", ["arrives", "is dropped"])
def test_signing_in_twice_counts_once(reviewer, first_answer):
    client = Client(enforce_csrf_checks=True)
    form = form_with(client, "/login/?next=/today/", "Sign in")
    cookie = client.cookies.output()
    for _ in range(2):
        assert form.send(username="reviewer", password=PASSWORD).url == "/today/"
        if first_answer == "is dropped":
            form.client = Client(enforce_csrf_checks=True)
            form.client.cookies.load(cookie.removeprefix("Set-Cookie: "))
    assert steps() == [Action.SIGNED_IN]


def test_an_old_sign_in_page_does_not_leave_the_next_person_in_the_last_ones_name(reviewer, admin):
    client = Client(enforce_csrf_checks=True)
    form = form_with(client, "/login/", "Sign in")
    form.send(username="admin", password=PASSWORD)
    assert form.send(username="reviewer", password=PASSWORD).status_code == 403


def test_the_first_run_and_a_second_factor_take_two_presses(db):
    client = Client(enforce_csrf_checks=True)

    def twice(path, button, **typed):
        """Press the button twice, and return the set of URLs that the presses lead to."""
        form = form_with(client, path, button)
        return {form.send(**typed).url for _ in range(2)}

    chief = {"username": "chief", "password1": PASSWORD, "password2": PASSWORD}
    assert twice(first_run_path(), "Create the administrator", **chief) == {"/"}
    key = client.get("/second-factor/").context["key"]
    targets = twice("/second-factor/", "Finish", code=code_for(key), password=PASSWORD)
    assert targets == {"/password/"}
    press(client, "/", "Sign out")
    press(client, "/login/", "Sign in", username="chief", password=PASSWORD)
    assert twice("/login/code/", "Sign in", code=code_for(key, 1)) == {"/"}
    assert Action.REFUSED not in steps()
    assert Action.SIGN_IN_FAILED not in steps()


def hold_twins(world):
    content = simulator.simulate(12, simulator.GOOD)
    world.batch = cast.upload(world.clerk, content)
    again = cast.upload(world.clerk, content + scanned(CLEAN))
    twins.set_aside(world.clerk, repeat=twins.of(again)[0], first=1, last=12)


def interrupt_an_export(world):
    world.sent()
    Sending.objects.update(route="export", state="delivering")


STATES = [
    World.page,
    World.decided,
    World.rest_left,
    World.approved,
    World.being_corrected,
    World.said_not_received,
    World.given_up,
    World.rejected,
    World.confirmed_not_received,
    World.kept_back,
    hold_twins,
    interrupt_an_export,
]
# All of these are sent with every form, so that none is refused for lack of an answer.
ANSWERS = {
    "reason": "Line 4",
    "note": "Line 4",
    "count_explanation": "Line 4",
    "number": "457508000",
    "positions": "1",
}


@pytest.mark.parametrize("state", STATES, ids=lambda state: state.__name__)
@pytest.mark.parametrize("role", ["reviewer", "approver", "auditor", "admin"])
def test_no_page_offers_a_step_that_would_be_refused(as_, world, state, role):
    state(world)
    person = world.admin if role == "admin" else cast.hire(role, role)
    client = as_(person)
    pages = ["/unresolved/", world.page(), world.page("approve/"), world.page("entries/4/")]
    offered = {}
    for page in pages:
        for form in presses_on(client, page):
            offered[form.button] = form

    refused = []
    for button in offered.keys() - {"Sign out", "中文"}:
        with transaction.atomic():
            if offered[button].send(**ANSWERS).status_code >= 400:
                refused.append(button)
            transaction.set_rollback(True)
    assert refused == []


def test_somebody_whom_four_eyes_bars_is_not_invited_to_approve(as_, world):
    cast.decide(world.admin, world.batch, 2, "345882865")
    page = world.ready()
    assert "Check and approve" not in as_(world.admin).get(page).text
    assert "Check and approve" in as_(world.colleague).get(page).text
