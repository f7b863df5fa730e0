import hashlib
import io
import json
from zipfile import ZipFile

import pytest
from django.db import connection

from scans.approval import voiding
from scans.audit import packs
from scans.evidence import layout, verifying
from scans.models import Report
from tests.cast import FILE, REPORT, amend
from tests.drawing import scanned


@pytest.fixture
def members(as_, auditor, approved):
    response = as_(auditor).get(f"/batches/{approved.pk}/evidence.zip")
    with ZipFile(io.BytesIO(b"".join(response.streaming_content))) as pack:
        return {name: pack.read(name) for name in pack.namelist()}


def verify(members):
    file = io.BytesIO()
    with ZipFile(file, "w") as pack:
        for name, content in members.items():
            pack.writestr(name, content)
    return verifying.verify_pack(file)


def forge(members, name, old, new):
    """Change a file, and mend every hash that would give it away."""
    assert old in members[name]
    before = hashlib.sha256(members[name]).hexdigest().encode()
    members[name] = members[name].replace(old, new)
    after = hashlib.sha256(members[name]).hexdigest().encode()
    members["approval.json"] = members["approval.json"].replace(before, after)
    manifest = json.loads(members["manifest.json"])
    for listed in manifest["sha256"]:
        manifest["sha256"][listed] = hashlib.sha256(members[listed]).hexdigest()
    return members | {"manifest.json": json.dumps(manifest)}


def test_an_honest_pack_verifies(members):
    assert members["original.txt"] == FILE
    assert members["report.txt"] == REPORT
    assert verify(members) == verifying.Verdict(hashlib.sha256(REPORT).hexdigest())


@pytest.mark.parametrize("name", layout.MEMBERS)
def test_a_changed_or_missing_file_is_named(members, name):
    assert name in verify(members | {name: members[name] + b" "}).faults[0]
    del members[name]
    assert verify(members).faults == [f"{name} is missing."]


@pytest.mark.parametrize(
    ("name", "old", "new", "fault"),
    [
        ("report.txt", b"490067719", b"490067115", "Line 3 of report.txt"),
        ("report.txt", b"000000051\n", b"", "Line 5 of report.txt"),
        ("report.txt", b"000000051\n", b"000000051", "Line 5 of report.txt"),
        ("decisions.jsonl", b"490067719", b"490067115", "Line 3 of report.txt"),
        ("decisions.jsonl", b'"position": 4', b'"position": 5', "Entry 4 was flagged"),
        ("decisions.jsonl", b'"unresolved"', b'"reopened"', "Entry 4: its last outcome"),
        ("decisions.jsonl", b'"position": 4', b'"position": 9', "malformed"),
        ("decisions.jsonl", b"490067719", b"4900677190", "Entry 3: its last outcome"),
        ("original.txt", scanned("000000051"), scanned("457508000"), "strokes of entry 5"),
        ("approval.json", b'"approver": "approver"', b'"approver": "reviewer"', "Four eyes"),
    ],
)
def test_a_careful_forgery_is_named(members, name, old, new, fault):
    assert fault in verify(forge(members, name, old, new)).faults[0]


def test_a_later_reader_does_not_fail_an_honest_pack(members, monkeypatch):
    read_scan = verifying.read_scan
    monkeypatch.setattr(verifying, "READER_VERSION", verifying.READER_VERSION + 1)
    monkeypatch.setattr(verifying, "read_scan", lambda chunks, **_: read_scan([*chunks, FILE]))
    verdict = verify(members)
    assert verdict.faults == []
    assert "earlier reader" in verdict.remarks[0]


def test_an_unknown_format_and_a_file_that_is_no_pack_are_named(members):
    assert "format 3" in verify(members | {"manifest.json": b'{"format": 3}'}).faults[0]
    assert "not a zip" in verifying.verify_pack(io.BytesIO(FILE)).faults[0]


def test_every_version_verifies_after_an_amendment(approver, reviewer, approved):
    amend(approver, reviewer, approved)
    assert [packs.verify(report).faults for report in approved.reports.all()] == [[], []]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("scans_decision SET number = '490067115' WHERE number = '490067719'", "Line 3"),
        ("scans_entry SET form = 0 WHERE position = 4", "strokes of entry 4"),
        ("scans_batch SET counted = 6", "unexplained"),
    ],
)
def test_a_change_in_the_database_is_found(approved, change, fault):
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {change}")
    assert fault in packs.verify(Report.objects.get()).faults[0]


def test_the_pack_of_a_void_batch_says_so(approver, approved):
    voiding.void(approver, batch=approved, reason="Wrong day.")
    assert "void: 'Wrong day.'" in packs.verify(Report.objects.get()).remarks[0]
