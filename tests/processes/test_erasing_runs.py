"""`bankocr erase` beside kills, saves, long reads and a server's own ways."""

import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.postgres import new_database
from tests.processes.test_erased_bytes import WORK, found_in
from tests.real_desk import Client, RealDesk, wait_for

# This follows `WORK`, and adds two scans of one bundle, which have to be erased together.
TWINS = """
from scans.repeats import twins
from tests.drawing import CLEAN, scanned
numbers = [f"{account:09}" for account in simulator.random_accounts(12, random)]
for extra in [], [CLEAN]:
    batch = cast.upload(reviewer, scanned(*numbers, *extra))
    for repeat in twins.of(batch):
        twins.set_aside(reviewer, repeat=repeat, first=1, last=12)
    for entry in batch.entries.filter(is_open=True):
        cast.decide(reviewer, batch, entry.position, entry.reading)
    cast.approve(approver, batch)
    downloads.download(reviewer, batch=batch)
"""
# This erases, and is killed just before the write with the number `step`. If it lives, it prints
# how many writes it made.
ERASE_UNTIL_KILLED = """
import itertools, os, signal
from django.core.management import call_command
from django.db import connection
steps = itertools.count()
def count_and_execute(execute, sql, *arguments):
    if not sql.startswith("SELECT") and next(steps) == {step}:
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(sql, *arguments)
with connection.execute_wrapper(count_and_execute):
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


def fill(desk, more=""):
    """Give the desk its old batches, and return the numbers that are due to be erased."""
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
    desk = sqlite_desk
    data = desk.folder / "data"
    going = fill(desk, TWINS)
    seal = desk.shell("print(Link.objects.last())")
    before = shutil.copytree(data, desk.folder / "before")
    steps = int(desk.shell(ERASE_UNTIL_KILLED.format(step=None)).split()[-1])

    random_steps = random.Random(40).sample(range(5, steps - 12), 7)
    # This one comes after the rows are deleted, and before the database has been rewritten.
    late_step = steps - 7
    for step in [*random_steps, late_step]:
        shutil.rmtree(data)
        shutil.copytree(before, data)
        code = ERASE_UNTIL_KILLED.format(step=step)
        desk.run("manage", "shell", "-v", "0", "-c", code, status=-signal.SIGKILL)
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

    fill(sqlite_desk)
    at_first = times_rewritten()
    sqlite_desk.run("erase", "--as", "chief")
    after_erasing = times_rewritten()
    assert after_erasing > at_first
    sqlite_desk.run("erase", "--as", "chief")
    assert times_rewritten() == after_erasing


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
    going = fill(desk)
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
    fill(desk)
    lock_requests = "SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT pg_%advisory_xact_lock%'"
    url = desk.env["DATABASE_URL"]
    with psycopg.connect(url) as holder, psycopg.connect(url, autocommit=True) as watcher:
        holder.execute("LOCK scans_originalpart IN EXCLUSIVE MODE")  # It stops the run midway.
        erasing = desk.start("erase", "--as", "chief", stdout=subprocess.DEVNULL)
        wait_for(lambda: watcher.execute(lock_requests).rowcount == 1)
        checking = desk.start("verify", stdout=subprocess.DEVNULL)
        wait_for(lambda: watcher.execute(lock_requests).rowcount == 2)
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
        # The desk must work whatever the role's settings for numbers and dates are.
        server.execute("ALTER ROLE clerk SET extra_float_digits = 0")
        server.execute("ALTER ROLE clerk SET DateStyle = German")
        desk = RealDesk(tmp_path, postgres.url.replace("desk@", "clerk@"))
        desk.run("manage", "migrate")
        desk.add_staff(reviewer="reviewer", approver="approver")
        going = fill(desk)
        assert "only the database's owner" in desk.run("erase", "--as", "chief", status=1).stderr
        assert desk.shell("print(Alert.objects.get().code)") == "not_the_databases_owner"

        server.execute("ALTER DATABASE postgres OWNER TO clerk; ALTER ROLE clerk RESET ALL")
    desk.run("erase", "--as", "chief")
    desk.env["DATABASE_URL"] = postgres.url
    assert found_in(desk, going) == set()
    assert "The chain is whole" in desk.run("verify").stdout
