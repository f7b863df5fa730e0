"""`bankocr erase` beside kills, saves, long reads and a server's own ways."""

import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.postgres import new_database
from tests.processes.test_erased_bytes import WORK, found_in
from tests.real_desk import Client, RealDesk, wait_for

# Besides the batch that goes and the one on hold: two scans of one bundle, which go together.
TWINS = """
from scans.repeats import twins
numbers = [f"{each:09}" for each in simulator.random_accounts(12, random)]
from tests.drawing import CLEAN, scanned
for extra in [], [CLEAN]:
    batch = cast.upload(reviewer, scanned(*numbers, *extra))
    for repeat in twins.of(batch):
        twins.set_aside(reviewer, repeat=repeat, first=1, last=12)
    for each in batch.entries.filter(is_open=True):
        cast.decide(reviewer, batch, each.position, each.reading)
    cast.approve(approver, batch)
    downloads.download(reviewer, batch=batch)
"""
# It is killed just before one of its statements that change something.
DOOMED = """
import itertools, os, signal
from django.core.management import call_command
from django.db import connection
steps = itertools.count()
def tripwire(run, sql, *rest):
    if not sql.startswith("SELECT") and next(steps) == {step}:
        os.kill(os.getpid(), signal.SIGKILL)
    return run(sql, *rest)
with connection.execute_wrapper(tripwire):
    call_command("erase", "--as", "chief")
print(next(steps))
"""
STATE = """
from django.core.management import call_command
call_command("verify")
call_command("verify", "--seal", {seal!r})
print("cheques left over:", Entry.objects.exclude(batch__erased_at=None).count())
print("alerts:", Alert.objects.open().count())
"""


def filled(desk, more=""):
    desk.env["PYTHONPATH"] = str(Path(__file__).parents[2])
    going, _staying = desk.shell(WORK + more).splitlines()
    desk.add_staff(chief="admin")
    return going


@pytest.fixture
def on_postgresql(tmp_path, postgres):
    desk = RealDesk(tmp_path, new_database(postgres.url))
    desk.add_staff(reviewer="reviewer", approver="approver")
    return desk


def test_the_record_holds_after_a_kill_at_any_moment(sqlite_desk):
    desk, data = sqlite_desk, sqlite_desk.folder / "data"
    going = filled(desk, TWINS)
    seal = desk.shell("print(Link.objects.last())")
    before = shutil.copytree(data, desk.folder / "before")
    steps = int(desk.shell(DOOMED.format(step=None)).split()[-1])

    # The last ones fall between the rows' going and the end of the rewriting.
    for step in *random.Random(40).sample(range(5, steps - 12), 7), steps - 7:
        shutil.rmtree(data)
        shutil.copytree(before, data)
        desk.run("manage", "shell", "-v", "0", "-c", DOOMED.format(step=step), status=-9)
        state = desk.shell(STATE.format(seal=seal)).splitlines()
        assert state[-2:] == ["cheques left over: 0", "alerts: 1"], step

    desk.shell("Desk.objects.update(keep_days=None)")
    desk.run("erase", "--as", "chief")
    assert found_in(desk, going) == set()
    assert desk.shell("print(Alert.objects.count())") == "0"


def test_a_run_with_nothing_to_do_rewrites_nothing(sqlite_desk):
    def times_rewritten():
        with closing(sqlite3.connect(sqlite_desk.folder / "data" / "bankocr.sqlite3")) as database:
            return database.execute("PRAGMA schema_version").fetchone()[0]

    filled(sqlite_desk)
    counts = [times_rewritten()]
    for _ in range(2):
        sqlite_desk.run("erase", "--as", "chief")
        counts.append(times_rewritten())
    assert counts[0] < counts[1] == counts[2]


def test_a_save_that_slips_in_while_sqlite_is_rewritten_is_kept(sqlite_desk):
    saved_once = """
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from scans.audit import rewriting
class Copy(sqlite3.Connection):
    def backup(self, *arguments, **options):
        with ThreadPoolExecutor() as colleague:
            colleague.submit(Person.objects.get_or_create, username="newcomer").result()
        super().backup(*arguments, **options)
connect = sqlite3.connect
sqlite3.connect = lambda path, **options: connect(path, factory=Copy, **options)
rewriting.rewrite_database()
print(Person.objects.filter(username="newcomer").count())
"""
    assert sqlite_desk.shell(saved_once) == "1"


def test_no_page_waits_while_erasing_waits_for_a_long_read(on_postgresql):
    desk = on_postgresql
    going = filled(desk)
    with desk.serving() as server, psycopg.connect(desk.env["DATABASE_URL"]) as reader:
        client = Client(server.url, "reviewer")
        reader.execute("LOCK scans_batch IN ACCESS SHARE MODE")
        with desk.start("erase", "--as", "chief", stdout=subprocess.DEVNULL) as erasing:
            log = Path(reader.info.host) / "log"
            wait_for(lambda: 'skipping vacuum of "scans_batch"' in log.read_text())
            assert "has not finished" in client.get("/alerts/").text
            reader.rollback()
    assert erasing.returncode == 0
    assert found_in(desk, going) == set()


def test_a_check_that_waits_for_erasing_does_not_hold_it_up(on_postgresql):
    desk = on_postgresql
    filled(desk)
    asking = "SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT pg_%advisory_xact_lock%'"
    url = desk.env["DATABASE_URL"]
    with psycopg.connect(url) as holder, psycopg.connect(url, autocommit=True) as watcher:
        holder.execute("LOCK scans_originalpart IN EXCLUSIVE MODE")  # It stops the run midway.
        erasing = desk.start("erase", "--as", "chief", stdout=subprocess.DEVNULL)
        wait_for(lambda: watcher.execute(asking).rowcount == 1)
        checking = desk.start("verify", stdout=subprocess.DEVNULL)
        wait_for(lambda: watcher.execute(asking).rowcount == 2)
    assert erasing.wait() == 0
    assert checking.wait() == 0


def test_the_health_check_fails_while_pages_wait_for_a_table(on_postgresql):
    desk = on_postgresql
    with desk.serving() as server, psycopg.connect(desk.env["DATABASE_URL"]) as holder:
        holder.execute("LOCK scans_batch")
        assert Client(server.url).get("/healthz").status == 503
        holder.rollback()
        assert Client(server.url).get("/healthz").status == 200


def test_statistics_that_cannot_be_cleared_are_a_failure(tmp_path, postgres):
    with psycopg.connect(postgres.url, autocommit=True) as server:
        server.execute("CREATE ROLE clerk LOGIN; GRANT CREATE ON SCHEMA public TO clerk")
        # The desk must not depend on these either.
        server.execute("ALTER ROLE clerk SET extra_float_digits = 0")
        server.execute("ALTER ROLE clerk SET DateStyle = German")
        desk = RealDesk(tmp_path, postgres.url.replace("desk@", "clerk@"))
        desk.run("manage", "migrate")
        desk.add_staff(reviewer="reviewer", approver="approver")
        going = filled(desk)
        assert "only the database's owner" in desk.run("erase", "--as", "chief", status=1).stderr
        assert desk.shell("print(Alert.objects.get().code)") == "not_the_databases_owner"

        server.execute("ALTER DATABASE postgres OWNER TO clerk; ALTER ROLE clerk RESET ALL")
    desk.run("erase", "--as", "chief")
    desk.env["DATABASE_URL"] = postgres.url
    assert found_in(desk, going) == set()
    assert "The chain is whole" in desk.run("verify").stdout
