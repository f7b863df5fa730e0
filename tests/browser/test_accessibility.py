"""axe finds no fault on any page, in the light scheme or the dark one."""

from typing import NamedTuple

from axe_playwright_python.sync_playwright import Axe

from scans.staff.views.accounts import first_run_path
from tests.busy_desk import make_busy
from tests.cast import FILE

# The dark scheme changes nothing but colours, so it needs only these rules.
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}
# This returns only the violations, as handing over all that passed takes as long as the checks.
RUN = "options => axe.run({...options, resultTypes: ['violations']}).then(all => all.violations)"


class Violation(NamedTuple):
    url: str
    scheme: str
    rule: str
    elements: list[str]


def violations(page):
    page.evaluate(Axe().axe_script)
    found = []
    for scheme, options in ("dark", COLOUR_RULES), ("light", {}):
        page.emulate_media(color_scheme=scheme)
        page.evaluate("document.getAnimations().forEach(transition => transition.finish())")
        for violation in page.evaluate(RUN, options):
            elements = [node["html"][:150] for node in violation["nodes"]]
            found.append(Violation(page.url, scheme, violation["id"], elements))
    return found


def violations_on(page, paths):
    found = []
    for path in paths:
        page.goto(path)
        found += violations(page)
    return found


def test_the_screens_before_sign_in_and_that_a_fault_would_be_found(live_server, new_page):
    page = new_page(live_server.url, bypass_csp=True)
    assert violations_on(page, [first_run_path(), "/nowhere/", "/login/?ended=1"]) == []
    page.add_style_tag(content="h1 { color: #222 }")
    [violation] = violations(page)
    assert violation.scheme == "dark"
    assert violation.rule == "color-contrast"


def test_the_empty_desk(visit, admin):
    paths = [
        "/",
        "/review/",
        "/check/",
        "/accuracy/",
        "/search/",
        "/settings/",
        "/password/",
        "/today/",
        "/unresolved/",
    ]
    assert violations_on(visit(admin, "/"), paths) == []


def test_the_busy_desk(visit, admin, approver, reviewer, approved):
    paths = make_busy(admin, approver, reviewer, approved)
    page = visit(admin, "/")
    found = violations_on(page, paths)
    page.keyboard.type("123\n")
    found += violations(page)
    page.keyboard.type("--2")
    found += violations(page)
    page.goto("/check/")
    for text, result in (
        ("345882865\n1\n53010219200230011", ".answers"),
        (FILE.decode(), ".entries"),
    ):
        page.get_by_label("Numbers or scanner text").fill(text)
        page.locator(result).wait_for()
        found += violations(page)
    page.goto("/rejections/")
    page.get_by_label("Paste the rejected lines").fill(
        "A title\n000000051,Closed\n888888888,Closed"
    )
    page.get_by_role("button", name="Read the list").click()
    page.get_by_text("How the list was read").click()
    found += violations(page)
    assert found == []


def test_admin(visit, admin, approved):
    """A few pages are enough, as the same templates draw admin's other lists and records."""
    paths = ["/admin/", "/admin/scans/batch/", "/admin/scans/entry/", "/admin/scans/event/"]
    # axe copies admin's imported stylesheet into the page, which the policy would block.
    page = visit(admin, "/", bypass_csp=True)
    assert violations_on(page, [*paths, f"/admin/scans/batch/{approved.pk}/change/"]) == []
