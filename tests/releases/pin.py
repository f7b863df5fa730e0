"""Store a desk as a release leaves it. This runs against that release, not against today's code.

In a checkout of the release's commit, after `make test`, and with PostgreSQL installed:

    .venv/bin/python - FOLDER < pin.py

FOLDER holds `work.py.txt`, which works the desk, and may write under /srv. The folder gets the desk
as SQL for both databases, an evidence pack, and what the release said about the desk.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.postgres import Postgres, find_programs
from tests.real_desk import RealDesk

TELL = """
import json
from zipfile import ZipFile

def said_of(report):
    with ZipFile(audit.evidence_pack(report)) as pack:
        evidence = {name: pack.read(name).decode() for name in pack.namelist()}
    content = bytes(report.content).decode()
    return dict(batch=report.batch_id, version=report.version, content=content, evidence=evidence)

reports = list(Report.objects.order_by("pk"))
Path("evidence.zip").write_bytes(audit.evidence_pack(reports[-1]).read())
said = {"trail": b"".join(trail).decode("utf-8-sig"), "reports": list(map(said_of, reports))}
print(json.dumps(said))
"""


def pin(desk, target):
    script = (target / "work.py.txt").read_text() + TELL
    said = json.loads(desk.shell(f"exec({script!r}, globals() | locals())"))
    (target / "audit-trail.csv").write_bytes(said["trail"].encode())
    (target / "reports.json").write_text(json.dumps(said["reports"], indent=1) + "\n")
    (target / "evidence.zip").write_bytes((desk.folder / "evidence.zip").read_bytes())
    (target / "verify.txt").write_text(desk.run("verify").stdout)

    with sqlite3.connect(desk.folder / "data" / "bankocr.sqlite3") as database:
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = {"BANKOCR_TIME_ZONE": "Europe/Berlin", "PYTHONPATH": os.getcwd()}
        pin(RealDesk(folder, **settings), Path(sys.argv[1]))
