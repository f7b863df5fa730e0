"""Who may do what, for every route."""

import copy

import numpy as np
import pytest
from django.contrib import admin as django_admin
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from scans.days import closing
from scans.models import Action, Closing, Decision, Event, ForgottenFile, Repeat, Role, Sending
from scans.sending import downloads
from scans.setup import scanners
from scans.staff import password_links
from scans.staff.views.accounts import first_run_path
from tests.cast import hire

ALL = set(Role.values)
PUBLIC = ALL | {"stranger"}
REVIEW = {"reviewer", "approver", "admin"}
APPROVE = {"approver", "admin"}
AUDIT = {"auditor", "admin"}
ADMIN = {"admin"}
NOBODY = set()

BATCH = "batches/<int:pk>/"
ENTRY = f"{BATCH}entries/<int:position>/"
WAITING = "settings/waiting/<int:identity_id>/"
PERSON = "settings/staff/<int:person_id>/"
VERSION = f"{BATCH}versions/<int:version>/"

# Each route maps to who may GET it, and who may POST to it. None means that it lacks that method.
TABLE = {
    "": (ALL, REVIEW),
    "live/": (ALL, None),
    "importing/": (REVIEW, None),
    "sample.txt": (ALL, None),
    "reports.zip": (None, ALL),
    "sent/": (ALL, None),
    "sent.csv": (ALL, None),
    "sent/live/": (ALL, None),
    "sent/new-folder/": (None, ADMIN),
    "sent/restored/": (ADMIN, ADMIN),
    "sent/restored/files/": (None, ADMIN),
    "sent/restored/keep-back/": (None, ADMIN),
    "sent/restored/files/<int:file_id>/lacking/": (None, ADMIN),
    f"{BATCH}vouch/": (None, ADMIN),
    "sent/<int:zip_id>.zip": (ALL, None),
    "today/": (ALL, None),
    "today/live/": (ALL, None),
    "today/close/": (None, APPROVE),
    "today/reopen/": (None, APPROVE),
    "today/sheets/<int:closing_id>/": (ALL, None),
    "today.csv": (ALL, None),
    "accuracy/": (ALL, None),
    "cheques/": (ALL, None),
    "unresolved/": (ALL, None),
    "alerts/": (ALL, REVIEW),
    BATCH: (ALL, None),
    f"{BATCH}live/": (ALL, None),
    f"{BATCH}draft/": (ALL, None),
    f"{BATCH}pull-list/": (ALL, None),
    f"{BATCH}details/": (None, REVIEW),
    f"{BATCH}count/": (ALL, REVIEW),
    f"{BATCH}count/<int:event_id>/withdraw/": (None, REVIEW),
    f"{BATCH}leave-the-rest/": (None, REVIEW),
    f"{BATCH}reopen-unresolved/": (None, REVIEW),
    f"{BATCH}undo/": (None, REVIEW),
    "sure/": (REVIEW, REVIEW),
    "approve/": (APPROVE, APPROVE),
    f"{BATCH}repeats/<int:repeat_id>/": (ALL, REVIEW),
    f"{BATCH}sendings/<int:sending_id>/hand-on/": (None, REVIEW),
    f"{BATCH}sendings/<int:sending_id>/not-received/": (None, APPROVE),
    f"{BATCH}sendings/<int:sending_id>/settle/": (None, APPROVE),
    f"{BATCH}approve/": (APPROVE | AUDIT, APPROVE),
    f"{BATCH}approve/live/": (APPROVE | AUDIT, None),
    f"{BATCH}move/": (None, APPROVE),
    f"{BATCH}send/": (None, REVIEW),
    f"{BATCH}hold/": (None, APPROVE),
    f"{BATCH}end-hold/": (None, APPROVE),
    f"{BATCH}void/": (None, APPROVE),
    f"{BATCH}decline/": (None, APPROVE),
    f"{BATCH}correct/": (None, REVIEW),
    f"{BATCH}repeats/<int:repeat_id>/correct/": (None, REVIEW),
    f"{BATCH}report.txt": (ALL, None),
    f"{BATCH}evidence.zip": (ALL, None),
    f"{VERSION}report.txt": (ALL, None),
    f"{VERSION}evidence.zip": (ALL, None),
    f"{VERSION}changes.csv": (ALL, None),
    ENTRY: (ALL, None),
    f"{ENTRY}raw/": (ALL, None),
    f"{ENTRY}pick/": (None, REVIEW),
    f"{ENTRY}to-paper/": (None, REVIEW),
    f"{ENTRY}correct/": (None, REVIEW),
    f"{ENTRY}rejected/": (None, REVIEW),
    f"{ENTRY}returned/": (None, REVIEW),
    f"{ENTRY}not-rejected/": (None, REVIEW),
    "rejections/": (REVIEW, REVIEW),
    "rejections/columns/": (REVIEW, REVIEW),
    "rejections/record/": (None, REVIEW),
    "rejections/lists/<slug:key>/": (ALL, None),
    "rejections/lists/<slug:key>/withdraw/": (None, REVIEW),
    "scanner-of-file/": (REVIEW, None),
    f"{ENTRY}reopen/": (None, REVIEW),
    f"{ENTRY}send-back/": (None, APPROVE),
    f"{ENTRY}give-up/": (None, APPROVE),
    f"{ENTRY}put-back/": (None, APPROVE),
    f"{BATCH}release/": (None, APPROVE),
    f"{BATCH}help/": (None, REVIEW),
    f"{BATCH}give-count/": (None, REVIEW),
    "declined/dismiss/": (None, ALL),
    "pull-lists/": (ALL, None),
    "review/further/": (REVIEW, None),
    "review/live/": (REVIEW, None),
    "review/": (REVIEW, REVIEW),
    "review/skip/": (None, REVIEW),
    "review/undo/": (None, REVIEW),
    "search/": (ALL, None),
    "check/": (ALL, ALL),
    "audit/": (AUDIT, None),
    "audit/seal/": (AUDIT, None),
    "audit.csv": (AUDIT, None),
    "audit.xlsx": (AUDIT, None),
    "settings/": (ADMIN, None),
    "settings/rules/": (ADMIN, ADMIN),
    "settings/working-day/": (ADMIN, ADMIN),
    "settings/dismiss/": (None, ADMIN),
    "settings/keeping/": (ADMIN, ADMIN),
    "settings/keeping/confirm/": (ADMIN, None),
    "holds/": (ALL, None),
    "scanners/<int:scanner_id>/no-cheques/": (None, APPROVE),
    "settings/scanners/": (ADMIN, ADMIN),
    "settings/scanners/<int:scanner_id>/": (ADMIN, ADMIN),
    "settings/scanners/<int:scanner_id>/merge/": (None, ADMIN),
    "settings/register/": (ADMIN, None),
    "settings/register/read/": (ADMIN, ADMIN),
    "settings/register/confirm/": (None, ADMIN),
    "settings/register/drop/": (None, ADMIN),
    "settings/sign-in/": (ADMIN, ADMIN),
    "settings/staff/": (ADMIN, None),
    "settings/staff/add/": (ADMIN, ADMIN),
    PERSON: (ADMIN, ADMIN),
    f"{PERSON}link/": (None, ADMIN),
    f"{PERSON}second-factor/": (None, ADMIN),
    f"{PERSON}unlink/": (None, ADMIN),
    WAITING: (ADMIN, None),
    f"{WAITING}link/": (None, ADMIN),
    f"{WAITING}add/": (None, ADMIN),
    f"{WAITING}dismiss/": (None, ADMIN),
    "login/": (PUBLIC, PUBLIC),
    "welcome/<int:person_id>/<token>/": (PUBLIC, PUBLIC),
    # These redirect anybody who is signed in to the desk. A stranger has to give a password first.
    "login/code/": (ALL, ALL),
    "login/password/": (ALL, ALL),
    "login/second-factor/": (ALL, ALL),
    "sign-on/": (PUBLIC, None),
    "sign-on/callback/": (PUBLIC, None),
    "sign-on/out/": (PUBLIC, None),
    "sign-on/link/": (ALL, None),
    "sign-on/confirm/": (ALL, ALL),
    "second-factor/": (ALL, ALL),
    "second-factor/remove/": (ALL, ALL),
    "logout/": (None, ALL),
    "language/": (None, PUBLIC),
    "password/": (ALL, ALL),
    "first-run/<token>/": (PUBLIC, PUBLIC),
    "healthz": (PUBLIC, None),
    "admin/": (AUDIT, AUDIT),
    "admin/login/": (AUDIT | {"stranger"}, AUDIT | {"stranger"}),
    "admin/logout/": (None, AUDIT),
    "admin/password_change/": (ALL, ALL),
    "admin/password_change/done/": (AUDIT, None),
    "admin/autocomplete/": (NOBODY, None),
    "admin/jsi18n/": (AUDIT, None),
    "admin/r/<path:content_type_id>/<path:object_id>/": (AUDIT, AUDIT),
    "admin/^(?P<app_label>scans)/$": (AUDIT, AUDIT),
    "admin/(?P<url>.*)$": (AUDIT, AUDIT),
}
# These give a 404 to whoever is let in. The first is admin's catch-all, and the others need a
# sign-on provider, which this test has not set up.
LEADS_NOWHERE = {
    "admin/(?P<url>.*)$",
    "sign-on/",
    "sign-on/callback/",
    "sign-on/link/",
    "sign-on/out/",
}
MODELS = ("batch", "entry", "decision", "report", "event", "person")
for model in MODELS:
    TABLE |= {
        f"admin/scans/{model}/": (AUDIT, AUDIT),
        f"admin/scans/{model}/add/": (NOBODY, NOBODY),
        f"admin/scans/{model}/<path:object_id>/": (AUDIT, AUDIT),
        f"admin/scans/{model}/<path:object_id>/history/": (AUDIT, AUDIT),
        f"admin/scans/{model}/<path:object_id>/change/": (AUDIT, NOBODY),
        f"admin/scans/{model}/<path:object_id>/delete/": (NOBODY, NOBODY),
    }


def routes(patterns, prefix=""):
    """Yield the whole route of each URL pattern, including those of included URLconfs."""
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


def one_time_link(person):
    token = password_links.token_for(person)
    return password_links.path_for(person, token).lstrip("/")


def admin_model_of(route):
    """Return the model whose admin pages have this route, if there is one."""
    for model in django_admin.site._registry:
        if f"/{model._meta.model_name}/" in route:
            return model
    return None


def address(route, batch):
    """Return a path for the route, with a value in place of each of its parameters."""
    admin_model = admin_model_of(route)
    values = {
        "welcome/<int:person_id>/<token>/": one_time_link(batch.uploader),
        "<int:pk>": batch.pk,
        "<int:position>": 3,
        "<int:identity_id>": 1,
        "<slug:key>": "R1",
        "<int:event_id>": 1,
        "<int:version>": 1,
        "<int:file_id>": ForgottenFile.objects.create(version=1).pk if "file_id" in route else 0,
        "<int:person_id>": batch.uploader_id,
        "<int:scanner_id>": scanners.find_or_add("Harbour").pk,
        "<int:repeat_id>": batch.repeats.get().pk,
        "<int:sending_id>": Sending.objects.get().pk,
        "<int:closing_id>": Closing.objects.get().pk,
        "<int:zip_id>": Sending.objects.get().zip_id,
        "first-run/<token>/": first_run_path().lstrip("/"),
        "<path:content_type_id>": ContentType.objects.get_for_model(batch).pk,
        "<path:object_id>": admin_model.objects.first().pk if admin_model else batch.pk,
        "^(?P<app_label>scans)/$": "scans/",
        "(?P<url>.*)$": "nowhere/",
    }
    for marker, value in values.items():
        route = route.replace(marker, str(value))
    return f"/{route}"


def test_every_route_is_in_the_table():
    assert set(routes(get_resolver().url_patterns)) == set(TABLE)


def result_of(response):
    """Say whether the request was let in, turned away, not found, or failed."""
    target = response.get("HX-Redirect") or response.get("Location", "")
    is_sent_away = "/login/" in target or target == "/admin/"
    if response.status_code in (403, 405) or is_sent_away:
        return "turned away"
    if response.status_code == 404:
        return "not found"
    # With any of these the view has run, though it may have refused the empty form.
    if response.status_code in (200, 204, 302, 409, 422):
        return "let in"
    return "failed"


def expected(route, who, people):
    if people is None or who not in people:
        return "turned away"
    if route in LEADS_NOWHERE:
        return "not found"
    return "let in"


@pytest.mark.parametrize("htmx", [False, True])
@pytest.mark.parametrize("who", sorted(PUBLIC))
def test_every_route_lets_in_only_whom_the_table_names(as_, approved, who, htmx):
    downloads.download_unsent(approved.uploader)
    closing.close(approved.reports.get().approver, day=approved.day)
    Repeat.of(approved.pk, approved.pk, np.array([[1, 0]])).save()
    is_signed_in = who != "stranger"
    if is_signed_in:
        client = as_(hire("visitor", who), htmx)
    else:
        client = Client(headers={"HX-Request": "true"} if htmx else None)
    cookies = copy.deepcopy(client.cookies)

    wrong = []
    for route, allowed in TABLE.items():
        path = address(route, approved)
        form = {"language": "en-gb"} if route == "language/" else {}
        can_sign_out = is_signed_in and "logout" in path
        for method, people in zip(("get", "post"), allowed, strict=True):
            with transaction.atomic():
                client.cookies = copy.deepcopy(cookies)  # The last request may have signed out.
                response = getattr(client, method)(path, form)
                has_signed_out = can_sign_out and "_auth_user_id" not in client.session
                transaction.set_rollback(True)
            # Signing out leads to the sign-in page, which would look like being turned away.
            result = "let in" if has_signed_out else result_of(response)
            if result != expected(route, who, people):
                wrong.append((method, path, response.status_code, result))
    assert wrong == []


def test_a_refusal_anywhere_is_an_event(as_, reviewer, auditor, ready):
    as_(reviewer).post(f"/batches/{ready.pk}/approve/")
    as_(reviewer).get("/admin/", follow=True)
    as_(auditor).post(f"/admin/scans/decision/{Decision.objects.first().pk}/delete/")
    refusals = Event.objects.filter(action=Action.REFUSED).order_by("pk")
    assert [(event.actor, event.batch) for event in refusals] == [
        (reviewer, ready),
        (reviewer, None),
        (auditor, None),
    ]
