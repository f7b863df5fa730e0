"""A desk that a release stored opens whole. Each `work.py.txt` shows what is in its desk."""

import html
import io
import json
import os
import re
from itertools import product
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup

from scans.evidence.verifying import verify_pack
from tests.real_desk import PASSWORD, Client
from tests.releases.pinned import DAYS, HERE, restore, rows_of

RELEASES = ["v1", "v2", "v3"]
ERASED_EVENTS = {"v3": [*range(8, 17), 30, 32, 33, 34]}
BATCH_COUNTS = {"v1": 11, "v2": 11, "v3": 48}
# The seal that release 3 gave each older desk as it upgraded it, with this salt in every link.
FIRST_SEALS = {"v1": "109-7EDA-0B8A-188F-A35D-C89F", "v2": "150-D284-3419-031E-E73A-2689"}
FIXED_SALT = "import secrets; secrets.token_hex = lambda size: '5a' * size"


def reports_of(release):
    return json.loads((HERE / release / "reports.json").read_text())


def assert_same_pack(content, then):
    with ZipFile(io.BytesIO(content)) as pack:
        now = {name: pack.read(name).decode() for name in pack.namelist()}
    # A later release may add facts, and PostgreSQL reorders the keys of stored JSON.
    facts_now, facts_then = (json.loads(each["approval.json"]) for each in (now, then))
    for facts, key in product((facts_now, facts_then), ("notices", "notices_acknowledged")):
        facts[key] = [notice.partition(":")[0] for notice in facts[key]]  # The words may improve.
    if not any("sha256" in sending for sending in facts_then.get("sendings", [])):
        for sending in facts_now["sendings"]:  # Release 3 added these.
            del sending["sha256"], sending["handed_on"]
    for sending in facts_then.get("sendings", []):  # An amendment's file is its changed lines.
        sending["file"] = re.sub(r"amended/(.*)\.txt", r"\1-changes.csv", sending["file"])
    assert {key: facts_now[key] for key in facts_then} == facts_then
    rewritten = {"approval.json": None, "manifest.json": None}
    assert now | rewritten == then | rewritten


def sign_in(server, username):
    """Return where the password leads."""
    client = Client(server.url)
    client.get("/login/")
    return client, client.post("/login/", username=username, password=PASSWORD).url


def finish_reviewing(reviewer):
    for form in reviewer.cheques():
        assert reviewer.save(form).status == 200


def suggestions_on(page):
    first = BeautifulSoup(page.text, "html.parser").select_one("#stage")
    best = [(each["value"], *each.b.text.split()) for each in first.select(".candidate")[:3]]
    return " ".join(part for parts in best for part in parts)


def approve(approver, pk, **answers):
    path = f"/batches/{pk}/approve/"
    return approver.post(path, revision=approver.get(path).field("revision"), **answers).status


def exported_by(desk):
    written = desk.run("export", "reports", "--as", "reviewer").stdout
    return sorted(map(int, re.findall(r"batch-(\d+)-\S+\.txt", written)))


@pytest.mark.parametrize("release", RELEASES)
def test_a_pack_that_was_downloaded_then_verifies(release):
    with (HERE / release / "evidence.zip").open("rb") as pack:
        assert verify_pack(pack).faults == []


@pytest.mark.parametrize("release", RELEASES)
def test_every_report_pack_and_event_is_as_it_was(release, empty_desk):
    desk = restore(release, empty_desk)
    sealed, reports = desk.run("verify").stdout.split("\n", 1)
    assert reports == (HERE / release / "verify.txt").read_text()
    assert "is unchanged" in desk.run("verify", "--seal", sealed.split()[-1]).stdout
    events = rows_of((HERE / release / "audit-trail.csv").read_text())
    for event in events:
        if int(event["event"]) in ERASED_EVENTS.get(release, ()):
            event["detail"] = "Its details were erased."  # That release left the cell empty.
    with desk.serving() as server:
        auditor = Client(server.url, "auditor")
        assert rows_of(auditor.get("/audit.csv").text)[: len(events)] == events
        starts = range(int(events[-1]["event"]), 0, -50)
        pages = html.unescape("".join(auditor.get(f"/audit/?from={at}").text for at in starts))
        for event in events:
            if event["action"] != "undone":
                parts = re.split(r", SHA-256 (\w+)", event["detail"])
                assert all(part in pages for part in parts)

        void = {event["batch"] for event in events if event["action"] == "voided"}
        for report in reports_of(release):
            path = f"/batches/{report['batch']}/versions/{report['version']}"
            assert_same_pack(auditor.get(f"{path}/evidence.zip").content, report["evidence"])
            if str(report["batch"]) not in void:
                assert auditor.get(f"{path}/report.txt").content == report["content"].encode()

        numbers = {str(pk) for pk in range(1, BATCH_COUNTS[release] + 1)}
        erased = {event["batch"] for event in events if event["action"] == "erased"}
        batches = [f"/batches/{pk}/" for pk in numbers - erased]
        paths = [path + end for path in batches for end in ("", "approve/", "entries/1/")]
        paths += [
            "/accuracy/",
            "/sent/",
            "/admin/scans/event/",
            "/admin/scans/batch/3/change/",
        ]
        assert {auditor.get(path).status for path in paths} == {200}

        rows = rows_of(auditor.get(f"/today.csv?{DAYS[release]}").text)
    assert {row["batch"] for row in rows} == numbers - void
    for row in rows:
        parts = (row[name] for name in ("valid", "invalid", "unresolved", "set_aside", "open"))
        assert sum(map(int, parts)) == int(row["received"])
    lines = {str(each["batch"]): each["content"].splitlines() for each in reports_of(release)}
    kept = [row for row in rows if row["batch"] not in erased]
    valid = {row["batch"]: int(row["valid"]) for row in kept if row["state"] == "approved"}
    assert valid == {pk: sum(map(str.isdigit, lines[pk])) for pk in valid} != {}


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
    desk, being_amended, in_review = restore("v1", empty_desk), 6, 7
    with desk.serving() as server:
        assert "/login/" in sign_in(server, "leaver")[1]
        reviewer, approver = Client(server.url, "reviewer"), Client(server.url, "approver")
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
        assert approve(approver, in_review) == 409  # It has a long gap.
        assert approve(approver, in_review, acknowledged="on") == 200
        assert approver.get(f"/batches/{in_review}/report.txt").text.splitlines() == [
            *("123456789", "345882865", "490067719", "????????? ILL", "000000051"),
            *("345882865", "345882865"),
        ]
    assert "Reports verified: 10." in desk.run("verify").stdout
    assert exported_by(desk) == [3, 4, 6, 7, 11]

    # Release 1 kept only the name of an imported file.
    original = reports_of("v1")[0]["evidence"]["original.txt"].encode()
    assert desk.take_in(original, "exported.txt").stderr == ""
    (desk.folder / "south").mkdir()
    assert "warning: " in desk.take_in(original, "south/exported.txt").stderr


def test_every_state_of_release_2_stands_and_its_work_can_be_finished(empty_desk):
    desk, in_review = restore("v2", empty_desk), 10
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
        assert "/login/password/" in sign_in(server, "new")[1]
        assert "/login/" in sign_in(server, "linked")[1]
        desk.run("manage", "changepassword", "linked", input=PASSWORD)
        linked = Client(server.url, "linked").get("/password/").text
        assert ('lang="zh-hans">\n' in linked, "s-linked" in linked) == (True, True)

        reviewer, admin = Client(server.url, "reviewer"), Client(server.url, "admin")
        for path, words in {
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
        }.items():
            assert words in admin.get(path).text, path
        rules = admin.get("/settings/rules/").text
        assert 'name="route"' in rules
        assert not re.search('name="route"[^>]*checked', rules)

        finish_reviewing(reviewer)
        assert approve(admin, in_review, acknowledged="on") == 200
        with ZipFile(io.BytesIO(reviewer.post("/reports.zip").content)) as sent:
            assert re.findall(r"batch-(\d+)", str(sent.namelist())) == ["3", "7", "8", "9", "10"]
    assert "Reports verified: 11." in desk.run("verify").stdout
