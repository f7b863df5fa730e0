"""What the desk asks of each database, and what it does when one fails."""

import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from bankocr_site import environment, sqlite
from tests.cast import FILE
from tests.postgres import Postgres, find_programs
from tests.real_desk import SETTLE, Client, RealDesk

JOURNAL_MODE = """
from django.db import connection
print(*connection.cursor().execute("PRAGMA journal_mode"))
"""
# This writes to the log and then exits without closing the database, as a crash would.
LEAVE_A_LOG = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript("PRAGMA journal_mode = WAL; UPDATE scans_person SET full_name = 'Li'")
os._exit(0)
"""
# This stops in the middle of a long download, while another process backs up and records that.
SAVE_DURING_A_DOWNLOAD = """
import subprocess, sys
from scans.audit.trail_files import download_csv
Event.objects.bulk_create(Event(action="signed_out") for _ in range(12_000))
auditor = Person.objects.create(role="auditor")
lines = download_csv(auditor, events=Event.objects.all(), filters={})
next(lines)
next(lines)
subprocess.run([sys.argv[0], "backup", "copy"])
assert Event.objects.filter(action="backed_up").exists()
"""


@pytest.fixture
def on_arm(sqlite_desk, tmp_path):
    """A desk without `pysqlite3`, whose Python has an SQLite that can lose its log."""
    (tmp_path / "pysqlite3.py").write_text(
        "import sqlite3\nsqlite3.sqlite_version_info = (3, 40, 1)\nraise ImportError"
    )
    sqlite_desk.env["PYTHONPATH"] = str(tmp_path)
    return sqlite_desk


def test_only_a_mended_sqlite_uses_its_log():
    faulty = (3, 40, 1), (3, 44, 5), (3, 45, 0), (3, 50, 6), (3, 51, 2)
    assert {sqlite.journal_mode(version) for version in faulty} == {"DELETE"}
    mended = (3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 54, 1)
    assert {sqlite.journal_mode(version) for version in mended} == {"WAL"}


def test_django_uses_the_sqlite_that_the_mode_was_chosen_for(sqlite_desk):
    code = "from django.db import connection; print(connection.get_database_version())"
    assert sqlite_desk.shell(code) == str(sqlite.library.sqlite_version_info)


def test_a_faulty_sqlite_takes_in_a_log_that_was_left_and_then_does_without(on_arm):
    live = on_arm.folder / "data" / "bankocr.sqlite3"
    log = Path(f"{live}-wal")
    subprocess.run([sys.executable, "-c", LEAVE_A_LOG, live], check=True)
    assert log.stat().st_size > 0
    on_arm.run("backup", "copy")
    assert on_arm.shell(JOURNAL_MODE) == "('delete',)"
    assert not log.exists()
    with closing(sqlite3.connect(on_arm.folder / "copy")) as copy:
        assert set(copy.execute("SELECT full_name FROM scans_person")) == {("Li",)}


def test_without_the_log_a_slow_download_blocks_no_save(on_arm):
    on_arm.shell(SAVE_DURING_A_DOWNLOAD)


def test_a_full_disk_fails_the_health_check(sqlite_desk):
    with sqlite_desk.serving() as server:
        client = Client(server.url, "reviewer")
        limit = resource.RLIMIT_FSIZE
        before = resource.prlimit(server.process.pid, limit, (50_000, resource.RLIM_INFINITY))
        assert client.upload(FILE).status == 503
        assert client.get("/healthz").status == 503
        resource.prlimit(server.process.pid, limit, before)
        assert client.upload(FILE).status == 200
        assert client.get("/healthz").status == 200


def test_a_backup_that_cannot_be_recorded_is_still_a_backup(sqlite_desk, tmp_path):
    with closing(sqlite3.connect(tmp_path / "data" / "bankocr.sqlite3")) as database:
        database.execute(
            "CREATE TRIGGER fails BEFORE INSERT ON scans_event BEGIN SELECT disk_is_full(); END"
        )
    assert "could not record it" in sqlite_desk.run("backup", "copy").stderr
    shutil.move(tmp_path / "copy", tmp_path / "data" / "bankocr.sqlite3")
    sqlite_desk.run("verify")


def test_a_postgresql_that_takes_no_write_fails_the_health_check(tmp_path, postgres):
    with RealDesk(tmp_path, postgres.url).serving() as server:
        assert Client(server.url).get("/healthz").status == 200
        with psycopg.connect(postgres.url) as connection:
            connection.execute("ALTER DATABASE postgres SET default_transaction_read_only = on")
        assert Client(server.url).get("/healthz").status == 503


def test_a_dropped_connection_is_noticed_unless_the_address_says_otherwise(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", "postgres://db.bank.example/desk?keepalives_idle=99")
    options = environment.database(tmp_path)["OPTIONS"]
    assert options["keepalives_idle"] == 99
    assert options["tcp_user_timeout"] == 10_000
    assert "tcp_user_timeout=10000" in psycopg.conninfo.make_conninfo(**options)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused_at_the_start(tmp_path, postgres, encoding):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE old ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    desk = RealDesk(tmp_path, postgres.url.removesuffix("postgres") + "old")
    assert f"is {encoding}" in desk.run("serve", "--port", "0", status=1, timeout=60).stderr


def test_a_second_restore_to_a_new_server_is_noticed_though_the_tables_keep_their_ids(
    tmp_path, postgres
):
    def restored_to(server, desk):
        dump = subprocess.check_output([find_programs() / "pg_dump", desk.env["DATABASE_URL"]])
        subprocess.run([find_programs() / "psql", "-q", server.url], input=dump, check=True)
        restored = RealDesk(desk.folder, server.url)
        refused = restored.run("export", "reports", "--as", "admin", status=1)
        assert "was restored" in refused.stderr
        restored.shell(SETTLE)
        restored.run("export", "reports", "--as", "admin")
        return restored

    print_table_id = "print(Desk.current().table_oid)"
    desk = RealDesk(tmp_path, postgres.url)
    desk.add_staff(admin="admin")
    desk.run("export", "reports", "--as", "admin")
    with Postgres() as second, Postgres() as third:
        once = restored_to(second, desk)
        twice = restored_to(third, once)
        assert twice.shell(print_table_id) == once.shell(print_table_id)


def test_the_operator_can_say_that_a_snapshot_was_restored(real_desk):
    real_desk.run("export", "reports", "--as", "reviewer")
    assert "sends nothing" in real_desk.run("restored").stdout
    assert "was restored" in real_desk.run("export", "reports", "--as", "reviewer", status=1).stderr
