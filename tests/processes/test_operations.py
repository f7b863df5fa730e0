import re
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest

from scans.management.server import THREADS
from scans.ranking import simulator
from tests.cast import FILE
from tests.real_desk import PASSWORD, Client, RealDesk, wait_for

FINISH = """
reviewer = Person.objects.get(username="reviewer")
approver = Person.objects.get(username="approver")
for batch in Batch.objects.filter(state="review"):
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Cut-off.")
    batch.refresh_from_db()
    approving.approve(approver, batch=batch)
"""


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def approve_a_batch(desk):
    """Import and approve a batch, and return what `bankocr verify` then prints."""
    desk.take_in(FILE)
    desk.shell(FINISH)
    return desk.run("verify").stdout


def test_the_data_folder_is_private_and_the_key_is_kept(no_desk):
    no_desk.run("adduser", "desk1", "--role", "admin", input=PASSWORD)
    data = no_desk.folder / "data"
    key = (data / "secret-key").read_text()
    assert mode_of(data) == 0o700
    assert mode_of(data / "secret-key") == 0o600
    assert mode_of(data / "bankocr.sqlite3") == 0o600
    with no_desk.serving() as server:
        assert Client(server.url, "desk1").get("/healthz").text == "ok\n"
    assert (data / "secret-key").read_text() == key
    assert "first-run" not in server.log.read_text()


def test_staff_commands_refuse_weak_input_and_are_audited(real_desk):
    add = ("adduser", "desk1", "--role", "auditor")
    assert "too short" in real_desk.run(*add, input="short\n", status=1).stderr
    real_desk.run(*add, input=PASSWORD)
    assert "is taken" in real_desk.run(*add, input=PASSWORD, status=1).stderr
    real_desk.run("manage", "createsuperuser", "--username", "chief", input=PASSWORD)
    real_desk.run("manage", "changepassword", "desk1", input=PASSWORD[::-1])
    actions = real_desk.shell(
        "print(*Event.objects.order_by('pk').values_list('action', flat=True))"
    )
    assert actions == "staff_added staff_added password_set"


def test_commands_that_start_together_migrate_once(empty_desk):
    processes = [empty_desk.start("manage", "clearsessions") for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]


@pytest.mark.parametrize(
    "command",
    ["verify", "backup copy", "manage backup copy", "export out --as x", "import x --as x"],
)
def test_a_mistyped_data_folder_is_no_desk(no_desk, command):
    assert "There is no desk in" in no_desk.run(*command.split(), status=1).stderr
    assert not list(no_desk.folder.iterdir())


def test_a_database_without_staff_is_no_desk(empty_desk):
    assert "There is no desk in" in empty_desk.run("verify", status=1).stderr
    empty_desk.run("manage", "migrate")
    assert "There is no desk in" in empty_desk.run("verify", status=1).stderr


def test_the_demo_refuses_a_real_data_folder(no_desk):
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py", "demo"]
    done = subprocess.run(manage, env=no_desk.env, capture_output=True, text=True, timeout=60)
    assert "Run `bankocr demo`" in done.stderr
    assert not list(no_desk.folder.rglob("*.sqlite3"))


def test_the_demo_has_work_in_every_state_and_leaves_nothing(no_desk):
    no_desk.env["TMPDIR"] = str(no_desk.folder)
    with no_desk.serving("manage demo") as server:
        wait_for(lambda: "admin" in server.log.read_text())
        accounts = dict(re.findall(r"^  ([a-z]+) +(\S+)$", server.log.read_text(), re.MULTILINE))
        assert list(accounts) == ["reviewer", "approver", "auditor", "admin"]
        client = Client(server.url)
        client.get("/login/")
        home = client.post("/login/", username="auditor", password=accounts["auditor"]).text
        assert {"review", "ready", "approved", "void"} <= set(re.findall(r"badge (\w+)", home))
    assert list(no_desk.folder.iterdir()) == [server.log]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://desk@localhost/desk"),
        ("DATABASE_URL", "just words"),
        ("DATABASE_URL", "sqlite:////no/such/folder/desk.sqlite3"),
        ("BANKOCR_URL", "cheques.bank.example"),
        ("BANKOCR_PROXY", "the proxy"),
        ("BANKOCR_TIME_ZONE", "Mars/Olympus"),
        ("BANKOCR_IDLE_MINUTES", "soon"),
        ("BANKOCR_SECRET_KEY", "secret"),
        ("BANKOCR_DATA_DIR", "/dev/null/desk"),
    ],
)
def test_a_wrong_setting_stops_serve_with_a_hint(no_desk, name, value):
    no_desk.env[name] = value
    printed = no_desk.run("serve", "--port", "0", status=1, timeout=60).stderr
    assert name in printed
    assert "Hint:" in printed


def test_a_misspelt_setting_gets_a_warning(sqlite_desk):
    sqlite_desk.env["BANKOCR_TIMEZONE"] = "UTC"
    assert "Did you mean BANKOCR_TIME_ZONE?" in sqlite_desk.run("verify").stderr


def test_deploy_checks_are_clean_under_https_and_no_migration_is_missing(sqlite_desk):
    sqlite_desk.env["BANKOCR_URL"] = "https://cheques.bank.example"
    assert "no issues" in sqlite_desk.run("manage", "check", "--deploy").stdout
    sqlite_desk.run("manage", "makemigrations", "--check", "--dry-run")


def test_verify_needs_no_database_for_a_pack(no_desk):
    pack = Path(__file__).parents[1] / "releases" / "v1" / "evidence.zip"
    assert re.search("verified, SHA-256 [0-9a-f]{64}", no_desk.run("verify", pack).stdout)
    assert "not a zip" in no_desk.run("verify", __file__, status=1).stdout
    assert not list(no_desk.folder.iterdir())


def test_a_backup_of_a_busy_desk_restores_and_verifies(sqlite_desk, tmp_path):
    verified = approve_a_batch(sqlite_desk)
    (tmp_path / "big.txt").write_bytes(simulator.simulate(60_000, simulator.GOOD))
    live = tmp_path / "data" / "bankocr.sqlite3"
    with sqlite_desk.start(
        "import", "big.txt", "--as", "reviewer", stdout=subprocess.DEVNULL
    ) as busy:
        wait_for(lambda: live.stat().st_size > 1_500_000)
        began = datetime.now(UTC)
        sqlite_desk.run("backup", "copy.sqlite3")
        busy.kill()
    assert "live database" in sqlite_desk.run("backup", live, status=1).stderr
    assert "not an earlier backup" in sqlite_desk.run("backup", "big.txt", status=1).stderr

    restored = RealDesk(tmp_path / "restored")
    (restored.folder / "data").mkdir()
    shutil.copy(tmp_path / "copy.sqlite3", restored.folder / "data" / "bankocr.sqlite3")
    line_on_the_chain, lines_on_reports = verified.split("\n", 1)
    assert restored.run("verify").stdout.endswith(lines_on_reports)
    seal = line_on_the_chain.split()[-1]
    restored.run("verify", "--seal", seal)
    made = datetime.fromisoformat(restored.shell("print(Desk.current().restored_from)"))
    assert began < made < datetime.now(UTC)
    with sqlite3.connect(restored.folder / "data" / "bankocr.sqlite3") as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        database.execute("UPDATE scans_report SET content = ?", [b"123456789\n"])
    assert "DIFFERS" in restored.run("verify", status=1).stdout


def test_a_half_set_provider_stops_serve_and_names_what_is_missing(no_desk):
    no_desk.env |= {"BANKOCR_OIDC_ISSUER": "https://x.example", "BANKOCR_OIDC_CLIENT_ID": "desk"}
    printed = no_desk.run("serve", "--port", "0", status=1, timeout=60).stderr
    assert "set BANKOCR_OIDC_CLIENT_SECRET, BANKOCR_OIDC_ROLES" in printed


@pytest.mark.parametrize(
    ("text", "folder"),
    [
        ("BANKOCR_DATA_DIR=a&b$HOME;c", "a&b$HOME;c"),
        ("\ufeff# Ours\r\nexport BANKOCR_DATA_DIR = 'a b'\r\n\r\n", "a b"),
    ],
)
def test_the_file_of_settings_is_read_as_it_is_written(no_desk, text, folder):
    (no_desk.folder / "env").write_bytes(text.encode())
    printed = no_desk.run("--env-file", "env", "verify", status=1).stderr
    assert f"There is no desk in {no_desk.folder / folder}/" in printed


def test_a_file_of_settings_that_is_missing_or_wrong_stops_the_command(sqlite_desk):
    assert "cannot be read" in sqlite_desk.run("--env-file=env", "verify", status=1).stderr
    for line in "DATABASE_URL postgres:///desk", "DATABASE_URL", "DATABASE_URL='postgres:///desk":
        (sqlite_desk.folder / "env").write_text(f"A=1\n\n{line}\n")
        assert "line 3" in sqlite_desk.run("--env-file", "env", "verify", status=1).stderr


def test_serve_waits_for_a_database_that_is_down(tmp_path, postgres):
    desk = RealDesk(tmp_path, postgres.url)
    postgres.stop()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with desk.start("serve", "--port", "0", **pipes) as server:
        try:
            was_waiting = any("Trying again" in line for line in server.stdout)
            postgres.start()
            assert was_waiting
            assert "is serving" in server.stdout.readline()
        finally:
            server.terminate()


def test_a_database_that_freezes_or_stops_is_reported_and_the_desk_recovers(tmp_path, postgres):
    desk = RealDesk(tmp_path, postgres.url)
    desk.add_staff(reviewer="reviewer")
    with desk.serving() as server, ThreadPoolExecutor(2 * THREADS + 2) as browsers:
        client = Client(server.url, "reviewer")
        monitor = Client(server.url)
        list(browsers.map(client.get, ["/"] * 3 * THREADS))  # Each thread now has a connection.
        with postgres.frozen():
            assert monitor.get("/healthz").status == 503
            pages = [browsers.submit(client.get, "/") for _ in range(2 * THREADS)]
            wait(pages, timeout=1)
            # With every thread taken, the check waits as staff do.
            health_check = browsers.submit(monitor.get, "/healthz")
            wait([health_check], timeout=4)
            assert not health_check.done()
            assert not all(page.done() for page in pages)
        assert monitor.get("/healthz").status == 200

        postgres.stop()
        try:
            page = client.get("/")
            assert page.status == 503
            assert client.get("/healthz").status == 503
            assert "The database is unavailable" in page.text
        finally:
            postgres.start()
        assert {client.get("/").status for _ in range(10)} == {200}


def test_a_gap_is_found_where_digits_sort_after_letters(tmp_path, postgres, monkeypatch):
    czech = "cs_CZ.UTF-8"
    subprocess.run(["localedef", "-i", "cs_CZ", "-f", "UTF-8", postgres.folder / czech], check=True)
    postgres.stop()
    with monkeypatch.context() as patch:
        patch.setenv("LOCPATH", f"{postgres.folder}:/usr/lib/locale")
        postgres.start()
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE czech LOCALE '{czech}' TEMPLATE template0")
    desk = RealDesk(tmp_path, postgres.url.removesuffix("postgres") + "czech")
    desk.add_staff(reviewer="reviewer")
    desk.take_in(FILE)
    printed = desk.shell(
        "found = Entry.objects.with_number('1234567??')\n"
        "print(found.count(), found.filter(reading__gt='z').count())"
    )
    assert printed == "1 1"


def test_two_desks_on_one_host_leave_each_others_sessions_alone(sqlite_desk, tmp_path):
    other = RealDesk(tmp_path / "other")
    shutil.copytree(tmp_path / "data", other.folder / "data")
    with sqlite_desk.serving() as first, other.serving() as second:
        browser = Client(first.url, "reviewer")
        browser.url = second.url
        browser.get("/login/")
        assert len({cookie.name for cookie in browser.cookies}) == 3
        browser.url = first.url
        assert "/login/" not in browser.get("/").url
