"""A desk that a release stored opens whole. Each `work.py.txt` shows what is in its desk."""

import html
import io
import json
import os
import re
from typing import NamedTuple
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup

from scans.evidence.verifying import verify_pack
from tests.real_desk import PASSWORD, Client
from tests.releases.pinned import DAYS, HERE, restore, rows_of

RELEASES = ["v1", "v2", "v3"]
ERASED_EVENTS = {"v3": [*range(8, 17), 30, 32, 33, 34]}
BATCH_COUNTS = {"v1": 11, "v2": 11, "v3": 48}
EVENTS_PER_PAGE = 50
# Release 3 gave each older desk this seal as it upgraded it, with the fixed salt in every link.
FIRST_SEALS = {"v1": "109-7EDA-0B8A-188F-A35D-C89F", "v2": "150-D284-3419-031E-E73A-2689"}
FIXED_SALT = "import secrets; secrets.token_hex = lambda size: '5a' * size"


def reports_of(release):
    return json.loads((HERE / release / "reports.json").read_text())


def facts_in(files):
    """Return a pack's facts, with each notice cut at its colon, as its words may improve."""
    facts = json.loads(files["approval.json"])
    for key in "notices", "notices_acknowledged":
        facts[key] = [notice.partition(":")[0] for notice in facts[key]]
    return facts


def assert_same_pack(content, files_then):
    with ZipFile(io.BytesIO(content)) as pack:
        files_now = {name: pack.read(name).decode() for name in pack.namelist()}
    facts_now = facts_in(files_now)
    facts_then = facts_in(files_then)
    sendings_then = facts_then.get("sendings", [])
    # Packs from before release 3 lack these two facts about a sending.
    if not any("sha256" in sending for sending in sendings_then):
        for sending in facts_now["sendings"]:
            del sending["sha256"], sending["handed_on"]
    # The file of a correction is its changed lines, where an older pack names the whole report.
    for sending in sendings_then:
        sending["file"] = re.sub(r"amended/(.*)\.txt", r"\1-changes.csv", sending["file"])
    # A later release may add facts, and PostgreSQL reorders the keys of stored JSON. So the facts
    # are compared by key, and the two files that change with them are not compared as text.
    assert {key: facts_now[key] for key in facts_then} == facts_then
    not_compared = {"approval.json": None, "manifest.json": None}
    assert files_now | not_compared == files_then | not_compared


class SignIn(NamedTuple):
    client: Client
    leads_to: str


def sign_in(server, username):
    """Give the password, and return the client with the address to which that leads."""
    client = Client(server.url)
    client.get("/login/")
    answer = client.post("/login/", username=username, password=PASSWORD)
    return SignIn(client, answer.url)


def finish_reviewing(reviewer):
    for form in reviewer.cheques():
        assert reviewer.save(form).status == 200


def suggestions_on(page):
    """Return the first three suggestions in Review, each followed by its chance, as one text."""
    stage = BeautifulSoup(page.text, "html.parser").select_one("#stage")
    words = []
    for candidate in stage.select(".candidate")[:3]:
        words.append(candidate["value"])
        words.extend(candidate.b.text.split())
    return " ".join(words)


def approve(approver, pk, **answers):
    path = f"/batches/{pk}/approve/"
    revision = approver.get(path).field("revision")
    return approver.post(path, revision=revision, **answers).status


def exported_by(desk):
    """Export, and return the ids of the batches whose whole reports were written."""
    written = desk.run("export", "reports", "--as", "reviewer").stdout
    return sorted(map(int, re.findall(r"batch-(\d+)-\S+\.txt", written)))


@pytest.mark.parametrize("release", RELEASES)
def test_a_pack_that_was_downloaded_then_verifies(release):
    with (HERE / release / "evidence.zip").open("rb") as pack:
        assert verify_pack(pack).faults == []


def events_of(release):
    """Return the rows of the release's audit trail, as they should read today."""
    events = rows_of((HERE / release / "audit-trail.csv").read_text())
    for event in events:
        if int(event["event"]) in ERASED_EVENTS.get(release, ()):
            event["detail"] = "Its details were erased."  # That release left the cell empty.
    return events


def assert_same_trail(auditor, events):
    assert rows_of(auditor.get("/audit.csv").text)[: len(events)] == events
    newest = int(events[-1]["event"])
    starts = range(newest, 0, -EVENTS_PER_PAGE)
    pages = html.unescape("".join(auditor.get(f"/audit/?from={start}").text for start in starts))
    for event in events:
        if event["action"] != "undone":
            # A page moves each hash to the end of its text, so the parts are looked for singly.
            for part in re.split(r",? ?SHA-256 (\w+)", event["detail"]):
                assert part in pages


def assert_same_reports(auditor, reports, void):
    for report in reports:
        path = f"/batches/{report['batch']}/versions/{report['version']}"
        assert_same_pack(auditor.get(f"{path}/evidence.zip").content, report["evidence"])
        if str(report["batch"]) not in void:
            assert auditor.get(f"{path}/report.txt").content == report["content"].encode()


def assert_pages_open(auditor, batch_ids):
    paths = [f"/batches/{pk}/{end}" for pk in batch_ids for end in ("", "approve/", "entries/1/")]
    paths += ["/accuracy/", "/sent/", "/admin/scans/event/", "/admin/scans/batch/3/change/"]
    assert {auditor.get(path).status for path in paths} == {200}


def assert_figures_add_up(rows, reports, erased):
    """Check the rows of Today's list of batches against themselves, and against the reports."""
    for row in rows:
        parts = (row[name] for name in ("valid", "invalid", "unresolved", "set_aside", "open"))
        assert sum(map(int, parts)) == int(row["received"])
    # The reports are in the order of their approval, so each batch ends up with its latest.
    lines = {str(report["batch"]): report["content"].splitlines() for report in reports}
    kept = [row for row in rows if row["batch"] not in erased]
    valid = {row["batch"]: int(row["valid"]) for row in kept if row["state"] == "approved"}
    assert valid != {}
    for pk, valid_count in valid.items():
        valid_lines = [line for line in lines[pk] if line.isdigit()]
        assert valid_count == len(valid_lines), pk


@pytest.mark.parametrize("release", RELEASES)
def test_every_report_pack_and_event_is_as_it_was(release, empty_desk):
    desk = restore(release, empty_desk)
    first_line, other_lines = desk.run("verify").stdout.split("\n", 1)
    assert other_lines == (HERE / release / "verify.txt").read_text()
    seal = first_line.split()[-1]
    assert "is unchanged" in desk.run("verify", "--seal", seal).stdout

    events = events_of(release)
    reports = reports_of(release)
    batch_ids = {str(pk) for pk in range(1, BATCH_COUNTS[release] + 1)}
    void = {event["batch"] for event in events if event["action"] == "voided"}
    erased = {event["batch"] for event in events if event["action"] == "erased"}
    with desk.serving() as server:
        auditor = Client(server.url, "auditor")
        assert_same_trail(auditor, events)
        assert_same_reports(auditor, reports, void)
        assert_pages_open(auditor, batch_ids - erased)
        rows = rows_of(auditor.get(f"/today.csv?{DAYS[release]}").text)
    assert {row["batch"] for row in rows} == batch_ids - void
    assert_figures_add_up(rows, reports, erased)


@pytest.mark.parametrize("release", FIRST_SEALS)
def test_an_older_desk_is_sealed_as_release_3_sealed_it(release, empty_desk):
    desk = restore(release, empty_desk)
    (desk.folder / "sitecustomize.py").write_text(FIXED_SALT)  # Python runs it as it starts.
    paths = [str(desk.folder), desk.env.get("PYTHONPATH")]
    desk.env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    assert "is unchanged" in desk.run("verify", "--seal", FIRST_SEALS[release]).stdout


def test_the_upgrade_counts_the_repeats_and_lists_no_approved_shortfall(empty_desk):
    desk = restore("v2", empty_desk)
    with desk.serving() as server:
        reviewer = Client(server.url, "reviewer")
        assert "counted and never scanned" not in reviewer.get("/unresolved/").text
        assert "counted and never scanned" in reviewer.get(f"/today/?{DAYS['v2']}").text
    counts = "print(*Batch.objects.filter(repeat_count__gt=0).values_list('repeat_count'))"
    assert desk.shell(counts).split() == ["(12,)"]


def test_the_work_of_release_1_can_be_finished_and_nothing_is_exported_twice(empty_desk):
    desk = restore("v1", empty_desk)
    being_amended = 6
    in_review = 7
    with desk.serving() as server:
        assert "/login/" in sign_in(server, "leaver").leads_to
        reviewer = Client(server.url, "reviewer")
        approver = Client(server.url, "approver")
        assert "Line 1: the count line says 9" in approver.get("/batches/3/").text
        assert "Night safe → Counter" in approver.get("/batches/3/approve/").text
        rows = rows_of(approver.get("/today.csv?to=2026-12-25").text)
        scanners = [row["scanner"] for row in rows if row["scanner"]]
        assert scanners == ["Post room"] * 2 + ["Counter"] * 2

        page = reviewer.get(f"/review/?batch={in_review}&cheque=3")
        assert "Look at digit 9." in page.text
        assert "In the register" in page.text
        assert suggestions_on(page) == "490067719 99.9 % 490867715 <1 % 490067115 <1 %"
        finish_reviewing(reviewer)
        assert "counts as not yet sent" in reviewer.get("/alerts/").text
        assert approve(approver, being_amended) == 200
        # This batch's file has a long gap, which the approver has to acknowledge.
        assert approve(approver, in_review) == 409
        assert approve(approver, in_review, acknowledged="on") == 200
        assert approver.get(f"/batches/{in_review}/report.txt").text.splitlines() == [
            "123456789",
            "345882865",
            "490067719",
            "????????? ILL",
            "000000051",
            "345882865",
            "345882865",
        ]
    assert "Reports verified: 10." in desk.run("verify").stdout
    assert exported_by(desk) == [3, 4, 6, 7, 11]

    # Release 1 kept only the name of an imported file.
    original = reports_of("v1")[0]["evidence"]["original.txt"].encode()
    assert desk.take_in(original, "exported.txt").stderr == ""
    (desk.folder / "south").mkdir()
    assert "warning: " in desk.take_in(original, "south/exported.txt").stderr


def test_every_state_of_release_2_stands_and_its_work_can_be_finished(empty_desk):
    desk = restore("v2", empty_desk)
    in_review = 10
    desk.env |= {
        "BANKOCR_OIDC_ISSUER": "https://login.bank.example",
        "BANKOCR_OIDC_CLIENT_ID": "desk",
        "BANKOCR_OIDC_CLIENT_SECRET": "secret",
        "BANKOCR_OIDC_ROLES": "clerks=reviewer",
    }
    with desk.serving() as server:
        guarded, code_page = sign_in(server, "guarded")
        assert "/login/code/" in code_page
        assert "recovery code" in guarded.post("/login/code/", code="aaaaa-bbbbb").text
        assert "/login/password/" in sign_in(server, "new").leads_to
        assert "/login/" in sign_in(server, "linked").leads_to
        desk.run("manage", "changepassword", "linked", input=PASSWORD)
        linked = Client(server.url, "linked").get("/password/").text
        assert 'lang="zh-hans">\n' in linked
        assert "s-linked" in linked

        reviewer = Client(server.url, "reviewer")
        admin = Client(server.url, "admin")
        words_by_path = {
            "/batches/8/": "They are set aside.",
            "/batches/9/": "Standing orders.",
            "/sent/": "Not received, say approver and second",
            "/sent.csv?from=2026-12-01&to=2026-12-31": "batch-2-amended-v2-amendment-changes.csv",
            "/batches/4/": "approver says that the bank did not receive",
            "/unresolved/?show=given_up": "Given up by approver",
            "/alerts/": "c.pdf",
            "/settings/": "s-waiting",
            "/settings/register/read/": "next.csv",
            "/batches/10/entries/3/": "Seen ",
        }
        for path, words in words_by_path.items():
            assert words in admin.get(path).text, path
        rules = admin.get("/settings/rules/").text
        assert 'name="route"' in rules
        assert not re.search('name="route"[^>]*checked', rules)

        finish_reviewing(reviewer)
        assert approve(admin, in_review, acknowledged="on") == 200
        with ZipFile(io.BytesIO(reviewer.post("/reports.zip").content)) as sent:
            assert re.findall(r"batch-(\d+)", str(sent.namelist())) == ["3", "7", "8", "9", "10"]
    assert "Reports verified: 11." in desk.run("verify").stdout
