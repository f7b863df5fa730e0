"""Store a desk as a release leaves it. This runs against that release, not against today's code.

In a checkout of the release's commit, after `make test`, and with PostgreSQL installed:

    .venv/bin/python - FOLDER < pin.py

FOLDER holds `work.py.txt`, which works the desk, and may write under /srv. It leaves these names:

    auditor                 who takes the trail and the lists
    first_day, last_day     the days of the work
    seals                   some seals, by the moment at which each was taken
    folder                  the export folder, which is moved from /srv into FOLDER

FOLDER gets the desk as SQL for both databases, an evidence pack, and what the release said about
the desk.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.postgres import Postgres, find_programs
from tests.real_desk import RealDesk

# This script runs after `work.py.txt`, and prints what the release says about the desk as JSON.
DESCRIBE_THE_DESK = """
import json
from zipfile import ZipFile
from scans.audit import packs, trail_files
from scans.common import chain
from scans.days import batch_list
from scans.days.figures import Days

def said_of(report):
    with ZipFile(packs.evidence_pack(report)) as pack:
        evidence = {name: pack.read(name).decode() for name in pack.namelist()}
    content = bytes(report.content).decode()
    return dict(batch=report.batch_id, version=report.version, content=content, evidence=evidence)

reports = list(Report.objects.filter(batch__erased_at=None).order_by("pk"))
Path("evidence.zip").write_bytes(packs.evidence_pack(reports[-1]).read())
days = Days(first_day, last_day, Desk.current())
events = Event.objects.all()
tables = {
    "sent.csv": b"".join(batch_list.download_sent(auditor, first=first_day, last=last_day)),
    "today.csv": b"".join(batch_list.download(auditor, days=days)),
    "audit-trail.csv": b"".join(trail_files.download_csv(auditor, events=events, filters={})),
}
said = {
    "tables": {name: table.decode("utf-8-sig") for name, table in tables.items()},
    "reports": list(map(said_of, reports)),
    "seals": seals | {"at the end": chain.present_seal()},
    "folder": str(folder),
}
print(json.dumps(said))
"""


def pin(desk, target):
    """Work the desk, and store it in the target folder with all that the release says about it."""
    script = (target / "work.py.txt").read_text() + DESCRIBE_THE_DESK
    said = json.loads(desk.shell(f"exec({script!r}, globals() | locals())"))
    for name, table in said["tables"].items():
        (target / name).write_bytes(table.encode())
    write_json(target / "reports.json", said["reports"])
    (target / "evidence.zip").write_bytes((desk.folder / "evidence.zip").read_bytes())
    # The first line has the present seal, which an upgrade may move on.
    _first_line, _, other_lines = desk.run("verify").stdout.partition("\n")
    (target / "verify.txt").write_text(other_lines)

    shutil.rmtree(target / "export", ignore_errors=True)
    shutil.move(said["folder"], target / "export")
    write_json(target / "seals.json", sort_seals(desk, said["seals"], target / "export"))
    dump(desk, target)


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def sort_seals(desk, taken, folder):
    """Group the seals by where they came from, and by whether the desk still has them.

    A restore loses part of the record, but the journal keeps the seals of that part too.
    """
    lines = map(json.loads, (folder / ".bankocr-journal").read_text().splitlines())
    in_journal = [line["seal"] for line in lines if "seal" in line]
    present = desk.shell("print(*(link.seal for link in Link.objects.all()))").split()
    return {
        "taken": taken,
        "in the journal": [seal for seal in in_journal if seal in present],
        "lost in a restore": [seal for seal in in_journal if seal not in present],
    }


def dump(desk, target):
    """Write the desk's database as SQL, once for SQLite and once for PostgreSQL."""
    with sqlite3.connect(desk.folder / "data" / "bankocr.sqlite3") as database:
        (target / "sqlite.sql").write_text("".join(f"{line}\n" for line in database.iterdump()))
    desk.run("manage", "dumpdata", "scans", "--format", "jsonl", "--output", "desk.jsonl")
    with Postgres() as server:
        desk.env["DATABASE_URL"] = server.url
        desk.run("manage", "loaddata", "desk.jsonl")
        command = [find_programs() / "pg_dump", "--inserts", "--no-owner", server.url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    # Comments and psql's own commands are left out, so that a driver can run the SQL.
    sql = "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))
    (target / "postgresql.sql").write_text(sql)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = {"BANKOCR_TIME_ZONE": "Europe/Berlin", "PYTHONPATH": os.getcwd()}
        pin(RealDesk(folder, **settings), Path(sys.argv[1]))
