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
    """Return the folder of PostgreSQL's programs, or None if it is not installed."""
    pg_ctl = shutil.which("pg_ctl")
    if not pg_ctl:
        # Debian keeps them off the path, in a folder for each version.
        pg_ctl = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not pg_ctl:
        return None
    return Path(pg_ctl).resolve().parent


class Postgres:
    """A server that listens only on a socket in its own private folder."""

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
        """Pause the server, so that its connections stay open and nothing answers on them."""
        pid = (self.folder / "data" / "postmaster.pid").read_text().split()[0]

        def send(signal):
            subprocess.run(["kill", signal, pid], check=True)
            subprocess.run(["pkill", signal, "--parent", pid], check=True)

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
    """Create a database, and return its URL. `copy_of` is the URL of one to copy."""
    template = copy_of.rpartition("/")[2] if copy_of else "template1"
    name = f"desk_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{server_url.rpartition('/')[0]}/{name}"


def main(arguments):
    if not find_programs():
        print(f"Skipping the run on PostgreSQL. {HOW_TO_GET}")
        return 1 if "--no-skips" in arguments else 0
    with Postgres() as server:
        environment = os.environ | {"TEST_DATABASE_URL": server.url}
        return subprocess.call([sys.executable, "-m", "pytest", *arguments], env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
