"""A desk that release 1 stored opens whole. `make_v1.py` shows what is in it."""

import csv
import html
import io
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest

from tests.real_desk import PASSWORD, Client

V1 = Path(__file__).with_name("v1")
REPORTS = json.loads((V1 / "reports.json").read_text())
ADDED_TO_PACKS = {"repeats_found", "repeats_kept", "repeats_explanation", "sendings", "threshold"}
VOID, BEING_AMENDED, IN_REVIEW = 5, 6, 7


def rows_of(trail):
    return list(csv.DictReader(io.StringIO(trail.removeprefix("\ufeff"))))


def facts_in(pack):
    """PostgreSQL reorders the keys of stored JSON, and so changes one hash in the manifest."""
    approval = json.loads(pack["approval.json"])
    as_then = {key: value for key, value in approval.items() if key not in ADDED_TO_PACKS}
    return pack | {"approval.json": as_then, "manifest.json": None}


@pytest.fixture
def old_desk(empty_desk):
    empty_desk.env["BANKOCR_TIME_ZONE"] = "Europe/Berlin"
    if url := empty_desk.env.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            database.execute((V1 / "postgresql.sql").read_bytes())
    else:
        (empty_desk.folder / "data").mkdir()
        with closing(sqlite3.connect(empty_desk.folder / "data" / "bankocr.sqlite3")) as database:
            database.executescript((V1 / "sqlite.sql").read_text())
    return empty_desk


def test_every_report_pack_and_event_is_as_it_was(old_desk):
    assert old_desk.run("verify").stdout == (V1 / "verify.txt").read_text()
    events = rows_of((V1 / "audit-trail.csv").read_text())
    with old_desk.serving() as server:
        auditor = Client(server.url, "auditor")
        assert rows_of(auditor.get("/audit.csv").text)[: len(events)] == events
        pages = html.unescape(auditor.get("/audit/").text + auditor.get("/audit/?to=end").text)
        for event in events:
            if event["action"] == "undone":
                assert f"?event={re.match(r'Event (.+?)[.:,]', event['detail'])[1]}" in pages
            else:
                parts = re.split(r", SHA-256 (\w+)", event["detail"])
                assert all(part in pages for part in parts)

        for report in REPORTS:
            path = f"/batches/{report['batch']}/versions/{report['version']}"
            with ZipFile(io.BytesIO(auditor.get(f"{path}/evidence.zip").content)) as pack:
                evidence = {name: pack.read(name).decode() for name in pack.namelist()}
            assert facts_in(evidence) == facts_in(report["evidence"])
            if report["batch"] != VOID:
                assert auditor.get(f"{path}/report.txt").content == report["content"].encode()

        batches = [f"/batches/{pk}/" for pk in range(1, 12)]
        paths = [path + end for path in batches for end in ("", "approve/", "entries/1/")]
        paths += ["/scanners/", "/admin/scans/event/", "/admin/scans/batch/3/change/"]
        assert {auditor.get(path).status for path in paths} == {200}
        assert "Line 1: the count line says 9" in auditor.get("/batches/3/").text
        assert "Night safe → Counter" in auditor.get("/batches/3/approve/").text


def test_open_work_can_be_finished_and_nothing_is_exported_twice(old_desk):
    with old_desk.serving() as server:
        leaver = Client(server.url)
        leaver.get("/login/")
        assert "/login/" in leaver.post("/login/", username="leaver", password=PASSWORD).url

        reviewer, approver = Client(server.url, "reviewer"), Client(server.url, "approver")
        page = reviewer.get(f"/review/?batch={IN_REVIEW}&cheque=3")
        assert "Look at digit 9." in page.text
        assert "In the register" in page.text
        while page.field("entry"):
            page = reviewer.decide(page)

        assert "counts as not yet sent" in reviewer.get("/alerts/").text
        for pk in BEING_AMENDED, IN_REVIEW:
            path = f"/batches/{pk}/approve/"
            revision = approver.get(path).field("revision")
            unread = approver.post(path, revision=revision)
            assert unread.status == (409 if pk == IN_REVIEW else 200)  # It has a long gap.
        assert approver.post(path, revision=revision, acknowledged="on").status == 200
        assert approver.get(f"/batches/{IN_REVIEW}/report.txt").text.splitlines() == [
            *("123456789", "345882865", "490067719", "????????? ILL", "000000051"),
            *("345882865", "345882865"),
        ]

    assert "Reports verified: 10." in old_desk.run("verify").stdout
    written = old_desk.run("export", "reports", "--as", "reviewer").stdout
    assert sorted(map(int, re.findall(r"batch-(\d+)-\S+\.txt", written))) == [3, 4, 6, 7, 11]


def test_a_file_that_release_1_imported_is_known_once_by_its_name(old_desk):
    [original] = (each["evidence"]["original.txt"] for each in REPORTS if each["batch"] == 1)
    assert old_desk.take_in(original.encode(), "exported.txt").stderr == ""
    (old_desk.folder / "south").mkdir()
    assert "warning: " in old_desk.take_in(original.encode(), "south/exported.txt").stderr


def test_names_become_scanners_and_the_days_balance(old_desk):
    with old_desk.serving() as server:
        auditor = Client(server.url, "auditor")
        rows = rows_of(auditor.get("/today.csv?from=2026-12-25&to=2026-12-25").text)
    assert [int(row["batch"]) for row in rows] == [pk for pk in range(1, 12) if pk != VOID]
    assert [row["scanner"] for row in rows if row["scanner"]] == ["Post room"] * 2 + ["Counter"] * 2
    for row in rows:
        parts = (row[name] for name in ("valid", "invalid", "unresolved", "set_aside", "open"))
        assert sum(map(int, parts)) == int(row["received"])
    lines = {str(report["batch"]): report["content"].splitlines() for report in REPORTS}
    valid = {row["batch"]: int(row["valid"]) for row in rows if row["state"] == "approved"}
    assert valid == {pk: sum(map(str.isdigit, lines[pk])) for pk in valid} != {}
