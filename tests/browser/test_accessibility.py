import pytest
from axe_playwright_python.sync_playwright import Axe

from scans.models import Decision, Entry, Event
from scans.views.accounts import first_run_path
from scans.workflow import approval, claims, delivery, rules
from tests.cast import FILE, amend, upload, work_through
from tests.drawing import CLEAN, SMUDGED, scanned

pytestmark = [pytest.mark.parametrize("scheme", ["light", "dark"]), pytest.mark.any_database]


def violations(page):
    return [
        (page.url, violation["id"], [node["html"][:150] for node in violation["nodes"][:3]])
        for violation in Axe().run(page).response["violations"]
    ]


def violations_on(page, paths):
    found = []
    for path in paths:
        page.goto(path)
        found += violations(page)
    return found


def test_the_screens_before_sign_in(live_server, new_page, scheme):
    page = new_page(live_server.url, color_scheme=scheme)
    assert violations_on(page, [first_run_path(), "/login/?ended=1", "/nowhere/"]) == []


def test_the_empty_desk(visit, admin, scheme):
    paths = ["/", "/review/", "/check/", "/scanners/", "/search/", "/settings/", "/password/"]
    assert violations_on(visit(admin, "/", color_scheme=scheme), paths) == []


def test_the_busy_desk(visit, admin, approver, reviewer, approved, scheme):
    rules.set_rules(admin, four_eyes=True, bulk_accept=True)
    rules.load_register(admin, name="accounts.txt", chunks=[b"345882865\n123456789\n"])
    delivery.download(reviewer, batch=approved)
    amend(approver, reviewer, approved)
    fresh = upload(reviewer, FILE + scanned(SMUDGED) * 30)
    waiting = work_through(reviewer, upload(reviewer, b"9\n" + FILE + scanned(CLEAN), counted=9))
    approval.void(approver, batch=upload(reviewer, scanned(CLEAN)), reason="Wrong.")
    claims.claim_next(reviewer)
    page = visit(admin, "/", color_scheme=scheme)
    paths = [
        *("/", "/scanners/", "/audit/", "/settings/", f"/search/?q={CLEAN}"),
        *(
            f"/batches/{fresh.pk}/{end}"
            for end in ("", "draft/", "pull-list/", "sheet/", "entries/2/")
        ),
        *(
            f"/batches/{each.pk}/{end}"
            for each in (waiting, approved)
            for end in ("", "approve/", "entries/3/")
        ),
        "/review/",
    ]
    found = violations_on(page, paths)
    page.keyboard.type("123\n")
    page.locator("[aria-invalid]").wait_for()
    found += violations(page)
    page.goto("/check/")
    for text, result in (
        ("345882865\n1\n53010219200230011", ".answers"),
        (FILE.decode(), ".entries"),
    ):
        page.get_by_label("Numbers or scanner text").fill(text)
        page.locator(result).wait_for()
        found += violations(page)
    assert found == []


def test_admin(visit, admin, reviewer, approved, scheme):
    records = (
        approved,
        approved.reports.get(),
        reviewer,
        *(m.objects.first() for m in (Entry, Decision, Event)),
    )
    paths = ["/admin/", "/admin/scans/person/add/"]
    for record in records:
        base = f"/admin/scans/{record._meta.model_name}/"
        paths += [base, f"{base}{record.pk}/change/"]
    # axe copies admin's imported stylesheet into the page, which the policy would block.
    page = visit(admin, "/", color_scheme=scheme, bypass_csp=True)
    assert violations_on(page, paths) == []
