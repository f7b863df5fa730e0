"""A throw-away PostgreSQL server. `python -m tests.postgres` runs pytest on one."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

HOW_TO_GET = "PostgreSQL is missing. On Debian: apt-get install postgresql"


def find_programs():
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    """It listens only on a socket in its own private folder."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="bankocr-pg-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=desk", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", str(self.folder / "log"))

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing answers on them."""
        server = (self.folder / "data" / "postmaster.pid").read_text().split()[0]

        def send(signal):
            subprocess.run(["kill", signal, server], check=True)
            subprocess.run(["pkill", signal, "--parent", server], check=True)

        send("-STOP")
        try:
            yield
        finally:
            send("-CONT")

    @property
    def url(self):
        return f"postgres://desk@{str(self.folder).replace('/', '%2F')}/postgres"

    def _run(self, program, *arguments):
        command = [find_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)


def new_database(server_url, copy_of=None):
    template = copy_of.rpartition("/")[2] if copy_of else "template1"
    name = f"desk_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{server_url.rpartition('/')[0]}/{name}"


def main(arguments):
    if not find_programs():
        print(f"Skipping the run on PostgreSQL. {HOW_TO_GET}")
        return int("--no-skips" in arguments)
    with Postgres() as server:
        environment = os.environ | {"TEST_DATABASE_URL": server.url}
        return subprocess.call([sys.executable, "-m", "pytest", *arguments], env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
