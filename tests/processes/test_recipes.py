"""The manual's recipes, as they are pasted."""

import re
import shlex
import subprocess

import psycopg
import pytest

from scans.ranking import simulator
from tests.cast import FILE
from tests.manual import recipes
from tests.processes import private_machine
from tests.processes.test_operations import FINISH
from tests.real_desk import PASSWORD, PRELUDE, SETTLE, Client, free_port, wait_for

pytestmark = pytest.mark.skipif(not private_machine.IS_POSSIBLE, reason=private_machine.WHY_NOT)

STOP, START = recipes("Stop and start everything")
STAFF = """
for role in "reviewer", "approver":
    SecondFactor.objects.create(user=Person.objects.create(username=role, role=role), key="00")
Person.objects.create(username="admin", role="admin")
Person.objects.create(username="chief", role="admin")
"""


@pytest.fixture
def machine(tmp_path):
    with private_machine.PrivateMachine(tmp_path) as machine:
        for heading in "Set up the server", "Run it as a service", "Import and export from cron":
            machine.run(recipes(heading)[0])
        yield machine


def python(machine, code):
    return machine.run(f"bankocr manage shell -v 0 -c {shlex.quote(PRELUDE + code)}").strip()


def run_cron(machine, status=0):
    for line in machine.run("cat /etc/cron.d/bankocr").splitlines():
        *_schedule, user, command = line.split(maxsplit=6)
        machine.run(command, user, status)


def work_a_batch(machine, number):
    """Take a batch from import to export, and return what `bankocr verify` then prints."""
    path = f"/srv/scans/{number}.txt"
    content = FILE if number == 1 else simulator.simulate(10, seed=number)
    machine.run(f"printf %s {shlex.quote(content.decode())} > {path}")
    machine.run(f"bankocr import {path} --as scanner")  # Cron would first watch it for 30 s.
    python(machine, FINISH)
    run_cron(machine)
    return machine.run("bankocr verify")


def back_up_and_restore(machine, heading):
    back_up, restore = recipes(heading)
    verified = machine.run("bankocr verify")
    machine.run(back_up)
    python(machine, "Person.objects.create(username='later')")
    assert machine.run(STOP + restore).endswith(verified)
    machine.run(START)
    assert python(machine, "print(Person.objects.filter(username='later').count())") == "0"
    assert "was restored" in machine.run("bankocr export /srv/reports --as reviewer", status=1)
    python(machine, SETTLE)


def test_the_service_runs_and_survives_commands_run_as_root(machine):
    as_root = "/opt/bankocr/bin/bankocr --env-file /etc/bankocr.env"
    machine.run(f"rm /var/lib/bankocr/*.lock; {as_root} backup /var/backups/bankocr/by-root")
    machine.run(recipes("Back up and restore SQLite")[0])
    machine.run(f"echo {PASSWORD} | bankocr adduser chief --role admin")
    unit = dict(re.findall(r"(\w+)=(.*)", machine.run("cat /etc/systemd/system/bankocr.service")))
    port = free_port()
    command = f"exec {unit['ExecStart']} --port {port}"
    with machine.start(command, unit["User"], stdout=subprocess.PIPE) as service:
        try:
            assert "https://cheques.bank.example" in service.stdout.readline()
            assert Client(f"http://127.0.0.1:{port}").get("/healthz").status == 200
        finally:
            service.terminate()
    assert service.returncode == 0


def test_a_desk_is_restored_and_then_moves_to_postgresql(machine, postgres):
    python(machine, STAFF)
    machine.run(recipes("Erasing")[0])
    work_a_batch(machine, 1)
    assert machine.run("ls /srv/reports") == "batch-1-1-v1.txt\n"
    back_up_and_restore(machine, "Back up and restore SQLite")

    postgres.folder.chmod(0o711)
    machine.env["PGHOST"] = str(postgres.folder)
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute("CREATE ROLE postgres SUPERUSER LOGIN")
        # Encoding 0 is SQL_ASCII, so the recipe has to ask for UTF-8 itself.
        connection.execute("UPDATE pg_database SET encoding = 0 WHERE datname LIKE 'template_'")
    create, move = recipes("Move to PostgreSQL")
    verified = machine.run("bankocr verify")  # Its seal too must outlast the move.
    machine.run(STOP + move, status=1)  # There is no such database yet.
    assert machine.run("ls /var/lib/bankocr/*.jsonl 2>/dev/null || bankocr verify") == verified
    with_ampersand = move.replace(":///bankocr", ":///bankocr?connect_timeout=9&sslmode=prefer")
    assert machine.run(STOP + create + with_ampersand + START).endswith(verified)
    assert python(machine, "print(SecondFactor.objects.count())") == "2"
    assert "pg_dump" in machine.run("bankocr backup /var/backups/bankocr/copy", status=1)
    assert "Reports verified: 2." in work_a_batch(machine, 2)
    back_up_and_restore(machine, "Back up and restore PostgreSQL")

    # With the setting lost, nothing goes to the old file.
    machine.run("sed -i /DATABASE_URL/d /etc/bankocr.env")
    run_cron(machine, status=1)


def test_the_cron_recipe_fails_where_cron_cannot_be_started(machine):
    machine.run("rm /etc/cron.d/bankocr; echo 'exit 5' >> /usr/local/bin/systemctl")
    _add_the_account, schedule = recipes("Import and export from cron")[0].split("\n", 1)
    machine.run(f"set +e; {schedule}", status=5)
    machine.run("test -e /etc/cron.d/bankocr", status=1)


def test_a_job_that_hangs_is_not_joined_by_the_next_and_is_ended(machine):
    machine.run("mkfifo -m 666 /srv/hung; sed -i s/30m/5s/ /usr/local/bin/bankocr-job")
    job = "bankocr-job decode /srv/hung"
    with machine.start(job, "bankocr", stderr=subprocess.PIPE) as first:
        wait_for(lambda: machine.run("pgrep --exact timeout --ns $$ --nslist mnt || true"))
        assert machine.run(job, "bankocr", status=1) == ""
        assert "sending signal TERM" in first.stderr.read()
