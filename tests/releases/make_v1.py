"""How `v1/` was made. It runs against commit 9dfeac1, not against today's code.

In a checkout of that commit, after `make test`, and with PostgreSQL installed:

    .venv/bin/python - FOLDER < make_v1.py

It writes one desk as SQL for both databases, what that release said about the desk, and the names
that it offered to scripts. The desk exports to /srv/reports and backs up to /srv/backup.sqlite3.
"""

import importlib
import inspect
import json
import os
import pkgutil
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.postgres import Postgres, find_programs
from tests.real_desk import PASSWORD, RealDesk

WORK = """
import json, re
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile
from django.conf import settings
from django.test import Client
from scans.workflow import audit, backup, claims, delivery, export, rules, staff
from scans.workflow.guard import Refused
from tests.cast import *
from tests.drawing import rows, stripped, text

settings.ALLOWED_HOSTS.append("testserver")
admin = staff.set_up_desk(username="admin", password=PASSWORD, four_eyes=True)
reviewer, leaver, approver = (
    staff.add_person(admin, username=name, role="reviewer", password=PASSWORD)
    for name in ("reviewer", "leaver", "approver")
)
staff.change_person(admin, person=approver, role="approver", is_active=True)
approver.refresh_from_db()
auditor = staff.add_person_from_shell(username="auditor", role="auditor", password=PASSWORD)
staff.reset_password(admin, person=reviewer, password=PASSWORD)
rules.set_rules(admin, four_eyes=True, sure_sheet=True)
client = Client()
for name, password in ("reviewer", "guess"), ("nobody", "guess"), ("reviewer", PASSWORD):
    client.post("/login/", {"username": name, "password": password})
client.get("/audit/")
client.post("/logout/")

def new(name, extra, person=reviewer, head=b"", **options):
    return upload(person, head + FILE + scanned(*extra), name=name, **options)

def send_by_export():
    export.export(reviewer, folder=Path("/srv/reports"), written=lambda *_: None)

exported = new("exported.txt", [CLEAN], leaver, scanner="Post room", counted=6)
approve(approver, work_through(leaver, exported))
amended = work_through(reviewer, new("amended.txt", [CLEAN] * 2, scanner="post room"))
approve(approver, amended)
send_by_export()
amend(approver, reviewer, amended)
send_by_export()
delivery.download_changes(reviewer, batch=amended, version=2)

cut_off = new("cut-off.txt", [CLEAN] * 3, head=b"Total: 9\\n", scanner="Night safe")
approval.change_details(reviewer, batch=cut_off, scanner="Counter", counted=9)
in_bulk.leave_the_rest(reviewer, batch=cut_off, reason="Too early.")
review.undo(reviewer, event=cut_off.events.latest("pk"))
in_bulk.leave_the_rest(reviewer, batch=cut_off, reason="Cut-off.")
with suppress(Refused):
    approve(approver, cut_off)
approve(approver, cut_off, acknowledged=True, count_explanation="One is a paying-in slip.")
delivery.download_together(reviewer, batches=[cut_off])

audited = work_through(reviewer, new("audited.txt", [CLEAN] * 4))
approve(approver, audited)
delivery.download(auditor, batch=audited)
audit.download_evidence(auditor, batch=audited)

void = work_through(reviewer, new("void.txt", [CLEAN] * 5))
approve(approver, void)
approval.void(approver, batch=void, reason="Yesterday's file.")

amending = work_through(reviewer, new("being-amended.txt", [CLEAN] * 6))
approve(approver, amending)
delivery.download(reviewer, batch=amending)
approval.amend(approver, batch=amending, reason="The wrong batch.")
approval.withdraw_amendment(approver, batch=amending)
approval.amend(approver, batch=amending, reason="The customer called.")
reopen(reviewer, amending, 3)

rules.load_register(admin, name="old.csv", chunks=[b"123456789\\n"])
rules.drop_register(admin)
accounts = b"Account\\n123456789\\n345882865\\n490067719\\n"
rules.load_register(admin, name="accounts.csv", chunks=[accounts], complete=True)

gap = stripped(text([" " * 27] * 3, SMUDGED, SMUDGED)).encode()
in_review = upload(reviewer, FILE + gap, name="支票 in review.txt", scanner="Counter")
in_bulk.accept_suggestions(reviewer, batch=in_review, positions=[6])
review.undo(reviewer, event=decide(reviewer, in_review, 2, "345882865").event)
decide(reviewer, in_review, 3, AMBIGUOUS, Outcome.INVALID, note="=Misprinted", on_paper=True)
sent_back = entry(in_review, 3)
review.send_back(approver, entry=sent_back, seen=sent_back.seen, note="Look at digit 9.")
claims.release_claim(approver, entry=claims.claim_next(leaver, batch=in_review))
claims.claim_next(reviewer, batch=in_review)

first = upload(reviewer, scanned(CLEAN), name="grown.txt")
upload(reviewer, scanned(CLEAN, CLEAN), name="grown.txt")
for override in None, intake.Override("Standing orders.", [first.pk]):
    with suppress(Refused):
        upload(reviewer, scanned(CLEAN), name="copy.txt", override=override)
with suppress(Refused):
    upload(reviewer, b"%PDF", name="picture.pdf")

rules.set_rules(admin, four_eyes=False, sure_sheet=True)
approve(admin, upload(admin, scanned("345882865"), name="alone.txt"))
rules.set_rules(admin, four_eyes=True, sure_sheet=True)
staff.change_person(admin, person=leaver, role="reviewer", is_active=False)
backup.back_up(Path("/srv/backup.sqlite3"))
trail = b"".join(audit.download_trail(auditor, events=Event.objects.all(), filters="batch 1"))
assert set(Event.objects.values_list("action", flat=True)) == set(Action.values)

def said_of(report):
    with ZipFile(audit.evidence_pack(report)) as pack:
        evidence = {name: pack.read(name).decode() for name in pack.namelist()}
    return {
        "batch": report.batch_id,
        "version": report.version,
        "file_name": report.file_name,
        "content": bytes(report.content).decode(),
        "evidence": evidence,
    }

reports = [said_of(report) for report in Report.objects.order_by("pk")]
print(json.dumps({"trail": trail.decode("utf-8-sig"), "reports": reports}))
"""


def offered_names():
    """Each public name, with its parameters if it is called, and its members if it is a class."""

    def parameters(thing):
        try:
            return list(inspect.signature(thing).parameters)
        except (TypeError, ValueError):
            return None

    inner = [module.name for module in pkgutil.iter_modules(["scans/decoder"], "scans.decoder.")]
    names = {}
    for name in (*inner, "scans.evidence", "scans.idcard"):
        module = importlib.import_module(name)
        source = inspect.getsource(module)
        for key, thing in vars(module).items():
            starts = (f"\ndef {key}(", f"\nclass {key}", f"\n{key} = ")
            if key.startswith("_") or not any(start in source for start in starts):
                continue
            ours = getattr(thing, "__module__", "") == name
            names[f"{name}:{key}"] = parameters(thing) if ours else None
            if ours and inspect.isclass(thing):
                for member, value in vars(thing).items():
                    if not member.startswith("_"):
                        names[f"{name}:{key}.{member}"] = parameters(value)
    return names


def main(target):
    work = tempfile.mkdtemp()
    desk = RealDesk(work, BANKOCR_TIME_ZONE="Europe/Berlin", PYTHONPATH=os.getcwd())
    script = f"PASSWORD = {PASSWORD!r}\nfrom scans.workflow import intake\n{WORK}"
    said = json.loads(desk.shell(f"exec({script!r}, globals() | locals())"))
    (target / "audit-trail.csv").write_bytes(said["trail"].encode())
    (target / "reports.json").write_text(json.dumps(said["reports"], indent=1) + "\n")
    (target / "verify.txt").write_text(desk.run("verify").stdout)
    offered = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in offered_names().items())
    (target / "offered-names.json").write_text(f"{{\n{offered}\n}}\n")

    with sqlite3.connect(Path(work, "data", "bankocr.sqlite3")) as database:
        (target / "sqlite.sql").write_text("".join(f"{line}\n" for line in database.iterdump()))
    desk.run("manage", "dumpdata", "scans", "--format", "jsonl", "--output", "desk.jsonl")
    with Postgres() as server:
        desk.env["DATABASE_URL"] = server.url
        desk.run("manage", "loaddata", "desk.jsonl")
        dump = [find_programs() / "pg_dump", "--inserts", "--no-owner", server.url]
        lines = subprocess.check_output(dump, text=True).splitlines(keepends=True)
    # Without comments and psql's own commands, so that a driver can run it.
    sql = "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))
    (target / "postgresql.sql").write_text(sql)
    shutil.rmtree(work)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
